// The AArch64 NEON backend, and for neonfp16 its F16 arithmetic.
#pragma once

#include <arm_neon.h>

#include <cstddef>

namespace lanewise::LW_ISA::native {
inline constexpr size_t kRegisterBytes = 16;
inline constexpr size_t kUnroll = 4;
inline constexpr size_t kRegisterCount = 32;
}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

LW_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
template <size_t kLane>
LW_INLINE Floats fma_by_lane(Floats a, Floats b, Floats c) {
  return vfmaq_laneq_f32(c, a, b, kLane);
}
LW_INLINE Floats sqrt(Floats x) { return vsqrtq_f32(x); }
LW_INLINE Doubles sqrt(Doubles x) { return vsqrtq_f64(x); }

template <Rounding kDirection>
LW_INLINE Floats round(Floats x) {
  if constexpr (kDirection == Rounding::kNearestEven) return vrndnq_f32(x);
  if constexpr (kDirection == Rounding::kDown) return vrndmq_f32(x);
  return kDirection == Rounding::kUp ? vrndpq_f32(x) : vrndq_f32(x);
}

LW_INLINE Floats minimum(Floats a, Floats b) { return vminq_f32(a, b); }
LW_INLINE Doubles minimum(Doubles a, Doubles b) { return vminq_f64(a, b); }
LW_INLINE Floats maximum(Floats a, Floats b) { return vmaxq_f32(a, b); }
LW_INLINE Doubles maximum(Doubles a, Doubles b) { return vmaxq_f64(a, b); }

#if defined(LW_TARGET_NEONFP16)
using Float16 = float16_t;
using Halves = Reg<Float16>;

LW_INLINE Halves fma(Halves a, Halves b, Halves c) { return vfmaq_f16(c, a, b); }
LW_INLINE Halves sqrt(Halves x) { return vsqrtq_f16(x); }
LW_INLINE Halves minimum(Halves a, Halves b) { return vminq_f16(a, b); }
LW_INLINE Halves maximum(Halves a, Halves b) { return vmaxq_f16(a, b); }
LW_INLINE Halves positive_part(Halves x) { return maximum(x, Halves{}); }
LW_INLINE Halves two_less_product(Halves a, Halves b) { return vrecpsq_f16(a, b); }
LW_INLINE Halves estimate_reciprocal(Halves x) { return vrecpeq_f16(x); }
LW_INLINE Halves to_half(Reg<int16_t> x) { return vcvtq_f16_s16(x); }

template <Rounding kDirection>
LW_INLINE Halves round(Halves x) {
  if constexpr (kDirection == Rounding::kNearestEven) return vrndnq_f16(x);
  if constexpr (kDirection == Rounding::kDown) return vrndmq_f16(x);
  return kDirection == Rounding::kUp ? vrndpq_f16(x) : vrndq_f16(x);
}
#endif

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/arm.h"

namespace lanewise::LW_ISA::native {

// clang 19 turns (a > c) | (b > c) into fmaxnm(a, b) > c, which loses b if a is a signalling NaN. It cannot if it does
// not see where a mask came from.
template <class Mask>
LW_INLINE Mask hidden(Mask mask) {
#ifdef __clang__
  asm("" : "+w"(mask));
#endif
  return mask;
}
LW_INLINE uint32x4_t less(Floats a, Floats b) { return hidden(vcltq_f32(a, b)); }
LW_INLINE uint64x2_t less(Doubles a, Doubles b) { return hidden(vcltq_f64(a, b)); }
LW_INLINE uint32x4_t less_equal(Floats a, Floats b) { return hidden(vcleq_f32(a, b)); }
LW_INLINE uint64x2_t less_equal(Doubles a, Doubles b) { return hidden(vcleq_f64(a, b)); }
#if defined(LW_TARGET_NEONFP16)
LW_INLINE uint16x8_t less(Halves a, Halves b) { return hidden(vcltq_f16(a, b)); }
LW_INLINE Halves absolute(Halves x) { return vabsq_f16(x); }
#endif

// Given the masks that do the same, clang takes two or three instructions for each of these.
LW_INLINE Floats absolute(Floats x) { return vabsq_f32(x); }
LW_INLINE Doubles absolute(Doubles x) { return vabsq_f64(x); }
template <class R>
LW_INLINE R copy_sign(R x, R sign) {
  asm("bit %0.16b, %1.16b, %2.16b" : "+w"(x) : "w"(sign), "w"(-R{}));
  return x;
}

template <class Mask>
LW_INLINE bool any(Mask mask) {
  return vgetq_lane_u64(uint64x2_t(vpmaxq_u32(uint32x4_t(mask), uint32x4_t(mask))), 0) != 0;
}

LW_INLINE Ints to_int(Floats x) { return vcvtnq_s32_f32(x); }

LW_INLINE Floats half_to_float(Bytes reg) { return vcvt_f32_f16(vreinterpret_f16_u8(vget_low_u8(reg))); }
LW_INLINE Bytes float_to_half(Floats x) { return from_low_half(vreinterpret_u8_f16(vcvt_f16_f32(x))); }
template <size_t kHalf>
LW_INLINE Floats halves_to_floats(Reg<uint16_t> reg) {
  if constexpr (kHalf == 0) return half_to_float(Bytes(reg));
  return vcvt_high_f32_f16(vreinterpretq_f16_u16(reg));
}
LW_INLINE Reg<uint16_t> floats_to_halves(Floats low, Floats high) {
  return vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(low), high));
}
LW_INLINE Doubles float_to_double(Bytes reg) { return vcvt_f64_f32(vreinterpret_f32_u8(vget_low_u8(reg))); }
LW_INLINE Bytes double_to_float(Doubles x) { return from_low_half(vcvt_f32_f64(x)); }

