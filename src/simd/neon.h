// The AArch64 NEON backend, and for neonfp16 its F16 arithmetic.
#pragma once

#include <arm_neon.h>

#include <cstddef>

namespace lanewise::LW_ISA::native {
inline constexpr size_t kRegisterBytes = 16;
inline constexpr size_t kUnroll = 4;
}  // namespace lanewise::LW_ISA::native

#include "src/simd/pieces.h"
#include "src/simd/registers.h"

namespace lanewise::LW_ISA::native {

template <class T>
using MaskReg =
    Reg<std::conditional_t<sizeof(T) == 8, uint64_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>>>;

template <class Low>
LW_INLINE Bytes from_low_half(Low half) {
  return vcombine_u8(uint8x8_t(half), uint8x8_t{});
}

template <size_t kBytes>
LW_INLINE Bytes load_low(const uint8_t* p) {
  if constexpr (kBytes == 4) {
    return Bytes(uint32x4_t{read_unaligned<uint32_t>(p)});
  } else {
    static_assert(kBytes == 8);
    return from_low_half(vld1_u8(p));
  }
}

template <size_t kBytes>
LW_INLINE void store_low(uint8_t* p, Bytes reg) {
  if constexpr (kBytes == 4) {
    write_unaligned(p, vgetq_lane_u32(uint32x4_t(reg), 0));
  } else {
    vst1_u8(p, vget_low_u8(reg));
  }
}

template <size_t kBytes, size_t kGrain>
LW_INLINE Bytes load_partial(const uint8_t* p, size_t bytes) {
  return Bytes(load_pieces<kGrain>(p, bytes % kBytes));
}

template <size_t kBytes, size_t kGrain>
LW_INLINE void store_partial(uint8_t* p, Bytes reg, size_t bytes) {
  store_pieces<kGrain>(p, Words(reg), bytes % kBytes);
}

// Arm cores notice a run of whole-line writes themselves, and stop allocating for it.
LW_INLINE void stream(uint8_t* p, Bytes reg) { vst1q_u8(p, reg); }
inline constexpr bool kHasStreams = false;
LW_INLINE void finish_streams() {}

template <class T>
LW_INLINE Ints extend(Bytes reg) {
  const uint8x8_t low = vget_low_u8(reg);
  if constexpr (std::is_same_v<T, int8_t>) return vmovl_s16(vget_low_s16(vmovl_s8(int8x8_t(low))));
  if constexpr (std::is_same_v<T, uint8_t>) return Ints(vmovl_u16(vget_low_u16(vmovl_u8(low))));
  return std::is_signed_v<T> ? Ints(vmovl_s16(int16x4_t(low))) : Ints(vmovl_u16(uint16x4_t(low)));
}

LW_INLINE Reg<int16_t> bytes_to_words(Bytes reg) { return Reg<int16_t>(vmovl_u8(vget_low_u8(reg))); }

template <class T>
LW_INLINE Bytes saturate(Ints a, Ints b) {
  return std::is_signed_v<T> ? Bytes(vqmovn_high_s32(vqmovn_s32(a), b)) : Bytes(vqmovun_high_s32(vqmovun_s32(a), b));
}

template <class T>
LW_INLINE Bytes saturate(Ints a, Ints b, Ints c, Ints d, Reg<int16_t> offset) {
  const int16x8_t ab = vqaddq_s16(int16x8_t(saturate<int16_t>(a, b)), offset);
  const int16x8_t cd = vqaddq_s16(int16x8_t(saturate<int16_t>(c, d)), offset);
  return std::is_signed_v<T> ? Bytes(vqmovn_high_s16(vqmovn_s16(ab), cd))
                             : Bytes(vqmovun_high_s16(vqmovun_s16(ab), cd));
}

template <class T>
LW_INLINE Bytes saturate(Ints reg) {
  const Bytes words = std::is_same_v<T, uint16_t> ? from_low_half(vqmovun_s32(reg)) : from_low_half(vqmovn_s32(reg));
  if constexpr (sizeof(T) == 2) return words;
  return std::is_signed_v<T> ? from_low_half(vqmovn_s16(int16x8_t(words)))
                             : from_low_half(vqmovun_s16(int16x8_t(words)));
}

LW_INLINE Floats half_to_float(Bytes reg) { return vcvt_f32_f16(vreinterpret_f16_u8(vget_low_u8(reg))); }
LW_INLINE Bytes float_to_half(Floats x) { return from_low_half(vreinterpret_u8_f16(vcvt_f16_f32(x))); }
LW_INLINE Doubles float_to_double(Bytes reg) { return vcvt_f64_f32(vreinterpret_f32_u8(vget_low_u8(reg))); }
LW_INLINE Bytes double_to_float(Doubles x) { return from_low_half(vcvt_f32_f64(x)); }

template <size_t kHalf>
LW_INLINE Doubles widen_half(Floats x) {
  return kHalf ? vcvt_high_f64_f32(x) : vcvt_f64_f32(vget_low_f32(x));
}
LW_INLINE Floats narrow_pair(Doubles low, Doubles high) { return vcvt_high_f32_f64(vcvt_f32_f64(low), high); }

template <class T, size_t kHalf>
LW_INLINE Bytes interleave(Bytes a, Bytes b) {
  if constexpr (sizeof(T) == 1) return kHalf ? vzip2q_u8(a, b) : vzip1q_u8(a, b);
  if constexpr (sizeof(T) == 2) {
    return Bytes(kHalf ? vzip2q_u16(uint16x8_t(a), uint16x8_t(b)) : vzip1q_u16(uint16x8_t(a), uint16x8_t(b)));
  }
  if constexpr (sizeof(T) == 4) return Bytes(kHalf ? vzip2q_s32(Ints(a), Ints(b)) : vzip1q_s32(Ints(a), Ints(b)));
  return Bytes(kHalf ? vzip2q_u64(uint64x2_t(a), uint64x2_t(b)) : vzip1q_u64(uint64x2_t(a), uint64x2_t(b)));
}

LW_INLINE Bytes load_quadwords(const char* p, ptrdiff_t) { return read_unaligned<Bytes>(p); }

LW_INLINE Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
LW_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
LW_INLINE Floats sqrt(Floats x) { return vsqrtq_f32(x); }
LW_INLINE Doubles sqrt(Doubles x) { return vsqrtq_f64(x); }

// The 8-bit estimates, refined once. The step instructions treat 0 * inf as they should.
LW_INLINE Floats estimate_rsqrt(Floats x) {
  const Floats y = vrsqrteq_f32(x);
  return y * Floats(vabsq_f32(vrsqrtsq_f32(y * y, x)));  // For a subnormal the square overflows, and the step is -inf.
}
LW_INLINE Floats estimate_reciprocal(Floats x) {
  const Floats y = vrecpeq_f32(x);
  return y * Floats(vrecpsq_f32(y, x));
}
inline constexpr int kEstimateBits = 15;
inline constexpr bool kSubnormalsAreSlow = false;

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

template <Rounding kDirection>
LW_INLINE Halves round(Halves x) {
  if constexpr (kDirection == Rounding::kNearestEven) return vrndnq_f16(x);
  if constexpr (kDirection == Rounding::kDown) return vrndmq_f16(x);
  return kDirection == Rounding::kUp ? vrndpq_f16(x) : vrndq_f16(x);
}
#endif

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

template <class R>
using MaskOf = MaskReg<std::decay_t<decltype(R{}[0])>>;

template <class R>
LW_INLINE MaskOf<R> less(R a, R b) {
  return MaskOf<R>(a < b);
}

template <class R>
LW_INLINE MaskOf<R> less_equal(R a, R b) {
  return MaskOf<R>(a <= b);
}

template <class R>
LW_INLINE MaskOf<R> not_equal(R a, R b) {
  return MaskOf<R>(a != b);
}

template <class Mask, class R>
LW_INLINE R select(Mask mask, R if_set, R if_clear) {
  return R(vbslq_u8(Bytes(mask), Bytes(if_set), Bytes(if_clear)));
}

template <class Mask>
LW_INLINE bool any(Mask mask) {
  return vgetq_lane_u64(uint64x2_t(vpmaxq_u32(uint32x4_t(mask), uint32x4_t(mask))), 0) != 0;
}

LW_INLINE Floats to_float(Ints x) { return vcvtq_f32_s32(x); }
LW_INLINE Ints to_int(Floats x) { return vcvtnq_s32_f32(x); }
inline constexpr bool kToIntSaturates = true;
inline constexpr bool kComparesUnordered = false;

// Never called, as those two constants say.
template <class R>
MaskOf<R> either_is_nan(R a, R b);
bool any_narrows_to_lowest(Ints, Ints, Ints, Ints);
bool all_below_2_31(Floats, Floats, Floats, Floats);

class NibbleTable {
 public:
  LW_INLINE explicit NibbleTable(const uint8_t* entries) : entries_(vld1q_u8(entries)) {}
  LW_INLINE Bytes operator()(Bytes index) const { return vqtbl1q_u8(entries_, index); }

 private:
  Bytes entries_;
};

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
    found = vqtbx4q_u8(found, second_, index ^ 64);
    found = vqtbx4q_u8(found, third_, index ^ 128);
    return vqtbx4q_u8(found, fourth_, index ^ 192);
  }

 private:
  uint8x16x4_t first_, second_, third_, fourth_;
};

}  // namespace lanewise::LW_ISA::native

#include "src/simd/memory.h"
