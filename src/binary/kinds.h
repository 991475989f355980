// The one list of binary kinds. Names, checks, dispatch and the kernels of every ISA and type follow from it.
#pragma once

#include <cstddef>

#include "lanewise.h"
#include "src/core/base/datatype.h"
#include "src/core/base/trimming.h"

// X(name after lw_binary_, function in src/core/math/arithmetic.h, BinaryClass, types that get a vector kernel, cost of
//   its arithmetic as in src/core/runtime/thresholds.h, and for a gated kind only, its activation)
#define LW_BINARY_KINDS(X)                                                                 \
  X(add, Add, kScaledSum, kArithmeticTypes | kQuantizeds, 0)                               \
  X(subtract, Add, kScaledSum, kArithmeticTypes | kQuantizeds, 0)                          \
  X(rsub, Mirror<Add>, kScaledSum, kArithmeticTypes | kQuantizeds, 0)                      \
  X(multiply, Multiply, kArithmetic, kArithmeticTypes | kQuantizeds, 0)                    \
  X(divide, Divide, kArithmetic, kArithmeticFloats, 4)                                     \
  X(minimum, Minimum, kArithmetic, kArithmeticTypes, 0)                                    \
  X(maximum, Maximum, kArithmetic, kArithmeticTypes, 0)                                    \
  X(squared_difference, SquaredDifference, kArithmetic, kArithmeticTypes, 0)               \
  X(copysign, Copysign, kArithmetic, kArithmeticFloats, 0)                                 \
  X(prelu, Prelu, kArithmetic, kArithmeticFloats | kQuantizeds, 0)                         \
  X(swiglu, Gated<Silu>, kGated, kModelFloats, 10, lw_unary_silu)                          \
  X(geglu, Gated<Gelu>, kGated, kModelFloats, 10, lw_unary_gelu)                           \
  X(geglu_tanh, Gated<GeluTanh>, kGated, kModelFloats, 10, lw_unary_gelu_tanh)             \
  X(pow, Power, kArithmetic, TypeSet(lw_f32), 100)                                         \
  X(equal, Equal, kComparison, kArithmeticTypes | TypeSet(lw_bool), 0)                     \
  X(not_equal, NotEqual, kComparison, kArithmeticTypes | TypeSet(lw_bool), 0)              \
  X(less, Less, kComparison, kArithmeticTypes | TypeSet(lw_bool), 0)                       \
  X(less_equal, LessEqual, kComparison, kArithmeticTypes | TypeSet(lw_bool), 0)            \
  X(greater, Mirror<Less>, kComparison, kArithmeticTypes | TypeSet(lw_bool), 0)            \
  X(greater_equal, Mirror<LessEqual>, kComparison, kArithmeticTypes | TypeSet(lw_bool), 0) \
  X(logical_and, LogicalAnd, kLogical, TypeSet(lw_bool), 0)                                \
  X(logical_or, LogicalOr, kLogical, TypeSet(lw_bool), 0)                                  \
  X(logical_xor, LogicalXor, kLogical, TypeSet(lw_bool), 0)

namespace lanewise {

inline constexpr TypeSet kArithmeticFloats = kModelFloats | TypeSet(lw_f64);
inline constexpr TypeSet kArithmeticTypes = kArithmeticFloats | kArithmeticIntegers;

enum class BinaryClass {
  kScaledSum,   // Takes alpha.
  kArithmetic,  // Gives the type of its operands.
  kGated,       // An activation of a, times b.
  kComparison,  // Gives bool.
  kLogical,     // Gives bool, from operands that are first cast to bool.
};

struct BinaryKindInfo {
  OperatorName name;
  BinaryClass of_class;
  TypeSet vector_types;
  uint32_t cost;
  lw_unary_kind activation = lw_unary_convert;

  constexpr bool gives_bool() const {
    return of_class == BinaryClass::kComparison || of_class == BinaryClass::kLogical;
  }
};

#define LW_DESCRIBE(name, Function, of_class, ...) {OperatorName(#name), BinaryClass::of_class, __VA_ARGS__},
inline constexpr BinaryKindInfo kBinaryKinds[] = {LW_BINARY_KINDS(LW_DESCRIBE)};
#undef LW_DESCRIBE

inline constexpr size_t kBinaryKindCount = sizeof(kBinaryKinds) / sizeof(kBinaryKinds[0]);

constexpr bool keeps(lw_binary_kind kind) { return kBinaryKinds[kind].name.is_kept; }

}  // namespace lanewise
