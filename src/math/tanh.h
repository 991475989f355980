#pragma once

#include "src/math/polynomial.h"

namespace lanewise::LW_ISA {

// tanh(a) = t / (t + 1), with t = (e^(2a) - 1) / 2. With a = n ln(2) / 2 + r and tanh(r) = r / Q(r^2),
// e^(2a) = 2^n (Q + r) / (Q - r), and the two divisions become one. The ratio cannot exceed 1.
// Worst: 2.68 ULP, at 0x1.6cbf52p-3.
template <Precision kPrecision>
struct Tanh {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V a = at_most(abs(x), 10);
    auto [n, half_scale] = nearest_octave<-1>(a, V(2 * kLog2E));
    const V r = fma(n, -kLn2 / 2, a);
    const V q = polynomial(r * r, Coefficients<kPrecision>::kTanh);
    const V t = fma(half_scale - 0.5f, q + r, r);
    return with_sign(t / (t + (q - r)), x);
  }
};

// One ratio of polynomials over the whole range, which is enough for 16 bits and for fast math.
template <Precision kPrecision>
struct RationalTanh {
  // Here the result rounds to exactly 1, and nowhere below does it pass 1.
  static constexpr float kLimit = kPrecision == Precision::kHalf ? 5 : 8.063052f;

  template <class V>
  LW_INLINE V operator()(V x) const {
    using C = Coefficients<kPrecision>;
    x = at_most(at_least(x, -kLimit), kLimit);
    return x * polynomial(x * x, C::kTanhRatioAbove) / polynomial(x * x, C::kTanhRatioBelow);
  }
};

template <>
struct Tanh<Precision::kHalf> : RationalTanh<Precision::kHalf> {};

}  // namespace lanewise::LW_ISA
