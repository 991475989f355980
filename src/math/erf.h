#pragma once

#include "src/math/polynomial.h"

namespace lanewise::LW_ISA {

// erf(a) = 1 - p^8, where p, the eighth root of erfc(a), is close to a polynomial. To stay accurate near zero the
// squarings work on w = 1 - p, and make it 2 w - w^2, which cannot exceed 1. w starts 8 times too large, in place of
// the three doublings, so that a subnormal loses no bits.
// Worst: 3.41 ULP, at 0x1.c3a7fp-5.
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
