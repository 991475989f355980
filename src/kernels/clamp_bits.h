// Clamping 16-bit floats as integers, which takes no conversion and fills twice as many lanes.
#pragma once

#include "src/kernels/float_order.h"
#include "src/kernels/map.h"

namespace lanewise::LW_ISA {

template <class T>
LW_INLINE int16_t bits_as(float value) {
  T narrow;
  Codec<T>().write(&narrow, F32<1>(value), Step<1, size_t>{0, 1});
  return bit_cast<int16_t>(narrow);
}

// Rounding keeps order, so the limits may be rounded in place of the results.
template <class T>
LW_INLINE void clamp_bits(const Tile& tile, const Operand* operands, float low, float high) {
  const int16_t first = flip_order(bits_as<T>(low)), last = flip_order(bits_as<T>(high));
  const int16_t infinity = bits_as<T>(kInfinity);
  map_vectors<int16_t, int16_t>(tile, operands, [=](auto bits) LW_INLINE_LAMBDA {
    const auto nans = (infinity - (bits & INT16_MAX)) >> 15;  // All bits set is a NaN too.
    return flip_order(clamp(flip_order(bits), first, last)) | nans;
  });
}

template <class T>
void clamp_bits_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  clamp_bits<T>(tile, operands, params.unary.clamp.min, params.unary.clamp.max);
}

template <class T>
void relu_bits_kernel(const Tile& tile, const Operand* operands, const Params&) {
  clamp_bits<T>(tile, operands, 0, kInfinity);
}

}  // namespace lanewise::LW_ISA
