#pragma once

#include "src/math/polynomial.h"

namespace lanewise::LW_ISA {

// x = n ln 2 + r, with |r| <= ln(2) / 2.
template <class V>
struct Reduced {
  V r;
  V half_scale;  // 2^(n - 1), which is finite for the largest x whose e^x is.
};

// ln 2 as one F32 costs r an error of n * 2^-29; the second step removes it.
template <bool kTwoSteps, class V>
LW_INLINE Reduced<V> reduce_by_ln2(V x) {
  auto [n, half_scale] = nearest_octave<-1>(x, V(kLog2E));
  const V r = fma(n, -kLn2, x);
  return {kTwoSteps ? fma(n, -kLn2Rest, r) : r, half_scale};
}

// Here the scale is exactly 0 and exactly infinity. So results below 1.7e-38 are zero, and none is subnormal.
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

// Worst: 1.91 ULP, at 0x1.2e92e4p+5.
template <Precision kPrecision>
struct Exp {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return exp_in_range<kPrecision>(at_most(at_least(x, kExpLowest), kExpHighest));
  }
};

}  // namespace lanewise::LW_ISA
