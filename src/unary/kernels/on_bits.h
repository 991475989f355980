// Functions of 16-bit floats that work on their bits as integers, which takes no conversion and fills twice as many
// lanes.
#pragma once

#include "src/core/loops/float_bits.h"
#include "src/core/loops/map.h"
#include "src/core/math/arithmetic.h"

namespace lanewise::LW_ISA {

template <class T>
inline constexpr int16_t kInfinityBits = std::is_same_v<T, Half> ? 0x7C00 : 0x7F80;

// All bits set, which is a NaN too, where a magnitude is that of a NaN.
template <class T, class V>
LW_INLINE V nans_among(V magnitudes) {
  return (kInfinityBits<T> - magnitudes) >> 15;
}

template <class T>
struct SignOfBits {
  template <class V>
  LW_INLINE V operator()(V bits) const {
    constexpr int16_t kOne = std::is_same_v<T, Half> ? 0x3C00 : 0x3F80;
    const V magnitude = bits & INT16_MAX;
    return (bits ^ magnitude) | minimum(magnitude, 1) * kOne | nans_among<T>(magnitude);
  }
};

// As integers, floats are in order unless both are negative, and then in reverse order.
template <class T, bool kIsMaximum>
struct ExtremeOfBits : Commutative {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    const V extreme = (kIsMaximum ? maximum(a, b) : minimum(a, b)) ^ ((a ^ b) & ((a & b) >> 15));
    return extreme | nans_among<T>(maximum(a & INT16_MAX, b & INT16_MAX));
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
  clamp_bits<T>(tile, operands, params.unary.clamp.min, params.unary.clamp.max);
}

template <class T>
void relu_bits_kernel(const Tile& tile, const Operand* operands, const Params&) {
  clamp_bits<T>(tile, operands, 0, kInfinity);
}

}  // namespace lanewise::LW_ISA
