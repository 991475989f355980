#include "test/quantize/reference.h"

#include <algorithm>
#include <cmath>

#include "test/reference/cast.h"

namespace lanewise::test {
namespace {

// QS8 and QU8 mean S8 and U8 here.
double stored_value(const Tensor& tensor, size_t index) { return decode(tensor.type(), tensor.element(index)[0]); }

double zero_point_at(const Operands& operands, size_t index) {
  return operands.zero_points ? stored_value(*operands.zero_points, index) : 0;
}

float scaled(lw_convention convention, float x, float scale) {
  if (convention == lw_convention_multiplier) return x * scale;
  return convention == lw_convention_pytorch ? x * (1 / scale) : x / scale;
}

// The integer code before it saturates.
float unbounded_code(lw_convention convention, float x, float scale, float zero_point) {
  if (std::isnan(zero_point)) zero_point = 0;
  const float steps = scaled(convention, x, scale);
  float code = std::rint(steps) + zero_point;
  if (convention == lw_convention_tflite) {
    // MinGW's roundf takes 0.49999997 to 1. In F64 this sum does not round up.
    code = std::copysign(static_cast<float>(std::floor(std::fabs(double{steps}) + 0.5)), steps) + zero_point;
  }
  if (convention == lw_convention_multiplier) code = std::rint(steps + zero_point);
  return std::isnan(code) ? std::rint(zero_point) : code;
}

void quantize(const Quantizer& quantizer, const Operands& operands, const std::vector<size_t>& indices) {
  const Tensor& output = operands.output;
  const lw_range limits = storable_limits(output.type(), quantizer.range);
  const Narrowing to_fp8(output.format(), quantizer.range, quantizer.flags == LW_FLAG_SATURATE);
  for (size_t i = 0; i < output.size(); i++) {
    const auto x = static_cast<float>(operands.input.value(i));
    const auto scale = static_cast<float>(operands.scales.value(indices[i]));
    if (is_float(output.type())) {
      output.set_element(i, to_fp8({scaled(quantizer.convention, x, scale)}));
    } else {
      const auto zero_point = static_cast<float>(zero_point_at(operands, indices[i]));
      output.set(
          i, std::clamp<double>(unbounded_code(quantizer.convention, x, scale, zero_point), limits.min, limits.max));
    }
  }
}

void dequantize(const Quantizer& quantizer, const Operands& operands, const std::vector<size_t>& indices) {
  const Narrowing narrow(operands.output.format(), std::nullopt, quantizer.flags == LW_FLAG_SATURATE);
  for (size_t i = 0; i < operands.output.size(); i++) {
    const double steps = add_rounding_to_odd(stored_value(operands.input, i), -zero_point_at(operands, indices[i]));
    const float product = static_cast<float>(steps) * static_cast<float>(operands.scales.value(indices[i]));
    operands.output.set_element(i, narrow({product}));
  }
}

struct Interval {
  float lo = 0;
  float hi = 0;
};

float dynamic_scale(Interval values, Interval codes, const lw_scheme& scheme) {
  if (values.lo == 0 && values.hi == 0) return 1;
  float scale = std::max(-values.lo, values.hi) / codes.hi;
  if (scheme.zero_point_type != lw_datatype_undefined) {
    const float steps = codes.hi - codes.lo;
    const float width = values.hi - values.lo;
    scale = std::isinf(width) ? values.hi / steps - values.lo / steps : width / steps;
  }
  const double largest = std::min(0x1p126, highest_value(scheme.scale_type));
  return static_cast<float>(round_up_to(scheme.scale_type, std::clamp<double>(scale, 0x1p-126, largest)));
}

void find_scales(const Quantizer& quantizer, const Operands& operands, const std::vector<size_t>& indices) {
  std::vector<Interval> groups(operands.scales.size());
  for (size_t i = 0; i < operands.input.size(); i++) {
    const auto x = static_cast<float>(operands.input.value(i));
    Interval& group = groups[indices[i]];
    if (std::isfinite(x)) group = {std::min(group.lo, x), std::max(group.hi, x)};
  }
  const lw_datatype type = operands.output.type();
  const lw_range limits = storable_limits(type, quantizer.range);
  const Interval codes{static_cast<float>(std::max(limits.min, lowest_value(type))),
                       static_cast<float>(std::min(limits.max, highest_value(type)))};
  for (size_t g = 0; g < groups.size(); g++) {
    const float scale = dynamic_scale(groups[g], codes, quantizer.scheme);
    operands.scales.set(g, scale);
    if (operands.zero_points) {
      operands.zero_points->set(g, std::clamp(std::rint(codes.lo - groups[g].lo / scale), codes.lo, codes.hi));
    }
  }
}

}  // namespace

std::vector<size_t> scale_indices(const lw_scheme& scheme, const Dims& dims) {
  const Dims shape = scale_dims(scheme, dims);
  std::vector<size_t> indices(element_count(dims));
  Dims coordinates(dims.size());
  for (size_t& index : indices) {
    const Dims position = scale_coordinates(scheme, coordinates);
    for (size_t d = 0; d < shape.size(); d++) index = index * shape[d] + position[d];
    advance(coordinates, dims);
  }
  return indices;
}

void compute_reference(const Quantizer& quantizer, const Operands& operands) {
  const std::vector<size_t> indices = scale_indices(quantizer.scheme, operands.input.dims());
  if (quantizer.direction == Direction::kDynamic) find_scales(quantizer, operands, indices);
  (quantizer.direction == Direction::kDequantize ? dequantize : quantize)(quantizer, operands, indices);
}

}  // namespace lanewise::test
