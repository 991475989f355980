// A float's exponent: finding the unusual ones, and splitting it from the mantissa.
#pragma once

#include "src/core/simd/fold.h"

namespace lanewise::LW_ISA {

// These tests compare bits as integers, which lets one comparison serve all registers.

// Whether a lane is +inf, or a NaN with a clear sign bit.
template <size_t N>
LW_INLINE bool any_above_finite(F32<N> x) {
  const I32<1> greatest = greatest_register(bits_of(x));
  return any(as<float>(minimum(maximum(greatest, 0), bit_cast<int32_t>(kInfinity))) >= kInfinity);
}

// Whether a lane lies strictly between +0 and the least normal number.
template <size_t N>
LW_INLINE bool any_subnormal(F32<N> x) {
  const auto least = minimum(least_register(as<uint32_t>(x) - 1), bit_cast<uint32_t>(1.0f));
  return any(as<float>(least + 1) < 0x1p-126f);
}

template <size_t N>
LW_INLINE bool all_positive_normal(F32<N> x) {
  // Adding one to the exponent takes infinity and NaN below zero; a negative number stays below 2^-125 too.
  const I32<1> least = least_register(bits_of(x) + (1 << 23));
  return !any(as<float>(maximum(least, 0)) < 0x1p-125f);
}

template <size_t N>
struct Split {
  F32<N> mantissa, exponent;
};

// x = mantissa * 2^exponent, with the mantissa in [0.75, 1.5), subnormals included. Where x has no such form, the
// mantissa is 1 and the exponent -inf for a zero or +inf for +inf; for a negative or NaN x, one of the two is NaN.
template <size_t N>
LW_INLINE Split<N> split_exponent(F32<N> x) {
#if defined(LW_TARGET_AVX512)
  const auto mantissa = each<F32<N>>(LW_NATIVE(mantissa_near_one), x);
  return {mantissa, each<F32<N>>(LW_NATIVE(exponent), x) - each<F32<N>>(LW_NATIVE(exponent), mantissa)};
#else
  // Counting from 0.75 moves the carry into the exponent field from 2 to 1.5.
  const auto split_normal = [](I32<N> bits) LW_INLINE_LAMBDA -> Split<N> {
    const I32<N> exponent = (bits - bit_cast<int32_t>(0.75f)) >> 23;
    return {as<float>(bits - (exponent << 23)), to_float(exponent)};
  };
  if (likely(all_positive_normal(x))) return split_normal(bits_of(x));

  const F32<N> at_or_below_zero = select(x >= 0, -kInfinity, __builtin_nanf(""));
  if (!any_subnormal(x) && !any_above_finite(x)) {
    auto [mantissa, exponent] = split_normal(bits_of(x));
    return {mantissa, select(x > 0, exponent, at_or_below_zero)};
  }

  // A subnormal's bits, read as an integer, are its value times 2^149.
  const auto tiny = x < 0x1p-126f;
  auto [mantissa, exponent] = split_normal(bits_of(select(tiny, to_float(bits_of(x)), x)));
  const F32<N> correction = select(tiny, select(x > 0, -149, at_or_below_zero), select(x < kInfinity, 0, x));
  return {mantissa, exponent + correction};
#endif
}

}  // namespace lanewise::LW_ISA
