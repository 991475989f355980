// Ordering floats by their bits. Integer comparisons have no rules for NaN or zeros to work around, and need no
// conversion for 16-bit floats.
#pragma once

#include "src/core/simd/vec.h"

namespace lanewise::LW_ISA {

// Maps a float's bits, as a signed integer, to an integer of the same order, with -0 below +0; and back.
template <class Bits>
LW_INLINE Bits flip_order(Bits bits) {
  return static_cast<Bits>(bits < 0 ? bits ^ kHighest<Bits> : bits);
}

template <class Bits, size_t N>
LW_INLINE Vec<Bits, N> flip_order(Vec<Bits, N> bits) {
  return bits ^ ((bits >> (8 * sizeof(Bits) - 1)) & kHighest<Bits>);
}

// Of Half or BFloat.
template <class T>
inline constexpr int16_t kInfinityBits = std::is_same_v<T, Half> ? 0x7C00 : 0x7F80;

// All bits set, which is a NaN too, where a magnitude is that of a NaN.
template <class T, class V>
LW_INLINE V nans_among(V magnitudes) {
  return (kInfinityBits<T> - magnitudes) >> 15;
}

}  // namespace lanewise::LW_ISA
