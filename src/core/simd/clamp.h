// clamp, for a backend whose at_least and at_most return x when it and the limit are zeros of opposite signs.
#pragma once

#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

// Nothing at or above a positive limit is negative, and the reverse, so the limit's sign settles that of a zero. The
// masks are loop invariants.
template <class R>
LW_INLINE R clamp(R x, R low, R high) {
  const Bytes sign = Bytes(-R{});
  const Bytes keep = Bytes(low) | ~sign;
  const Bytes set = Bytes(high) & sign;
  return R((Bytes(at_most(at_least(x, low), high)) & keep) | set);
}

}  // namespace lanewise::LW_ISA::native
