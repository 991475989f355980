#pragma once

#include "src/core/math/polynomial.h"

namespace lanewise::LW_ISA {

// x Phi(x) = max(x, 0) - a Phi(-a), where a = |x| and Phi is the normal distribution function. The eighth root of the
// tail Phi(-a) is close to a polynomial, so three squarings take the place of an exponential or a division. Past the
// limit, a Phi(-a) is below 5e-8, and is dropped.
template <size_t kSquarings = 3, class V, size_t kCount>
LW_INLINE V relu_less_tail(V x, const float (&tail_root)[kCount], float limit) {
  const V a = abs(x);
  V tail = polynomial(a, tail_root);
  repeat<kSquarings>([&](auto) LW_INLINE_LAMBDA { tail = tail * tail; });
  const V relu = at_least(x, -0.0f);  // With this limit, every backend leaves the sign of a zero x as it is.
  return select(a >= limit, relu, fma(-a, tail, relu));
}

// Bound: 4 ULP or 2.5e-7, whichever is larger. Worst: 3.16, at 0x1.de19dcp-1, where a ULP counts as at least a quarter
// of 2.5e-7. In the negative tail only the absolute bound holds: in plain ULPs the error at -4 is 2,690.
template <Precision kPrecision>
struct Gelu {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return relu_less_tail(x, Coefficients<kPrecision>::kGelu, 5.75f);
  }
};

}  // namespace lanewise::LW_ISA
