#include "matching/folding.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "matching/pattern.h"

namespace lanewise_ep {
namespace {

// ---- The spellings ----

Pattern product(const Pattern& a, const Pattern& b, const Pattern& c) {
  return either({(a * b) * c, (a * c) * b, (b * c) * a});
}

Pattern square(const Pattern& x) { return either({op("Pow", {x, 2.0}), x * x}); }

Pattern gelu(const Pattern& x) {
  return product(x, 0.5, op("Erf", {either({x / std::sqrt(2.0), x * std::sqrt(0.5)})}) + 1.0);
}

Pattern gelu_tanh(const Pattern& x) {
  constexpr double kCubic = 0.044715, kSqrtTwoOverPi = 0.7978845608;
  const Pattern cube = either({op("Pow", {x, 3.0}), square(x) * x});
  const Pattern expanded = (x + cube * kCubic) * kSqrtTwoOverPi;
  const Pattern factored = product(x, kSqrtTwoOverPi, product(x, x, kCubic) + 1.0);
  return product(x, 0.5, op("Tanh", {either({expanded, factored})}) + 1.0);
}

Pattern rms_norm(const Pattern& x) {
  const Pattern radicand = named(kMeanSquare, op("ReduceMean", {square(x)})) + Pattern(kEpsilon);
  const Pattern root = op("Sqrt", {radicand});
  return either({x / root, x * either({op("Reciprocal", {root}), 1.0 / root, op("Pow", {radicand, -0.5})})});
}

Pattern layer_norm(const Pattern& x) { return rms_norm(x - named(kMean, op("ReduceMean", {x}))); }

Pattern affine() {
  return named(kX, either({op("lanewise.LayerNorm", {}), op("lanewise.RmsNorm", {})})) * Pattern(kScale) +
         Pattern(kShift);
}

Pattern guarded_softmax(const Pattern& x) { return op("Where", {op("IsNaN", {x}), 0.0, named(kX, op("Softmax", {}))}); }

Pattern rotary(const Pattern& x) {
  return named(kRotated, op("Concat", {op("Neg", {kHigh}), kLow})) * Pattern(kSin) + x * Pattern(kCos);
}

// ---- A pattern says nothing of attributes, axes or bounds. These check them, and pass them to the folded node. ----

bool complete_norm(const Graph& graph, Match& match, OnnxNode& norm) {
  const auto kept_axes = [&](Name mean) {
    const OnnxNode& reduction = graph.producer(match.values[mean]);
    return reduction.number("keepdims", 1) ? graph.reduced_axes(reduction) : std::nullopt;
  };
  const std::optional<Axes> axes = kept_axes(kMeanSquare);
  const Value& epsilon = graph.values[match.values[kEpsilon]];
  if (!axes || !epsilon.scalar() || !std::isfinite(*epsilon.scalar()) || *epsilon.scalar() < 0) return false;
  if (match.values[kMean] != kNone && !(kept_axes(kMean) == axes)) return false;
  match.constant_rank = std::max(match.constant_rank, epsilon.shape->size());
  norm.numbers = {{"axes", {double(axes->first), double(axes->last)}}, {"epsilon", epsilon.elements}};
  return true;
}

// An axis that counts from the front is the last only at the declared rank, so the folded node then demands that rank.
bool is_last_axis(double axis, const Value& x, OnnxNode& rotary) {
  if (axis == -1) return true;
  if (!x.shape || axis + 1 != static_cast<double>(x.shape->size())) return false;
  rotary.numbers["min_rank"] = rotary.numbers["max_rank"] = {axis + 1};
  return true;
}

struct Range {
  double start, end;
};

// The part of x's last axis that a node cuts out, if it is a Slice that does just that.
std::optional<Range> sliced_range(const Graph& graph, const OnnxNode& slice, ValueId x, OnnxNode& rotary) {
  const auto parameter = [&](size_t index) {
    return slice.input(index) == kNone ? std::nullopt : graph.values[slice.input(index)].scalar();
  };
  if (slice.op != "Slice" || slice.input(0) != x || !parameter(1) || !parameter(2) || !parameter(3)) return {};
  if (!is_last_axis(*parameter(3), graph.values[x], rotary) || (slice.input(4) != kNone && parameter(4) != 1))
    return {};
  return Range{*parameter(1), *parameter(2)};
}

// Split refuses an axis that its sizes do not add up to. Without sizes it needs two columns and, before it had the
// attribute num_outputs, an even number of them.
bool complete_split(const Graph& graph, const OnnxNode& split, OnnxNode& rotary) {
  if (!is_last_axis(split.number("axis", 0), graph.values[split.input(0)], rotary)) return false;
  if (split.input(1) == kNone && !split.numbers.count("split")) {
    rotary.numbers["min_width"] = {2};
    if (!split.numbers.count("num_outputs")) rotary.numbers["even_width"] = {1};
    return split.number("num_outputs", 2) == 2;
  }
  const std::vector<double>& sizes =
      split.input(1) == kNone ? split.numbers.at("split") : graph.values[split.input(1)].elements;
  if (sizes.size() != 2 || sizes[0] < 0 || sizes[1] < 0) return false;
  rotary.numbers["split"] = {sizes[0]};
  rotary.numbers["min_width"] = rotary.numbers["max_width"] = {sizes[0] + sizes[1]};
  return true;
}

// The low and the high columns must together be all of x's last axis, by way of one Split or two Slices.
bool complete_rotary(const Graph& graph, Match& match, OnnxNode& rotary) {
  const ValueId x = match.values[kX], low = match.values[kLow], high = match.values[kHigh];
  const OnnxNode& concat = graph.producer(match.values[kRotated]);
  if (concat.inputs.size() != 2 || !is_last_axis(concat.number("axis", 0), graph.values[x], rotary)) return false;
  match.nodes.insert(match.nodes.end(), {graph.values[low].producer, graph.values[high].producer});

  if (const OnnxNode& split = graph.producer(low); split.op == "Split") {
    return split.input(0) == x && split.outputs == std::vector{low, high} && complete_split(graph, split, rotary);
  }

  const std::optional<Range> first = sliced_range(graph, graph.producer(low), x, rotary);
  const std::optional<Range> second = sliced_range(graph, graph.producer(high), x, rotary);
  if (!first || !second || first->start != 0 || first->end < 0 || first->end != second->start) return false;
  rotary.numbers["split"] = {first->end};
  rotary.numbers["max_width"] = {second->end};
  const std::optional<Shape>& shape = graph.values[x].shape;
  const bool has_width = shape && !shape->empty() && shape->back() != kUnknownSize;
  return second->end >= (has_width ? shape->back() : std::numeric_limits<int32_t>::max());
}

// ---- Folding ----

struct Rule {
  const char* op;
  Pattern pattern;
  std::vector<Name> inputs;
  bool (*complete)(const Graph&, Match&, OnnxNode&) = nullptr;
};

bool fold(Graph& graph, const Rule& rule, Match match) {
  OnnxNode folded;
  folded.op = rule.op;
  for (const Name name : rule.inputs) folded.inputs.push_back(match.values[name]);
  if (rule.complete && !rule.complete(graph, match, folded)) return false;

  // A constant of shape [1, 1] would raise the rank of a vector, which the folded node would not.
  const Value& x = graph.values[match.values[kX]];
  if (!x.is_float() || match.constant_rank > (x.shape ? x.shape->size() : 0)) return false;
  if (match.constant_rank > 0) folded.numbers["min_rank"] = {static_cast<double>(match.constant_rank)};

  // Some patterns also match the node that produces x, such as the Softmax before its guard. That node stays.
  std::vector<OnnxNodeId>& nodes = match.nodes;
  nodes.erase(std::remove(nodes.begin(), nodes.end(), x.producer), nodes.end());
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());

