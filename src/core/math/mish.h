#pragma once

#include "src/core/math/exp.h"

namespace lanewise::LW_ISA {

// x tanh(log(1 + e)) = x m / (m + 2), with e = e^x and m = e^2 + 2 e.
// Bound: 6 ULP. Worst: 3.95 ULP, at -0x1.b9b01p+3.
template <Precision kPrecision>
struct Mish {
  template <class V>
  LW_INLINE V operator()(V x) const {
    x = at_least(x, kExpLowest);
    const V e = exp_in_range<kPrecision, true>(at_most(x, 10));  // From 10 up the ratio rounds to 1.
    const V m = fma(e, e, e + e);
    return x * (m / (m + 2));
  }
};

}  // namespace lanewise::LW_ISA
