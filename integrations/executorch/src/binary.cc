// Arithmetic, comparisons and logic, between two tensors or a tensor and a scalar.
#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

lw_datatype promote(const StridedTensor& a, const StridedTensor& b) {
  lw_datatype promoted = a.type;
  if (a.type != b.type) lw_promote_types(a.type, b.type, &promoted);
  return promoted;
}

// In PyTorch a scalar changes the result's type only if it is of a higher category: bool, integer, float.
lw_datatype promote(const StridedTensor& a, const Scalar& b) {
  if (b.isFloatingPoint() && (is_integer(a.type) || a.type == lw_bool)) return lw_f32;
  return b.isIntegral(false) && a.type == lw_bool ? lw_s64 : a.type;
}

bool apply(lw_binary_kind kind, const StridedTensor& a, const StridedTensor& b, Output& out,
           const lw_scalar* alpha = nullptr) {
  Shape shape = a;
  return shape.broadcast_with(b) && out.resize(shape) && run_binary(kind, a, b, out, alpha);
}

// A scalar meets F16 and BF16 in F32, without being rounded to them first.
std::optional<Constant> constant_for(const Scalar& value, lw_datatype promoted) {
  if (value.isBoolean() && promoted != lw_bool) return std::nullopt;
  return Constant::of(value, is_float(promoted) ? lw_f32 : promoted);
}

bool apply(lw_binary_kind kind, const StridedTensor& a, const Scalar& b, Output& out,
           const lw_scalar* alpha = nullptr) {
  const auto constant = constant_for(b, promote(a, b));
  return constant && apply(kind, a, constant->strided(), out, alpha);
}

bool is_bool(const StridedTensor& tensor) { return tensor.type == lw_bool; }
bool is_bool(const Scalar& value) { return value.isBoolean(); }

template <lw_binary_kind Kind, typename Other>
bool arithmetic(const StridedTensor& a, const Other& b, Output out) {
  if (out.type != promote(a, b)) return false;
  if (out.type == lw_bool) return Kind == lw_binary_multiply && apply(lw_binary_logical_and, a, b, out);
  return (Kind != lw_binary_pow || is_float(out.type)) && apply(Kind, a, b, out);
}

template <lw_binary_kind Kind, typename Other>
bool with_alpha(const StridedTensor& a, const Other& b, Scalar alpha, Output out) {
  if (out.type != promote(a, b) || out.type == lw_bool || !constant_for(alpha, out.type)) return false;
  if (alpha.isFloatingPoint() && is_integer(out.type)) return false;
  if (Kind != lw_binary_add && (is_bool(a) || is_bool(b))) return false;
  // The optimized stock add and sub refuse a scalar that changes the type.
  if (std::is_same_v<Other, Scalar> && Kind != lw_binary_rsub && out.type != a.type) return false;
  const lw_scalar factor = alpha.isFloatingPoint() ? lw_scalar{lw_f64, alpha.to<double>(), 0, 0}
                                                   : lw_scalar{lw_s64, 0, 0, alpha.to<int64_t>()};
  return apply(Kind, a, b, out, to_double(alpha) == 1 ? nullptr : &factor);
}

// ATen's division gives floats even for two integers, which Lanewise would divide as integers.
bool divide_tensors(const StridedTensor& a, const StridedTensor& b, Output out) {
  return !is_integer(out.type) && arithmetic<lw_binary_divide>(a, b, out);
}

bool divide_by_scalar(const StridedTensor& a, const Scalar& b, Output out) {
  return !b.isBoolean() && arithmetic<lw_binary_divide>(a, Scalar(to_double(b)), out);
}

template <auto Divide, typename Other>
bool unless_rounding(const StridedTensor& a, const Other& b, std::optional<std::string_view> rounding_mode,
                     Output out) {
  return !rounding_mode && Divide(a, b, out);
}

bool power_of_scalar(Scalar base, const StridedTensor& exponent, Output out) {
  const auto constant = constant_for(base, out.type);
  return is_float(out.type) && out.type == promote(exponent, base) && constant &&
         apply(lw_binary_pow, constant->strided(), exponent, out);
}

template <lw_binary_kind Kind, typename Other>
bool predicate(const StridedTensor& a, const Other& b, Output out) {
  return out.type == lw_bool && apply(Kind, a, b, out);
}

bool logical_not(const StridedTensor& in, Output out) {
  const auto zero = Constant::of(0, in.type);
  return predicate<lw_binary_equal>(in, zero->strided(), out);
}

bool is_nan(const StridedTensor& in, Output out) { return predicate<lw_binary_not_equal>(in, in, out); }

// On bools, the bitwise operators are the logical ones.
template <lw_binary_kind Kind>
bool bitwise(const StridedTensor& a, const StridedTensor& b, Output out) {
  return is_bool(a) && is_bool(b) && predicate<Kind>(a, b, out);
}

