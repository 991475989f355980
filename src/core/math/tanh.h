#pragma once

#include "src/core/math/polynomial.h"

namespace lanewise::LW_ISA {

// tanh(a) = t / (t + 1), with a = |x| and t = (e^(2a) - 1) / 2. With a = n ln(2) / 2 + r and tanh(r) = r / Q(r^2),
// e^(2a) = 2^n (Q + r) / (Q - r), and the two divisions become one. The ratio cannot exceed 1.
// Bound: 4 ULP. Worst: 2.68 ULP, at 0x1.6cbf52p-3.
template <Precision kPrecision>
struct Tanh {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V a = at_most(abs(x), 10);  // From there up the result rounds to 1.
    auto [n, half_scale] = nearest_octave<-1>(a, V(2 * kLog2E));
    const V r = fma(n, -kLn2 / 2, a);
    const V q = polynomial(series_square(r), Coefficients<kPrecision>::kTanh);
    const V rise = half_scale - 0.5f, sum = q + r;
    return with_sign(all_at_once(fma(rise, sum, r)) / all_at_once(fma(rise, sum, q)), x);
  }
};

// tanh(x) = x P(x^2) / Q(x^2) over the whole range, which is enough for 16 bits and for fast math.
// Bound, for fast math: 6 ULP. Worst: 5.01 ULP, at 0x1.c62be2p+2.
template <Precision kPrecision>
struct RationalTanh {
  // Here the result rounds to exactly 1, and nowhere below does it pass 1.
  static constexpr float kLimit = kPrecision == Precision::kHalf ? 5 : 8.063052f;

  template <class V>
  LW_INLINE V operator()(V x) const {
    using C = Coefficients<kPrecision>;
    x = at_most(at_least(x, -kLimit), kLimit);
    const V square = series_square(x);
    return x * polynomial(square, C::kTanhRatioAbove) / polynomial(square, C::kTanhRatioBelow);
  }
};

template <>
struct Tanh<Precision::kHalf> : RationalTanh<Precision::kHalf> {};

}  // namespace lanewise::LW_ISA
