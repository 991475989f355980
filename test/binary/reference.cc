#include "test/binary/reference.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "test/reference/fma.h"
#include "test/support/family_calls.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

Number alpha_of(const Binary& binary) {
  const lw_scalar alpha = binary.alpha.value_or(integer_alpha(1));
  return alpha.datatype == lw_s64 ? from_integer(alpha.integer) : Number{alpha.real, alpha.imaginary};
}

[[noreturn]] void has_no_reference(lw_binary_kind kind) {
  throw std::runtime_error(std::string(lw_binary_name(kind)) + " has no reference");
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
    case lw_binary_squared_difference:
      return (a - b) * (a - b);
    default:
      has_no_reference(kind);
  }
}

template <typename T>
T apply_real(lw_binary_kind kind, T alpha, T a, T b) {
  switch (kind) {
    case lw_binary_add:
      return exact_fma(alpha, b, a);
    case lw_binary_subtract:
      return exact_fma(-alpha, b, a);
    case lw_binary_rsub:
      return exact_fma(-alpha, a, b);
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
      if (kind != lw_binary_multiply && !is_gated(kind)) has_no_reference(kind);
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

template <typename T>
bool compare_as(lw_binary_kind kind, T a, T b, bool imaginary_parts_equal = true) {
  const bool equal = a == b && imaginary_parts_equal;
  const bool by_kind[] = {equal, !equal, (a < b), a <= b, (a > b), a >= b};
  return by_kind[kind - lw_binary_equal];
}

bool apply_predicate(lw_binary_kind kind, lw_datatype promoted, const Number& a, const Number& b) {
  if (kind == lw_binary_logical_and) return a.real != 0 && b.real != 0;
  if (kind == lw_binary_logical_or) return a.real != 0 || b.real != 0;
  if (kind == lw_binary_logical_xor) return (a.real != 0) != (b.real != 0);
  if (a.integer && b.integer) return compare_as<int64_t>(kind, *a.integer, *b.integer);
  // An imaginary part is never narrowed, as the promoted type is at least as wide as a complex operand.
  const bool parts_equal = a.imaginary == b.imaginary;
  if (component_type(promoted) == lw_f64) return compare_as(kind, a.real, b.real, parts_equal);
  return compare_as(kind, real_part<float>(a), real_part<float>(b), parts_equal);
}

Tensor activate(lw_binary_kind kind, const Tensor& a) {
  constexpr lw_unary_kind kGates[] = {lw_unary_silu, lw_unary_gelu, lw_unary_gelu_tanh};
  Tensor gate = a.converted(plain(lw_f32));
  const size_t n = a.size();
  EXPECT_TRUE(succeeds(lw_run_unary_nc(kGates[kind - lw_binary_swiglu], nullptr, gate.format(), gate.format(), nullptr,
                                       0, 1, n, n, n, gate.data(), gate.data(), nullptr)));
  return gate;
}

Tensor checked_powers(const Tensor& a, const Tensor& b, const Dims& dims) {
  const Tensor bases = a.converted(plain(lw_f32)).expanded(dims);
  const Tensor exponents = b.converted(plain(lw_f32)).expanded(dims);
  Tensor powers = bases.blank();
  require(BinaryCall(lw_binary_pow, bases, exponents, powers).run());
  for (size_t i = 0; i < powers.size(); i++) {
    const double exact = std::pow(bases.value(i), exponents.value(i));
    const bool has_its_sign = std::isnan(exact) || std::signbit(exact) == std::signbit(powers.value(i));
    if (has_its_sign && ulp_error(lw_f32, powers.value(i), exact) < 1) continue;
    throw std::runtime_error("pow(" + describe(bases, i) + ", " + describe(exponents, i) + ") is " +
                             describe(powers, i) + ", not " + describe(plain(lw_f32), encode(lw_f32, exact)));
  }
  return powers;
}

}  // namespace

lw_datatype promote(lw_datatype a, lw_datatype b) {
  if (a == lw_bool && b == lw_bool) return lw_bool;
  if (a == lw_bool || b == lw_bool) return a == lw_bool ? promote(b, b) : promote(a, a);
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
  if (binary.alpha && !(takes_alpha(binary.kind) && can_cast(binary.alpha->datatype, promoted))) return false;
  if (gives_bool(binary.kind)) {
    return output == lw_bool && !binary.range && (!is_complex(promoted) || binary.kind <= lw_binary_not_equal);
  }
  if (promoted == lw_bool || output == lw_bool || !can_cast(promoted, output)) return false;
  if (is_complex(promoted)) return binary.kind <= lw_binary_divide;
  if (binary.kind == lw_binary_pow) return is_float(promoted) && promoted != lw_f64;
  const auto is_activation = [](lw_datatype type) { return is_quantized(type) || (is_float(type) && type != lw_f64); };
  if (is_gated(binary.kind)) return is_activation(a) && is_activation(b);
  return is_float(promoted) || (binary.kind != lw_binary_copysign && binary.kind != lw_binary_prelu);
}

bool is_exact(const Binary& binary, lw_datatype promoted) {
  if (!is_complex(promoted) || gives_bool(binary.kind)) return true;
  return takes_alpha(binary.kind) && (!binary.alpha || binary.alpha->datatype != lw_c128);
}

Number apply(const Binary& binary, lw_datatype promoted, const Number& a, const Number& b) {
  if (gives_bool(binary.kind)) return from_integer(apply_predicate(binary.kind, promoted, a, b) ? 1 : 0);
  if (is_integer(promoted)) {
    const uint64_t result = apply_integer(binary.kind, *alpha_of(binary).integer, *a.integer, *b.integer);
    return widen(plain(promoted), {result & (~uint64_t{0} >> (64 - bits_of(promoted)))});
  }
  return component_type(promoted) == lw_f64 ? apply_float<double>(binary, promoted, a, b)
                                            : apply_float<float>(binary, promoted, a, b);
}

void compute_reference(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& output) {
  if (binary.kind == lw_binary_pow) {
    output.assign(checked_powers(a, b, output.dims()).converted(output.format(), binary.range));
    return;
  }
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
