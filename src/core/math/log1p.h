#pragma once

#include "src/core/math/log.h"

namespace lanewise::LW_ISA {

// log(1 + x) = log(u) + lost / u, to first order, where u is 1 + x rounded and lost is what that rounding dropped.
// Bound: 4 ULP. Worst: 1.61 ULP, at -0x1.f81522p-6.
template <Precision kPrecision>
struct Log1p {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V u = x + 1;
    const V correction = (x - (u - 1)) / u;  // NaN at -1 and at infinity, where log(u) is already right.
    // For x = -0 the correction is -0, which survives subtracting +0, but not adding it.
    return select(is_nan(correction), 0, correction) - Log<kPrecision>::template signed_log<true>(u);
  }
};

}  // namespace lanewise::LW_ISA
