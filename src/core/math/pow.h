// a^b, with the special values of C's powf.
#pragma once

#include "src/core/math/polynomial.h"
#include "src/core/simd/exponent.h"

namespace lanewise::LW_ISA {

// x^0.5, correctly rounded. Unlike sqrt, powf gives +0 for -0, and +inf for -inf.
struct PowHalf {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return select(x != -kInfinity, sqrt(x + 0), kInfinity);
  }
};

// x^3, as in GELU's tanh form. In F64 the square is exact, and the cube has 29 bits to spare.
struct Cube {
  template <class V>
  LW_INLINE V operator()(V x) const {
    const auto wide = to_double(x);
    return to_float(wide * wide * wide);
  }
};

// |a|^b = 2^t, with t = b log2 |a|. The absolute error of t becomes the relative error of the result, and |t| reaches
// 150, so the logarithm needs about 33 bits. F64 lanes supply them with no table, and in no more instructions than
// pairs of F32 values would take.
//
// Before its one rounding to F32 the result is within 0.1 ULP, so it is exact wherever F32 holds the true one.
// Bound: below 1 ULP. Worst sampled: 0.57 ULP, at a = 0x1.7c1dfp-1 and b = -0x1.1ba11p+8.
struct Pow {
  template <class V>
  LW_INLINE V operator()(V a, V b) const {
    constexpr size_t kGroup = V::kRegisters % kUnroll == 0 ? kUnroll : 1;
    V y;
    repeat<V::kRegisters / kGroup>([&](auto group) LW_INLINE_LAMBDA {
      constexpr size_t kFirst = group * kGroup;
      auto part = of_registers(slice<kFirst, kGroup>(a), slice<kFirst, kGroup>(b));
      repeat<kGroup>([&](auto i) LW_INLINE_LAMBDA { y.regs[kFirst + i] = part.regs[i]; });
    });
    return y;
  }

 private:
  // Hundreds of instructions, beside which a call costs little. So all kernels share two copies: wide and narrow.
  template <size_t N>
  [[gnu::noinline]] static F32<N> of_registers(F32<N> a, F32<N> b) {
    auto [mantissa, exponent] = split_exponent(abs(a));
    F32<N> y = to_float(exp2(to_double(b) * (to_double(exponent) + log2_near_one(to_double(mantissa - 1)))));
    if (any(0 >= a)) y = apply_sign(y, a, b);
    // Each special exponent is 3 or NaN, or has no mantissa bit set, and so equals its exponent field alone.
    const F32<N> exponent_field = as<float>(bits_of(b) & bit_cast<int32_t>(kInfinity));
    if (unlikely(any(is_nan(b) | (exponent_field >= abs(b)) | ((b >= 3) & (3 >= b)))))
      y = apply_special_exponents(y, a, b);
    return y;
  }

  // log2(1 + f) = 2 atanh(s) / ln 2, with s = f / (f + 2), for f in [-1/4, 1/2].
  template <class W>
  LW_INLINE static W log2_near_one(W f) {
    const W s = f / (f + 2);
    return s * polynomial(s * s, WideCoefficients::kLog2);
  }

  // 2^t = 2^n 2^(t - n), with n the integer nearest to t. At the limit, F32 has long since overflowed or underflowed.
  template <class W>
  LW_INLINE static W exp2(W t) {
    constexpr double kLimit = 200;
    constexpr double kShift = 0x1.8p52 + 1023;  // As kRoundingShift, for F64, and with the exponent field's bias.
    t = at_most(at_least(t, -kLimit), kLimit);
    const W shifted = t + kShift;
    return as<double>(bits_of(shifted) << 52) * polynomial(t - (shifted - kShift), WideCoefficients::kExp2);
  }

  // From y = |a|^b: an odd b passes a's sign on, and a finite negative a has no fractional power.
  template <class V>
  LW_INLINE static V apply_sign(V y, V a, V b) {
    const V to_even = abs(fma(round<Rounding::kNearestEven>(b * 0.5f), -2, b));  // 1 if b is odd; NaN if infinite.
    y = select(to_even >= 1, with_sign(y, a), y);
    return select((a < 0) & (a > -kInfinity) & (to_even > 0) & (to_even < 1), __builtin_nanf(""), y);
  }

  // Exponents 2, 3, -1 and 0.5 have short cuts for a scalar, whose bits a tensor of them must give too.
  // And a^0, 1^b and (-1)^inf are 1, where t may have been NaN.
  template <class V>
  LW_INLINE static V apply_special_exponents(V y, V a, V b) {
    y = select(b != 2, y, a * select(b != 2, 0, a));  // The squares of other lanes might be subnormal, and so slow.
    y = select(b != 3, y, Cube()(select(b != 3, 0, a)));
    y = select(b != -1, y, 1 / a);
    y = select(b != 0.5f, y, PowHalf()(a));
    return select((b != 0) & (a != 1) & ((a != -1) | (abs(b) != kInfinity)), y, 1);
  }
};

}  // namespace lanewise::LW_ISA