  for (auto inner = nodes.begin(); inner + 1 != nodes.end(); ++inner) {
    for (const ValueId value : graph.nodes[*inner].outputs) {
      const bool is_input = std::count(folded.inputs.begin(), folded.inputs.end(), value);
      if (is_input || graph.escapes(value, nodes)) return false;
    }
  }
  folded.outputs = graph.nodes[nodes.back()].outputs;
  graph.replace(nodes, nodes.back(), std::move(folded));
  return true;
}

void fold_ending_at(Graph& graph, const std::vector<Rule>& rules, ValueId result) {
  for (const Rule& rule : rules) {
    for (const Match& match : find_matches(graph, rule.pattern, result)) {
      if (fold(graph, rule, match)) return;
    }
  }
}

}  // namespace

PatternBounds::PatternBounds(const OnnxNode& node)
    : min_rank_(node.integer("min_rank", 0)),
      max_rank_(node.integer("max_rank", INT64_MAX)),
      min_width_(node.integer("min_width", 0)),
      max_width_(node.integer("max_width", INT64_MAX)),
      needs_even_width_(node.numbers.count("even_width")) {}

bool PatternBounds::admit(const Shape& x) const {
  const int64_t rank = static_cast<int64_t>(x.size()), width = x.empty() ? 1 : x.back();
  return rank >= min_rank_ && rank <= max_rank_ && width >= min_width_ && width <= max_width_ &&
         (!needs_even_width_ || width % 2 == 0);
}

void fold_patterns(Graph& graph) {
  // A layer norm ends in an RMS norm, so it is tried first.
  static const std::vector<Rule> rules = {
      {"lanewise.Gelu", gelu(kX), {kX}},
      {"lanewise.GeluTanh", gelu_tanh(kX), {kX}},
      {"lanewise.Silu", op("Sigmoid", {kX}) * Pattern(kX), {kX}},
      {"lanewise.LayerNorm", layer_norm(kX), {kX}, complete_norm},
      {"lanewise.RmsNorm", rms_norm(kX), {kX}, complete_norm},
      {"lanewise.Rotary", rotary(kX), {kX, kCos, kSin}, complete_rotary},
      {"lanewise.Affine", affine(), {kX, kScale, kShift}},
      {"lanewise.GuardedSoftmax", guarded_softmax(kX), {kX}},
  };
  for (const OnnxNode& node : graph.nodes) {
    if (node.is({"Add", "Mul", "Div", "Where"}) && graph.values[node.output(0)].is_float()) {
      fold_ending_at(graph, rules, node.output(0));
    }
  }
}

}  // namespace lanewise_ep
