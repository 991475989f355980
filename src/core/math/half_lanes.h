// The functions for LW_FLAG_FAST_MATH that compute in F16 itself, and so on twice the lanes of F32.
//
// Every step rounds to 11 bits, which costs a few ULP in all; docs/numerics.md has each function's bound. A result
// below 2^-14, the least normal number, may be zero.
#pragma once

#include "src/core/math/erf.h"
#include "src/core/math/gelu.h"
#include "src/core/math/sin.h"
#include "src/core/simd/f16.h"

namespace lanewise::LW_ISA::half_lanes {

using C = HalfLaneCoefficients;

// Adding this to a value below 512 rounds it to an integer, which is then also the low bits of the sum.
inline constexpr float kRoundingShift = 0x1.8p10f;

// ln 2 as an F16 value, and what that rounding lost.
inline constexpr float kLn2 = 0x1.63p-1f, kLn2Rest = -0x1.bdp-13f;

// As for F32. The scale is 2^(n + kBias) for n + kBias in [-14, 15], 0 at -15 and infinity at 16.
template <int kBias, class V>
LW_INLINE Octave<V> octave_of(V x, float factor) {
  constexpr float kShift = kRoundingShift + (15 + kBias);
  const V shifted = fma(x, factor, kShift);
  return {shifted - kShift, as<native::Float16>(bits_of(shifted) << 10)};
}

// One Newton step from the estimate. It is exact at powers of two and at infinity, and a division takes far longer.
template <class V>
LW_INLINE V reciprocal(V x) {
  const V y = estimate_reciprocal(x);
  return y * two_less_product(x, y);
}

// e^r - 1.
template <class V, size_t kCount>
LW_INLINE V growth(V r, const float (&coefficients)[kCount]) {
  return fma(r * r, polynomial(r, coefficients), r);
}

// e^x = 2^n e^r, with r in [0, ln 2). Rounding n down, and not to nearest, makes the scale overflow just where the
// result does, and vanish only where the result is subnormal.
struct Exp {
  template <class V>
  LW_INLINE V operator()(V x) const {
    constexpr float kBelowHalfLn2 = 0.34375f;  // So that n is 0 at 0.
    x = clamp(x, -10.25f, 11.125f);
    auto [n, scale] = octave_of<0>(x - kBelowHalfLn2, kLog2E);
    return fma(scale, growth(fma(n, -kLn2Rest, fma(n, -kLn2, x)), C::kExp), scale);
  }
};

inline constexpr float kExpm1Lowest = -9;  // Below this, e^x - 1 rounds to -1.

// As for F32.
struct Expm1 {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V bounded = clamp(x, kExpm1Lowest, 11.25f);
    auto [n, half_scale] = octave_of<-1>(bounded, kLog2E);
    const V q = growth(fma(n, -kLn2Rest, fma(n, -kLn2, bounded)), C::kExpm1);
    const V half = fma(half_scale, q, half_scale - 0.5f);
    return with_sign(abs(select(half_scale != 0.5f, half + half, q)), x);
  }
};

// As for F32. alpha is rounded to F16.
struct Elu {
  float alpha;
  LW_INLINE explicit Elu(const lw_unary_params& params) : alpha(params.elu.alpha) {}

  template <class V>
  LW_INLINE V operator()(V x) const {
    const V bounded = at_least(x, kExpm1Lowest);
    auto [n, scale] = octave_of<0>(bounded, kLog2E);
    const V q = growth(fma(n, -kLn2, bounded), C::kExpm1);
    return select(x < 0, fma(scale, q, scale - 1) * alpha, x);
  }
};

// 2^kBias e^-z, as two factors. The second is positive and finite, so the first may be zero or infinity.
template <class V>
struct Decay {
  V scale, rest;
};

// z = r - n ln 2, and 2 e^-r = 2 - r (2 - r P(r)). The caller clamps z, so that n + kBias stays in [-14, 17].
template <int kBias, class V>
LW_INLINE Decay<V> decay(V z) {
  auto [n, scale] = octave_of<kBias - 1>(z, -kLog2E);
  const V r = fma(n, kLn2Rest, fma(n, kLn2, z));
  return {scale, two_less_product(r, two_less_product(r, polynomial(r, C::kDecay)))};
}

struct Sigmoid {
  template <class V>
  LW_INLINE V operator()(V x) const {
    auto [scale, rest] = decay<0>(clamp(x, -11.75f, 9.5f));
    return reciprocal(fma(scale, rest, 1));
  }
};

// max(x, 0) - a sigmoid(-a), for a = |x|. That product is normal for longer than the sigmoid is, so the sigmoid is
// formed 16 times too large.
struct Silu {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V z = at_least(-abs(x), -14.5f);
    auto [scale, rest] = decay<-4>(z);
    return fma(z * reciprocal(fma(scale, rest, 0x1p-4f)), 0x1p-4f, at_least(x, -0.0f));
  }
};

// max(x, 0) + log(1 + e^-|x|).
struct Softplus {
  template <class V>
  LW_INLINE V operator()(V x) const {
    auto [scale, rest] = decay<1>(at_most(abs(x), 10.5f));
    const V t = scale * rest;
    return fma(t, polynomial(t, C::kSoftplus), positive_part(x));
  }
};

