// The unary kernels: every kind, from each of F32, F16 and BF16 to the same type.
#include "src/kernels/clamp_bits.h"
#include "src/kernels/map.h"
#include "src/math/estimates.h"
#include "src/math/unary_functions.h"

namespace lanewise::LW_ISA {
namespace {

using ByType = Kernel[kUpToBf16];

template <class Single, class Narrow = Single>
constexpr void fill(ByType& kernels) {
  kernels[lw_f32] = unary_kernel<Single, float>;
  if constexpr (std::is_same_v<Narrow, Abs> || std::is_same_v<Narrow, Negate> || std::is_same_v<Narrow, Identity>) {
    kernels[lw_f16] = kernels[lw_bf16] = unary_kernel<Narrow, int16_t>;  // They touch the sign bit alone.
  } else if constexpr (std::is_same_v<Narrow, Clamp>) {
    kernels[lw_f16] = clamp_bits_kernel<Half>;
    kernels[lw_bf16] = clamp_bits_kernel<BFloat>;
  } else if constexpr (std::is_same_v<Narrow, Relu>) {
    kernels[lw_f16] = relu_bits_kernel<Half>;
    kernels[lw_bf16] = relu_bits_kernel<BFloat>;
  } else {
    kernels[lw_f16] = unary_kernel<Narrow, Half>;
    kernels[lw_bf16] = unary_kernel<Narrow, BFloat>;
  }
}

template <template <Precision> class Approximation>
constexpr void fill(ByType& kernels) {
  fill<Approximation<Precision::kSingle>, Approximation<Precision::kHalf>>(kernels);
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
#ifdef LW_TARGET_AVX2  // On the other ISAs the usual formula is as fast.
  table.fast_math[lw_unary_tanh][lw_f32] = unary_kernel<RationalTanh<Precision::kSingle>, float>;
#endif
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
