#pragma once

#include "src/core/math/polynomial.h"

namespace lanewise::LW_ISA {

// 1 - p^k for k = 2^kSquarings, where p = 1 - a (1 + P(a)) / k. Near zero that difference would cancel, so the
// squarings work on w = 1 - p: squaring p turns w into 2 w - w^2, which cannot exceed 1. The doublings are done first,
// within the polynomial, so that a subnormal a loses no bits.
template <size_t kSquarings, class V, size_t kCount>
LW_INLINE V rise_to_one(V a, const float (&coefficients)[kCount]) {
  V w = fma(a, polynomial(a, coefficients), a);
  repeat<kSquarings>([&](auto i) LW_INLINE_LAMBDA { w = fma(w * (-0.5f / (1 << (kSquarings - i))), w, w); });
  return w;
}

// erf(a) = 1 - p^8 for a = |x|, where p, the eighth root of erfc(a), is close to a polynomial.
// Bound: 4 ULP. Worst: 3.41 ULP, at 0x1.c3a7fp-5.
template <Precision kPrecision>
struct Erf {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return with_sign(rise_to_one<3>(at_most(abs(x), 4), Coefficients<kPrecision>::kErf), x);
  }
};

}  // namespace lanewise::LW_ISA
