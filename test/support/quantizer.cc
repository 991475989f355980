#include "test/support/quantizer.h"

namespace lanewise::test {
namespace {

lw_status run_once(Direction direction, lw_operator_t op, const Operands& operands, const Runner& run) {
  const auto& [input, scales, zero_points, output] = operands;
  lw_status status = reshape(direction, op, input.layout().get(), scales.layout().get(), output.layout().get());
  if (status != lw_status_success) return status;
  status =
      setup(direction, op, input.data(), scales.data(), zero_points ? zero_points->data() : nullptr, output.data());
  return status == lw_status_success ? run(op) : status;
}

}  // namespace

const char* name_of(Direction direction) {
  constexpr const char* kNames[] = {"quantize", "dynamic_quantize", "dequantize"};
  return kNames[static_cast<size_t>(direction)];
}

size_t axis_of(const lw_scheme& scheme, size_t rank) {
  return static_cast<size_t>(scheme.axis < 0 ? scheme.axis + static_cast<int>(rank) : scheme.axis);
}

Dims scale_coordinates(const lw_scheme& scheme, Dims coordinates) {
  const size_t axis = axis_of(scheme, coordinates.size());
  if (scheme.policy == lw_per_tensor) return {};
  if (scheme.policy == lw_per_channel) return {coordinates[axis]};
  if (scheme.policy == lw_per_group) {
    coordinates[axis] /= scheme.group_size;
  } else {
    coordinates.erase(coordinates.begin() + static_cast<ptrdiff_t>(axis));
  }
  return coordinates;
}

Dims scale_dims(const lw_scheme& scheme, Dims dims) {
  if (scheme.policy != lw_per_group) return scale_coordinates(scheme, dims);
  size_t& length = dims[axis_of(scheme, dims.size())];
  length = length / scheme.group_size + (length % scheme.group_size != 0 ? 1 : 0);
  return dims;
}

Operands slice(const Operands& operands, const lw_scheme& scheme, const Tile& tile) {
  const Dims start = scale_coordinates(scheme, tile.start);
  const Dims extent = scale_dims(scheme, tile.extent);
  return {operands.input.slice(tile.start, tile.extent), operands.scales.slice(start, extent),
          operands.zero_points ? std::optional(operands.zero_points->slice(start, extent)) : std::nullopt,
          operands.output.slice(tile.start, tile.extent)};
}

lw_status create(const Quantizer& quantizer, lw_datatype input, lw_datatype output, lw_operator_t* op_out) {
  const auto& [direction, scheme, convention, range, flags] = quantizer;
  if (direction == Direction::kDequantize) return lw_create_dequantize_nd(input, output, &scheme, flags, op_out);
  const auto call = direction == Direction::kDynamic ? lw_create_dynamic_quantize_nd : lw_create_quantize_nd;
  return call(input, output, &scheme, convention, range ? &*range : nullptr, flags, op_out);
}

lw_status reshape(Direction direction, lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                  const lw_layout* output) {
  if (direction == Direction::kDynamic) return lw_reshape_dynamic_quantize_nd(op, input, scales, output);
  return (direction == Direction::kQuantize ? lw_reshape_quantize_nd : lw_reshape_dequantize_nd)(op, input, scales,
                                                                                                 output);
}

lw_status setup(Direction direction, lw_operator_t op, const void* input, void* scales, void* zero_points,
                void* output) {
  if (direction == Direction::kDynamic) return lw_setup_dynamic_quantize_nd(op, input, scales, zero_points, output);
  const auto call = direction == Direction::kQuantize ? lw_setup_quantize_nd : lw_setup_dequantize_nd;
  return call(op, input, scales, zero_points, output);
}

lw_status run_quantizer(const Quantizer& quantizer, const Operands& operands, const Runner& run, const Dims& tile) {
  Operator op;
  lw_status status = create(quantizer, operands.input.type(), operands.output.type(), op.out());
  if (status != lw_status_success) return status;
  if (tile.empty()) return run_once(quantizer.direction, op, operands, run);
  for (const Tile& part : tiles_of(operands.input.dims(), tile)) {
    status = run_once(quantizer.direction, op, slice(operands, quantizer.scheme, part), run);
    if (status != lw_status_success) break;
  }
  return status;
}

}  // namespace lanewise::test
