// Division by one scale in two multiplications, where only the integer that the quotient rounds to matters.
//
// For a scale s, 1 / s is held as high + low, both positive so that infinities pass. Before its last rounding,
// x high + x low is within 24 * 2^-49 of x / s, relatively. For most scales that cannot change the integer:
//
// 1. The quotient is rounded to F32, and then to an integer. So the integer can change only at a boundary m: a point
//    halfway between some k + 1/2 and a neighbouring float. The error matters only if x / s is that close to an m.
// 2. Scale by powers of two, so that m becomes an odd integer M of 25 bits, s an integer S of 24 bits, and x an X near
//    M S. That product lies between 2^47 and 2^49, and x has 24 bits, so X is a multiple of 2^23. "That close" now
//    means that |X - M S| <= 24.
// 3. With codes of b bits, larger quotients saturate, so k < 2^b, and k + 1/2 has at most b + 1 bits. M is next to it,
//    and so is +-1 modulo 2^(24 - b). X is 0 to that modulus, so X - M S is +-S.
// 4. So if S is more than 24 from every multiple of the modulus, no x is that close. Nor is any if S is such a
// multiple:
//    then X - M S is one too, and is not 0, as the 24 bits of x cannot hold the odd factor M.
//
// The few scales that remain use the divider.
#pragma once

#include "src/simd/one_lane.h"
#include "src/simd/vec.h"

namespace lanewise::LW_ISA {

template <class Code>
class Divisor {
 public:
  LW_INLINE explicit Divisor(float scale) : scale_(scale) {
    const float inverse = 1 / scale;
    high_ = bit_cast<float>(bit_cast<uint32_t>(inverse) - 1);  // One ULP down, so that low is positive.
    low_ = one_lane::fma(-high_, scale, 1.0f) * inverse;

    constexpr uint32_t kModulus = 1 << (24 - 8 * sizeof(Code)), kMargin = 25;
    const uint32_t residue = bit_cast<uint32_t>(scale) % kModulus;  // That of S.
    multiplies_ = scale >= 0x1p-60f && scale <= 0x1p60f &&          // Else a part could overflow or underflow.
                  (residue == 0 || (residue >= kMargin && residue <= kModulus - kMargin));
  }

  // Fewer registers would not repay finding the inverse.
  template <size_t N>
  LW_INLINE F32<N> divide(F32<N> x) const {
    return N >= 4 && likely(multiplies_) ? fma(x, high_, x * low_) : x / scale_;
  }

 private:
  float scale_, high_, low_;
  bool multiplies_;
};

}  // namespace lanewise::LW_ISA
