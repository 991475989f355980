#pragma once

#include "src/math/exp.h"

namespace lanewise::LW_ISA {

// Below this, e^x - 1 rounds to -1.
inline constexpr float kExpm1Lowest = -17.5f;

// e^r - 1 = r + r^2 P(r), for |r| <= ln(2) / 2.
template <Precision kPrecision, class V>
LW_INLINE V expm1_near_zero(V r) {
  return fma(flushed_square(r), polynomial(r, Coefficients<kPrecision>::kExpm1), r);
}

// e^x - 1 = s (e^r - 1) + (s - 1), with x = n ln 2 + r and s = 2^n. s may overflow where the result does not, so half
// the result is formed, and doubled. For n = 0 it is e^r - 1 itself, as halving a subnormal would lose a bit.
// Bound: 4 ULP. Worst: 1.52 ULP, at 0x1.0fb9d8p+4.
template <Precision kPrecision>
struct Expm1 {
  template <class V>
  LW_INLINE V operator()(V x) const {
    x = at_most(at_least(x, kExpm1Lowest), 89);
    auto [r, half_scale] = reduce_by_ln2 < kPrecision == Precision::kSingle > (x);
    const V q = expm1_near_zero<kPrecision>(r);
    const V half = fma(half_scale, q, half_scale - 0.5f);
    return select(half_scale != 0.5f, half + half, q);
  }
};

}  // namespace lanewise::LW_ISA
