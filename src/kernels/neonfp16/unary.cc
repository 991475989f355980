// Unary kernels in native F16.
#include "src/kernels/map.h"
#include "src/math/exact.h"
#include "src/math/hardswish.h"

namespace lanewise::LW_ISA {
namespace {

template <bool kInverse>
struct Root {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return kInverse ? 1 / sqrt(x) : sqrt(x);
  }
};

template <class Function>
constexpr Kernel kNative = unary_kernel<Function, native::Float16>;

constexpr UnaryKernels make_table() {
  UnaryKernels table{};
  // One operation each, so rounding straight to F16 gives the same bits as rounding through F32. Clamp's limits may
  // be rounded first, as rounding keeps order.
  table.function[lw_unary_sign][lw_f16] = kNative<Sign>;
  table.function[lw_unary_square][lw_f16] = kNative<Square>;
  table.function[lw_unary_round][lw_f16] = kNative<Round>;
  table.function[lw_unary_ceil][lw_f16] = kNative<Ceil>;
  table.function[lw_unary_floor][lw_f16] = kNative<Floor>;
  table.function[lw_unary_trunc][lw_f16] = kNative<Trunc>;
  table.function[lw_unary_clamp][lw_f16] = kNative<Clamp>;
  table.function[lw_unary_relu][lw_f16] = kNative<Relu>;
  table.function[lw_unary_reciprocal][lw_f16] = kNative<Reciprocal>;
  table.function[lw_unary_sqrt][lw_f16] = kNative<Root<false>>;

  table.fast_math[lw_unary_sqrt][lw_f16] = kNative<Root<false>>;
  table.fast_math[lw_unary_rsqrt][lw_f16] = kNative<Root<true>>;
  table.fast_math[lw_unary_hardswish][lw_f16] = kNative<Hardswish>;
  return table;
}

}  // namespace

template <>
const UnaryKernels& kernels() {
  static constexpr UnaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
