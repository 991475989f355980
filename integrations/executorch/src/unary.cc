// The activations and other functions of one tensor.
#include <cmath>

#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

bool apply(lw_unary_kind kind, const lw_unary_params* params, const StridedTensor& in, Output& out) {
  return is_float(in.type) && out.type == in.type && out.resize(in) && run_unary(kind, params, in, out);
}

template <lw_unary_kind Kind>
bool unary(const StridedTensor& in, Output out) {
  return apply(Kind, nullptr, in, out);
}

bool gelu(const StridedTensor& in, std::string_view approximate, Output out) {
  if (approximate == "tanh") return apply(lw_unary_gelu_tanh, nullptr, in, out);
  return approximate == "none" && apply(lw_unary_gelu, nullptr, in, out);
}

bool leaky_relu(const StridedTensor& in, Scalar negative_slope, Output out) {
  lw_unary_params params = {};
  params.leaky_relu = {static_cast<float>(to_double(negative_slope))};
  return Constant::of(negative_slope, in.type) && apply(lw_unary_leaky_relu, &params, in, out);
}

bool elu(const StridedTensor& in, Scalar alpha, Scalar scale, Scalar input_scale, Output out) {
  lw_unary_params params = {};
  params.elu = {static_cast<float>(to_double(alpha))};
  return to_double(scale) == 1 && to_double(input_scale) == 1 && apply(lw_unary_elu, &params, in, out);
}

// The first half along `dim`, times the sigmoid of the second.
bool glu(const StridedTensor& in, int64_t dim, Output out) {
  const auto axis = in.axis(dim);
  if (!axis || in.dims[*axis] % 2 != 0) return false;
  const size_t half = in.dims[*axis] / 2;
  return apply(lw_unary_sigmoid, nullptr, in.sliced(*axis, half, half), out) &&
         run_binary(lw_binary_multiply, in.sliced(*axis, 0, half), out, out);
}

bool is_limit_for(const std::optional<Scalar>& limit, lw_datatype type) {
  if (!limit) return true;
  if (limit->isBoolean() || !Constant::of(*limit, type)) return false;
  // An integer tensor is clamped by an output range, whose limits are doubles.
  return is_float(type) || (limit->isIntegral(false) && std::abs(to_double(*limit)) < 0x1p53);
}

bool clamp(const StridedTensor& in, std::optional<Scalar> min, std::optional<Scalar> max, Output out) {
  if ((!min && !max) || !is_limit_for(min, in.type) || !is_limit_for(max, in.type)) return false;
  const lw_range range = {min ? to_double(*min) : -HUGE_VAL, max ? to_double(*max) : HUGE_VAL};
  if (is_integer(in.type)) {
    return out.type == in.type && out.resize(in) && run_unary(lw_unary_convert, nullptr, in, out, &range);
  }
  lw_unary_params params = {};
  params.clamp = {static_cast<float>(range.min), static_cast<float>(range.max)};
  return apply(lw_unary_clamp, &params, in, out);
}

bool hardtanh(const StridedTensor& in, Scalar min, Scalar max, Output out) { return clamp(in, min, max, out); }

bool relu(const StridedTensor& in, Output out) {
  return is_integer(in.type) ? clamp(in, Scalar(0), std::nullopt, out) : apply(lw_unary_relu, nullptr, in, out);
}

bool negate(const StridedTensor& in, Output out) {
  if (!is_integer(in.type)) return apply(lw_unary_negate, nullptr, in, out);
  const auto zero = Constant::of(0, in.type);
  return out.type == in.type && out.resize(in) && run_binary(lw_binary_subtract, zero->strided(), in, out);
}

constexpr Operator kRows[] = {
    row<unary<lw_unary_abs>>("aten::abs.out", kVectorLoop),
    row<unary<lw_unary_ceil>>("aten::ceil.out", kSlowLoop),
    row<unary<lw_unary_cos>>("aten::cos.out", kSlowLoop),
    row<unary<lw_unary_erf>>("aten::erf.out", kSlowLoop),
    row<unary<lw_unary_exp>>("aten::exp.out", kSlowLoop),
    row<unary<lw_unary_expm1>>("aten::expm1.out", kSlowLoop),
    row<unary<lw_unary_floor>>("aten::floor.out", kSlowLoop),
    row<unary<lw_unary_log>>("aten::log.out", kSlowLoop),
    row<unary<lw_unary_log1p>>("aten::log1p.out", kSlowLoop),
    row<unary<lw_unary_reciprocal>>("aten::reciprocal.out", kSlowLoop),
    row<unary<lw_unary_round>>("aten::round.out", kSlowLoop),
    row<unary<lw_unary_rsqrt>>("aten::rsqrt.out", kSlowLoop),
    row<unary<lw_unary_sigmoid>>("aten::sigmoid.out", kSlowLoop),
    row<unary<lw_unary_sign>>("aten::sign.out", kScalarLoop),
    row<unary<lw_unary_sin>>("aten::sin.out", kSlowLoop),
    row<unary<lw_unary_sqrt>>("aten::sqrt.out", kSlowLoop),
    row<unary<lw_unary_tanh>>("aten::tanh.out", kSlowLoop),
    row<unary<lw_unary_trunc>>("aten::trunc.out", kSlowLoop),
    row<clamp>("aten::clamp.out", kScalarLoop),
    row<elu>("aten::elu.out", kSlowLoop),
    row<gelu>("aten::gelu.out", kSlowLoop),
    row<glu>("aten::glu.out", kScalarLoop),
    row<hardtanh>("aten::hardtanh.out", kVectorLoop),
    row<leaky_relu>("aten::leaky_relu.out", kScalarLoop),
    row<negate>("aten::neg.out", kVectorLoop),
    row<relu>("aten::relu.out", kVectorLoop),
};

}  // namespace

const Operators kUnary = kRows;

}  // namespace lanewise::et
