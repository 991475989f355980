#pragma once

#include "src/core/math/polynomial.h"
#include "src/core/simd/exponent.h"

namespace lanewise::LW_ISA {

// log(m 2^e) = e ln 2 + log(1 + r), with m in [0.75, 1.5) and r = m - 1, which is exact. For zero, infinity, NaN and
// negative numbers, split_exponent gives parts that make this sum the right special value.
// Bound: 2 ULP. Worst: 1.15 ULP, at 0x1.7a71b2p-1.
template <Precision kPrecision>
struct Log {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return signed_log<false>(x);
  }

  // log(x), or -log(x) at the same cost. Both are +0 at 1.
  template <bool kNegated, class V>
  LW_INLINE static V signed_log(V x) {
    const auto signed_term = [](V term) LW_INLINE_LAMBDA { return kNegated ? -term : term; };
    auto [mantissa, exponent] = split_exponent(x);
    const V r = mantissa - 1;
    const V series = polynomial(r, Coefficients<kPrecision>::kLog);
    return fma(exponent, signed_term(kLn2), fma(signed_term(r * r), series, signed_term(r)));
  }
};

}  // namespace lanewise::LW_ISA
