#pragma once

#include "src/math/polynomial.h"
#include "src/simd/exponent.h"

namespace lanewise::LW_ISA {

// log(m 2^e) = e ln 2 + log(1 + r), with m in [0.75, 1.5) and r = m - 1, which is exact. For zero, infinity, NaN and
// negative numbers, split_exponent gives parts that make this sum the right special value.
// Bound: 2 ULP. Worst: 1.15 ULP, at 0x1.7a71b2p-1.
template <Precision kPrecision>
struct Log {
  template <class V>
  LW_INLINE V operator()(V x) const {
    auto [mantissa, exponent] = split_exponent(x);
    const V r = mantissa - 1;
    return fma(exponent, kLn2, fma(r * r, polynomial(r, Coefficients<kPrecision>::kLog), r));
  }
};

}  // namespace lanewise::LW_ISA
