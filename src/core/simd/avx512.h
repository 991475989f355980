// The AVX-512 backend (F, BW, DQ and VL), and with VBMI its faster byte table.
#pragma once

// g++ 12 warns about the undefined registers in its own intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#include <cstddef>

namespace lanewise::LW_ISA::native {
inline constexpr size_t kRegisterBytes = 64;
inline constexpr size_t kUnroll = 4;
inline constexpr size_t kRegisterCount = 32;
}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/opaque.h"
#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

template <class T>
using MaskReg = std::conditional_t<sizeof(T) == 4, __mmask16, __mmask8>;

LW_INLINE __m256i low_half(Bytes reg) { return _mm512_castsi512_si256(__m512i(reg)); }
LW_INLINE __m128i low_quarter(Bytes reg) { return _mm512_castsi512_si128(__m512i(reg)); }
LW_INLINE __m256i low_half(__m256i half) { return half; }
LW_INLINE __m128i low_quarter(__m128i quarter) { return quarter; }
LW_INLINE Bytes from_low(__m256i half) { return Bytes(_mm512_castsi256_si512(half)); }
LW_INLINE Bytes from_low(__m128i quarter) { return Bytes(_mm512_castsi128_si512(quarter)); }

// Kept narrow, so that the compiler can fold the load into the conversion that follows.
template <size_t kBytes>
LW_INLINE auto load_low(const uint8_t* p) {
  if constexpr (kBytes == 16) {
    return read_unaligned<__m128i>(p);
  } else {
    static_assert(kBytes == 32);
    return read_unaligned<__m256i>(p);
  }
}

template <size_t kBytes>
LW_INLINE void store_low(uint8_t* p, Bytes reg) {
  if constexpr (kBytes == 16) {
    write_unaligned(p, low_quarter(reg));
  } else {
    write_unaligned(p, low_half(reg));
  }
}

LW_INLINE uint64_t first_bits(size_t count) { return (uint64_t{1} << count) - 1; }

template <size_t kBytes, size_t kGrain>
LW_INLINE Bytes load_partial(const uint8_t* p, size_t bytes) {
  if constexpr (kBytes == 16) return from_low(_mm_maskz_loadu_epi8(static_cast<__mmask16>(first_bits(bytes)), p));
  if constexpr (kBytes == 32) return from_low(_mm256_maskz_loadu_epi8(static_cast<__mmask32>(first_bits(bytes)), p));
  return Bytes(_mm512_maskz_loadu_epi8(first_bits(bytes), p));
}

template <size_t kBytes, size_t kGrain>
LW_INLINE void store_partial(uint8_t* p, Bytes reg, size_t bytes) {
  if constexpr (kBytes == 16) {
    _mm_mask_storeu_epi8(p, static_cast<__mmask16>(first_bits(bytes)), low_quarter(reg));
  } else if constexpr (kBytes == 32) {
    _mm256_mask_storeu_epi8(p, static_cast<__mmask32>(first_bits(bytes)), low_half(reg));
  } else {
    _mm512_mask_storeu_epi8(p, first_bits(bytes), __m512i(reg));
  }
}

LW_INLINE void stream(uint8_t* p, Bytes reg) { _mm512_stream_si512(reinterpret_cast<__m512i*>(p), __m512i(reg)); }

template <class T, class Low>
LW_INLINE Ints extend(Low reg) {
  if constexpr (sizeof(T) == 1) {
    return Ints(std::is_signed_v<T> ? _mm512_cvtepi8_epi32(low_quarter(reg)) : _mm512_cvtepu8_epi32(low_quarter(reg)));
  } else {
    return Ints(std::is_signed_v<T> ? _mm512_cvtepi16_epi32(low_half(reg)) : _mm512_cvtepu16_epi32(low_half(reg)));
  }
}

template <class Low>
LW_INLINE Reg<int16_t> bytes_to_words(Low reg) {
  return Reg<int16_t>(_mm512_cvtepu8_epi16(low_half(reg)));
}

template <class T>
LW_INLINE Bytes saturate(Ints reg) {
  if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? from_low(_mm512_cvtsepi32_epi8(__m512i(reg)))
                          : from_low(_mm512_cvtsepi32_epi16(__m512i(reg)));
  } else {
    const __m512i positive = _mm512_max_epi32(__m512i(reg), _mm512_setzero_si512());
    return sizeof(T) == 1 ? from_low(_mm512_cvtusepi32_epi8(positive)) : from_low(_mm512_cvtusepi32_epi16(positive));
  }
}

// Packs work within each 128 bits; a permute puts the pieces in order.
template <class T>
LW_INLINE Bytes saturate(Ints a, Ints b) {
  const __m512i words =
      std::is_signed_v<T> ? _mm512_packs_epi32(__m512i(a), __m512i(b)) : _mm512_packus_epi32(__m512i(a), __m512i(b));
  return Bytes(_mm512_permutexvar_epi64(__m512i{0, 2, 4, 6, 1, 3, 5, 7}, words));
}

