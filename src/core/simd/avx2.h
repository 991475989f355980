// The AVX2 backend, with FMA and F16C.
#pragma once

#include <immintrin.h>

#include <cstddef>

namespace lanewise::LW_ISA::native {
inline constexpr size_t kRegisterBytes = 32;
inline constexpr size_t kUnroll = 4;
inline constexpr size_t kRegisterCount = 16;
}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/opaque.h"
#include "src/core/simd/pieces.h"
#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

template <class T>
using MaskReg = Reg<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>;

LW_INLINE __m128i low_half(Bytes reg) { return _mm256_castsi256_si128(__m256i(reg)); }
LW_INLINE __m128i low_half(__m128i half) { return half; }
LW_INLINE Bytes from_low_half(__m128i half) { return Bytes(_mm256_castsi128_si256(half)); }

// Kept narrow, so that the compiler can fold the load into the conversion that follows.
template <size_t kBytes>
LW_INLINE __m128i load_low(const uint8_t* p) {
  static_assert(kBytes == 8 || kBytes == 16);
  return kBytes == 8 ? _mm_loadl_epi64(reinterpret_cast<const __m128i*>(p)) : read_unaligned<__m128i>(p);
}

template <size_t kBytes>
LW_INLINE void store_low(uint8_t* p, Bytes reg) {
  if constexpr (kBytes == 8) {
    _mm_storel_epi64(reinterpret_cast<__m128i*>(p), low_half(reg));
  } else {
    write_unaligned(p, low_half(reg));
  }
}

// Not vmaskmov: AMD's is slow to store, and is allowed to fault on the lanes that it skips.
template <size_t kBytes, size_t kGrain>
LW_INLINE Bytes load_partial(const uint8_t* p, size_t bytes) {
  if (kBytes <= 16 || bytes < 16) {
    return Bytes(_mm256_set_m128i(_mm_setzero_si128(), __m128i(load_pieces<kGrain>(p, bytes))));
  }
  return Bytes(_mm256_set_m128i(__m128i(load_pieces<kGrain>(p + 16, bytes - 16)), read_unaligned<__m128i>(p)));
}

template <size_t kBytes, size_t kGrain>
LW_INLINE void store_partial(uint8_t* p, Bytes reg, size_t bytes) {
  __m128i rest = low_half(reg);
  if (kBytes > 16 && bytes >= 16) {
    write_unaligned(p, rest);
    rest = _mm256_extracti128_si256(__m256i(reg), 1);
  }
  store_pieces<kGrain>(p + (bytes & 16), Words(rest), bytes & 15);
}

// Two of these registers share a cache line. Intel's cores slow down where stores leave a line that they are still
// fetching and then return to it, and g++ may schedule stores so unless they are volatile.
LW_INLINE void store_in_order(uint8_t* p, Bytes reg) { *reinterpret_cast<volatile __m256i_u*>(p) = __m256i(reg); }

LW_INLINE void stream(uint8_t* p, Bytes reg) { _mm256_stream_si256(reinterpret_cast<__m256i*>(p), __m256i(reg)); }

template <class T, class Low>
LW_INLINE Ints extend(Low reg) {
  const __m128i low = low_half(reg);
  if constexpr (sizeof(T) == 1) {
    return Ints(std::is_signed_v<T> ? _mm256_cvtepi8_epi32(low) : _mm256_cvtepu8_epi32(low));
  } else {
    return Ints(std::is_signed_v<T> ? _mm256_cvtepi16_epi32(low) : _mm256_cvtepu16_epi32(low));
  }
}

template <class Low>
LW_INLINE Reg<int16_t> bytes_to_words(Low reg) {
  return Reg<int16_t>(_mm256_cvtepu8_epi16(low_half(reg)));
}

template <class T>
LW_INLINE Bytes saturate(Ints reg) {
  const __m128i low = low_half(Bytes(reg));
  const __m128i high = _mm256_extracti128_si256(__m256i(reg), 1);
  const __m128i words = std::is_same_v<T, uint16_t> ? _mm_packus_epi32(low, high) : _mm_packs_epi32(low, high);
  if constexpr (sizeof(T) == 2) return from_low_half(words);
  return from_low_half(std::is_signed_v<T> ? _mm_packs_epi16(words, words) : _mm_packus_epi16(words, words));
}

