// What the two WebAssembly backends share: all but the multiply-add and the select.
#pragma once

#include <wasm_simd128.h>

#include <cstddef>

namespace lanewise::LW_ISA::native {
inline constexpr size_t kRegisterBytes = 16;
inline constexpr size_t kUnroll = 4;
inline constexpr size_t kRegisterCount = 16;
}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

LW_INLINE Floats sqrt(Floats x) { return Floats(wasm_f32x4_sqrt(v128_t(x))); }
LW_INLINE Doubles sqrt(Doubles x) { return Doubles(wasm_f64x2_sqrt(v128_t(x))); }
LW_INLINE Floats estimate_rsqrt(Floats x) { return 1 / sqrt(x); }
LW_INLINE Floats estimate_reciprocal(Floats x) { return 1 / x; }
inline constexpr int kEstimateBits = 22;
inline constexpr bool kSubnormalsAreSlow = true;  // It may run on any CPU.

template <Rounding kDirection>
LW_INLINE Floats round(Floats x) {
  if constexpr (kDirection == Rounding::kNearestEven) return Floats(wasm_f32x4_nearest(v128_t(x)));
  if constexpr (kDirection == Rounding::kDown) return Floats(wasm_f32x4_floor(v128_t(x)));
  return Floats(kDirection == Rounding::kUp ? wasm_f32x4_ceil(v128_t(x)) : wasm_f32x4_trunc(v128_t(x)));
}

LW_INLINE Ints to_int(Floats x) { return wasm_i32x4_trunc_sat_f32x4(wasm_f32x4_nearest(v128_t(x))); }

LW_INLINE Floats minimum(Floats a, Floats b) { return Floats(wasm_f32x4_min(v128_t(a), v128_t(b))); }
LW_INLINE Doubles minimum(Doubles a, Doubles b) { return Doubles(wasm_f64x2_min(v128_t(a), v128_t(b))); }
LW_INLINE Floats maximum(Floats a, Floats b) { return Floats(wasm_f32x4_max(v128_t(a), v128_t(b))); }
LW_INLINE Doubles maximum(Doubles a, Doubles b) { return Doubles(wasm_f64x2_max(v128_t(a), v128_t(b))); }

// On x86 those take some eight instructions, and these take one.
LW_INLINE Floats at_least(Floats x, Floats limit) { return Floats(wasm_f32x4_pmax(v128_t(x), v128_t(limit))); }
LW_INLINE Doubles at_least(Doubles x, Doubles limit) { return Doubles(wasm_f64x2_pmax(v128_t(x), v128_t(limit))); }
LW_INLINE Floats at_most(Floats x, Floats limit) { return Floats(wasm_f32x4_pmin(v128_t(x), v128_t(limit))); }
LW_INLINE Doubles at_most(Doubles x, Doubles limit) { return Doubles(wasm_f64x2_pmin(v128_t(x), v128_t(limit))); }
LW_INLINE Floats positive_part(Floats x) { return at_least(Floats{}, x); }

template <class Mask>
LW_INLINE bool any(Mask mask) {
  return wasm_v128_any_true(v128_t(mask));
}

template <class T, class R>
LW_INLINE Bytes saturate(R low, R high) {
  const auto a = v128_t(low), b = v128_t(high);
  if constexpr (sizeof(T) == 1) {
    return Bytes(std::is_signed_v<T> ? wasm_i8x16_narrow_i16x8(a, b) : wasm_u8x16_narrow_i16x8(a, b));
  }
  return Bytes(std::is_signed_v<T> ? wasm_i16x8_narrow_i32x4(a, b) : wasm_u16x8_narrow_i32x4(a, b));
}

LW_INLINE Reg<int16_t> add_saturated(Reg<int16_t> a, Reg<int16_t> b) {
  return Reg<int16_t>(wasm_i16x8_add_sat(v128_t(a), v128_t(b)));
}

template <class T>
LW_INLINE Ints extend(Bytes reg) {
  const auto lanes = Reg<T>(reg);
  return __builtin_convertvector(__builtin_shufflevector(lanes, lanes, 0, 1, 2, 3), Ints);
}

LW_INLINE Reg<int16_t> bytes_to_words(Bytes reg) {
  return __builtin_convertvector(__builtin_shufflevector(reg, reg, 0, 1, 2, 3, 4, 5, 6, 7), Reg<int16_t>);
}

LW_INLINE Floats narrow_pair(Doubles low, Doubles high) {
  return Floats(
      wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(v128_t(low)), wasm_f32x4_demote_f64x2_zero(v128_t(high)), 0, 2));
}

// F16 has 13 bits less of mantissa than F32, and an exponent bias that is 112 less.
inline constexpr int kHalfShift = 13, kHalfRebias = 112 << 23, kHalfLeastNormal = 0x400, kHalfInfinity = 0x7C00;

// The top exponent takes a second rebias to reach that of F32. A subnormal's bits are its value times 2^24.
LW_INLINE Floats half_to_float(Bytes reg) {
  const Ints bits = extend<int16_t>(reg), size = bits & INT16_MAX;
  const Ints normal = (size << kHalfShift) + kHalfRebias + ((size >= kHalfInfinity) & kHalfRebias);
  return Floats((size < kHalfLeastNormal ? Ints(__builtin_convertvector(size, Floats) * 0x1p-24f) : normal) |
                (bits & INT32_MIN));
}

// Floats near 0.5 lie 2^-24 apart, as the subnormal F16 values do, so adding 0.5 rounds to one of those.
LW_INLINE Bytes float_to_half(Floats x) {
  const Ints size = Ints(x) & INT32_MAX;
  const Ints normal = (size - kHalfRebias + ((size >> kHalfShift) & 1) + ((1 << (kHalfShift - 1)) - 1)) >> kHalfShift;
  const Ints subnormal = Ints(Floats(size) + 0.5f) - bit_cast<int32_t>(0.5f);
  const Ints finite = normal < kHalfLeastNormal ? subnormal : (normal < kHalfInfinity ? normal : splat(kHalfInfinity));
  const Ints quiet_bit = (size > bit_cast<int32_t>(kInfinity)) & 0x200;
  return saturate<int16_t>(finite | quiet_bit | ((Ints(x) >> 16) & INT16_MIN), Ints{});
}

LW_INLINE Ints sum_bytes(Bytes reg) {
  return Ints(wasm_u32x4_extadd_pairwise_u16x8(wasm_u16x8_extadd_pairwise_u8x16(v128_t(reg))));
}

LW_INLINE Reg<int16_t> multiply_fractions(Reg<int16_t> a, Reg<int16_t> b) {
  return Reg<int16_t>(wasm_i16x8_q15mulr_sat(v128_t(a), v128_t(b)));
}

LW_INLINE Bytes shuffle_bytes(Bytes table, Bytes index) {
  return Bytes(wasm_i8x16_swizzle(v128_t(table), v128_t(index)));
}

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/clamp.h"
#include "src/core/simd/portable.h"

namespace lanewise::LW_ISA::native {
using ByteTable = ByteTableInMemory;
}
