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
  const StridedTensor values = in.sliced(*axis, 0, half), gates = in.sliced(*axis, half, half);
  // In one graph the sigmoid stays in F32, so that an F16 or BF16 result is rounded only once.
  static constexpr lw_node kGlu[] = {
      input_node(0),
      input_node(1),
      {lw_node_unary, lw_unary_sigmoid, 1, 0, 0, {}},
      {lw_node_binary, lw_binary_multiply, 0, 2, 0, {}},
  };
  return is_float(in.type) && out.type == in.type && out.resize(values) && run_fused(kGlu, out, values, gates);
}

bool is_limit_for(const std::optional<Scalar>& limit, lw_datatype type) {
  if (!limit) return true;
  if (limit->isBoolean() || !Constant::of(*limit, type)) return false;
  // An integer tensor is clamped through an lw_range, whose doubles hold integers exactly only below 2^53.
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

constexpr Operator kUnaryRows[] = {
    elementwise<unary<lw_unary_abs>>("aten::abs.out", kVectorLoop),
    elementwise<unary<lw_unary_ceil>>("aten::ceil.out", kSlowLoop),
    elementwise<unary<lw_unary_cos>>("aten::cos.out", kSlowLoop),
    elementwise<unary<lw_unary_erf>>("aten::erf.out", kSlowLoop),
    elementwise<unary<lw_unary_exp>>("aten::exp.out", kSlowLoop),
    elementwise<unary<lw_unary_expm1>>("aten::expm1.out", kSlowLoop),
    elementwise<unary<lw_unary_floor>>("aten::floor.out", kSlowLoop),
    elementwise<unary<lw_unary_log>>("aten::log.out", kSlowLoop),
    elementwise<unary<lw_unary_log1p>>("aten::log1p.out", kSlowLoop),
    elementwise<unary<lw_unary_reciprocal>>("aten::reciprocal.out", kSlowLoop),
    elementwise<unary<lw_unary_round>>("aten::round.out", kSlowLoop),
    elementwise<unary<lw_unary_rsqrt>>("aten::rsqrt.out", kSlowLoop),
    elementwise<unary<lw_unary_sigmoid>>("aten::sigmoid.out", kSlowLoop),
    elementwise<unary<lw_unary_sign>>("aten::sign.out", kScalarLoop),
    elementwise<unary<lw_unary_sin>>("aten::sin.out", kSlowLoop),
    elementwise<unary<lw_unary_sqrt>>("aten::sqrt.out", kSlowLoop),
    elementwise<unary<lw_unary_tanh>>("aten::tanh.out", kSlowLoop),
    elementwise<unary<lw_unary_trunc>>("aten::trunc.out", kSlowLoop),
    elementwise<clamp>("aten::clamp.out", kScalarLoop),
    elementwise<elu>("aten::elu.out", kSlowLoop),
    elementwise<gelu>("aten::gelu.out", kSlowLoop),
    elementwise<glu>("aten::glu.out", kScalarLoop),
    elementwise<hardtanh>("aten::hardtanh.out", kVectorLoop),
    elementwise<leaky_relu>("aten::leaky_relu.out", kScalarLoop),
    elementwise<negate>("aten::neg.out", kVectorLoop),
    elementwise<relu>("aten::relu.out", kVectorLoop),
};

}  // namespace

constexpr Operators kUnary = kUnaryRows;

}  // namespace lanewise::et
