#pragma once

#include "src/core/math/polynomial.h"

namespace lanewise::LW_ISA {

// The range reduction of the exponentials: x = n ln 2 + r, with an integer n and |r| <= ln(2) / 2.
template <class V>
struct Reduced {
  V r;
  V half_scale;  // 2^(n - 1), which is finite for the largest x whose e^x is.
};

// kLn2 is 2^-29 from ln 2, so one step leaves an error of n * 2^-29 in r. The second step removes it.
template <bool kTwoSteps, class V>
LW_INLINE Reduced<V> reduce_by_ln2(V x) {
  auto [n, half_scale] = nearest_octave<-1>(x, V(kLog2E));
  const V r = fma(n, -kLn2, x);
  return {kTwoSteps ? fma(n, -kLn2Rest, r) : r, half_scale};
}

// At these limits half_scale comes out as exactly 0 and exactly infinity, so clamping x also settles underflow and
// overflow. Results below 1.7e-38 are zero, and none is subnormal.
inline constexpr float kExpLowest = -87.5f;
inline constexpr float kExpHighest = 89.5f;

// e^x = 2^(n - 1) * 2 e^r, for x in [kExpLowest, kExpHighest]. kTight spends one more term, for callers that add
// rounding errors of their own.
template <Precision kPrecision, bool kTight = false, class V>
LW_INLINE V exp_in_range(V x) {
  using C = Coefficients<kPrecision>;
  auto [r, half_scale] = reduce_by_ln2 < kPrecision == Precision::kSingle > (x);
  return half_scale * (kTight ? polynomial(r, C::kExpTight) : polynomial(r, C::kExp));
}

// Bound: 2 ULP. Worst: 1.91 ULP, at 0x1.2e92e4p+5.
template <Precision kPrecision>
struct Exp {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return exp_in_range<kPrecision>(at_most(at_least(x, kExpLowest), kExpHighest));
  }
};

}  // namespace lanewise::LW_ISA
