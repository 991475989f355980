#pragma once

#include "src/core/math/polynomial.h"

namespace lanewise::LW_ISA {

// erf(a) = 1 - p^8 for a = |x|, where p, the eighth root of erfc(a), is close to a polynomial. Near zero that
// difference would cancel, so the three squarings work on w = 1 - p: squaring p turns w into 2 w - w^2, which cannot
// exceed 1. The three doublings are done first, within the polynomial, so that a subnormal x loses no bits.
// Bound: 4 ULP. Worst: 3.41 ULP, at 0x1.c3a7fp-5.
template <Precision kPrecision>
struct Erf {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V a = at_most(abs(x), 4);
    V w = fma(a, polynomial(a, Coefficients<kPrecision>::kErf), a);
    repeat<3>([&](auto i) LW_INLINE_LAMBDA { w = fma(w * (-1.0f / (16 >> i)), w, w); });
    return with_sign(w, x);
  }
};

}  // namespace lanewise::LW_ISA
