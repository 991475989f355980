#include "running/fitted_recipe.h"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <utility>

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

// concat(-x[split:], x[:split]) is never stored. The result's first columns read x from `split` on, and its other
// columns from the start. Halves of one width share a loop, which Lanewise knows for a rotation.
void append_rotary_loops(const Formula& formula, const Places& places, const Place& result,
                         std::vector<FusedLoop>& loops, Resizing& resizing) {
  const Place &x = *places[formula.operands[0]], &cos = *places[formula.operands[1]],
              &sin = *places[formula.operands[2]];
  const auto add_loop = [&](int64_t columns) -> FusedLoop& {
    Shape domain = result.shape;
    domain.back() = columns;
    resizing.pin(columns);
    return loops.emplace_back(domain, std::nullopt);
  };
  const auto turn = [&](FusedLoop& loop, int64_t begin, uint32_t own, uint32_t partner, lw_binary_kind combine) {
    const lw_node multiply = make_node(lw_node_binary, lw_binary_multiply);
    const uint32_t straight = loop.add(multiply, {own, loop.load(cos, begin)});
    const uint32_t rotated = loop.add(multiply, {partner, loop.load(sin, begin)});
    loop.store(loop.add(make_node(lw_node_binary, combine), {straight, rotated}), result, begin);
  };
  const int64_t width = x.shape.back(), split = std::min(formula.rotary->split.value_or((width + 1) / 2), width);
  resizing.pin(width);
  if (split != 0 && 2 * split == width) {
    FusedLoop& loop = add_loop(split);
    const uint32_t low = loop.load(x, 0), high = loop.load(x, split);
    turn(loop, 0, low, high, lw_binary_subtract);
    return turn(loop, split, high, low, lw_binary_add);
  }
  const auto append = [&](int64_t begin, int64_t end, int64_t partner_begin, lw_binary_kind combine) {
    if (begin == end) return;
    FusedLoop& loop = add_loop(end - begin);
    const uint32_t own = loop.load(x, begin), partner = loop.load(x, partner_begin);
    turn(loop, begin, own, partner, combine);
  };
  // With a split of 0 every column is negated. The result may then be wider than x, if x is one column wide.
  const int64_t negated_end = split == 0 ? result.shape.back() : width - split;
  append(0, negated_end, split, lw_binary_subtract);
  append(negated_end, result.shape.back(), 0, lw_binary_add);
}

}  // namespace

FittedRecipe::FittedRecipe(const Recipe& recipe, std::vector<Shape> input_shapes)
    : recipe_(recipe),
      resizing_(std::move(input_shapes)),
      shapes_(infer_shapes(recipe, resizing_.originals())),
      places_(recipe.formulas.size()),
      first_output_(recipe.input_count),
      first_region_(first_output_ + recipe.outputs.size()),
      output_shapes_(recipe.outputs.size()) {
  for (const ShapeCondition& condition : recipe.conditions) {
    check_condition(condition, shapes_[condition.first].result, shapes_[condition.second].result);
  }
  const std::vector<LoopOutline> outlines = schedule(recipe, shapes_);
  place_results(outlines);
  for (const LoopOutline& outline : outlines) {
    const FormulaId first = outline.formulas[0];
    if (recipe.formulas[first].rotary) {
      append_rotary_loops(recipe.formulas[first], places_, *places_[first], loops_, resizing_);
    } else if (reduces_nothing(shapes_[first])) {
      loops_.push_back(empty_reduction_loop(recipe.formulas[first], *places_[first]));
    } else {
      loops_.push_back(fused_loop(outline, recipe, shapes_, places_));
    }
  }
  for (FusedLoop& loop : loops_) loop.finish(recipe.flags);
  resize();
}

// A result that goes from one loop to others has a region of scratch memory, which is free again after the last of
// them.
void FittedRecipe::place_results(const std::vector<LoopOutline>& outlines) {
  for (FormulaId id = 0; id < places_.size(); id++) {
    const Formula& formula = recipe_.formulas[id];
    if (formula.node.kind == lw_node_input)
      places_[id] = {size_t(formula.node.function), formula.format, shapes_[id].result};
  }
  size_t buffer_count = first_output_;
  for (const FormulaId id : recipe_.outputs)
    places_[id] = {buffer_count++, recipe_.formulas[id].format, shapes_[id].result};

  std::vector<const LoopOutline*> last_reader(places_.size());
  for (const LoopOutline& outline : outlines) {
    for (const FormulaId id : outline.formulas) {
      for (const FormulaId operand : recipe_.formulas[id].operands) last_reader[operand] = &outline;
    }
  }
  std::vector<FormulaId> tenants;  // The latest of each region.
  for (const LoopOutline& outline : outlines) {
    for (const FormulaId id : outline.stored) {
      if (places_[id]) continue;
      const auto makes_room = [&](FormulaId tenant) {
        return last_reader[tenant] < &outline &&
               element_count(shapes_[tenant].result) >= element_count(shapes_[id].result);
      };
      const size_t region = std::find_if(tenants.begin(), tenants.end(), makes_room) - tenants.begin();
      tenants.resize(std::max(tenants.size(), region + 1));
      tenants[region] = id;
      places_[id] = {first_region_ + region, {lw_f32, 0, 0}, shapes_[id].result};
    }
  }
  buffer_bytes_.resize(first_region_ + tenants.size());
  buffers_.resize(buffer_bytes_.size());
}

