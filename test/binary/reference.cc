#include "test/binary/reference.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "test/support/family_calls.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

Number alpha_of(const Binary& binary) {
  const lw_scalar alpha = binary.alpha.value_or(integer_alpha(1));
  return alpha.datatype == lw_s64 ? from_integer(alpha.integer) : Number{alpha.real, alpha.imaginary};
}

template <typename T>
T real_part(const Number& number) {
  const bool rounds_again = sizeof(T) < sizeof(double) && number.residue != 0;
  return static_cast<T>(rounds_again ? add_rounding_to_odd(number.real, number.residue) : number.real);
}

template <typename T>
std::complex<double> complex_in(const Number& number) {
  return {real_part<T>(number), static_cast<T>(number.imaginary)};
}

template <typename T>
Number apply_float(const Binary& binary, BinaryDefinition::Formula<T> on_reals, lw_datatype promoted, const Number& a,
                   const Number& b) {
  const Number alpha = alpha_of(binary);
  if (is_exact(binary, promoted)) {
    const auto on_parts = [&](T x, T y) { return on_reals(x, y, real_part<T>(alpha)); };
    return {on_parts(real_part<T>(a), real_part<T>(b)),
            is_complex(promoted) ? on_parts(static_cast<T>(a.imaginary), static_cast<T>(b.imaginary)) : 0};
  }
  const std::complex<double> result =
      binary_definition(binary.kind).arithmetic.on_complex(complex_in<T>(a), complex_in<T>(b), complex_in<T>(alpha));
  return {result.real(), result.imag()};
}

bool apply_predicate(const BinaryDefinition::Predicate& holds, lw_datatype promoted, const Number& a, const Number& b) {
  if (a.integer && b.integer) return holds.on_integers(*a.integer, *b.integer);
  const auto widen_operand = component_type(promoted) == lw_f64 ? complex_in<double> : complex_in<float>;
  const std::complex<double> x = widen_operand(a), y = widen_operand(b);
  return is_complex(promoted) ? holds.on_complex(x, y) : holds.on_reals(x.real(), y.real());
}

Tensor activate(lw_binary_kind kind, const Tensor& a) {
  Tensor gate = a.converted(plain(lw_f32));
  const size_t n = a.size();
  EXPECT_TRUE(succeeds(lw_run_unary_nc(*binary_definition(kind).activation, nullptr, gate.format(), gate.format(),
                                       nullptr, 0, 1, n, n, n, gate.data(), gate.data(), nullptr)));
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
  const BinaryDefinition& definition = binary_definition(binary.kind);
  if (binary.alpha && !(takes_alpha(binary.kind) && can_cast(binary.alpha->datatype, promoted))) return false;
  if (gives_bool(binary.kind)) {
    return output == lw_bool && !binary.range && (!is_complex(promoted) || definition.predicate.on_complex != nullptr);
  }
  if (promoted == lw_bool || output == lw_bool || !can_cast(promoted, output)) return false;
  if (is_complex(promoted)) return definition.arithmetic.on_complex != nullptr;
  if (binary.kind == lw_binary_pow) return is_float(promoted) && promoted != lw_f64;
  const auto is_activation = [](lw_datatype type) { return is_quantized(type) || (is_float(type) && type != lw_f64); };
  if (is_gated(binary.kind)) return is_activation(a) && is_activation(b);
  return is_float(promoted) || definition.arithmetic.on_integers != nullptr;
}

bool is_exact(const Binary& binary, lw_datatype promoted) {
  if (!is_complex(promoted) || gives_bool(binary.kind)) return true;
  return takes_alpha(binary.kind) && (!binary.alpha || binary.alpha->datatype != lw_c128);
}

Number apply(const Binary& binary, lw_datatype promoted, const Number& a, const Number& b) {
  const BinaryDefinition& definition = binary_definition(binary.kind);
  if (gives_bool(binary.kind)) return from_integer(apply_predicate(definition.predicate, promoted, a, b) ? 1 : 0);
  const BinaryDefinition::Arithmetic& formulas = definition.arithmetic;
  if (is_integer(promoted)) {
    const uint64_t result = formulas.on_integers(*a.integer, *b.integer, *alpha_of(binary).integer);
    return widen(plain(promoted), {result & (~uint64_t{0} >> (64 - bits_of(promoted)))});
  }
  return component_type(promoted) == lw_f64 ? apply_float<double>(binary, formulas.on_f64, promoted, a, b)
                                            : apply_float<float>(binary, formulas.on_f32, promoted, a, b);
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
