// The unary kernels: every kind, from each of F32, F16 and BF16 to the same type.
#include "src/kernels/clamp_bits.h"
#include "src/kernels/map.h"
#include "src/math/elu.h"
#include "src/math/erf.h"
#include "src/math/estimates.h"
#include "src/math/exact.h"
#include "src/math/exp.h"
#include "src/math/expm1.h"
#include "src/math/gelu.h"
#include "src/math/gelu_tanh.h"
#include "src/math/hardswish.h"
#include "src/math/log.h"
#include "src/math/log1p.h"
#include "src/math/mish.h"
#include "src/math/rsqrt.h"
#include "src/math/sigmoid.h"
#include "src/math/silu.h"
#include "src/math/sin.h"
#include "src/math/softplus.h"
#include "src/math/sqrt.h"
#include "src/math/tanh.h"

namespace lanewise::LW_ISA {
namespace {

using Slots = MapKernel[kModelFloatSlots];

template <class Single, class Narrow = Single>
constexpr void fill(Slots& slots) {
  slots[lw_f32] = unary_kernel<Single, float>;
  if constexpr (std::is_same_v<Narrow, Abs> || std::is_same_v<Narrow, Negate> || std::is_same_v<Narrow, Identity>) {
    slots[lw_f16] = slots[lw_bf16] = unary_kernel<Narrow, int16_t>;  // They touch the sign bit alone.
  } else if constexpr (std::is_same_v<Narrow, Clamp>) {
    slots[lw_f16] = clamp_bits_kernel<Half>;
    slots[lw_bf16] = clamp_bits_kernel<BFloat>;
  } else if constexpr (std::is_same_v<Narrow, Relu>) {
    slots[lw_f16] = relu_bits_kernel<Half>;
    slots[lw_bf16] = relu_bits_kernel<BFloat>;
  } else {
    slots[lw_f16] = unary_kernel<Narrow, Half>;
    slots[lw_bf16] = unary_kernel<Narrow, BFloat>;
  }
}

template <template <Precision> class Approximation>
constexpr void fill(Slots& slots) {
  fill<Approximation<Precision::kSingle>, Approximation<Precision::kHalf>>(slots);
}

constexpr UnaryKernels make_table() {
  UnaryKernels table{};
#define LW_FILL(name, Function, cost) fill<Function>(table.function[lw_unary_##name]);
  LW_UNARY_KINDS(LW_FILL)
#undef LW_FILL
  if constexpr (kIsVector) {
    fill<FastSqrt>(table.fast_math[lw_unary_sqrt]);
    fill<FastRsqrt>(table.fast_math[lw_unary_rsqrt]);
    table.follow_line = line_kernel<2>;
  }
  if constexpr (kLanes<float> == 8) {  // It gains only on AVX2.
    table.fast_math[lw_unary_tanh][lw_f32] = unary_kernel<RationalTanh<Precision::kSingle>, float>;
  }
  table.lookup = lookup_kernel < kIsVector ? 2 : 1 > ;
  return table;
}

}  // namespace

template <>
const UnaryKernels& kernels() {
  static constexpr UnaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
