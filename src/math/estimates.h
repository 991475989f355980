// Cheaper forms for LW_FLAG_FAST_MATH, from the hardware's estimates: within 6 ULP, with subnormals taken for zero.
#pragma once

#include "src/math/exact.h"
#include "src/math/rsqrt.h"

namespace lanewise::LW_ISA {

// Whether an estimate is enough as it stands: 6 ULP of F16 is at least 2^-8.5.
template <Precision kPrecision>
inline constexpr bool kEstimateSuffices = kPrecision == Precision::kHalf || kEstimateBits >= 22;

// A Newton step. It gives NaN where the estimate is zero or infinite, and then the estimate stands.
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

// Two estimates in a row are right at zero and infinity, where x / sqrt(x) and its Newton step give NaN.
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
