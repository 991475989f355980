// Complex arithmetic, one element at a time.
#pragma once

#include <limits>

#include "src/core/simd/one_lane.h"
#include "src/core/simd/target.h"

namespace lanewise::LW_ISA {

template <class T>
LW_INLINE T absolute(T x) {
  return x < 0 ? -x : x;
}

// a + alpha * b. A real alpha never multiplies the other part, so 0 * inf cannot arise.
template <class T>
LW_INLINE Complex<T> complex_add(Complex<T> a, Complex<T> b, Complex<T> alpha) {
  const Complex<T> sum = {one_lane::fma(alpha.re, b.re, a.re), one_lane::fma(alpha.re, b.im, a.im)};
  if (alpha.im == 0) return sum;
  return {one_lane::fma(-alpha.im, b.im, sum.re), one_lane::fma(alpha.im, b.re, sum.im)};
}

// Not fused, so that it commutes, and z * conj(z) is real. g++ 12 fuses plain products here whatever its flags say.
template <class T>
LW_INLINE Complex<T> complex_multiply(Complex<T> a, Complex<T> b, Complex<T>) {
  const auto product = [](T x, T y) LW_INLINE_LAMBDA { return one_lane::fma(x, y, -T{0}); };
  return {product(a.re, b.re) - product(a.im, b.im), product(a.re, b.im) + product(a.im, b.re)};
}

// Moves z away from overflow and from the subnormals, by a power of two that it returns.
template <class T>
LW_INLINE T rescale(Complex<T>& z) {
  constexpr T kLarge = std::numeric_limits<T>::max() / 2;
  constexpr T kSmall = std::numeric_limits<T>::min() * T{0x1p60};
  const T size = larger(absolute(z.re), absolute(z.im));
  const T factor = size > kLarge ? T{0.5} : (size < kSmall ? T{0x1p60} : 1);
  z = {z.re * factor, z.im * factor};
  return factor;
}

// Smith's method: dividing through by b's larger part avoids squaring b. Division by zero is part by part.
template <class T>
LW_INLINE Complex<T> complex_divide(Complex<T> a, Complex<T> b, Complex<T>) {
  if (b.re == 0 && b.im == 0) return {a.re / T{0}, a.im / T{0}};
  const T undo = rescale(b) / rescale(a);
  if (absolute(b.re) < absolute(b.im)) {  // Multiply both by -i.
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const T ratio = b.im / b.re;
  const T divisor = one_lane::fma(b.im, ratio, b.re);
  return {one_lane::fma(a.im, ratio, a.re) / divisor * undo, one_lane::fma(-a.re, ratio, a.im) / divisor * undo};
}

}  // namespace lanewise::LW_ISA