template <class T>
LW_INLINE Bytes saturate(Ints a, Ints b, Ints c, Ints d, Reg<int16_t> offset) {
  const __m512i ab = _mm512_adds_epi16(_mm512_packs_epi32(__m512i(a), __m512i(b)), __m512i(offset));
  const __m512i cd = _mm512_adds_epi16(_mm512_packs_epi32(__m512i(c), __m512i(d)), __m512i(offset));
  const __m512i bytes = std::is_signed_v<T> ? _mm512_packs_epi16(ab, cd) : _mm512_packus_epi16(ab, cd);
  return Bytes(_mm512_permutexvar_epi32(__m512i(Ints{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}), bytes));
}

// This one undoes interleave, and so keeps to each 128 bits.
template <class T>
LW_INLINE Bytes saturate(Reg<int16_t> a, Reg<int16_t> b) {
  static_assert(std::is_same_v<T, uint8_t>);
  return Bytes(_mm512_packus_epi16(__m512i(a), __m512i(b)));
}

LW_INLINE Ints sum_bytes(Bytes reg) { return Ints(_mm512_sad_epu8(__m512i(reg), __m512i{})); }

LW_INLINE Reg<int16_t> multiply_fractions(Reg<int16_t> a, Reg<int16_t> b) {
  return Reg<int16_t>(_mm512_mulhrs_epi16(__m512i(a), __m512i(b)));
}

template <class Low>
LW_INLINE Floats half_to_float(Low reg) {
  return opaque(Floats(_mm512_cvtph_ps(low_half(reg))));
}
LW_INLINE Bytes float_to_half(Floats x) { return from_low(opaque(_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT))); }
template <class Low>
LW_INLINE Doubles float_to_double(Low reg) {
  return _mm512_cvtps_pd(__m256(low_half(reg)));
}
LW_INLINE Bytes double_to_float(Doubles x) { return from_low(__m256i(_mm512_cvtpd_ps(x))); }

template <size_t kHalf>
LW_INLINE Doubles widen_half(Floats x) {
  return _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, kHalf));
}
LW_INLINE Floats narrow_pair(Doubles low, Doubles high) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

template <class T, size_t kHalf>
LW_INLINE Bytes interleave(Bytes first, Bytes second) {
  const auto a = __m512i(first), b = __m512i(second);
  if constexpr (sizeof(T) == 1) return Bytes(kHalf ? _mm512_unpackhi_epi8(a, b) : _mm512_unpacklo_epi8(a, b));
  if constexpr (sizeof(T) == 2) return Bytes(kHalf ? _mm512_unpackhi_epi16(a, b) : _mm512_unpacklo_epi16(a, b));
  if constexpr (sizeof(T) == 4) return Bytes(kHalf ? _mm512_unpackhi_epi32(a, b) : _mm512_unpacklo_epi32(a, b));
  return Bytes(kHalf ? _mm512_unpackhi_epi64(a, b) : _mm512_unpacklo_epi64(a, b));
}

LW_INLINE Bytes load_quadwords(const char* p, ptrdiff_t stride) {
  __m512i reg = _mm512_castsi128_si512(read_unaligned<__m128i>(p));
  reg = _mm512_inserti32x4(reg, read_unaligned<__m128i>(p + stride), 1);
  reg = _mm512_inserti32x4(reg, read_unaligned<__m128i>(p + 2 * stride), 2);
  return Bytes(_mm512_inserti32x4(reg, read_unaligned<__m128i>(p + 3 * stride), 3));
}

LW_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
LW_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
LW_INLINE Floats sqrt(Floats x) { return _mm512_sqrt_ps(x); }
LW_INLINE Doubles sqrt(Doubles x) { return _mm512_sqrt_pd(x); }
LW_INLINE Floats estimate_rsqrt(Floats x) { return _mm512_rsqrt14_ps(x); }
LW_INLINE Floats estimate_reciprocal(Floats x) { return _mm512_rcp14_ps(x); }
inline constexpr int kEstimateBits = 14;

template <Rounding kDirection>
LW_INLINE Floats round(Floats x) {
  return _mm512_roundscale_ps(x, static_cast<int>(kDirection) | _MM_FROUND_NO_EXC);
}

LW_INLINE Floats mantissa_near_one(Floats x) { return _mm512_getmant_ps(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_nan); }
LW_INLINE Floats exponent(Floats x) { return _mm512_getexp_ps(x); }

// These return their second operand if either is NaN, or if both are zeros.
LW_INLINE Floats at_least(Floats x, Floats limit) { return _mm512_max_ps(limit, x); }
LW_INLINE Doubles at_least(Doubles x, Doubles limit) { return _mm512_max_pd(limit, x); }
LW_INLINE Floats at_most(Floats x, Floats limit) { return _mm512_min_ps(limit, x); }
LW_INLINE Doubles at_most(Doubles x, Doubles limit) { return _mm512_min_pd(limit, x); }
LW_INLINE Floats positive_part(Floats x) { return _mm512_max_ps(x, Floats{}); }

