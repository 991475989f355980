#pragma once

#include "src/core/math/polynomial.h"
#include "src/core/simd/exponent.h"

namespace lanewise::LW_ISA {

// For a positive normal x. A float's bits are roughly its logarithm, so halving and negating them gives a y that is
// 0 to 9% too high, and lowering that leaves it within 3.5% either way. Then 1 / sqrt(x) = y (1 - e)^(-1/2), with
// e = 1 - x y^2. Powers of 4 come out exact.
template <Precision kPrecision, class V>
LW_INLINE V rsqrt_of_normal(V x) {
  constexpr int32_t kLowering = 0x8A000;
  const V y = as<float>(bit_cast<int32_t>(1.0f) / 2 * 3 - kLowering - (bits_of(x) >> 1));
  const V e = all_at_once(fma(all_at_once(x * y), -y, 1));
  return fma(y * e, all_at_once(polynomial(e, Coefficients<kPrecision>::kRsqrt)), y);
}

// From an F16 value to a float that rounds to F16 as the true result does, whichever CPU made the estimate.
//
// No F16 has an inverse root within -5.9 to +11.6 parts in 2^24 of a point halfway between two F16 values. One Newton
// step from an estimate of 11 bits is 0 to 6 parts low, and its roundings add up to 2.5 either way. So the step aims 4
// parts high, and stays within that gap.
struct RsqrtOfHalf {
  template <class V>
  LW_INLINE V operator()(V x) const {
    static_assert(kEstimateBits >= 11);
    const V y = estimate_rsqrt(x), twice_factor = fma(x * y, -y, 3 + 0x1p-21f);
    return select(twice_factor > 0, y * 0.5f * twice_factor, y);  // That is NaN just where the estimate is exact.
  }
};

// 1 / sqrt(x), with no use of the slow divider unless a lane is subnormal.
// Bound: 2 ULP. Worst: 1.49 ULP, at 0x1.0197fp-128.
template <Precision kPrecision>
struct Rsqrt {
  template <class V>
  LW_INLINE V operator()(V x) const {
    if (likely(all_positive_normal(x))) return rsqrt_of_normal<kPrecision>(x);
    // The lanes of a negative x are replaced below, but from its own bits they would pass through slow subnormals.
    const V y = rsqrt_of_normal<kPrecision>(abs(x));
    if (unlikely(any_subnormal(abs(x)))) return select((x >= 0x1p-126f) & (x < kInfinity), y, 1 / sqrt(x));
    // x * estimate is NaN just where the estimate is exact: for zero, infinity, NaN and negative numbers.
    const V estimate = estimate_rsqrt(x);
    return select(is_nan(x * estimate), estimate, y);
  }
};

}  // namespace lanewise::LW_ISA