bool bitwise_not(const StridedTensor& in, Output out) { return is_bool(in) && logical_not(in, out); }

// On elements of more than two bytes, the stock logical_not is as fast as Lanewise.
bool is_narrow(Stack stack) { return stack[0]->toTensor().element_size() <= 2; }

constexpr Operator kBinaryRows[] = {
    elementwise<with_alpha<lw_binary_add, StridedTensor>>("aten::add.out", kVectorLoop),
    elementwise<with_alpha<lw_binary_add, Scalar>>("aten::add.Scalar_out", kVectorLoop),
    elementwise<with_alpha<lw_binary_subtract, StridedTensor>>("aten::sub.out", kVectorLoop),
    elementwise<with_alpha<lw_binary_subtract, Scalar>>("aten::sub.Scalar_out", kVectorLoop),
    elementwise<with_alpha<lw_binary_rsub, Scalar>>("aten::rsub.Scalar_out", kVectorLoop),
    elementwise<arithmetic<lw_binary_multiply, StridedTensor>>("aten::mul.out", kVectorLoop),
    elementwise<arithmetic<lw_binary_multiply, Scalar>>("aten::mul.Scalar_out", kVectorLoop),
    elementwise<divide_tensors>("aten::div.out", kVectorLoop),
    elementwise<divide_by_scalar>("aten::div.Scalar_out", kVectorLoop),
    elementwise<unless_rounding<divide_tensors, StridedTensor>>("aten::div.out_mode", kVectorLoop),
    elementwise<unless_rounding<divide_by_scalar, Scalar>>("aten::div.Scalar_mode_out", kVectorLoop),
    elementwise<arithmetic<lw_binary_pow, StridedTensor>>("aten::pow.Tensor_Tensor_out", {256}),
    elementwise<arithmetic<lw_binary_pow, Scalar>>("aten::pow.Tensor_Scalar_out", {256}),
    elementwise<power_of_scalar>("aten::pow.Scalar_out", {256}),
    elementwise<arithmetic<lw_binary_minimum, StridedTensor>>("aten::minimum.out", kScalarLoop),
    elementwise<arithmetic<lw_binary_maximum, StridedTensor>>("aten::maximum.out", kScalarLoop),
    elementwise<predicate<lw_binary_equal, StridedTensor>>("aten::eq.Tensor_out", {256}),
    elementwise<predicate<lw_binary_equal, Scalar>>("aten::eq.Scalar_out", kScalarLoop),
    elementwise<predicate<lw_binary_not_equal, StridedTensor>>("aten::ne.Tensor_out", {256}),
    elementwise<predicate<lw_binary_not_equal, Scalar>>("aten::ne.Scalar_out", kScalarLoop),
    elementwise<predicate<lw_binary_less, StridedTensor>>("aten::lt.Tensor_out", {256}),
    elementwise<predicate<lw_binary_less, Scalar>>("aten::lt.Scalar_out", kScalarLoop),
    elementwise<predicate<lw_binary_less_equal, StridedTensor>>("aten::le.Tensor_out", {256}),
    elementwise<predicate<lw_binary_less_equal, Scalar>>("aten::le.Scalar_out", kScalarLoop),
    elementwise<predicate<lw_binary_greater, StridedTensor>>("aten::gt.Tensor_out", {256}),
    elementwise<predicate<lw_binary_greater, Scalar>>("aten::gt.Scalar_out", kScalarLoop),
    elementwise<predicate<lw_binary_greater_equal, StridedTensor>>("aten::ge.Tensor_out", {256}),
    elementwise<predicate<lw_binary_greater_equal, Scalar>>("aten::ge.Scalar_out", kScalarLoop),
    elementwise<predicate<lw_binary_logical_and, StridedTensor>>("aten::logical_and.out", {256}),
    elementwise<predicate<lw_binary_logical_or, StridedTensor>>("aten::logical_or.out", {256}),
    elementwise<predicate<lw_binary_logical_xor, StridedTensor>>("aten::logical_xor.out", {256}),
    elementwise<logical_not>("aten::logical_not.out", kVectorLoop.only_if(is_narrow)),
    elementwise<bitwise<lw_binary_logical_and>>("aten::bitwise_and.Tensor_out", kScalarLoop),
    elementwise<bitwise<lw_binary_logical_or>>("aten::bitwise_or.Tensor_out", kScalarLoop),
    elementwise<bitwise<lw_binary_logical_xor>>("aten::bitwise_xor.Tensor_out", kScalarLoop),
    elementwise<bitwise_not>("aten::bitwise_not.out", kVectorLoop),
    elementwise<is_nan>("aten::isnan.out", {256}),
};

}  // namespace

constexpr Operators kBinary = kBinaryRows;

}  // namespace lanewise::et