// vrange orders the zeros, but drops a quiet NaN; the OR brings it back.
template <int kWhich>
LW_INLINE Floats range(Floats a, Floats b) {
  return _mm512_mask_or_ps(_mm512_range_ps(a, b, kWhich), _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q), a, b);
}

template <int kWhich>
LW_INLINE Doubles range(Doubles a, Doubles b) {
  return _mm512_mask_or_pd(_mm512_range_pd(a, b, kWhich), _mm512_cmp_pd_mask(a, b, _CMP_UNORD_Q), a, b);
}

template <class R>
LW_INLINE R minimum(R a, R b) {
  return range<0b01'00>(opaque(a), opaque(b));
}

template <class R>
LW_INLINE R maximum(R a, R b) {
  return range<0b01'01>(opaque(a), opaque(b));
}

template <int kPredicate>
LW_INLINE __mmask16 compare(Floats a, Floats b) {
  return _mm512_cmp_ps_mask(a, b, kPredicate);
}

template <int kPredicate>
LW_INLINE __mmask8 compare(Doubles a, Doubles b) {
  return _mm512_cmp_pd_mask(a, b, kPredicate);
}

template <class R>
LW_INLINE auto less(R a, R b) {
  return compare<_CMP_LT_OQ>(a, b);
}

template <class R>
LW_INLINE auto less_equal(R a, R b) {
  return compare<_CMP_LE_OQ>(a, b);
}

template <class R>
LW_INLINE auto not_equal(R a, R b) {
  return compare<_CMP_NEQ_UQ>(a, b);
}

LW_INLINE Floats select(__mmask16 mask, Floats if_set, Floats if_clear) {
  return _mm512_mask_mov_ps(if_clear, mask, if_set);
}
LW_INLINE Doubles select(__mmask8 mask, Doubles if_set, Doubles if_clear) {
  return _mm512_mask_mov_pd(if_clear, mask, if_set);
}
LW_INLINE bool any(__mmask16 mask) { return mask != 0; }

LW_INLINE Floats to_float(Ints x) { return _mm512_cvtepi32_ps(__m512i(x)); }

LW_INLINE Ints to_int(Floats x) { return Ints(_mm512_cvtps_epi32(x)); }

LW_INLINE bool any_narrows_to_lowest(Ints a, Ints b, Ints c, Ints d) {
  const __m512i least =
      _mm512_min_epi16(_mm512_packs_epi32(__m512i(a), __m512i(b)), _mm512_packs_epi32(__m512i(c), __m512i(d)));
  return _mm512_cmpeq_epi16_mask(least, _mm512_set1_epi16(INT16_MIN)) != 0;
}

// Comparisons into masks are slow on AMD, so there is one. A maximum keeps only its first operand's NaN; the negated
// squares bring those of the others, and raise no maximum.
LW_INLINE bool all_below_2_31(Floats a, Floats b, Floats c, Floats d) {
  const Floats carrier = fma(-b, b, fma(-c, c, fma(-d, d, a)));
  const Floats greatest = at_least(at_least(carrier, a), at_least(b, at_least(c, d)));
  return compare<_CMP_NLT_UQ>(greatest, splat(0x1p31f)) == 0;
}

LW_INLINE Bytes repeat_16_bytes(const uint8_t* p) { return Bytes(_mm512_broadcast_i32x4(read_unaligned<__m128i>(p))); }
LW_INLINE Bytes shuffle_bytes(Bytes table, Bytes index) {
  return Bytes(_mm512_shuffle_epi8(__m512i(table), __m512i(index)));
}
LW_INLINE Bytes select_by_top_bit(Bytes mask, Bytes if_set, Bytes if_clear) {
  return Bytes(_mm512_mask_mov_epi8(__m512i(if_clear), _mm512_movepi8_mask(__m512i(mask)), __m512i(if_set)));
}

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/memory.h"
#include "src/core/simd/x86.h"

namespace lanewise::LW_ISA::native {

#if defined(LW_TARGET_AVX512VBMI)
class ByteTable {
 public:
  LW_INLINE explicit ByteTable(const uint8_t* entries) {
#pragma GCC unroll 4
    for (size_t k = 0; k < 4; ++k) quarters_[k] = read_unaligned<__m512i>(entries + 64 * k);
  }

  LW_INLINE Bytes operator()(Bytes index) const {
    return select_by_top_bit(index, Bytes(_mm512_permutex2var_epi8(quarters_[2], __m512i(index), quarters_[3])),
                             Bytes(_mm512_permutex2var_epi8(quarters_[0], __m512i(index), quarters_[1])));
  }

 private:
  __m512i quarters_[4];
};
#else
using ByteTable = ShuffledByteTable;
#endif

}  // namespace lanewise::LW_ISA::native
