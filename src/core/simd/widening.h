// Integer operations that change the size of their lanes, and keep their order. AArch64 has an instruction for each, so
// only there may they be called: see kIsNeon64.
#pragma once

#include "src/core/simd/vec.h"

namespace lanewise::LW_ISA {

// The other backends need only the names.
namespace native {
template <size_t kHalf, class R>
Reg<int16_t> extend_half(R);
template <size_t kHalf, class R>
Reg<int32_t> multiply_half(R, R);
template <size_t kHalf, class Sum, class R>
Sum add_products_of_half(Sum, R, R);
template <class T, int kBits, class R>
Reg<T> shift_and_saturate(R, R);
template <class R>
R add_saturated(R, R);
}  // namespace native

// Bytes, extended by their sign or by zeros.
template <class T, size_t N>
LW_INLINE Vec<int16_t, 2 * N> widened(Vec<T, N> bytes) {
  Vec<int16_t, 2 * N> words;
  repeat<2 * N>([&](auto i) LW_INLINE_LAMBDA { words.regs[i] = native::extend_half<i % 2>(bytes.regs[i / 2]); });
  return words;
}

template <size_t N>
LW_INLINE I32<2 * N> wide_products(Vec<int16_t, N> a, Vec<int16_t, N> b) {
  I32<2 * N> products;
  repeat<2 * N>(
      [&](auto i) LW_INLINE_LAMBDA { products.regs[i] = native::multiply_half<i % 2>(a.regs[i / 2], b.regs[i / 2]); });
  return products;
}

// to_float(x - 2^15) for lanes of 16 bits. Put below the upper half of 2^23, a lane is the float 2^23 + x. Only some of
// a big core's units extend and convert, but all of them interleave and subtract.
template <size_t N>
LW_INLINE F32<2 * N> centered_to_float(Vec<uint16_t, N> x) {
  const auto upper = regrouped<uint8_t>(Vec<uint16_t, 1>(bit_cast<uint32_t>(0x1p23f) >> 16)).regs[0];
  Vec<uint8_t, 2 * N> joined;
  repeat<2 * N>([&](auto i) LW_INLINE_LAMBDA {
    joined.regs[i] = native::interleave<uint16_t, i % 2>(regrouped<uint8_t>(x).regs[i / 2], upper);
  });
  return regrouped<float>(joined) - (0x1p23f + 0x1p15f);
}

// sums + a * factor, wrapping.
template <size_t N>
LW_INLINE Vec<int16_t, 2 * N> add_wide_products(Vec<int16_t, 2 * N> sums, Vec<int8_t, N> a, int8_t factor) {
  repeat<2 * N>([&](auto i) LW_INLINE_LAMBDA {
    sums.regs[i] = native::add_products_of_half<i % 2>(sums.regs[i], a.regs[i / 2], native::splat(factor));
  });
  return sums;
}

template <size_t N>
LW_INLINE Vec<int16_t, N> add_saturated(Vec<int16_t, N> a, Vec<int16_t, N> b) {
  return each<Vec<int16_t, N>>(LW_NATIVE(add_saturated), a, b);
}

// The nearest T, of half the size, to each lane. Lanes of 16 bits may first be shifted right.
template <class T, int kBits = 0, class Wide, size_t N>
LW_INLINE Vec<T, N / 2> narrowed(Vec<Wide, N> x) {
  Vec<T, N / 2> result;
  repeat<N / 2>([&](auto i) LW_INLINE_LAMBDA {
    if constexpr (kBits == 0) {
      result.regs[i] = native::Reg<T>(native::saturate<T>(x.regs[2 * i], x.regs[2 * i + 1]));
    } else {
      result.regs[i] = native::shift_and_saturate<T, kBits>(x.regs[2 * i], x.regs[2 * i + 1]);
    }
  });
  return result;
}

}  // namespace lanewise::LW_ISA
