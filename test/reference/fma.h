// a * b + c with one rounding.
#pragma once

#include <cmath>
#include <cstring>

namespace lanewise::test {

#if defined(__wasi__) || defined(__MINGW32__)

// These C libraries round twice. In 128 bits the product is exact, and a sum that is rounded to odd there rounds to a
// float or a double as the exact one does.
template <typename T>
T exact_fma(T a, T b, T c) {
  const __float128 product = static_cast<__float128>(a) * b;
  __float128 sum = product + c;
  const __float128 part = sum - product;
  const __float128 lost = (product - (sum - part)) + (c - part);
  if (lost < 0 || lost > 0) {
    unsigned __int128 bits = 0;
    std::memcpy(&bits, &sum, sizeof(sum));
    bits = ((lost < 0) == (sum < 0) ? bits : bits - 1) | 1;
    std::memcpy(&sum, &bits, sizeof(sum));
  }
  return static_cast<T>(sum);
}

#else

template <typename T>
T exact_fma(T a, T b, T c) {
  return std::fma(a, b, c);
}

#endif

}  // namespace lanewise::test
