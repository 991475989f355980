// The one list of unary kinds. Names, dispatch and the kernels of every ISA and type follow from it.
#pragma once

#include <cstddef>

#include "lanewise.h"

// X(name after lw_unary_, function in src/core/math/, cost of its arithmetic as in src/core/runtime/thresholds.h)
#define LW_UNARY_KINDS(X)        \
  X(convert, Identity, 0)        \
  X(abs, Abs, 0)                 \
  X(negate, Negate, 0)           \
  X(sign, Sign, 0)               \
  X(square, Square, 0)           \
  X(round, Round, 0)             \
  X(ceil, Ceil, 0)               \
  X(floor, Floor, 0)             \
  X(trunc, Trunc, 0)             \
  X(clamp, Clamp, 0)             \
  X(relu, Relu, 0)               \
  X(leaky_relu, LeakyRelu, 0)    \
  X(hardsigmoid, Hardsigmoid, 0) \
  X(hardswish, Hardswish, 0)     \
  X(reciprocal, Reciprocal, 4)   \
  X(sqrt, Sqrt, 4)               \
  X(rsqrt, Rsqrt, 4)             \
  X(exp, Exp, 8)                 \
  X(expm1, Expm1, 8)             \
  X(log, Log, 8)                 \
  X(log1p, Log1p, 12)            \
  X(sin, Sin, 8)                 \
  X(cos, Cos, 8)                 \
  X(erf, Erf, 12)                \
  X(sigmoid, Sigmoid, 8)         \
  X(tanh, Tanh, 8)               \
  X(elu, Elu, 8)                 \
  X(gelu, Gelu, 8)               \
  X(gelu_tanh, GeluTanh, 8)      \
  X(silu, Silu, 8)               \
  X(softplus, Softplus, 16)      \
  X(mish, Mish, 12)

namespace lanewise {

struct UnaryKindInfo {
  const char* name;
  size_t cost;
};

#define LW_DESCRIBE(name, Function, cost) {#name, cost},
inline constexpr UnaryKindInfo kUnaryKinds[] = {LW_UNARY_KINDS(LW_DESCRIBE)};
#undef LW_DESCRIBE

inline constexpr size_t kUnaryKindCount = sizeof(kUnaryKinds) / sizeof(kUnaryKinds[0]);

}  // namespace lanewise
