#pragma once

#include "src/math/polynomial.h"

namespace lanewise::LW_ISA {

// x Phi(x) = max(x, 0) - a Phi(-a), with a = |x|. The eighth root of Phi(-a) is close to a polynomial, so three
// squarings take the place of an exponential or a division. Past the limit the tail is below 3e-8, and is dropped.
template <Precision kPrecision>
struct Gelu {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V a = abs(x);
    V tail = polynomial(a, Coefficients<kPrecision>::kGelu);
    repeat<3>([&](auto) LW_INLINE_LAMBDA { tail = tail * tail; });
    const V relu = positive_part(x);
    return select(a >= 5.75f, relu, fma(-a, tail, relu));
  }
};

}  // namespace lanewise::LW_ISA
