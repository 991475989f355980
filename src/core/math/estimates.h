// Cheaper forms for LW_FLAG_FAST_MATH, from the hardware's estimates: within 6 ULP, with subnormals taken for zero.
#pragma once

#include "src/core/math/exact.h"
#include "src/core/math/rsqrt.h"

namespace lanewise::LW_ISA {

// Whether an estimate is enough as it stands: 6 ULP of F16 is at least 2^-8.5.
template <Precision kPrecision>
inline constexpr bool kEstimateSuffices = kPrecision == Precision::kHalf || kEstimateBits >= 22;

// One Newton step from the estimate y: y + y (1 - x y^2) / 2. It gives NaN where y is zero or infinite, and there y is
// already right.
// Bound: 6 ULP. Worst on AVX2 (Zen 3): 1.74 ULP, at 0x1.391f8ap-125.
template <Precision kPrecision>
struct FastRsqrt {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V y = estimate_rsqrt(x);
    if constexpr (kEstimateSuffices<kPrecision>) return y;
    const V error = fma(x * y, -y, 1);
    return select(error > -1, fma(y * 0.5f, error, y), y);
  }
};

// sqrt(x) = x y, where y estimates 1 / sqrt(x), and one Newton step. At zero and infinity that product is NaN, but the
// estimate of 1 / y is exact.
// Bound: 6 ULP. Worst on AVX2 (Zen 3): 2.18 ULP, at 0x1.df2d3cp-125.
template <Precision kPrecision>
struct FastSqrt {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V y = estimate_rsqrt(x);
    if constexpr (kEstimateSuffices<kPrecision>) return estimate_reciprocal(y);
    const V first = x * y;
    const V root = fma(first * 0.5f, fma(-first, y, 1), first);
    return select(root < kInfinity, root, estimate_reciprocal(y));
  }
};

}  // namespace lanewise::LW_ISA
