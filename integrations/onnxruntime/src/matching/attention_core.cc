#include "matching/attention_core.h"

#include <algorithm>
#include <cmath>

#include "matching/lowering.h"
#include "running/shapes.h"

namespace lanewise_ep {
namespace {

// Bounds the searches, so that loading stays linear in the size of the graph.
constexpr int kLongestChain = 16, kDeepestSizeArithmetic = 10;

bool comes_from_sizes(const Graph& graph, ValueId id, int depth) {
  const OnnxNode& node = graph.producer(id);
  if (node.op == "Shape" || !graph.values[id].elements.empty()) return true;
  return depth > 0 && node.is({"Cast", "Div", "Gather", "Mul", "Pow", "Reciprocal", "Slice", "Sqrt"}) &&
         std::all_of(node.inputs.begin(), node.inputs.end(),
                     [&](ValueId input) { return input == kNone || comes_from_sizes(graph, input, depth - 1); });
}

bool is_one_number(const Graph& graph, ValueId id) {
  const std::optional<Shape>& shape = graph.values[id].shape;
  if (shape && std::all_of(shape->begin(), shape->end(), [](int64_t size) { return size == 1; })) return true;
  return (!shape || shape == Shape{kUnknownSize}) && comes_from_sizes(graph, id, kDeepestSizeArithmetic);
}

// A size that is declared, counted from the last axis.
int64_t declared_size(const Value& value, size_t axis) {
  return value.shape ? size_from_last(*value.shape, axis) : kUnknownSize;
}

bool may_be_equal(int64_t a, int64_t b) { return a == b || a == kUnknownSize || b == kUnknownSize; }

class CoreFinder {
 public:
  explicit CoreFinder(const Graph& graph) : graph_(graph) {}

  AttentionCore around(OnnxNodeId softmax) && {
    if (!trace_back(graph_.nodes[softmax].input(0), kLongestChain)) return {};
    chain_.push_back(softmax);
    const char* const flaw = trace_on() ? flaw_of_chain(softmax) : "the softmax does not go to one product alone";
    return {std::move(chain_), flaw};
  }

 private:
  // Finds the nodes from a product up to this value, of which each is the sole reader of the one before.
  bool trace_back(ValueId scores, int length) {
    const OnnxNode& node = graph_.producer(scores);
    if (length == 0 || node.opset > kNewestOpset || sole_reader(graph_, scores) == kNone) return false;
    const std::vector<ValueId> sources = possible_scores(node);
    const auto leads_to_product = [&](ValueId source) { return source != kNone && trace_back(source, length - 1); };
    if (!graph_.values[scores].is_float()) return false;
    if (!node.is_product() && std::none_of(sources.begin(), sources.end(), leads_to_product)) return false;
    chain_.push_back(graph_.values[scores].producer);
    return true;
  }

  // The inputs of a node that may be scores, if it is a node that attention can take in.
  std::vector<ValueId> possible_scores(const OnnxNode& node) const {
    if (node.is({"Identity", "Reshape", "Sub", "Tanh"})) return {node.input(0)};
    if (node.op == "Cast" && graph_.values[node.output(0)].type == lw_f32) return {node.input(0)};
    if (node.op == "Add") return node.inputs;
    if (node.is({"Mul", "Div"})) return {scaled_input(graph_, node)};
    for (size_t filling = 1; filling <= 2 && node.op == "Where"; filling++) {
      const std::optional<double> number = graph_.values[node.input(filling)].scalar();
      if (number && *number <= kHighestFilling) return {node.input(3 - filling)};
    }
    return {};
  }

  bool zeroes_rows(const OnnxNode& node) const {
    return node.op == "Where" && declared_size(graph_.values[node.input(0)], 0) == 1 &&
           is_one_number(graph_, node.input(1)) && graph_.values[node.input(1)].scalar().value_or(0) == 0;
  }

