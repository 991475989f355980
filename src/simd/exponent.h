// Splitting a float into a mantissa near 1 and an exponent.
#pragma once

#include "src/simd/vec.h"

namespace lanewise::LW_ISA {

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
  // The usual case, for all registers at once: the least is normal and the greatest is finite. As integers, negative
  // numbers are below both and NaN is outside them.
  auto least = slice<0, 1>(bits_of(x));
  auto greatest = least;
  repeat<N - 1>([&](auto i) LW_INLINE_LAMBDA {
    least = minimum(least, slice<i + 1, 1>(bits_of(x)));
    greatest = maximum(greatest, slice<i + 1, 1>(bits_of(x)));
  });
  const F32<1> low = as<float>(maximum(least, 0));
  const F32<1> high = as<float>(minimum(greatest, bit_cast<int32_t>(kInfinity)));
  if (!unlikely(any((low < 0x1p-126f) | (high >= kInfinity)))) return split_normal(bits_of(x));

  // A subnormal's bits, read as an integer, are its value times 2^149.
  const auto tiny = x < 0x1p-126f;
  const auto [mantissa, exponent] = split_normal(bits_of(select(tiny, to_float(bits_of(x)), x)));
  const F32<N> at_or_below_zero = select(x < 0, __builtin_nanf(""), -kInfinity);
  const F32<N> correction = select(tiny, select(x > 0, -149, at_or_below_zero), select(x < kInfinity, 0, x));
  return {mantissa, exponent + correction};
#endif
}

}  // namespace lanewise::LW_ISA
