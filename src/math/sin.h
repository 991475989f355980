#pragma once

#include "src/math/polynomial.h"
#include "src/math/reduce_huge.h"
#include "src/simd/access.h"

namespace lanewise::LW_ISA {

// Up to here, which covers F16, three parts of pi reduce an argument accurately.
inline constexpr float kHugeAngle = 0x1p16f;

// Replaces r in the lanes where x is huge, and leaves the others as they are.
[[gnu::noinline, gnu::cold]] inline void reduce_huge_lanes(size_t count, const float* x, bool cosine, float* r) {
  for (size_t i = 0; i < count; ++i) {
    const float a = __builtin_fabsf(x[i]);
    if (a > kHugeAngle && a < kInfinity) r[i] = reduce_huge(x[i], cosine);
  }
}

// sin(x) = (-1)^k sin(x - k pi), and cos(x) = (-1)^k sin(|x| - (k - 1/2) pi), with the integer k that leaves an r of at
// most pi / 2. Then sin(r) = r + r^3 P(r^2).
// Bound: 4 ULP. Worst: sin 2.25 ULP, at 0x1.4f6f52p+34; cos 2.25 ULP, at 0x1.4ba028p+35.
template <Precision kPrecision, bool kCosine>
struct Sinusoid {
  template <class V>
  LW_INLINE V operator()(V x) const {
    constexpr float kInversePi = 0x1.45f306p-2f;
    const V a = abs(x);
    const V shifted = kCosine ? fma(a, kInversePi, 0.5f) + kRoundingShift : fma(x, kInversePi, kRoundingShift);
    const V n = kCosine ? shifted - kRoundingShift - 0.5f : shifted - kRoundingShift;
    // pi is subtracted in parts, each what the ones before lack. 16-bit results need only two.
    V r = fma(n, 0x1.777a5cp-24f, fma(n, -0x1.921fb6p1f, kCosine ? a : x));
    if constexpr (kPrecision == Precision::kSingle) r = fma(n, 0x1.ee59dap-49f, r);
    r = as<float>(bits_of(r) ^ (bits_of(shifted) << 31));  // The lowest bit of `shifted` is that of k.

    // An infinity is NaN by now, and need not take the slow path.
    if (unlikely(any(a > kHugeAngle)) && any(select(a < kInfinity, a, 0) > kHugeAngle)) {
      constexpr Step<V::kRegisters> kAll{};
      float xs[V::kSize], rs[V::kSize];
      store(xs, x, kAll);
      store(rs, r, kAll);
      reduce_huge_lanes(V::kSize, xs, kCosine, rs);
      r = load(rs, kAll);
    }
    const V square = series_square(r);
    return fma(square * polynomial(square, Coefficients<kPrecision>::kSin), r, r);
  }
};

template <Precision kPrecision>
using Sin = Sinusoid<kPrecision, false>;
template <Precision kPrecision>
using Cos = Sinusoid<kPrecision, true>;

}  // namespace lanewise::LW_ISA
