#include "test/binary/reference.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <iterator>
#include <vector>

#include "test/support/operator.h"

namespace lanewise::test {
namespace {

Number alpha_of(const Binary& binary) {
  const lw_scalar alpha = binary.alpha.value_or(integer_alpha(1));
  return alpha.datatype == lw_s64 ? from_integer(alpha.integer) : Number{alpha.real, alpha.imaginary};
}

// Unsigned arithmetic wraps, and the caller keeps only the promoted type's bits.
uint64_t apply_integer(lw_binary_kind kind, uint64_t alpha, uint64_t a, uint64_t b) {
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  switch (kind) {
    case lw_binary_add:
      return a + alpha * b;
    case lw_binary_subtract:
      return a - alpha * b;
    case lw_binary_rsub:
      return b - alpha * a;
    case lw_binary_multiply:
      return a * b;
    case lw_binary_divide:
      if (signed_b == 0 || signed_b == -1) return a * b;
      return static_cast<uint64_t>(signed_a / signed_b);
    case lw_binary_minimum:
      return signed_a < signed_b ? a : b;
    case lw_binary_maximum:
      return signed_a > signed_b ? a : b;
    default:
      return (a - b) * (a - b);
  }
}

template <typename T>
T apply_real(lw_binary_kind kind, T alpha, T a, T b) {
  switch (kind) {
    case lw_binary_add:
      return std::fma(alpha, b, a);
    case lw_binary_subtract:
      return std::fma(-alpha, b, a);
    case lw_binary_rsub:
      return std::fma(-alpha, a, b);
    case lw_binary_divide:
      return a / b;
    case lw_binary_minimum:
      return static_cast<T>(minimum(a, b));
    case lw_binary_maximum:
      return static_cast<T>(maximum(a, b));
    case lw_binary_squared_difference:
      return (a - b) * (a - b);
    case lw_binary_copysign:
      return std::copysign(a, b);
    case lw_binary_prelu:
      return a < 0 ? a * b : a;
    default:
      return a * b;
  }
}

template <typename T>
T real_part(const Number& number) {
  const bool rounds_again = sizeof(T) < sizeof(double) && number.residue != 0;
  return static_cast<T>(rounds_again ? add_rounding_to_odd(number.real, number.residue) : number.real);
}

template <typename T>
Number apply_float(const Binary& binary, lw_datatype promoted, const Number& a, const Number& b) {
  const Number alpha = alpha_of(binary);
  if (is_exact(binary, promoted)) {
    const auto on_parts = [&](T x, T y) { return apply_real(binary.kind, real_part<T>(alpha), x, y); };
    return {on_parts(real_part<T>(a), real_part<T>(b)),
            is_complex(promoted) ? on_parts(static_cast<T>(a.imaginary), static_cast<T>(b.imaginary)) : 0};
  }
  const auto to_complex = [](const Number& n) { return std::complex<double>(real_part<T>(n), T(n.imaginary)); };
  const std::complex<double> x = to_complex(a);
  const std::complex<double> y = to_complex(b);
  const std::complex<double> factor = to_complex(alpha);
  const std::complex<double> by_kind[] = {x + factor * y, x - factor * y, y - factor * x, x * y, x / y};
  return {by_kind[binary.kind].real(), by_kind[binary.kind].imag()};
}

Tensor activate(lw_binary_kind kind, const Tensor& a) {
  constexpr lw_unary_kind kGates[] = {lw_unary_silu, lw_unary_gelu, lw_unary_gelu_tanh};
  Tensor gate(lw_f32, a.dims());
  const Narrowing to_f32(plain(lw_f32));
  for (size_t i = 0; i < a.size(); i++) gate.set_element(i, to_f32(a.number(i)));
  const size_t n = a.size();
  EXPECT_TRUE(succeeds(lw_run_unary_nc(kGates[kind - lw_binary_swiglu], nullptr, gate.format(), gate.format(), nullptr,
                                       0, 1, n, n, n, gate.data(), gate.data(), nullptr)));
  return gate;
}

}  // namespace

lw_datatype promote(lw_datatype a, lw_datatype b) {
  // torch.promote_types, with rows and columns in the order of kBinaryTypes.
  constexpr lw_datatype kTable[11][11] = {
      {lw_s8, lw_s16, lw_s16, lw_s32, lw_s64, lw_f16, lw_bf16, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_s16, lw_u8, lw_s16, lw_s32, lw_s64, lw_f16, lw_bf16, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_s16, lw_s16, lw_s16, lw_s32, lw_s64, lw_f16, lw_bf16, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_s32, lw_s32, lw_s32, lw_s32, lw_s64, lw_f16, lw_bf16, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_s64, lw_s64, lw_s64, lw_s64, lw_s64, lw_f16, lw_bf16, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_f16, lw_f16, lw_f16, lw_f16, lw_f16, lw_f16, lw_f32, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_bf16, lw_bf16, lw_bf16, lw_bf16, lw_bf16, lw_f32, lw_bf16, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_f32, lw_f32, lw_f32, lw_f32, lw_f32, lw_f32, lw_f32, lw_f32, lw_f64, lw_c64, lw_c128},
      {lw_f64, lw_f64, lw_f64, lw_f64, lw_f64, lw_f64, lw_f64, lw_f64, lw_f64, lw_c128, lw_c128},
      {lw_c64, lw_c64, lw_c64, lw_c64, lw_c64, lw_c64, lw_c64, lw_c64, lw_c128, lw_c64, lw_c128},
      {lw_c128, lw_c128, lw_c128, lw_c128, lw_c128, lw_c128, lw_c128, lw_c128, lw_c128, lw_c128, lw_c128}};
  const auto position = [](lw_datatype type) {
    return std::find(std::begin(kBinaryTypes), std::end(kBinaryTypes), is_quantized(type) ? lw_f32 : type) -
           std::begin(kBinaryTypes);
  };
  return kTable[position(a)][position(b)];
}

bool can_cast(lw_datatype from, lw_datatype to) {
  return is_complex(from) ? is_complex(to) : is_integer(from) || !is_integer(to);
}

bool is_valid(const Binary& binary, lw_datatype a, lw_datatype b, lw_datatype output) {
  const lw_datatype promoted = promote(a, b);
  if (!can_cast(promoted, output)) return false;
  if (binary.alpha && !(takes_alpha(binary.kind) && can_cast(binary.alpha->datatype, promoted))) return false;
  if (is_complex(promoted)) return binary.kind <= lw_binary_divide;
  if (is_gated(binary.kind)) return !is_integer(a) && !is_integer(b) && promoted != lw_f64;
  return is_float(promoted) || (binary.kind != lw_binary_copysign && binary.kind != lw_binary_prelu);
}

bool is_exact(const Binary& binary, lw_datatype promoted) {
  return !is_complex(promoted) || (takes_alpha(binary.kind) && (!binary.alpha || binary.alpha->datatype != lw_c128));
}

Number apply(const Binary& binary, lw_datatype promoted, const Number& a, const Number& b) {
  if (is_integer(promoted)) {
    const uint64_t result = apply_integer(binary.kind, *alpha_of(binary).integer, *a.integer, *b.integer);
    return widen(plain(promoted), {result & (~uint64_t{0} >> (64 - bits_of(promoted)))});
  }
  return component_type(promoted) == lw_f64 ? apply_float<double>(binary, promoted, a, b)
                                            : apply_float<float>(binary, promoted, a, b);
}

void compute_reference(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& output) {
  const lw_datatype promoted = promote(a.type(), b.type());
  const Tensor first = is_gated(binary.kind) ? activate(binary.kind, a) : a;
  const std::vector<size_t> a_index = broadcast_indices(a.dims(), output.dims());
  const std::vector<size_t> b_index = broadcast_indices(b.dims(), output.dims());
  const Narrowing narrow(output.format(), binary.range);
  for (size_t i = 0; i < output.size(); i++) {
    output.set_element(i, narrow(apply(binary, promoted, first.number(a_index[i]), b.number(b_index[i]))));
  }
}

}  // namespace lanewise::test
