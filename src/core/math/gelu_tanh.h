#pragma once

#include "src/core/math/gelu.h"
#include "src/core/math/sigmoid.h"

namespace lanewise::LW_ISA {

// x (1 + tanh(z)) / 2 = x sigmoid(2 z), with z = sqrt(2 / pi) (x + 0.044715 x^3).
// Bound: 4 ULP or 2.5e-7, whichever is larger. Worst, counted as for Gelu: 2.06, at 0x1.085d62p+0.
template <Precision kPrecision>
struct GeluTanh {
  static constexpr double kLinear = -2 * 0.7978845608028654 * 1.4426950408889634;  // -2 sqrt(2 / pi) log2(e)
  static constexpr float kLowest = -10.06f;  // Here n is 128, so the scale is infinity, and the result zero.

  template <class V>
  LW_INLINE V operator()(V x) const {
    x = at_least(x, kLowest);
    const V bounded = at_most(x, 6);  // From there up the sigmoid rounds to 1.
    // e^(-2 z) = 2^(bounded * slope)
    const V slope = fma(series_square(bounded), static_cast<float>(kLinear * 0.044715), static_cast<float>(kLinear));
    auto [n, scale] = nearest_octave<0>(bounded, slope);
    return x * logistic<kPrecision>(scale, fma(bounded, slope, -n));
  }
};

// For 16 bits, the form of Gelu is shorter.
template <>
struct GeluTanh<Precision::kHalf> {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return relu_less_tail(x, Coefficients<Precision::kHalf>::kGeluTanh, 5.25f);
  }
};

}  // namespace lanewise::LW_ISA
