#pragma once

#include "src/core/math/polynomial.h"
#include "src/core/math/reduce_huge.h"
#include "src/core/simd/access.h"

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

// Up to 2^-12 the cosine rounds to 1, but the polynomial's rounding errors leave some of its results just short of
// that. This angle, a little larger, has a result of exactly 1, so all smaller angles are raised to it.
inline constexpr float kFlatAngle = 0x1.006p-12f;

// at_least for numbers whose sign bits are clear, which are ordered as integers are. That spares the units that
// multiply.
template <class V>
LW_INLINE V raised_to(V x, float limit) {
  return as<float>(maximum(bits_of(x), bit_cast<int32_t>(limit)));
}

// sin(x) = (-1)^k sin(x - k pi), and cos(x) = (-1)^k sin((k + 1/2) pi - |x|), with the integer k that leaves an r of at
// most pi / 2. Then sin(r) = r + r^3 P(r^2).
// Bound: 4 ULP. Worst: sin 2.02 ULP, at 0x1.d701bp+22; cos 2.02 ULP, at 0x1.e78de2p+36.
template <Precision kPrecision, bool kCosine>
struct Sinusoid {
  template <class V>
  LW_INLINE V operator()(V x) const {
    constexpr bool kIsSingle = kPrecision == Precision::kSingle;
    constexpr float kInversePi = 0x1.45f306p-2f;
    // A sum with either shift is rounded to a whole number, whose low bits are k. For the cosine, that holds only from
    // 2^23 up, so the sums of the smallest angles are raised to it.
    constexpr float kShift = kCosine ? 0x1p23f - 0.5f : kRoundingShift;
    const V a = kCosine && kIsSingle ? raised_to(abs(x), kFlatAngle) : abs(x);
    const V shifted = kCosine ? raised_to(fma(a, kInversePi, kShift), 0x1p23f) : fma(x, kInversePi, kShift);
    const V n = shifted - kShift;
    // pi comes in parts, each what the ones before lack. All are positive, or sin(-0) would be +0. 16-bit results need
    // only two.
    constexpr float kSign = kCosine ? 1 : -1;
    V r = fma(n, kSign * 0x1.4442dp-23f, fma(n, kSign * 0x1.921fb4p1f, kCosine ? -a : x));
    if constexpr (kIsSingle) r = fma(n, kSign * 0x1.846988p-47f, r);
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
    const V series = polynomial(square, Coefficients<kPrecision>::kSin);
    return kCosine ? fma(square * series, r, r) : with_correction(r, square, series);  // A cosine is never zero.
  }
};

template <Precision kPrecision>
using Sin = Sinusoid<kPrecision, false>;
template <Precision kPrecision>
using Cos = Sinusoid<kPrecision, true>;

}  // namespace lanewise::LW_ISA
