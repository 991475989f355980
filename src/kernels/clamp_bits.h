// Clamping 16-bit floats as integers, which takes no conversion and fills twice as many lanes.
#pragma once

#include "src/kernels/map.h"

namespace lanewise::LW_ISA {

// Maps a float's bits to an integer of the same order, with -0 below +0, and back.
template <class V>
LW_INLINE V flip_order(V bits) {
  return bits ^ ((bits >> 15) & INT16_MAX);
}

template <class T>
LW_INLINE int16_t bits_as(float value) {
  T narrow;
  Codec<T>().write(&narrow, F32<1>(value), Step<1, size_t>{0, 1});
  return bit_cast<int16_t>(narrow);
}

// Rounding keeps order, so the limits may be rounded in place of the results.
template <class T>
LW_INLINE void clamp_bits(Extent extent, Source source, Target target, float low, float high) {
  const int16_t first = flip_order<int>(bits_as<T>(low)), last = flip_order<int>(bits_as<T>(high));
  const int16_t infinity = bits_as<T>(kInfinity);
  map_vectors<int16_t, int16_t>(extent, source, target, [=](auto bits) LW_INLINE_LAMBDA {
    const auto nans = (infinity - (bits & INT16_MAX)) >> 15;  // All bits set is a NaN too.
    return flip_order(clamp(flip_order(bits), first, last)) | nans;
  });
}

template <class T>
void clamp_bits_kernel(Extent extent, Source source, Target target, const MapParams& params) {
  clamp_bits<T>(extent, source, target, params.unary.clamp.min, params.unary.clamp.max);
}

template <class T>
void relu_bits_kernel(Extent extent, Source source, Target target, const MapParams&) {
  clamp_bits<T>(extent, source, target, 0, kInfinity);
}

}  // namespace lanewise::LW_ISA
