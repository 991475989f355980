// What NEON does alike in 32-bit and 64-bit Arm. The backend first defines minimum and maximum.
#pragma once

#include <arm_neon.h>

#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

LW_INLINE Floats fma(Floats a, Floats b, Floats c) {
  return Floats(vfmaq_f32(float32x4_t(c), float32x4_t(a), float32x4_t(b)));
}

// The 8-bit estimates, refined once. The step instructions treat 0 * inf as they should.
LW_INLINE Floats estimate_rsqrt(Floats x) {
  const float32x4_t y = vrsqrteq_f32(float32x4_t(x));
  // For a subnormal the square overflows, and the step is -inf.
  return Floats(vmulq_f32(y, vabsq_f32(vrsqrtsq_f32(vmulq_f32(y, y), float32x4_t(x)))));
}
LW_INLINE Floats estimate_reciprocal(Floats x) {
  const float32x4_t y = vrecpeq_f32(float32x4_t(x));
  return Floats(vmulq_f32(y, vrecpsq_f32(y, float32x4_t(x))));
}
inline constexpr int kEstimateBits = 15;
inline constexpr bool kSubnormalsAreSlow = false;

template <class R>
LW_INLINE R at_least(R x, R limit) {
  return maximum(x, limit);
}

template <class R>
LW_INLINE R at_most(R x, R limit) {
  return minimum(x, limit);
}

template <class R>
LW_INLINE R clamp(R x, R low, R high) {
  return minimum(maximum(x, low), high);
}

LW_INLINE Floats positive_part(Floats x) { return maximum(x, Floats{}); }

template <class Mask, class R>
LW_INLINE R select(Mask mask, R if_set, R if_clear) {
  return R(vbslq_u8(uint8x16_t(mask), uint8x16_t(if_set), uint8x16_t(if_clear)));
}

template <class Low>
LW_INLINE Bytes from_low_half(Low half) {
  return Bytes(vcombine_u8(uint8x8_t(half), uint8x8_t{}));
}
LW_INLINE uint8x8_t low_half(Bytes reg) { return vget_low_u8(uint8x16_t(reg)); }

template <class T>
LW_INLINE Ints extend(Bytes reg) {
  const uint8x8_t low = low_half(reg);
  if constexpr (std::is_same_v<T, int8_t>) return Ints(vmovl_s16(vget_low_s16(vmovl_s8(int8x8_t(low)))));
  if constexpr (std::is_same_v<T, uint8_t>) return Ints(vmovl_u16(vget_low_u16(vmovl_u8(low))));
  return std::is_signed_v<T> ? Ints(vmovl_s16(int16x4_t(low))) : Ints(vmovl_u16(uint16x4_t(low)));
}

// The kPart-th four lanes of a whole register. The compiler shares the first step between neighbouring parts.
template <class T, size_t kPart>
LW_INLINE Ints extend_part(Bytes reg) {
  const auto half = [](auto whole, bool is_high) LW_INLINE_LAMBDA {
    return is_high ? vget_high_u8(uint8x16_t(whole)) : vget_low_u8(uint8x16_t(whole));
  };
  uint8x8_t words = half(reg, kPart == 1);
  if constexpr (std::is_same_v<T, int8_t>) words = half(vmovl_s8(int8x8_t(half(reg, kPart >= 2))), kPart % 2 != 0);
  if constexpr (std::is_same_v<T, uint8_t>) words = half(vmovl_u8(half(reg, kPart >= 2)), kPart % 2 != 0);
  return std::is_signed_v<T> ? Ints(vmovl_s16(int16x4_t(words))) : Ints(vmovl_u16(uint16x4_t(words)));
}

LW_INLINE Reg<int16_t> bytes_to_words(Bytes reg) { return Reg<int16_t>(vmovl_u8(low_half(reg))); }

template <class T>
LW_INLINE uint8x8_t narrow(Ints x) {
  return std::is_signed_v<T> ? uint8x8_t(vqmovn_s32(int32x4_t(x))) : uint8x8_t(vqmovun_s32(int32x4_t(x)));
}

template <class T>
LW_INLINE uint8x8_t narrow(Reg<int16_t> x) {
  return std::is_signed_v<T> ? uint8x8_t(vqmovn_s16(int16x8_t(x))) : vqmovun_s16(int16x8_t(x));
}

template <class T, class R>
LW_INLINE Bytes saturate(R a, R b) {
  return Bytes(vcombine_u8(narrow<T>(a), narrow<T>(b)));
}

template <class T>
LW_INLINE Bytes saturate(Ints reg) {
  if constexpr (sizeof(T) == 2) return from_low_half(narrow<T>(reg));
  return from_low_half(narrow<T>(Reg<int16_t>(from_low_half(narrow<int16_t>(reg)))));
}

LW_INLINE Reg<int16_t> add_saturated(Reg<int16_t> a, Reg<int16_t> b) {
  return Reg<int16_t>(vqaddq_s16(int16x8_t(a), int16x8_t(b)));
}

LW_INLINE Ints sum_bytes(Bytes reg) { return Ints(vpaddlq_u16(vpaddlq_u8(uint8x16_t(reg)))); }

LW_INLINE Reg<int16_t> multiply_fractions(Reg<int16_t> a, Reg<int16_t> b) {
  return Reg<int16_t>(vqrdmulhq_s16(int16x8_t(a), int16x8_t(b)));
}

}  // namespace lanewise::LW_ISA::native