void FittedRecipe::resize_to(const std::vector<Input>& inputs) {
  resizing_.update(inputs);
  for (const ShapeCondition& condition : recipe_.conditions) {
    resizing_.apply(shapes_[condition.first].result, first_shape_);
    resizing_.apply(shapes_[condition.second].result, second_shape_);
    check_condition(condition, first_shape_, second_shape_);
  }
  resize();
}

void FittedRecipe::resize() {
  std::fill(buffer_bytes_.begin(), buffer_bytes_.end(), 0);
  for (const std::optional<Place>& place : places_) {
    if (!place) continue;
    const bool is_output = place->buffer >= first_output_ && place->buffer < first_region_;
    Shape& shape = is_output ? output_shapes_[place->buffer - first_output_] : first_shape_;
    resizing_.apply(place->shape, shape);
    size_t& bytes = buffer_bytes_[place->buffer];
    bytes = std::max(bytes, element_count(shape) * bytes_of(place->format.datatype));
  }
  scratch_bytes_ = 0;
  for (size_t i = first_region_; i < buffer_bytes_.size(); i++) scratch_bytes_ += padded(buffer_bytes_[i]);
  for (FusedLoop& loop : loops_) loop.resize(resizing_);
}

void FittedRecipe::run(const std::vector<Input>& inputs, Host& host) {
  for (size_t i = 0; i < first_output_; i++) buffers_[i] = static_cast<std::byte*>(const_cast<void*>(inputs[i].data));
  for (size_t i = 0; i < output_shapes_.size(); i++) buffers_[first_output_ + i] = host.output(i, output_shapes_[i]);

  // Outputs that cannot be written where they are bound go to scratch memory first.
  std::vector<std::byte*> bound;
  size_t scratch_bytes = scratch_bytes_;
  if (has_harmful_overlap()) bound.assign(&buffers_[first_output_], buffers_.data() + first_region_);
  for (size_t i = 0; i < bound.size(); i++) scratch_bytes += padded(buffer_bytes_[first_output_ + i]);
  std::byte* scratch = host.scratch(scratch_bytes);
  for (size_t i = first_region_ - bound.size(); i < buffers_.size(); i++) {
    buffers_[i] = std::exchange(scratch, scratch + padded(buffer_bytes_[i]));
  }

  for (FusedLoop& loop : loops_) loop.run(buffers_.data(), host.executor());
  for (size_t i = 0; i < bound.size(); i++) {
    std::copy_n(buffers_[first_output_ + i], buffer_bytes_[first_output_ + i], bound[i]);
  }
}

// Inputs may overlap each other. An output may only overlap an input, by lying exactly on it, and only if there is no
// second loop, which could read that input after the first has written over it.
bool FittedRecipe::has_harmful_overlap() {
  extents_.clear();
  for (size_t i = 0; i < first_region_; i++) {
    const auto begin = reinterpret_cast<uintptr_t>(buffers_[i]);
    if (buffer_bytes_[i]) extents_.push_back({begin, begin + buffer_bytes_[i], i});
  }
  std::sort(extents_.begin(), extents_.end(), [](const Extent& a, const Extent& b) { return a.begin < b.begin; });

  for (auto a = extents_.begin(); a != extents_.end(); ++a) {
    for (auto b = a + 1; b != extents_.end() && b->begin < a->end; ++b) {
      const auto [earlier, later] = std::minmax(a->tensor, b->tensor);
      if (later < first_output_) continue;
      const bool is_in_place = earlier < first_output_ && a->begin == b->begin && loops_.size() == 1 &&
                               loops_[0].can_overwrite(earlier, later);
      if (!is_in_place) return true;
    }
  }
  return false;
}

}  // namespace lanewise_ep
