// Casts of one element, for the types that have no Codec.
#pragma once

#include "src/core/simd/target.h"

namespace lanewise::LW_ISA {

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<Complex<T>> = true;

// Truncates toward zero and saturates, with NaN to 0.
template <class Integer, class Real>
LW_INLINE Integer truncate(Real x) {
  constexpr Real kPastHighest = 2 * static_cast<Real>((kHighest<Integer> >> 1) + 1);
  const Real bounded = x > static_cast<Real>(kLowest<Integer>) ? x : static_cast<Real>(kLowest<Integer>);
  const auto inside = static_cast<Integer>(x < kPastHighest ? bounded : 0);
  return x >= kPastHighest ? kHighest<Integer> : inside;
}

// A double that rounds to F32, or to anything narrower, as x does. Past 2^53 the low 11 bits of an integer are far
// below F32's last, and matter only as "some are set".
template <class From>
LW_INLINE double to_sticky_double(From x) {
  if constexpr (sizeof(From) == 8 && std::is_integral_v<From>) {
    const bool is_large = static_cast<double>(x) >= 0x1p53 || static_cast<double>(x) <= -0x1p53;
    if (is_large && (x & 0x7FF) != 0) x = (x & ~From{0x7FF}) | 0x800;
  }
  return static_cast<double>(x);
}

template <class To, class From>
LW_INLINE To cast(From x) {
  if constexpr (std::is_same_v<From, Boolean>) {
    return x.byte != 0 ? 1 : 0;
  } else if constexpr (std::is_same_v<To, Boolean> && kIsComplex<From>) {
    return {static_cast<uint8_t>(x.re != 0 || x.im != 0)};
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return {static_cast<uint8_t>(x != 0)};
  } else if constexpr (kIsComplex<From>) {
    return {static_cast<decltype(To::re)>(x.re), static_cast<decltype(To::re)>(x.im)};
  } else if constexpr (kIsComplex<To>) {
    return {x, 0};
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return truncate<To>(x);
  } else if constexpr (std::is_same_v<To, float> && sizeof(From) == 8) {
    return static_cast<float>(to_sticky_double(x));  // clang 19 vectorises a plain cast for NEON with two roundings.
  } else {
    return static_cast<To>(x);
  }
}

// The first of two roundings on the way to a narrow float. Rounding to nearest might land on a tie of the narrow
// format, and the second rounding then go the wrong way. So an inexact value goes to its odd neighbour, which is never
// a tie.
template <class From>
LW_INLINE float to_odd_float(From x) {
  const double exact = to_sticky_double(x);
  const auto nearest = static_cast<float>(exact);
  const double size = __builtin_fabs(exact);
  const double nearest_size = __builtin_fabsf(nearest);
  const uint32_t toward_zero = bit_cast<uint32_t>(nearest) - (nearest_size > size ? 1 : 0);
  return bit_cast<float>(toward_zero | (nearest_size != size ? 1 : 0));
}

}  // namespace lanewise::LW_ISA
