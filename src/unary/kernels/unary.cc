// The unary kernels: every kind, from each of F32, F16 and BF16 to the same type.
#include "src/core/loops/map.h"
#include "src/core/loops/stored_type.h"
#include "src/core/math/estimates.h"
#include "src/unary/kernels/bytes.h"
#include "src/unary/kernels/on_bits.h"
#include "src/unary/table.h"

namespace lanewise::LW_ISA {
namespace {

template <class Function, class T>
constexpr Kernel narrow_kernel() {
  if constexpr (std::is_same_v<Function, Abs> || std::is_same_v<Function, Negate> ||
                std::is_same_v<Function, Identity>) {
    return unary_kernel<Function, int16_t>;  // They touch the sign bit alone.
  } else if constexpr (std::is_same_v<Function, Sign>) {
    return unary_kernel<SignOfBits<T>, int16_t>;
  } else if constexpr (std::is_same_v<Function, Rsqrt<Precision::kHalf>> && std::is_same_v<T, Half>) {
    return unary_kernel<RsqrtOfHalf, T>;
  } else if constexpr (std::is_same_v<Function, Clamp>) {
    return clamp_bits_kernel<T>;
  } else if constexpr (std::is_same_v<Function, Relu>) {
    return relu_bits_kernel<T>;
  } else {
    return unary_kernel<Function, T>;
  }
}

// For a function that is one long chain of dependent operations, and has few constants. The 32 registers of AVX-512
// hold six such chains, which gains some 8% on rows that are long enough.
template <class Function, class T>
void wide_unary_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  constexpr size_t kChains = 6, kLongRow = 1024;
  if (tile.columns < kLongRow) return unary_kernel<Function, T>(tile, operands, params);
  map_vectors<T, T, kChains>(tile, operands, Function(), {}, tile.streams);
}

// A lookup on AArch64 is a chain of four instructions, so it takes more registers to hide their latency.
constexpr size_t kLookupRegisters = kIsNeon64 ? 4 : (kIsVector ? 2 : 1);

using ByKindAndType = Kernel[kUnaryKindCount][kUpToBf16];

template <lw_unary_kind kKind, class Single, class Narrow = Single>
constexpr void fill([[maybe_unused]] ByKindAndType& kernels) {
  if constexpr (needs_kernel(kKind)) {
    kernels[kKind][lw_f32] = unary_kernel<Single, float>;
    for_types<lw_f16, lw_bf16>([&](auto type) { kernels[kKind][type] = narrow_kernel<Narrow, Stored<type>>(); });
    if constexpr (kLanes<float> == 16 &&
                  (kKind == lw_unary_exp || kKind == lw_unary_sigmoid || kKind == lw_unary_tanh ||
                   kKind == lw_unary_gelu_tanh || kKind == lw_unary_silu)) {
      kernels[kKind][lw_f32] = wide_unary_kernel<Single, float>;
      if constexpr (kKeptTypes.has(lw_f16)) kernels[kKind][lw_f16] = wide_unary_kernel<Narrow, Half>;
    }
  }
}

template <lw_unary_kind kKind, template <Precision> class Approximation>
constexpr void fill(ByKindAndType& kernels) {
  fill<kKind, Approximation<Precision::kSingle>, Approximation<Precision::kHalf>>(kernels);
}

constexpr UnaryKernels make_table() {
  UnaryKernels table{};
#define LW_FILL(name, Function, cost) fill<lw_unary_##name, Function>(table.function);
  LW_UNARY_KINDS(LW_FILL)
#undef LW_FILL
  if constexpr (kIsVector) {
    fill<lw_unary_sqrt, FastSqrt>(table.fast_math);
    fill<lw_unary_rsqrt, FastRsqrt>(table.fast_math);
    if (keeps(lw_unary_tanh))
      table.fast_math[lw_unary_tanh][lw_f32] = unary_kernel<RationalTanh<Precision::kSingle>, float>;
    if (kKeptTypes.meets(kQuantizeds)) {
      table.follow_line = line_kernel<2>;
      table.follow_bend = bend_kernel<2>;
    }
  }
  if (kKeptTypes.meets(kQuantizeds)) table.lookup = lookup_kernel<kLookupRegisters>;
  return table;
}

}  // namespace

template <>
const UnaryKernels& kernels() {
  static constexpr UnaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
