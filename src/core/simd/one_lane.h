// Operations on plain numbers, with the bits that every backend must give.
#pragma once

#include "src/core/base/inline.h"
#include "src/core/base/software_fma.h"

namespace lanewise::LW_ISA::one_lane {

// The target's instruction, or else the same bits from software. Kernels use this and never __builtin_fma, which
// without the instruction is a call to the C library. Some 32-bit Arm cores have it for floats alone; bit 3 of __ARM_FP
// stands for doubles.
#if defined(__FP_FAST_FMA) || defined(__FMA__) || (defined(__ARM_FEATURE_FMA) && (__ARM_FP & 8) != 0)
LW_INLINE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
LW_INLINE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
#else
// Kernels use it in thousands of places, and a call is cheap beside its conversions.
[[gnu::noinline, gnu::const]] inline float fma(float a, float b, float c) { return software_fma(a, b, c); }
LW_INLINE double fma(double a, double b, double c) { return software_fma(a, b, c); }
#endif

LW_INLINE float sqrt(float x) { return __builtin_sqrtf(x); }
LW_INLINE double sqrt(double x) { return __builtin_sqrt(x); }

// Passes NaN on, and puts -0 below +0.
template <class T>
LW_INLINE T minimum(T a, T b) {
  if (a == b) return __builtin_signbit(a) ? a : b;
  return a < b ? a : (b < a ? b : a + b);
}

}  // namespace lanewise::LW_ISA::one_lane
