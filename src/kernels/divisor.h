// Division by one scale in two multiplications, where only the integer that the quotient rounds to matters.
//
// 1 / s is held as high + low, both positive so that infinities pass. Before its one rounding, x high + x low is within
// 24 * 2^-49 of x / s, relatively. That changes the integer only if x / s is as close to a point m, halfway between
// some k + 1/2 and a neighbouring float.
//
// Let M and S be the integer mantissas of m and s. M S is below 2^49, and on its scale x is a multiple of 2^23, so the
// two would have to differ by 24 or less. They are never equal, as M is odd and has 25 bits. For k below 2^bits, M is
// +-1 modulo 2^(24 - bits), so they differ by +-S to that modulus. Where that is small, the divider is used.
#pragma once

#include "src/simd/exact_fma.h"
#include "src/simd/vec.h"

namespace lanewise::LW_ISA {

template <class Code>
class Divisor {
 public:
  LW_INLINE explicit Divisor(float scale) : scale_(scale) {
    const float inverse = 1 / scale;
    high_ = bit_cast<float>(bit_cast<uint32_t>(inverse) - 1);
    low_ = exact_fma(-high_, scale, 1.0f) * inverse;

    constexpr uint32_t kModulus = 1 << (24 - 8 * sizeof(Code)), kMargin = 25;
    const uint32_t residue = bit_cast<uint32_t>(scale) % kModulus;
    multiplies_ = scale >= 0x1p-60f && scale <= 0x1p60f &&  // Else a part could overflow or underflow.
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
