// WebAssembly with the fixed SIMD of every current engine, which has no fused multiply-add.
#pragma once

#include "src/core/simd/wasm.h"

namespace lanewise::LW_ISA::native {

// The method of software_fma, on four lanes. Rounding the sum to a double and then to a float goes wrong only if that
// double is inexact, and lies halfway between two floats or among the subnormal ones.
[[gnu::noinline, gnu::const]] inline Floats fma(Floats a, Floats b, Floats c) {
  const Doubles products[] = {widen_half<0>(a) * widen_half<0>(b), widen_half<1>(a) * widen_half<1>(b)};
  const Doubles addends[] = {widen_half<0>(c), widen_half<1>(c)};
  const Doubles sums[] = {products[0] + addends[0], products[1] + addends[1]};
  const Floats result = narrow_pair(sums[0], sums[1]);
  const Ints low_words = __builtin_shufflevector(Ints(sums[0]), Ints(sums[1]), 0, 2, 4, 6);
  const Ints is_halfway = (low_words & ((1 << 29) - 1)) == 1 << 28;
  if (likely(!any(is_halfway | (Floats(Ints(result) & INT32_MAX) <= 0x1p-126f)))) return result;

  // Knuth's two-sum gives what the addition lost. If it lost anything, the sum is rounded to odd instead.
  const auto to_odd = [&](size_t i) LW_INLINE_LAMBDA {
    using Bits = Reg<int64_t>;
    const Doubles part = sums[i] - products[i], lost = (products[i] - (sums[i] - part)) + (addends[i] - part);
    const Bits toward_zero = Bits(sums[i]) + ((Bits(sums[i]) ^ Bits(lost)) >> 63);
    return Doubles(Bits(lost) & INT64_MAX) > 0 ? Doubles(toward_zero | 1) : sums[i];
  };
  return narrow_pair(to_odd(0), to_odd(1));
}

template <class Mask, class R>
LW_INLINE R select(Mask mask, R if_set, R if_clear) {
  return R(wasm_v128_bitselect(v128_t(if_set), v128_t(if_clear), v128_t(mask)));
}

}  // namespace lanewise::LW_ISA::native
