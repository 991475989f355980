// Typed loads and stores for a vector backend, which first defines how to move and convert a register's low bytes.
#pragma once

#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

// The first count of kCount elements, at the low end of a register.
template <size_t kCount, class T, class Count>
LW_INLINE auto load_elements(const T* p, [[maybe_unused]] Count count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(p);
  if constexpr (kIsFull<Count>) {
    return load_low<kCount * sizeof(T)>(bytes);
  } else {
    return load_partial<kCount * sizeof(T), sizeof(T)>(bytes, count * sizeof(T));
  }
}

template <size_t kCount, class T, class Count>
LW_INLINE void store_elements(T* p, Bytes reg, [[maybe_unused]] Count count) {
  auto* bytes = reinterpret_cast<uint8_t*>(p);
  if constexpr (kIsFull<Count>) {
    store_low<kCount * sizeof(T)>(bytes, reg);
  } else {
    store_partial<kCount * sizeof(T), sizeof(T)>(bytes, reg, count * sizeof(T));
  }
}

template <class T, class Count>
LW_INLINE Reg<T> load(const T* p, Count count) {
  if constexpr (kIsFull<Count>) {
    return read_unaligned<Reg<T>>(p);
  } else {
    return Reg<T>(load_elements<kLanes<T>>(p, count));
  }
}

template <class T, class Count>
LW_INLINE void store(T* p, Reg<T> reg, Count count) {
  if constexpr (kIsFull<Count>) {
    write_unaligned(p, reg);
  } else {
    store_elements<kLanes<T>>(p, Bytes(reg), count);
  }
}

template <class T, class Count>
LW_INLINE Ints load_extended(const T* p, Count count) {
  return extend<T>(load_elements<kLanes<int32_t>>(p, count));
}

template <class Count>
LW_INLINE Reg<int16_t> load_as_words(const uint8_t* p, Count count) {
  return bytes_to_words(load_elements<kLanes<int16_t>>(p, count));
}

template <class T, class Count>
LW_INLINE void store_saturated(T* p, Ints reg, Count count) {
  store_elements<kLanes<int32_t>>(p, saturate<T>(reg), count);
}

template <class Count>
LW_INLINE Floats load_half(const Half* p, Count count) {
  return half_to_float(load_elements<kLanes<float>>(p, count));
}

template <class Count>
LW_INLINE void store_half(Half* p, Floats reg, Count count) {
  store_elements<kLanes<float>>(p, float_to_half(reg), count);
}

template <class Count>
LW_INLINE Doubles load_as_double(const float* p, Count count) {
  return float_to_double(load_elements<kLanes<double>>(p, count));
}

template <class Count>
LW_INLINE void store_as_float(float* p, Doubles reg, Count count) {
  store_elements<kLanes<double>>(p, double_to_float(reg), count);
}

}  // namespace lanewise::LW_ISA::native
