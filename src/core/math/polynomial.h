// What the approximations are built from.
//
// A function is a struct, made from its lw_unary_params if it has any, whose call takes a vector and returns one.
// Most reduce the argument to a small range, and evaluate a minimax polynomial there.
//
// Each one's comment gives the identity that it uses, the bound that docs/numerics.md promises for F32, and the largest
// error over all 2^32 inputs, which tools/sweep measures. Precision::kHalf selects a shorter form, for 16-bit results,
// whose bound is below 1 ULP of those types.
#pragma once

#include "lanewise.h"
#include "src/core/math/coefficients.h"
#include "src/core/simd/vec.h"

namespace lanewise::LW_ISA {

// Adding this to a value below 2^22 rounds it to an integer, which is then also the low bits of the sum.
inline constexpr float kRoundingShift = 0x1.8p23f;

// c[0] + c[1] x + c[2] x^2 + ..., by Horner's rule.
template <class V, class Coefficient, size_t kCount>
LW_INLINE V polynomial(V x, const Coefficient (&c)[kCount]) {
  V sum = c[kCount - 1];
  repeat<kCount - 1>([&](auto i) LW_INLINE_LAMBDA { sum = fma(sum, x, c[kCount - 2 - i]); });
  return sum;
}

// r^2, as the argument of a polynomial with a constant term, but never subnormal. For |r| >= 2^-25 it has the bits of
// r * r. Below that it may be off by 2^-100 and a rounding, but there the constant term absorbs it anyway.
//
// Subtracting 2^-100 costs no instruction, as the product becomes an fma. That is less than the exact square's last
// bit, so it could change the rounding only at a tie. But an odd square is 1 modulo 4, so every tie rounds down.
template <class V>
LW_INLINE V series_square(V r) {
  if constexpr (kSubnormalsAreSlow && kIsVector) return fma(r, r, -0x1p-100f);
  if constexpr (kSubnormalsAreSlow) r = select(abs(r) < 0x1p-50f, 0, r);  // A scalar fma may be done in software.
  return r * r;
}

// The same for a term that is added to r itself, which might not absorb 2^-100. So tiny squares are zero instead.
template <class V>
LW_INLINE V flushed_square(V r) {
  return kSubnormalsAreSlow && kIsVector ? positive_part(series_square(r)) : series_square(r);
}

// r + r a b, where a b is zero if r is. A zero r keeps its sign, which it would lose if a b were -0. Adding +0 to that
// product prevents it, and where a multiply-add is one instruction, that is free.
template <class V>
LW_INLINE V with_correction(V r, V a, V b) {
#if defined(LW_TARGET_WASMSIMD)
  constexpr bool kIsFmaCheap = false;
#else
  constexpr bool kIsFmaCheap = kIsVector;
#endif
  return kIsFmaCheap ? fma(fma(a, b, 0), r, r) : select(r != 0, fma(a * b, r, r), r);
}

// An integer n near some value, with the power of two that goes with it. Bind such pairs without const, or g++ 12
// keeps them in memory.
template <class V>
struct Octave {
  V n;
  V scale;  // 2^(n + kBias) for n + kBias in [-126, 127]; 0 at -127 and infinity at 128. Meaningless past those.
};

// n is a * b, rounded. The shift leaves n plus F32's exponent bias in the sum's low bits, and from there they move into
// the exponent field.
template <int kBias, class V>
LW_INLINE Octave<V> nearest_octave(V a, V b) {
  constexpr float kShift = kRoundingShift + (127 + kBias);
  const V shifted = fma(a, b, kShift);
  return {shifted - kShift, as<float>(bits_of(shifted) << 23)};
}

// ln 2 and log2(e) as F32 values, each with what that rounding lost. Range reduction may use both parts.
inline constexpr float kLn2 = 0x1.62e43p-1f, kLn2Rest = -0x1.05c61p-29f;
inline constexpr float kLog2E = 0x1.715476p0f, kLog2ERest = 0x1.4ae0cp-26f;

}  // namespace lanewise::LW_ISA
