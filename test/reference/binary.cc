#include "test/reference/binary.h"

#include <cmath>
#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <string>

#include "test/reference/fma.h"
#include "test/reference/order.h"
#include "test/reference/unary.h"

namespace lanewise::test {
namespace {

// The kinds of row. A generic lambda serves each type that it is given for, and nullptr stands for a refused type.
template <typename Real, typename Integer = std::nullptr_t, typename Complex = std::nullptr_t>
constexpr BinaryDefinition arithmetic_row(lw_binary_kind kind, Real real, Integer integer = {}, Complex complex = {}) {
  return {kind, {real, real, integer, complex}};
}

// On floats, the product with alpha is not rounded before the sum.
template <typename Fused, typename Plain>
constexpr BinaryDefinition sum_row(lw_binary_kind kind, Fused fused, Plain plain) {
  return {kind, {fused, fused, plain, plain}, {}, true};
}

constexpr auto kProduct = [](auto a, auto b, auto) { return a * b; };
constexpr auto kQuotient = [](auto a, auto b, auto) { return a / b; };
constexpr auto kSquaredDifference = [](auto a, auto b, auto) { return (a - b) * (a - b); };

constexpr BinaryDefinition gated_row(lw_binary_kind kind, lw_unary_kind activation) {
  return {kind, {kProduct, kProduct}, {}, false, activation};
}

template <typename Condition>
constexpr BinaryDefinition predicate_row(lw_binary_kind kind, Condition holds) {
  return {kind, {}, {holds, holds}};
}

// Complex numbers can be equal, though they have no order.
template <typename Condition>
constexpr BinaryDefinition equality_row(lw_binary_kind kind, Condition holds) {
  return {kind, {}, {holds, holds, holds}};
}

bool is_less_signed(uint64_t a, uint64_t b) { return static_cast<int64_t>(a) < static_cast<int64_t>(b); }

// Dividing by 0 gives 0, and dividing the most negative integer by -1 wraps.
uint64_t integer_quotient(uint64_t a, uint64_t b, uint64_t /*alpha*/) {
  const auto divisor = static_cast<int64_t>(b);
  return divisor == 0 || divisor == -1 ? a * b : static_cast<uint64_t>(static_cast<int64_t>(a) / divisor);
}

// clang-format off
constexpr BinaryDefinition kBinaryDefinitions[] = {
    sum_row(lw_binary_add, [](auto a, auto b, auto alpha) { return exact_fma(alpha, b, a); },
            [](auto a, auto b, auto alpha) { return a + alpha * b; }),
    sum_row(lw_binary_subtract, [](auto a, auto b, auto alpha) { return exact_fma(-alpha, b, a); },
            [](auto a, auto b, auto alpha) { return a - alpha * b; }),
    sum_row(lw_binary_rsub, [](auto a, auto b, auto alpha) { return exact_fma(-alpha, a, b); },
            [](auto a, auto b, auto alpha) { return b - alpha * a; }),
    arithmetic_row(lw_binary_multiply, kProduct, kProduct, kProduct),
    arithmetic_row(lw_binary_divide, kQuotient, integer_quotient, kQuotient),
    arithmetic_row(lw_binary_minimum, [](auto a, auto b, auto) { return static_cast<decltype(a)>(minimum(a, b)); },
                   [](auto a, auto b, auto) { return is_less_signed(a, b) ? a : b; }),
    arithmetic_row(lw_binary_maximum, [](auto a, auto b, auto) { return static_cast<decltype(a)>(maximum(a, b)); },
                   [](auto a, auto b, auto) { return is_less_signed(a, b) ? b : a; }),
    arithmetic_row(lw_binary_squared_difference, kSquaredDifference, kSquaredDifference),
    arithmetic_row(lw_binary_copysign, [](auto a, auto b, auto) { return std::copysign(a, b); }),
    arithmetic_row(lw_binary_prelu, [](auto a, auto b, auto) { return a < 0 ? a * b : a; }),
    gated_row(lw_binary_swiglu, lw_unary_silu),
    gated_row(lw_binary_geglu, lw_unary_gelu),
    gated_row(lw_binary_geglu_tanh, lw_unary_gelu_tanh),
    arithmetic_row(lw_binary_pow, [](auto a, auto b, auto) { return std::pow(a, b); }),
    equality_row(lw_binary_equal, [](auto a, auto b) { return a == b; }),
    equality_row(lw_binary_not_equal, [](auto a, auto b) { return a != b; }),
    predicate_row(lw_binary_less, [](auto a, auto b) { return a < b; }),
    predicate_row(lw_binary_less_equal, [](auto a, auto b) { return a <= b; }),
    predicate_row(lw_binary_greater, [](auto a, auto b) { return a > b; }),
    predicate_row(lw_binary_greater_equal, [](auto a, auto b) { return a >= b; }),
    predicate_row(lw_binary_logical_and, [](auto a, auto b) { return a != 0 && b != 0; }),
    predicate_row(lw_binary_logical_or, [](auto a, auto b) { return a != 0 || b != 0; }),
    predicate_row(lw_binary_logical_xor, [](auto a, auto b) { return (a != 0) != (b != 0); }),
};
// clang-format on

}  // namespace

const BinaryDefinition& binary_definition(lw_binary_kind kind) {
  const auto index = static_cast<size_t>(kind);
  if (index < std::size(kBinaryDefinitions) && kBinaryDefinitions[index].kind == kind) return kBinaryDefinitions[index];
  throw std::invalid_argument("binary kind " + std::to_string(kind) + " has no row, in the enum's order, in " __FILE__);
}

double binary_reference(lw_binary_kind kind, double a, double b) {
  const BinaryDefinition& definition = binary_definition(kind);
  if (gives_bool(kind)) return definition.predicate.on_reals(a, b) ? 1 : 0;
  if (definition.activation) a = UnaryFunction(*definition.activation).reference()(a);
  return definition.arithmetic.on_f64(a, b, 1);
}

}  // namespace lanewise::test
