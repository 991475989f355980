#pragma once

#include "src/core/math/polynomial.h"

namespace lanewise::LW_ISA {

// Below this, e^x - 1 rounds to -1.
inline constexpr float kExpm1Lowest = -17.5f;

// e^x - 1 = s (e^r - 1) + (s - 1), with x = n ln 2 + r and s = 2^n. s may overflow where the result does not, so half
// the result is formed, and doubled. For n = 0 it is e^r - 1 itself, as halving a subnormal would lose a bit.
// Bound: 4 ULP. Worst: 1.53 ULP, at 0x1.0fbaa4p+4.
template <Precision kPrecision>
struct Expm1 {
  template <class V>
  LW_INLINE V operator()(V x) const {
    x = at_most(at_least(x, kExpm1Lowest), 89);
    auto [n, half_scale] = nearest_octave<-1>(x, V(kLog2E));
    // ln 2 is subtracted in two positive parts. A negative one, such as kLn2Rest, would turn -0 into +0.
    const V r =
        kPrecision == Precision::kSingle ? fma(n, -0x1.efa39ep-25f, fma(n, -0x1.62e42ep-1f, x)) : fma(n, -kLn2, x);
    const V q = with_correction(r, r, polynomial(r, Coefficients<kPrecision>::kExpm1));  // e^r - 1 = r + r^2 P(r)
    const V half = fma(half_scale, q, half_scale - 0.5f);
    return select(half_scale != 0.5f, half + half, q);
  }
};

}  // namespace lanewise::LW_ISA
