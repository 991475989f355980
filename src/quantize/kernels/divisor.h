// Division by a scale in two multiplications, where only the integer that the quotient rounds to matters.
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
//    multiple: then X - M S is one too, and is not 0, as the 24 bits of x cannot hold the odd factor M.
//
// The few scales that remain use the divider.
#pragma once

#include "src/core/base/kernel.h"
#include "src/core/simd/access.h"

namespace lanewise::LW_ISA {

// From scales to their `high` and `low`. Low is NaN for those that need the divider.
template <size_t kCodeBits>
void split_inverse(const Tile& tile, const Operand* operands, const Params&) {
  constexpr int32_t kModulus = 1 << (24 - kCodeBits), kMargin = 25;
  for (size_t row = 0; row < tile.rows; ++row) {
    float *const highs = operands[0].row<float>(row), *const lows = operands[1].row<float>(row);
    const float* const scales = operands[2].row<float>(row);
    for_each_step<float, 1>(tile.columns, [&](auto step) LW_INLINE_LAMBDA {
      const auto scale = fill_unused(load(scales, step), 1, step), inverse = 1 / scale;
      const auto high = as<float>(bits_of(inverse) - 1);     // One ULP down, so that low is positive.
      const auto residue = bits_of(scale) & (kModulus - 1);  // That of S.
      const auto distance = to_float(minimum(residue, kModulus - residue));
      const auto is_in_range = (scale >= 0x1p-60f) & (scale < 0x1p60f);  // Else a part could overflow or underflow.
      const auto is_safe = is_in_range & ((distance < 1) | (distance >= kMargin));
      store(highs, high, step);
      store(lows, select(is_safe, fma(-high, scale, 1) * inverse, __builtin_nanf("")), step);
    });
  }
}

// Fewer registers than this keep the divider no busier than the rest of their step keeps the other units.
template <size_t N>
inline constexpr bool kMultipliesByInverse = kIsVector && N >= 2;

template <class V>
LW_INLINE V times_inverse(V x, V high, V low) {
  x = kept_in_registers(x);
  return fma(x, high, x * low);
}

}  // namespace lanewise::LW_ISA