// Packs work within each 128 bits; a permute puts the pieces in order.
template <class T>
LW_INLINE Bytes saturate(Ints a, Ints b) {
  const __m256i words =
      std::is_signed_v<T> ? _mm256_packs_epi32(__m256i(a), __m256i(b)) : _mm256_packus_epi32(__m256i(a), __m256i(b));
  return Bytes(_mm256_permute4x64_epi64(words, 0b11'01'10'00));
}

template <class T>
LW_INLINE Bytes saturate(Ints a, Ints b, Ints c, Ints d, Reg<int16_t> offset) {
  const __m256i ab = _mm256_adds_epi16(_mm256_packs_epi32(__m256i(a), __m256i(b)), __m256i(offset));
  const __m256i cd = _mm256_adds_epi16(_mm256_packs_epi32(__m256i(c), __m256i(d)), __m256i(offset));
  const __m256i bytes = std::is_signed_v<T> ? _mm256_packs_epi16(ab, cd) : _mm256_packus_epi16(ab, cd);
  return Bytes(_mm256_permutevar8x32_epi32(bytes, __m256i(Ints{0, 4, 1, 5, 2, 6, 3, 7})));
}

// This one undoes interleave, and so keeps to each 128 bits.
template <class T>
LW_INLINE Bytes saturate(Reg<int16_t> a, Reg<int16_t> b) {
  static_assert(std::is_same_v<T, uint8_t>);
  return Bytes(_mm256_packus_epi16(__m256i(a), __m256i(b)));
}

LW_INLINE Ints sum_bytes(Bytes reg) { return Ints(_mm256_sad_epu8(__m256i(reg), __m256i{})); }

LW_INLINE Reg<int16_t> multiply_fractions(Reg<int16_t> a, Reg<int16_t> b) {
  return Reg<int16_t>(_mm256_mulhrs_epi16(__m256i(a), __m256i(b)));
}

template <class Low>
LW_INLINE Floats half_to_float(Low reg) {
  return opaque(Floats(_mm256_cvtph_ps(low_half(reg))));
}
LW_INLINE Bytes float_to_half(Floats x) { return from_low_half(opaque(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT))); }
template <class Low>
LW_INLINE Doubles float_to_double(Low reg) {
  return _mm256_cvtps_pd(__m128(low_half(reg)));
}
LW_INLINE Bytes double_to_float(Doubles x) { return from_low_half(__m128i(_mm256_cvtpd_ps(x))); }

template <size_t kHalf>
LW_INLINE Doubles widen_half(Floats x) {
  return _mm256_cvtps_pd(_mm256_extractf128_ps(x, kHalf));
}
LW_INLINE Floats narrow_pair(Doubles low, Doubles high) {
  return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

template <class T, size_t kHalf>
LW_INLINE Bytes interleave(Bytes first, Bytes second) {
  const auto a = __m256i(first), b = __m256i(second);
  if constexpr (sizeof(T) == 1) return Bytes(kHalf ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b));
  if constexpr (sizeof(T) == 2) return Bytes(kHalf ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b));
  if constexpr (sizeof(T) == 4) return Bytes(kHalf ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b));
  return Bytes(kHalf ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b));
}

LW_INLINE Bytes load_quadwords(const char* p, ptrdiff_t stride) {
  return Bytes(_mm256_set_m128i(read_unaligned<__m128i>(p + stride), read_unaligned<__m128i>(p)));
}

LW_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
LW_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
LW_INLINE Floats sqrt(Floats x) { return _mm256_sqrt_ps(x); }
LW_INLINE Doubles sqrt(Doubles x) { return _mm256_sqrt_pd(x); }
LW_INLINE Floats estimate_rsqrt(Floats x) { return _mm256_rsqrt_ps(x); }
LW_INLINE Floats estimate_reciprocal(Floats x) { return _mm256_rcp_ps(x); }
inline constexpr int kEstimateBits = 11;

template <Rounding kDirection>
LW_INLINE Floats round(Floats x) {
  return _mm256_round_ps(x, static_cast<int>(kDirection) | _MM_FROUND_NO_EXC);
}

