#pragma once

#include "src/math/polynomial.h"

namespace lanewise::LW_ISA {

// x Phi(x) = max(x, 0) - a Phi(-a), with a = |x|. The eighth root of Phi(-a) is close to a polynomial, so three
// squarings take the place of an exponential or a division. Past the limit the tail is below 5e-8, and is dropped.
template <class V, size_t kCount>
LW_INLINE V relu_less_tail(V x, const float (&tail_root)[kCount], float limit) {
  const V a = abs(x);
  V tail = polynomial(a, tail_root);
  repeat<3>([&](auto) LW_INLINE_LAMBDA { tail = tail * tail; });
  const V relu = positive_part(x);
  return select(a >= limit, relu, fma(-a, tail, relu));
}

// Worst: 3.16 ULP, at 0x1.de19dcp-1.
template <Precision kPrecision>
struct Gelu {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return relu_less_tail(x, Coefficients<kPrecision>::kGelu, 5.75f);
  }
};

}  // namespace lanewise::LW_ISA
