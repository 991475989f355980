// The backend for NEON in 32-bit Arm. That unit takes subnormal operands and results for zero, whatever the mode says.
// It has no division, square root or F64, so those go through the scalar unit, a lane at a time.
#pragma once

#include <arm_neon.h>

#include <cstddef>

namespace lanewise::LW_ISA::native {
inline constexpr size_t kRegisterBytes = 16;
inline constexpr size_t kUnroll = 4;
inline constexpr size_t kRegisterCount = 16;
}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/one_lane.h"
#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

// Because of the flushing, g++ would take its own operators through the scalar unit too.
LW_INLINE Floats add(Floats a, Floats b) { return vaddq_f32(a, b); }
LW_INLINE Floats subtract(Floats a, Floats b) { return vsubq_f32(a, b); }
LW_INLINE Floats multiply(Floats a, Floats b) { return vmulq_f32(a, b); }
LW_INLINE Reg<uint32_t> less(Floats a, Floats b) { return vcltq_f32(a, b); }
LW_INLINE Reg<uint32_t> less_equal(Floats a, Floats b) { return vcleq_f32(a, b); }
LW_INLINE Reg<uint32_t> not_equal(Floats a, Floats b) { return ~vceqq_f32(a, b); }

LW_INLINE Floats minimum(Floats a, Floats b) { return vminq_f32(a, b); }
LW_INLINE Floats maximum(Floats a, Floats b) { return vmaxq_f32(a, b); }
LW_INLINE Doubles minimum(Doubles a, Doubles b) {
  return Doubles{one_lane::minimum(a[0], b[0]), one_lane::minimum(a[1], b[1])};
}
LW_INLINE Doubles maximum(Doubles a, Doubles b) { return -minimum(-a, -b); }

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/arm.h"

namespace lanewise::LW_ISA::native {

template <class Mask>
LW_INLINE bool any(Mask mask) {
  return vget_lane_u64(uint64x1_t(vmovn_u32(uint32x4_t(mask))), 0) != 0;
}

LW_INLINE Floats to_float(Ints x) { return vcvtq_f32_s32(x); }

// Floats from 2^23 up are integers, so adding 2^23 rounds the fraction away. A directed result is at most 1 from that.
template <Rounding kDirection>
LW_INLINE Floats round(Floats x) {
  const Floats size = vabsq_f32(x), shift = splat(0x1p23f), one = splat(1.0f);
  const auto with_its_sign = [x](Floats y) LW_INLINE_LAMBDA { return select(splat(INT32_MIN), x, y); };
  Floats y = kDirection == Rounding::kNearestEven ? subtract(add(size, shift), shift) : to_float(vcvtq_s32_f32(x));
  if constexpr (kDirection == Rounding::kDown) y = subtract(y, Floats(less(x, y) & Reg<uint32_t>(one)));
  if constexpr (kDirection == Rounding::kUp) y = add(y, Floats(less(y, x) & Reg<uint32_t>(one)));
  return select(less(size, shift), with_its_sign(y), x);
}

LW_INLINE Ints to_int(Floats x) { return vcvtq_s32_f32(round<Rounding::kNearestEven>(x)); }

// Not by intrinsic: g++ has those only under a flag that clang refuses.
LW_INLINE Floats half_to_float(Bytes reg) {
  Floats x;
  asm("vcvt.f32.f16 %q0, %P1" : "=w"(x) : "w"(low_half(reg)));
  return x;
}
LW_INLINE Bytes float_to_half(Floats x) {
  uint8x8_t halves;
  asm("vcvt.f16.f32 %P0, %q1" : "=w"(halves) : "w"(x));
  return from_low_half(halves);
}

LW_INLINE Bytes shuffle_bytes(Bytes table, Bytes index) {
  const uint8x8x2_t halves = {{vget_low_u8(table), vget_high_u8(table)}};
  return vcombine_u8(vtbl2_u8(halves, vget_low_u8(index)), vtbl2_u8(halves, vget_high_u8(index)));
}

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/portable.h"

namespace lanewise::LW_ISA::native {
using ByteTable = ByteTableInMemory;
}
