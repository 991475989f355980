// Codec<T> widens stored Ts to the lanes that arithmetic runs on, and narrows results with one rounding.
#pragma once

#include "src/core/base/kernel.h"
#include "src/core/simd/access.h"

namespace lanewise::LW_ISA {

// A type that is computed on as it is stored.
template <class T>
struct Codec {
  using Lane = T;
  LW_INLINE explicit Codec(Quantization = {}) {}

  template <class Step>
  LW_INLINE auto read(const T* row, Step step) const {
    return load(row, step);
  }
  template <class V, class Step>
  LW_INLINE void write(T* row, V x, Step step) const {
    store_in_order(row, x, step);
  }
};

template <>
struct Codec<Half> {
  using Lane = float;
  LW_INLINE explicit Codec(Quantization = {}) {}

  template <class Step>
  LW_INLINE auto read(const Half* row, Step step) const {
    return load_half(row, step);
  }
  template <class V, class Step>
  LW_INLINE void write(Half* row, V x, Step step) const {
    store_half(row, x, step);
  }
};

// Drops the low bits of a float's, rounding to nearest, ties to even.
template <int kBits, size_t N>
LW_INLINE I32<N> round_off(I32<N> bits) {
  return (bits + ((bits >> kBits) & 1) + ((1 << (kBits - 1)) - 1)) >> kBits;
}

template <>
struct Codec<BFloat> {
  using Lane = float;
  LW_INLINE explicit Codec(Quantization = {}) {}

  template <class Step>
  LW_INLINE auto read(const BFloat* row, Step step) const {
    return as<float>(load_extended(reinterpret_cast<const uint16_t*>(row), step) << 16);
  }
  // Rounding a NaN's payload could carry it away.
  template <class V, class Step>
  LW_INLINE void write(BFloat* row, V x, Step step) const {
    const V tidy = replace_nans(x, __builtin_nanf(""));
    store_saturated(reinterpret_cast<int16_t*>(row), round_off<16>(bits_of(tidy)), step);
  }
};

template <class Code>
struct Codec<Quantized<Code>> {
  using Lane = float;
  Quantization format;
  float inverse_scale;
  LW_INLINE explicit Codec(Quantization quantization) : format(quantization), inverse_scale(1 / quantization.scale) {}

  template <class Step>
  LW_INLINE auto read(const Quantized<Code>* row, Step step) const {
    return to_float(load_extended(reinterpret_cast<const Code*>(row), step) - format.zero_point) * format.scale;
  }
  template <class V, class Step>
  LW_INLINE void write(Quantized<Code>* row, V x, Step step) const {
    store_rounded_bytes(reinterpret_cast<Code*>(row), x * inverse_scale, format.zero_point, step);
  }
};

// Reads any byte but 0 as 1. Writes truths, from lanes of 8 or 32 bits.
template <>
struct Codec<Boolean> {
  using Lane = uint8_t;
  LW_INLINE explicit Codec(Quantization = {}) {}

  template <class Step>
  LW_INLINE auto read(const Boolean* row, Step step) const {
    return minimum(load(reinterpret_cast<const uint8_t*>(row), step), 1);
  }
  template <class T, size_t N, class Step>
  LW_INLINE void write(Boolean* row, Vec<T, N> x, Step step) const {
    if constexpr (sizeof(T) == 1) {
      store(reinterpret_cast<T*>(row), x, step);
    } else {
      store_saturated(reinterpret_cast<int8_t*>(row), x, step);
    }
  }
};

// Reads Boolean and integers that S32 holds. Writes Boolean and integers of up to 16 bits, truncating and saturating.
template <class T>
struct Codec<AsFloat<T>> {
  using Lane = float;
  static constexpr bool kIsBoolean = std::is_same_v<T, Boolean>;
  LW_INLINE explicit Codec(Quantization = {}) {}

  template <class Step>
  LW_INLINE auto read(const AsFloat<T>* row, Step step) const {
    if constexpr (kIsBoolean) {
      return to_float(minimum(load_extended(reinterpret_cast<const uint8_t*>(row), step), 1));
    } else {
      return to_float(load_extended(reinterpret_cast<const T*>(row), step));
    }
  }
  template <class V, class Step>
  LW_INLINE void write(AsFloat<T>* row, V x, Step step) const {
    static_assert(sizeof(T) <= 2);
    T* const y = reinterpret_cast<T*>(row);
    if constexpr (kIsBoolean) {
      Codec<Boolean>().write(y, truths([](auto a, auto b) LW_INLINE_LAMBDA { return a != b; }, x, V(0)), step);
    } else if constexpr (sizeof(T) == 1) {
      store_rounded_bytes(y, round<Rounding::kTowardZero>(x), 0, step);
    } else {
      store_saturated(y, round_to_int(round<Rounding::kTowardZero>(x)), step);
    }
  }
};

template <int kMantissaBits>
struct Codec<Float8<kMantissaBits>> {
  using Lane = float;
  static constexpr int kBias = (64 >> kMantissaBits) - 1;
  static constexpr int kDropped = 23 - kMantissaBits;
  static constexpr int kRebias = (127 - kBias) << kMantissaBits;
  static constexpr int kLeastNormal = 1 << kMantissaBits;
  static constexpr float kSubnormalStep = 1.0f / (1 << (kBias - 1 + kMantissaBits));
  static constexpr bool kHasInfinity = kMantissaBits == 2;
  static constexpr int kNan = 0x7F;
  static constexpr int kOverflow = kHasInfinity ? 0x7C : kNan;
  LW_INLINE explicit Codec(Quantization = {}) {}

  template <size_t N, class Count>
  LW_INLINE F32<N> read(const Float8<kMantissaBits>* row, Step<N, Count> step) const {
    const I32<N> bits = load_extended(reinterpret_cast<const int8_t*>(row), step);
    const F32<N> code = to_float(bits & 0x7F);
    F32<N> x = select(code < kLeastNormal, code * kSubnormalStep, as<float>(((bits & 0x7F) + kRebias) << kDropped));
    if constexpr (kHasInfinity) x = select(code >= kOverflow, kInfinity, x);
    return with_sign(select(code > kOverflow - (kHasInfinity ? 0 : 1), __builtin_nanf(""), x), as<float>(bits));
  }

  template <size_t N, class Count>
  LW_INLINE void write(Float8<kMantissaBits>* row, F32<N> x, Step<N, Count> step) const {
    const F32<N> a = abs(x);
    const F32<N> normal = to_float(minimum(round_off<kDropped>(bits_of(a)) - kRebias, kOverflow));
    const F32<N> code = select(a < kLeastNormal * kSubnormalStep, a * (1 / kSubnormalStep), normal);
    const I32<N> sign = (bits_of(x) >> 24) & 0x80;
    store_saturated(reinterpret_cast<uint8_t*>(row), round_to_int(select(is_nan(x), kNan, code)) | sign, step);
  }
};

}  // namespace lanewise::LW_ISA
