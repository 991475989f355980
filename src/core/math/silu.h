#pragma once

#include "src/core/math/sigmoid.h"

namespace lanewise::LW_ISA {

// x sigmoid(x). x is clamped for the product too, since -inf times a sigmoid of zero would be NaN.
// Bound: 4 ULP. Worst: 3.59 ULP, at -0x1.9f1f3p+3.
template <Precision kPrecision>
struct Silu {
  template <class V>
  LW_INLINE V operator()(V x) const {
    x = at_least(x, kSigmoidLowest);
    return x * sigmoid_in_range<kPrecision>(x);
  }
};

}  // namespace lanewise::LW_ISA