template <size_t kHalf>
LW_INLINE Doubles widen_half(Floats x) {
  return kHalf ? vcvt_high_f64_f32(x) : vcvt_f64_f32(vget_low_f32(x));
}
LW_INLINE Floats narrow_pair(Doubles low, Doubles high) { return vcvt_high_f32_f64(vcvt_f32_f64(low), high); }

// The lower or the upper half of a register, or of two registers' products, in lanes of twice the size.
template <size_t kHalf, class R>
LW_INLINE Reg<int16_t> extend_half(R bytes) {
  if constexpr (std::is_same_v<R, Bytes>) {
    return Reg<int16_t>(kHalf ? vmovl_high_u8(bytes) : vmovl_u8(vget_low_u8(bytes)));
  } else {
    return kHalf ? vmovl_high_s8(bytes) : vmovl_s8(vget_low_s8(bytes));
  }
}
template <size_t kHalf>
LW_INLINE Ints multiply_half(Reg<int16_t> a, Reg<int16_t> b) {
  return kHalf ? vmull_high_s16(a, b) : vmull_s16(vget_low_s16(a), vget_low_s16(b));
}
template <size_t kHalf>
LW_INLINE Reg<int16_t> add_products_of_half(Reg<int16_t> sum, Reg<int8_t> a, Reg<int8_t> b) {
  return kHalf ? vmlal_high_s8(sum, a, b) : vmlal_s8(sum, vget_low_s8(a), vget_low_s8(b));
}

template <class T, int kBits>
LW_INLINE Reg<T> shift_and_saturate(Reg<int16_t> low, Reg<int16_t> high) {
  if constexpr (std::is_signed_v<T>) {
    return vqshrn_high_n_s16(vqshrn_n_s16(low, kBits), high, kBits);
  } else {
    return vqshrun_high_n_s16(vqshrun_n_s16(low, kBits), high, kBits);
  }
}

LW_INLINE Ints multiply_fractions(Ints a, Ints b) { return vqrdmulhq_s32(a, b); }

LW_INLINE Bytes shuffle_bytes(Bytes table, Bytes index) { return vqtbl1q_u8(table, index); }

// A register that costs no instruction, as it holds whatever it held before.
template <class R>
LW_INLINE R leftover() {
  R reg;
  asm volatile("" : "=w"(reg));
  return reg;
}

// tbx keeps the lanes whose index is past its 64 entries.
class ByteTable {
 public:
  LW_INLINE explicit ByteTable(const uint8_t* entries)
      : first_(vld1q_u8_x4(entries)),
        second_(vld1q_u8_x4(entries + 64)),
        third_(vld1q_u8_x4(entries + 128)),
        fourth_(vld1q_u8_x4(entries + 192)) {}

  LW_INLINE Bytes operator()(Bytes index) const {
    Bytes found = vqtbl4q_u8(first_, index);
    found = vqtbx4q_u8(found, second_, index - 64);
    found = vqtbx4q_u8(found, third_, index - 128);
    return vqtbx4q_u8(found, fourth_, index - 192);
  }

 private:
  uint8x16x4_t first_, second_, third_, fourth_;
};

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/portable.h"