  bool trace_on() {
    for (int length = 0; length < kLongestChain; length++) {
      const ValueId weights = graph_.nodes[chain_.back()].output(0);
      const OnnxNodeId reader = sole_reader(graph_, weights);
      if (reader == kNone) return false;
      const OnnxNode& node = graph_.nodes[reader];
      const bool passes_on = node.is({"MatMul", "Cast", "Identity", "Reshape", "lanewise.GuardedSoftmax"});
      if (!(passes_on && node.input(0) == weights) && !(zeroes_rows(node) && node.input(2) == weights)) return false;
      if (node.opset > kNewestOpset || !graph_.values[node.output(0)].is_float()) return false;
      chain_.push_back(reader);
      if (node.op == "MatMul") return true;
    }
    return false;
  }

  // What is declared already shows that a run would be handed back, or would be no faster.
  const char* flaw_of_chain(OnnxNodeId softmax) const {
    const OnnxNode &first = graph_.nodes[chain_.front()], &second = graph_.nodes[chain_.back()];
    const Value &query = graph_.values[first.input(0)], &key = graph_.values[first.input(1)];
    const Value& value = graph_.values[second.input(1)];
    if (key.is_constant || value.is_constant) return "it is a product with weights";
    if (first.number("transBatchA", 0) || first.number("transBatchB", 0)) return "it transposes its batch";
    for (const Value* matrix : {&query, &key, &value}) {
      if (matrix->shape && matrix->shape->size() < 2) return "it is a product with a vector";
    }
    if (std::max(declared_size(query, first.number("transA", 0) != 0), declared_size(value, 0)) > LW_MAX_HEAD_SIZE) {
      return "a head has more than 512 elements";
    }

    const OnnxNode& rows = graph_.nodes[softmax];
    const std::optional<Shape>& shape = graph_.values[rows.input(0)].shape;
    const int64_t axis = rows.integer("axis", rows.opset < 13 ? 1 : -1);
    if (axis != -1 && (shape ? axis + 1 != static_cast<int64_t>(shape->size()) : axis < 2)) {
      return "the softmax is not over the keys";
    }
    return flaw_between_products();
  }

  const char* flaw_between_products() const {
    bool may_cap = true;
    for (size_t i = 1; i + 1 < chain_.size(); i++) {
      const OnnxNode& node = graph_.nodes[chain_[i]];
      if (node.op == "Tanh" && !may_cap) return "a softcap comes after a mask or another softcap";
      may_cap = may_cap && !node.is({"Add", "Sub", "Tanh", "Where"});
      const Value &before = graph_.values[graph_.nodes[chain_[i - 1]].output(0)],
                  &after = graph_.values[node.output(0)];
      for (const size_t axis : {0, 1}) {
        if (!may_be_equal(declared_size(before, axis), declared_size(after, axis))) return "the scores change shape";
      }
    }
    return nullptr;
  }

  const Graph& graph_;
  std::vector<OnnxNodeId> chain_;
};

}  // namespace

AttentionCore core_around(const Graph& graph, OnnxNodeId softmax) { return CoreFinder(graph).around(softmax); }

OnnxNodeId sole_reader(const Graph& graph, ValueId value) {
  if (value == kNone || graph.values[value].is_graph_output) return kNone;
  OnnxNodeId reader = kNone;
  for (const OnnxNodeId consumer : graph.values[value].consumers) {
    const OnnxNode& node = graph.nodes[consumer];
    if (node.op == "Shape" || (node.op == "CastLike" && node.input(0) != value)) continue;
    if (reader != kNone) return kNone;
    reader = consumer;
  }
  return reader;
}

bool is_small(const Graph& graph, ValueId value) {
  const std::optional<Shape>& shape = graph.values[value].shape;
  return shape ? shape->size() <= 1 : comes_from_sizes(graph, value, kDeepestSizeArithmetic);
}

ValueId scaled_input(const Graph& graph, const OnnxNode& node) {
  if (!node.is({"Mul", "Div"})) return kNone;
  const auto is_factor = [&](size_t index) {
    return is_one_number(graph, node.input(index)) && is_moderate(graph.values[node.input(index)].scalar().value_or(1));
  };
  if (is_factor(1)) return node.input(0);
  return node.op == "Mul" && is_factor(0) ? node.input(1) : kNone;
}

}  // namespace lanewise_ep
