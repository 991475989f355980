// Functions of 16-bit floats that work on their bits as integers, which takes no conversion and fills twice as many
// lanes.
#pragma once

#include "src/core/loops/float_bits.h"
#include "src/core/loops/map.h"

namespace lanewise::LW_ISA {

template <class T>
struct SignOfBits {
  template <class V>
  LW_INLINE V operator()(V bits) const {
    constexpr int16_t kOne = std::is_same_v<T, Half> ? 0x3C00 : 0x3F80;
    const V magnitude = bits & INT16_MAX;
    return (bits ^ magnitude) | minimum(magnitude, 1) * kOne | nans_among<T>(magnitude);
  }
};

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
  map_vectors<int16_t, int16_t>(tile, operands, [=](auto bits) LW_INLINE_LAMBDA {
    return flip_order(clamp(flip_order(bits), first, last)) | nans_among<T>(bits & INT16_MAX);
  });
}

template <class T>
void clamp_bits_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  const auto limits = params.as<lw_unary_params>().clamp;
  clamp_bits<T>(tile, operands, limits.min, limits.max);
}

template <class T>
void relu_bits_kernel(const Tile& tile, const Operand* operands, const Params&) {
  clamp_bits<T>(tile, operands, 0, kInfinity);
}

}  // namespace lanewise::LW_ISA
