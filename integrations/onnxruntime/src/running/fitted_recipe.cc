#include "running/fitted_recipe.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <unordered_map>

#include "running/schedule.h"

namespace lanewise_ep {
namespace {

using Places = std::vector<std::optional<Place>>;

Pass fused_pass(const Batch& batch, const Program& program, const std::vector<StepShapes>& shapes,
                const Places& places) {
  Pass pass(batch.domain, batch.row);
  std::unordered_map<StepId, uint32_t> node_of;
  for (const StepId id : batch.steps) {
    std::vector<uint32_t> operands;
    for (const StepId operand : program.steps[id].operands) {
      const lw_node& source = program.steps[operand].node;
      if (!node_of.count(operand)) {
        node_of[operand] = source.kind == lw_node_constant ? pass.add(source) : pass.load(*places[operand]);
      }
      operands.push_back(node_of[operand]);
    }
    node_of[id] = pass.add(program.steps[id].node, operands);
  }
  for (const StepId id : batch.stored) {
    Place place = *places[id];
    if (program.steps[id].drops_row) place.shape = one_per_row(shapes[id].domain, *shapes[id].row);
    pass.store(node_of[id], place);
  }
  return pass;
}

// ONNX's result for a reduction of no elements. It leaves the mean open, for which the runtime gives zero.
Pass empty_reduction_pass(const Step& step, const Place& result) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const int32_t kind = step.node.function;
  const float identity = kind == lw_reduce_min ? kInfinity : kind == lw_reduce_max ? -kInfinity : 0;
  Pass pass(result.shape, std::nullopt);
  pass.store(pass.add(constant_node(identity)), result);
  return pass;
}

// The rotated tensor is never made. Each of its two parts is a view of x, and gets a pass over its columns.
void append_rotary_passes(const Step& step, const Places& places, const Place& result, std::vector<Pass>& passes) {
  const Place &x = *places[step.operands[0]], &cos = *places[step.operands[1]], &sin = *places[step.operands[2]];
  const auto append = [&](int64_t begin, int64_t end, int64_t rotated_begin, lw_binary_kind combine) {
    if (begin == end) return;
    Shape domain = result.shape;
    domain.back() = end - begin;
    Pass& pass = passes.emplace_back(domain, std::nullopt);
    const lw_node multiply = make_node(lw_node_binary, lw_binary_multiply);
    const uint32_t straight = pass.add(multiply, {pass.load(x, begin), pass.load(cos, begin)});
    const uint32_t rotated = pass.add(multiply, {pass.load(x, rotated_begin), pass.load(sin, begin)});
    pass.store(pass.add(make_node(lw_node_binary, combine), {straight, rotated}), result, begin);
  };
  const int64_t width = x.shape.back(), split = std::min(step.rotary->split.value_or((width + 1) / 2), width);
  const int64_t negated_end = split == 0 ? result.shape.back() : width - split;  // x may be one column, broadcast.
  append(0, negated_end, split, lw_binary_subtract);
  append(negated_end, result.shape.back(), 0, lw_binary_add);
}

}  // namespace

Plan::Plan(const Program& program, std::vector<Shape> input_shapes) : input_shapes_(std::move(input_shapes)) {
  const std::vector<StepShapes> shapes = infer_shapes(program, input_shapes_);

  // The buffers of a run are the inputs, the outputs and the scratch memory.
  Places places(program.steps.size());
  for (StepId id = 0; id < places.size(); id++) {
    const Step& step = program.steps[id];
    if (step.node.kind == lw_node_input) places[id] = {size_t(step.node.function), 0, step.format, shapes[id].result};
  }
  size_t buffer = program.input_count;
  for (const StepId id : program.outputs) {
    places[id] = {buffer++, 0, program.steps[id].format, shapes[id].result};
    output_shapes_.push_back(shapes[id].result);
  }

  for (const Batch& batch : schedule(program, shapes)) {
    for (const StepId id : batch.stored) {
      if (places[id]) continue;
      places[id] = {buffer, scratch_bytes_, {lw_f32, 0, 0}, shapes[id].result};
      scratch_bytes_ += element_count(shapes[id].result) * sizeof(float);
    }
    const StepId first = batch.steps[0];
    if (program.steps[first].rotary) {
      append_rotary_passes(program.steps[first], places, *places[first], passes_);
    } else if (reduces_nothing(shapes[first])) {
      passes_.push_back(empty_reduction_pass(program.steps[first], *places[first]));
    } else {
      passes_.push_back(fused_pass(batch, program, shapes, places));
    }
  }
  for (Pass& pass : passes_) pass.finish();
}

void Plan::run(std::vector<std::byte*> tensors, const lw_executor* executor) {
  const std::unique_ptr<std::byte[]> scratch(scratch_bytes_ ? new std::byte[scratch_bytes_] : nullptr);
  if (scratch) tensors.push_back(scratch.get());
  for (Pass& pass : passes_) pass.run(tensors.data(), executor);
}

}  // namespace lanewise_ep
