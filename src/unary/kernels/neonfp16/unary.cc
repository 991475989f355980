// Unary kernels in native F16.
#include "src/core/loops/map.h"
#include "src/unary/table.h"

namespace lanewise::LW_ISA {
namespace {

template <bool kInverse>
struct Root {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return kInverse ? 1 / sqrt(x) : sqrt(x);
  }
};

template <lw_unary_kind kKind, class Function>
constexpr void fill([[maybe_unused]] Kernel (&kernels)[kUnaryKindCount][kUpToBf16]) {
  if constexpr (needs_kernel(kKind) && kKeptTypes.has(lw_f16))
    kernels[kKind][lw_f16] = unary_kernel<Function, native::Float16>;
}

constexpr UnaryKernels make_table() {
  UnaryKernels table{};
  // One operation each, so rounding straight to F16 gives the same bits as rounding through F32. Clamp's limits may
  // be rounded first, as rounding keeps order.
  fill<lw_unary_sign, Sign>(table.function);
  fill<lw_unary_square, Square>(table.function);
  fill<lw_unary_round, Round>(table.function);
  fill<lw_unary_ceil, Ceil>(table.function);
  fill<lw_unary_floor, Floor>(table.function);
  fill<lw_unary_trunc, Trunc>(table.function);
  fill<lw_unary_clamp, Clamp>(table.function);
  fill<lw_unary_relu, Relu>(table.function);
  fill<lw_unary_reciprocal, Reciprocal>(table.function);
  fill<lw_unary_sqrt, Root<false>>(table.function);

  fill<lw_unary_sqrt, Root<false>>(table.fast_math);
  fill<lw_unary_rsqrt, Root<true>>(table.fast_math);
  fill<lw_unary_hardswish, Hardswish>(table.fast_math);
  return table;
}

}  // namespace

template <>
const UnaryKernels& kernels() {
  static constexpr UnaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
