// Argument reduction for sin and cos where |x| is too large for a few multiples of pi to subtract exactly.
#pragma once

#include "src/core/simd/target.h"

namespace lanewise::LW_ISA {

// An r in [-pi/2, pi/2] with sin(r) = sin(x), or cos(x). x is finite, and at least 2^16 in magnitude.
//
// Only x / pi modulo 2 matters. Write x = m 2^e with an integer m. The bits of 1 / pi above 2^-e then add multiples of
// 2, and can be skipped, so m is multiplied in integers by the 96 bits from there on (Payne and Hanek's method).
LW_INLINE float reduce_huge(float x, bool cosine) {
  // The bits of 1 / pi: 32 before the point, and 224 after it.
  static constexpr uint32_t kInversePi[] = {0,          0x517cc1b7, 0x27220a94, 0xfe13abe8,
                                            0xfa9a6ee0, 0x6db14acc, 0x9e21c820, 0xff28b1d5};
  const auto bits = bit_cast<uint32_t>(x);
  const uint64_t m = (bits & 0x7FFFFF) | 0x800000;
  const uint32_t first_bit = (bits >> 23 & 0xFF) - 150 + 31;  // e, plus the place of the bit for 2^0.
  const auto window = [&](uint32_t word) LW_INLINE_LAMBDA -> uint64_t {
    const uint32_t* pair = kInversePi + first_bit / 32 + word;
    return (uint64_t{pair[0]} << 32 | pair[1]) << first_bit % 32 >> 32;
  };
  // In half turns, with 63 bits after the point.
  uint64_t angle = (m * window(0) << 32) + m * window(1) + (m * window(2) >> 32);
  if (x < 0) angle = 0 - angle;
  if (cosine) angle += uint64_t{1} << 62;  // cos(x) = sin(x + pi / 2)
  const bool odd_half_turn = (angle + (uint64_t{1} << 62)) >> 63 != 0;
  const auto r = static_cast<float>(static_cast<double>(static_cast<int64_t>(angle << 1)) * 0x1.921fb54442d18p-63);
  return odd_half_turn ? -r : r;
}

}  // namespace lanewise::LW_ISA
