#pragma once

#include "src/core/math/polynomial.h"

namespace lanewise::LW_ISA {

// 1 / (1 + scale 2^r), for |r| <= 1/2. A division is due anyway, so 2^r is the ratio (Q + r) / (Q - r), whose even
// polynomial Q is half as long as one for 2^r would be. The result cannot leave [0, 1].
template <Precision kPrecision, class V>
LW_INLINE V logistic(V scale, V r) {
  const V q = polynomial(series_square(r), Coefficients<kPrecision>::kLogistic);
  const V below = q - r;
  return below / fma(scale, q + r, below);
}

// Here n is 128, so the scale is infinity, and sigmoid 0.
inline constexpr float kSigmoidLowest = -88.7f;

// 1 / (1 + e^-x) = 1 / (1 + 2^n 2^r), with n + r = -x log2(e), for x from kSigmoidLowest up.
template <Precision kPrecision, class V>
LW_INLINE V sigmoid_in_range(V x) {
  x = at_most(x, 20);  // From there up the result rounds to 1.
  auto [n, scale] = nearest_octave<0>(x, V(-kLog2E));
  const V r = fma(x, -kLog2E, -n);
  return logistic<kPrecision>(scale, kPrecision == Precision::kSingle ? fma(x, -kLog2ERest, r) : r);
}

// Bound: 4 ULP. Worst: 2.55 ULP, at -0x1.bbceaep+3.
template <Precision kPrecision>
struct Sigmoid {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return sigmoid_in_range<kPrecision>(at_least(x, kSigmoidLowest));
  }
};

}  // namespace lanewise::LW_ISA
