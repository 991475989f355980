// Unary kernels in native F16.
#include "src/core/loops/map.h"
#include "src/core/math/half_lanes.h"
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

// The form in F16 lanes rounds alpha to F16, which keeps its digits only within the normal range.
[[maybe_unused]] void fast_elu(const Tile& tile, const Operand* operands, const Params& params) {
  const float size = __builtin_fabsf(params.as<lw_unary_params>().elu.alpha);
  if (size >= 0x1p-14f && size < 0x1p15f) return unary_kernel<half_lanes::Elu, native::Float16>(tile, operands, params);
  neon::kernels<UnaryKernels>().function[lw_unary_elu][lw_f16](tile, operands, params);
}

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
  fill<lw_unary_exp, half_lanes::Exp>(table.fast_math);
  fill<lw_unary_expm1, half_lanes::Expm1>(table.fast_math);
  fill<lw_unary_log, half_lanes::Log>(table.fast_math);
  fill<lw_unary_log1p, half_lanes::Log1p>(table.fast_math);
  fill<lw_unary_sin, half_lanes::Sinusoid<false>>(table.fast_math);
  fill<lw_unary_cos, half_lanes::Sinusoid<true>>(table.fast_math);
  fill<lw_unary_erf, half_lanes::Erf>(table.fast_math);
  fill<lw_unary_sigmoid, half_lanes::Sigmoid>(table.fast_math);
  fill<lw_unary_tanh, half_lanes::Tanh>(table.fast_math);
  fill<lw_unary_gelu, half_lanes::Gelu<false>>(table.fast_math);
  fill<lw_unary_gelu_tanh, half_lanes::Gelu<true>>(table.fast_math);
  fill<lw_unary_silu, half_lanes::Silu>(table.fast_math);
  fill<lw_unary_softplus, half_lanes::Softplus>(table.fast_math);
  fill<lw_unary_mish, half_lanes::Mish>(table.fast_math);
  if (keeps(lw_unary_elu) && kKeptTypes.has(lw_f16)) table.fast_math[lw_unary_elu][lw_f16] = fast_elu;
  return table;
}

}  // namespace

template <>
const UnaryKernels& kernels() {
  static constexpr UnaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
