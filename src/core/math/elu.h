#pragma once

#include "src/core/math/expm1.h"

namespace lanewise::LW_ISA {

// alpha (e^x - 1) below zero, formed as in Expm1, and x from there up. One step of range reduction is enough: it leaves
// an error of |n| 2^-29 in r, but n is not positive, and r reaches the result multiplied by 2^n.
// Bound: 4 ULP. Worst: 0.96 ULP, at -0x1.904b78p-2.
template <Precision kPrecision>
struct Elu {
  float alpha;
  LW_INLINE explicit Elu(const lw_unary_params& params) : alpha(params.elu.alpha) {}

  template <class V>
  LW_INLINE V operator()(V x) const {
    x = at_least(x, kExpm1Lowest);
    auto [n, scale] = nearest_octave<0>(x, V(kLog2E));
    const V r = fma(n, -kLn2, x);
    const V q = fma(flushed_square(r), polynomial(r, Coefficients<kPrecision>::kExpm1), r);
    return select(x < 0, fma(scale, q, scale - 1) * alpha, x);
  }
};

}  // namespace lanewise::LW_ISA
