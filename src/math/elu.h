#pragma once

#include "src/math/expm1.h"

namespace lanewise::LW_ISA {

// alpha (e^x - 1) below zero, as in Expm1. One step of reduction is enough: its error grows with n, but counts 2^n.
// Worst: 0.96 ULP, at -0x1.904b78p-2.
template <Precision kPrecision>
struct Elu {
  float alpha;
  LW_INLINE explicit Elu(const lw_unary_params& params) : alpha(params.elu.alpha) {}

  template <class V>
  LW_INLINE V operator()(V x) const {
    const V bounded = at_least(x, kExpm1Lowest);
    auto [n, scale] = nearest_octave<0>(bounded, V(kLog2E));
    const V q = expm1_near_zero<kPrecision>(fma(n, -kLn2, bounded));
    return select(x < 0, fma(scale, q, scale - 1) * alpha, x);
  }
};

}  // namespace lanewise::LW_ISA
