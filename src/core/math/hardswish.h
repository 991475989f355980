#pragma once

#include "src/core/simd/vec.h"

namespace lanewise::LW_ISA {

// x * clamp(x + 3, 0, 6) / 6. The sum is exact near -3, where the result is small, and 6 * (1/6) rounds to 1.
// Bound: 4 ULP. Worst: 2.48 ULP, at 0x1.fde802p-10.
struct Hardswish {
  template <class V>
  LW_INLINE V operator()(V x) const {
    x = at_least(x, -3);
    return x * (at_most(x + 3, 6) * (1.0f / 6));
  }
};

}  // namespace lanewise::LW_ISA