// x m / (m + 2), with e = e^x and m = e (e + 2). Above zero that is x - 2 x / (m + 2), where m may overflow. As in
// Silu, the term that decays is formed too large, here 32 times.
struct Mish {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V z = clamp(-x, -8.25f, 13.25f);
    auto [scale, rest] = decay<5>(z);
    const V large_e = scale * rest, e = large_e * 0x1p-5f, sum = e + 2;
    const V share = select(x > 0, 64, large_e * sum) * reciprocal(fma(e, sum, 2));
    return fma(abs(z) * share, -0x1p-5f, at_least(x, -0.0f));
  }
};

// As for F32: log(m 2^e) = e ln 2 + log(1 + r), with m in [0.75, 1.5) and r = m - 1.
struct Log {
  template <class V>
  LW_INLINE V operator()(V x) const {
    // As unsigned integers, the positive normal numbers are one range, so one comparison serves all registers.
    constexpr int kLeastNormal = 0x0400, kInfinityBits = 0x7C00, kThreeQuarters = 0x3A00;
    const auto farthest = minimum(greatest_register(as<uint16_t>(x) - kLeastNormal), kInfinityBits - kLeastNormal);
    V correction = 0;
    const bool is_unusual = any(as<native::Float16>(farthest + kLeastNormal) >= kInfinity);
    if (unlikely(is_unusual)) {
      const auto tiny = x < 0x1p-14f;
      const V at_or_below_zero = select(x >= 0, -kInfinity, __builtin_nanf(""));
      correction = select(tiny, select(x > 0, -10, at_or_below_zero), select(x < kInfinity, 0, x));
      x = select(tiny, x * 0x1p10f, x);
    }
    const auto octaves = (bits_of(x) - kThreeQuarters) >> 10;
    const V r = as<native::Float16>(bits_of(x) - (octaves << 10)) - 1;
    V exponent = to_half(octaves);
    if (unlikely(is_unusual)) exponent = exponent + correction;
    return fma(exponent, kLn2, fma(r * r, polynomial(r, C::kLog), r));
  }
};

// As for F32, with an estimate for the quotient.
struct Log1p {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const V u = x + 1;
    const V correction = (x - (u - 1)) * estimate_reciprocal(u);
    return with_sign(abs(select(is_nan(correction), 0, correction) + Log()(u)), x);
  }
};

// Up to here, two parts of pi reduce an argument accurately.
inline constexpr float kLargeAngle = 128;

// As for F32. Up to kLargeAngle, two parts of pi reduce an argument accurately. A larger one takes the F32 form.
template <bool kCosine>
class Sinusoid {
 public:
  template <class V>
  LW_INLINE V operator()(V x) const {
    if (likely(!any(abs(x) > kLargeAngle))) return of_small_angles(x);
    constexpr Step<V::kRegisters> kAll{};
    native::Float16 values[V::kSize];
    store(values, x, kAll);
    replace_any_angles(V::kSize, values);
    return load(values, kAll);
  }

 private:
  static constexpr float kLargeAngle = 128;

  template <class V>
  LW_INLINE static V of_small_angles(V x) {
    constexpr float kInversePi = 0x1.46p-2f, kSign = kCosine ? 1 : -1;
    constexpr float kShift = kCosine ? 0x1p10f - 0.5f : kRoundingShift;
    const V shifted = kCosine ? at_least(fma(abs(x), kInversePi, kShift), 0x1p10f) : fma(x, kInversePi, kShift);
    const V n = shifted - kShift;
    V r = fma(n, kSign * 0x1.fb4p-11f, fma(n, kSign * 0x1.92p1f, kCosine ? -abs(x) : x));
    r = as<native::Float16>(bits_of(r) ^ (bits_of(shifted) << 15));
    const V square = r * r, series = polynomial(square, C::kSin);
    return kCosine ? fma(square * series, r, r) : with_correction(r, square, series);
  }

  // A small angle's result must not depend on its neighbours, so it comes from the F16 form here too.
  [[gnu::noinline]] static void replace_any_angles(size_t count, native::Float16* values) {
    for (Step<1> step = {}; step.index < count; step.index += F16<1>::kSize) {
      const F16<1> x = load(values, step);
      const Step<2> in_f32 = {step.index, {}};
      Half* const halves = reinterpret_cast<Half*>(values);
      store_half(halves, LW_ISA::Sinusoid<Precision::kHalf, kCosine>()(load_half(halves, in_f32)), in_f32);
      store(values, select(abs(x) > kLargeAngle, load(values, step), of_small_angles(x)), step);
    }
  }
};

struct Erf {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return with_sign(rise_to_one<3>(at_most(abs(x), 2.75f), C::kErf), x);
  }
};

// The fourth root of 1 - tanh(a) is close to a polynomial too, so there is no division.
struct Tanh {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return with_sign(rise_to_one<2>(at_most(abs(x), 4), C::kTanh), x);
  }
};

// As for F32, but from the tail's fourth root. What is dropped past the limit is below 1.3e-4.
template <bool kIsTanh>
struct Gelu {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return relu_less_tail<2>(x, kIsTanh ? C::kGeluTanh : C::kGelu, 4);
  }
};

}  // namespace lanewise::LW_ISA::half_lanes
