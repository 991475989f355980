// The one list of unary kinds. Names, dispatch and the kernels of every ISA and type follow from it.
#pragma once

#include <cstddef>

#include "lanewise.h"
#include "src/core/base/trimming.h"

#ifdef LW_ISA  // Only kernels need the functions themselves.
#include "src/core/math/elu.h"
#include "src/core/math/erf.h"
#include "src/core/math/exact.h"
#include "src/core/math/exp.h"
#include "src/core/math/expm1.h"
#include "src/core/math/gelu.h"
#include "src/core/math/gelu_tanh.h"
#include "src/core/math/hardswish.h"
#include "src/core/math/log.h"
#include "src/core/math/log1p.h"
#include "src/core/math/mish.h"
#include "src/core/math/rsqrt.h"
#include "src/core/math/sigmoid.h"
#include "src/core/math/silu.h"
#include "src/core/math/sin.h"
#include "src/core/math/softplus.h"
#include "src/core/math/sqrt.h"
#include "src/core/math/tanh.h"
#endif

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
  OperatorName name;
  size_t cost;
};

#define LW_DESCRIBE(name, Function, cost) {OperatorName(#name), cost},
inline constexpr UnaryKindInfo kUnaryKinds[] = {LW_UNARY_KINDS(LW_DESCRIBE)};
#undef LW_DESCRIBE

inline constexpr size_t kUnaryKindCount = sizeof(kUnaryKinds) / sizeof(kUnaryKinds[0]);

constexpr bool keeps(lw_unary_kind kind) { return kUnaryKinds[kind].name.is_kept; }

// Whether a trimmed build has the kind's kernel, for the kind itself or because another operator is computed with it.
constexpr bool needs_kernel(lw_unary_kind kind) {
  if (kind == lw_unary_convert || kind == lw_unary_square) return keeps(kind) || keeps_any("fused");
  return keeps(kind) || (kind == lw_unary_relu && keeps(lw_unary_leaky_relu));
}

}  // namespace lanewise
