// The scalar backend: registers of one lane. It defines the bits; vec.h says where the others agree with it.
#pragma once

#include <fp16.h>

#include "src/core/simd/common.h"
#include "src/core/simd/one_lane.h"

namespace lanewise::LW_ISA::native {

template <class T>
using Reg = T;
template <class T>
using MaskReg = bool;
template <class T>
inline constexpr size_t kLanes = 1;

inline constexpr size_t kUnroll = 1;
inline constexpr size_t kRegisterCount = 16;

// The type in which T's arithmetic wraps. Narrow types would promote to int, which may not overflow.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
LW_INLINE T splat(T value) {
  return value;
}

template <class Count>
LW_INLINE bool is_empty(Count count) {
  if constexpr (kIsFull<Count>) {
    return false;
  } else {
    return count == 0;
  }
}

template <class T, class Count>
LW_INLINE T load(const T* p, Count count) {
  return is_empty(count) ? T{} : read_unaligned<T>(p);
}

template <class T, class Count>
LW_INLINE void store(T* p, T value, Count count) {
  if (!is_empty(count)) write_unaligned(p, value);
}

template <class T, class Count>
LW_INLINE int32_t load_extended(const T* p, Count count) {
  return load(p, count);
}

template <class Count>
LW_INLINE int16_t load_as_words(const uint8_t* p, Count count) {
  return load(p, count);
}

template <class T, class Count>
LW_INLINE void store_saturated(T* p, int32_t value, Count count) {
  store(p, static_cast<T>(smaller<int32_t>(larger<int32_t>(value, kLowest<T>), kHighest<T>)), count);
}

// Long, and used by many kernels.
[[gnu::noinline]] inline float half_to_float(Half value) { return fp16_ieee_to_fp32_value(value.bits); }
[[gnu::noinline]] inline Half float_to_half(float value) { return {fp16_ieee_from_fp32_value(value)}; }

template <class Count>
LW_INLINE float load_half(const Half* p, Count count) {
  return half_to_float(load(p, count));
}

template <class Count>
LW_INLINE void store_half(Half* p, float value, Count count) {
  store(p, float_to_half(value), count);
}

template <class Count>
LW_INLINE double load_as_double(const float* p, Count count) {
  return load(p, count);
}

template <class Count>
LW_INLINE void store_as_float(float* p, double value, Count count) {
  store(p, static_cast<float>(value), count);
}

LW_INLINE void stream(uint8_t* p, uint8_t value) { *p = value; }
inline constexpr bool kHasStreams = false;
LW_INLINE void finish_streams() {}

using one_lane::fma;
using one_lane::minimum;
using one_lane::sqrt;
LW_INLINE float estimate_rsqrt(float x) { return 1 / sqrt(x); }
LW_INLINE float estimate_reciprocal(float x) { return 1 / x; }
inline constexpr int kEstimateBits = 22;
inline constexpr bool kSubnormalsAreSlow = true;  // It may run on any CPU.

// Floats from 2^23 up are integers, so adding 2^23 rounds the fraction away. nearbyintf would be a call on most CPUs.
LW_INLINE float nearest_integer(float x) {
  const float size = __builtin_fabsf(x);
  return size < 0x1p23f ? __builtin_copysignf(size + 0x1p23f - 0x1p23f, x) : x;
}

template <Rounding kDirection>
LW_INLINE float round(float x) {
  switch (kDirection) {
    case Rounding::kNearestEven:
      return nearest_integer(x);
    case Rounding::kDown:
      return __builtin_floorf(x);
    case Rounding::kUp:
      return __builtin_ceilf(x);
    case Rounding::kTowardZero:
      break;
  }
  return __builtin_truncf(x);
}

template <class T>
LW_INLINE T at_least(T x, T limit) {
  return limit > x ? limit : x;
}

template <class T>
LW_INLINE T at_most(T x, T limit) {
  return limit < x ? limit : x;
}

template <class T>
LW_INLINE T maximum(T a, T b) {
  return -minimum(-a, -b);
}

template <class T>
LW_INLINE T clamp(T x, T low, T high) {
  return minimum(maximum(x, low), high);
}

LW_INLINE float positive_part(float x) { return x > 0 ? x : 0; }

LW_INLINE float to_float(int32_t x) { return static_cast<float>(x); }

inline constexpr bool kToIntSaturates = true;
LW_INLINE int32_t to_int(float x) {
  return x != x ? 0 : static_cast<int32_t>(nearest_integer(at_most(at_least(x, -0x1p31f), 0x1.fffffep30f)));
}

template <class T>
LW_INLINE bool less(T a, T b) {
  return a < b;
}

template <class T>
LW_INLINE bool less_equal(T a, T b) {
  return a <= b;
}

template <class T>
LW_INLINE bool not_equal(T a, T b) {
  return a != b;
}

template <class T>
LW_INLINE T select(bool mask, T if_set, T if_clear) {
  return mask ? if_set : if_clear;
}

LW_INLINE bool any(bool mask) { return mask; }

template <class T>
LW_INLINE T lane(T reg, size_t) {
  return reg;
}

template <class T, class Combine>
LW_INLINE T fold(T reg, Combine) {
  return reg;
}

inline constexpr bool kComparesUnordered = false;

// Never called: with one lane there is nothing to pair, pack, split or interleave.
template <class T>
bool either_is_nan(T, T);
bool any_narrows_to_lowest(int32_t, int32_t, int32_t, int32_t);
bool all_below_2_31(float, float, float, float);
template <class T, class... Regs>
uint8_t saturate(Regs...);
template <size_t kHalf>
double widen_half(float);
float narrow_pair(double, double);
template <class T, size_t kHalf>
uint8_t interleave(uint8_t, uint8_t);
uint8_t load_quadwords(const char*, ptrdiff_t);
int16_t multiply_fractions(int16_t, int16_t);
int32_t sum_bytes(uint8_t);
template <class Index, class T>
T shuffle(T, T);

class ByteTable {
 public:
  LW_INLINE explicit ByteTable(const uint8_t* entries) : entries_(entries) {}
  LW_INLINE uint8_t operator()(uint8_t index) const { return entries_[index]; }

 private:
  const uint8_t* entries_;
};
using NibbleTable = ByteTable;

}  // namespace lanewise::LW_ISA::native
