#include "running/fitted_recipe.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <unordered_map>

#include "running/schedule.h"

namespace lanewise_ep {
namespace {

using Places = std::vector<std::optional<Place>>;

FusedLoop fused_loop(const LoopOutline& outline, const Recipe& recipe, const std::vector<FormulaShapes>& shapes,
                     const Places& places) {
  FusedLoop loop(outline.domain, outline.row);
  std::unordered_map<FormulaId, uint32_t> node_of;
  for (const FormulaId id : outline.formulas) {
    std::vector<uint32_t> operands;
    for (const FormulaId operand : recipe.formulas[id].operands) {
      const lw_node& source = recipe.formulas[operand].node;
      if (!node_of.count(operand)) {
        node_of[operand] = source.kind == lw_node_constant ? loop.add(source) : loop.load(*places[operand]);
      }
      operands.push_back(node_of[operand]);
    }
    node_of[id] = loop.add(recipe.formulas[id].node, operands);
  }
  for (const FormulaId id : outline.stored) {
    Place place = *places[id];
    if (recipe.formulas[id].drops_row) place.shape = one_per_row(shapes[id].domain, *shapes[id].row);
    loop.store(node_of[id], place);
  }
  return loop;
}

// A reduction of no elements gives a constant. ONNX does not say which for the mean, where the runtime gives zero.
FusedLoop empty_reduction_loop(const Formula& formula, const Place& result) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const int32_t kind = formula.node.function;
  const float identity = kind == lw_reduce_min ? kInfinity : kind == lw_reduce_max ? -kInfinity : 0;
  FusedLoop loop(result.shape, std::nullopt);
  loop.store(loop.add(constant_node(identity)), result);
  return loop;
}

// concat(-x[split:], x[:split]) is never stored. The result's first columns get one loop, which reads x from `split`
// on, and its other columns a second, which reads x from the start.
void append_rotary_loops(const Formula& formula, const Places& places, const Place& result,
                         std::vector<FusedLoop>& loops) {
  const Place &x = *places[formula.operands[0]], &cos = *places[formula.operands[1]],
              &sin = *places[formula.operands[2]];
  const auto append = [&](int64_t begin, int64_t end, int64_t rotated_begin, lw_binary_kind combine) {
    if (begin == end) return;
    Shape domain = result.shape;
    domain.back() = end - begin;
    FusedLoop& loop = loops.emplace_back(domain, std::nullopt);
    const lw_node multiply = make_node(lw_node_binary, lw_binary_multiply);
    const uint32_t straight = loop.add(multiply, {loop.load(x, begin), loop.load(cos, begin)});
    const uint32_t rotated = loop.add(multiply, {loop.load(x, rotated_begin), loop.load(sin, begin)});
    loop.store(loop.add(make_node(lw_node_binary, combine), {straight, rotated}), result, begin);
  };
  const int64_t width = x.shape.back(), split = std::min(formula.rotary->split.value_or((width + 1) / 2), width);
  // With a split of 0 every column is negated. The result may then be wider than x, if x is one column wide.
  const int64_t negated_end = split == 0 ? result.shape.back() : width - split;
  append(0, negated_end, split, lw_binary_subtract);
  append(negated_end, result.shape.back(), 0, lw_binary_add);
}

}  // namespace

FittedRecipe::FittedRecipe(const Recipe& recipe, std::vector<Shape> input_shapes)
    : input_shapes_(std::move(input_shapes)), tensor_bytes_(recipe.input_count) {
  const std::vector<FormulaShapes> shapes = infer_shapes(recipe, input_shapes_);

  // The buffers of a run are the inputs, the outputs and the scratch memory.
  Places places(recipe.formulas.size());
  for (FormulaId id = 0; id < places.size(); id++) {
    const Formula& formula = recipe.formulas[id];
    if (formula.node.kind != lw_node_input) continue;
    places[id] = {size_t(formula.node.function), 0, formula.format, shapes[id].result};
    tensor_bytes_[formula.node.function] = places[id]->bytes();
  }
  size_t buffer = recipe.input_count;
  for (const FormulaId id : recipe.outputs) {
    places[id] = {buffer++, 0, recipe.formulas[id].format, shapes[id].result};
    output_shapes_.push_back(shapes[id].result);
    tensor_bytes_.push_back(places[id]->bytes());
  }

  for (const LoopOutline& outline : schedule(recipe, shapes)) {
    for (const FormulaId id : outline.stored) {
      if (places[id]) continue;
      places[id] = {buffer, scratch_bytes_, {lw_f32, 0, 0}, shapes[id].result};
      scratch_bytes_ += places[id]->bytes();
    }
    const FormulaId first = outline.formulas[0];
    if (recipe.formulas[first].rotary) {
      append_rotary_loops(recipe.formulas[first], places, *places[first], loops_);
    } else if (reduces_nothing(shapes[first])) {
      loops_.push_back(empty_reduction_loop(recipe.formulas[first], *places[first]));
    } else {
      loops_.push_back(fused_loop(outline, recipe, shapes, places));
    }
  }
  for (FusedLoop& loop : loops_) loop.finish();
}

void FittedRecipe::run(std::vector<std::byte*> tensors, const lw_executor* executor) {
  if (!has_harmful_overlap(tensors)) return run_loops(std::move(tensors), executor);

  const size_t first_output = input_shapes_.size();
  std::vector<std::vector<std::byte>> results(output_shapes_.size());
  std::vector<std::byte*> redirected = tensors;
  for (size_t i = 0; i < results.size(); i++) {
    results[i].resize(tensor_bytes_[first_output + i]);
    redirected[first_output + i] = results[i].data();
  }
  run_loops(std::move(redirected), executor);
  for (size_t i = 0; i < results.size(); i++)
    std::copy(results[i].begin(), results[i].end(), tensors[first_output + i]);
}

// Inputs may overlap each other. An output may only overlap an input, by lying exactly on it, and only if there is no
// second loop, which could read that input after the first has written over it.
bool FittedRecipe::has_harmful_overlap(const std::vector<std::byte*>& tensors) {
  extents_.clear();
  for (size_t i = 0; i < tensors.size(); i++) {
    const auto begin = reinterpret_cast<uintptr_t>(tensors[i]);
    if (tensor_bytes_[i]) extents_.push_back({begin, begin + tensor_bytes_[i], i});
  }
  std::sort(extents_.begin(), extents_.end(), [](const Extent& a, const Extent& b) { return a.begin < b.begin; });

  const size_t first_output = input_shapes_.size();
  for (auto a = extents_.begin(); a != extents_.end(); ++a) {
    for (auto b = a + 1; b != extents_.end() && b->begin < a->end; ++b) {
      const auto [earlier, later] = std::minmax(a->tensor, b->tensor);
      if (later < first_output) continue;
      const bool is_in_place = earlier < first_output && a->begin == b->begin && loops_.size() == 1 &&
                               loops_[0].can_overwrite(earlier, later);
      if (!is_in_place) return true;
    }
  }
  return false;
}

void FittedRecipe::run_loops(std::vector<std::byte*> tensors, const lw_executor* executor) {
  const std::unique_ptr<std::byte[]> scratch(scratch_bytes_ ? new std::byte[scratch_bytes_] : nullptr);
  if (scratch) tensors.push_back(scratch.get());
  for (FusedLoop& loop : loops_) loop.run(tensors.data(), executor);
}

}  // namespace lanewise_ep