// These return their second operand if either is NaN, or if both are zeros.
LW_INLINE Floats at_least(Floats x, Floats limit) { return _mm256_max_ps(limit, x); }
LW_INLINE Doubles at_least(Doubles x, Doubles limit) { return _mm256_max_pd(limit, x); }
LW_INLINE Floats at_most(Floats x, Floats limit) { return _mm256_min_ps(limit, x); }
LW_INLINE Doubles at_most(Doubles x, Doubles limit) { return _mm256_min_pd(limit, x); }
LW_INLINE Floats positive_part(Floats x) { return _mm256_max_ps(x, Floats{}); }

// The two orders differ only for a NaN or opposite zeros, and then their OR is NaN or -0.
template <class R>
LW_INLINE R minimum(R a, R b) {
  a = opaque(a), b = opaque(b);
  return R(Bytes(at_most(a, b)) | Bytes(at_most(b, a)));
}

// As minimum; subtracting the bits in which the orders differ turns -0 into +0 and leaves NaN a NaN.
template <class R>
LW_INLINE R maximum(R a, R b) {
  a = opaque(a), b = opaque(b);
  const Bytes one = Bytes(at_least(a, b));
  const Bytes other = Bytes(at_least(b, a));
  return R(one | other) - R(one ^ other);
}

template <int kPredicate>
LW_INLINE MaskReg<float> compare(Floats a, Floats b) {
  return MaskReg<float>(_mm256_cmp_ps(a, b, kPredicate));
}

template <int kPredicate>
LW_INLINE MaskReg<double> compare(Doubles a, Doubles b) {
  return MaskReg<double>(_mm256_cmp_pd(a, b, kPredicate));
}

// Not by intrinsic: g++ 12 would not know the result for a mask, and would compare it again before a blend.
template <class R>
LW_INLINE auto less(R a, R b) {
  return a < b;
}

template <class R>
LW_INLINE auto less_equal(R a, R b) {
  return a <= b;
}

template <class R>
LW_INLINE auto not_equal(R a, R b) {
  return a != b;
}

LW_INLINE Floats select(MaskReg<float> mask, Floats if_set, Floats if_clear) {
  return _mm256_blendv_ps(if_clear, if_set, Floats(mask));
}
LW_INLINE Doubles select(MaskReg<double> mask, Doubles if_set, Doubles if_clear) {
  return _mm256_blendv_pd(if_clear, if_set, Doubles(mask));
}
template <class Mask>
LW_INLINE bool any(Mask mask) {
  return _mm256_movemask_ps(Floats(mask)) != 0;
}

LW_INLINE Floats to_float(Ints x) { return _mm256_cvtepi32_ps(__m256i(x)); }

LW_INLINE Ints to_int(Floats x) { return Ints(_mm256_cvtps_epi32(x)); }

LW_INLINE bool any_narrows_to_lowest(Ints a, Ints b, Ints c, Ints d) {
  const __m256i least =
      _mm256_min_epi16(_mm256_packs_epi32(__m256i(a), __m256i(b)), _mm256_packs_epi32(__m256i(c), __m256i(d)));
  return _mm256_movemask_epi8(_mm256_cmpeq_epi16(least, _mm256_set1_epi16(INT16_MIN))) != 0;
}

// False for NaN.
LW_INLINE bool all_below_2_31(Floats a, Floats b, Floats c, Floats d) {
  return _mm256_movemask_ps(Floats((a < 0x1p31f) & (b < 0x1p31f) & (c < 0x1p31f) & (d < 0x1p31f))) == 0xFF;
}

LW_INLINE Bytes repeat_16_bytes(const uint8_t* p) {
  return Bytes(_mm256_broadcastsi128_si256(read_unaligned<__m128i>(p)));
}
LW_INLINE Bytes shuffle_bytes(Bytes table, Bytes index) {
  return Bytes(_mm256_shuffle_epi8(__m256i(table), __m256i(index)));
}
LW_INLINE Bytes select_by_top_bit(Bytes mask, Bytes if_set, Bytes if_clear) {
  return Bytes(_mm256_blendv_epi8(__m256i(if_clear), __m256i(if_set), __m256i(mask)));
}

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/memory.h"
#include "src/core/simd/x86.h"

namespace lanewise::LW_ISA::native {
using ByteTable = ShuffledByteTable;
}
