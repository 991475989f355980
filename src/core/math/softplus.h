#pragma once

#include "src/core/math/exp.h"

namespace lanewise::LW_ISA {

// log(1 + e^x) = max(x, 0) + log(1 + t), with t = e^-|x| in [0, 1], where a polynomial needs no range reduction.
// Bound: 4 ULP. Worst: 2.28 ULP, at 0x1.c2396p-6.
template <Precision kPrecision>
struct Softplus {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V t = exp_in_range<kPrecision, true>(at_least(-abs(x), kExpLowest));
    return positive_part(x) + fma(t * polynomial(t, Coefficients<kPrecision>::kSoftplus), t, t);
  }
};

}  // namespace lanewise::LW_ISA
