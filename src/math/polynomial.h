// What the approximations are built from.
//
// A function is a struct, made from its lw_unary_params if it has any, whose call takes a vector and returns one.
// Errors quoted in this folder are in F32 ULPs over all 2^32 inputs; docs/numerics.md has the table.
#pragma once

#include "lanewise.h"
#include "src/math/coefficients.h"
#include "src/simd/vec.h"

namespace lanewise::LW_ISA {

// Adding this to a value below 2^22 rounds it to an integer, which is then also the low bits of the sum.
inline constexpr float kRoundingShift = 0x1.8p23f;

// c[0] + c[1] x + c[2] x^2 + ..., by Horner's rule.
template <class V, size_t kCount>
LW_INLINE V polynomial(V x, const typename V::Element (&c)[kCount]) {
  V sum = c[kCount - 1];
  repeat<kCount - 1>([&](auto i) LW_INLINE_LAMBDA { sum = fma(sum, x, c[kCount - 2 - i]); });
  return sum;
}

// An integer n near some value, with the power of two that goes with it. Bind such pairs without const, or g++ 12
// keeps them in memory.
template <class V>
struct Octave {
  V n;
  V scale;  // 2^(n + kBias) for n + kBias in [-126, 127]; 0 at -127 and infinity at 128. Meaningless past those.
};

// n is a * b, rounded.
template <int kBias, class V>
LW_INLINE Octave<V> nearest_octave(V a, V b) {
  constexpr float kShift = kRoundingShift + (127 + kBias);
  const V shifted = fma(a, b, kShift);
  return {shifted - kShift, as<float>(bits_of(shifted) << 23)};
}

// Each constant is the sum of its parts, so that a multiple of it can be subtracted with little error.
inline constexpr float kLn2 = 0x1.62e43p-1f, kLn2Rest = -0x1.05c61p-29f;
inline constexpr float kLog2E = 0x1.715476p0f, kLog2ERest = 0x1.4ae0cp-26f;

}  // namespace lanewise::LW_ISA
