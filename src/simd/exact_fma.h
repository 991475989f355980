// a * b + c with one rounding, on plain numbers: the target's instruction, or else the same bits from software. Kernels
// use this and never __builtin_fma, which without the instruction is a call to the C library.
#pragma once

#include "src/base/inline.h"
#include "src/base/software_fma.h"

namespace lanewise::LW_ISA {

// Some 32-bit Arm cores have the instruction for floats alone; bit 3 of __ARM_FP stands for doubles.
#if defined(__FP_FAST_FMA) || defined(__FMA__) || (defined(__ARM_FEATURE_FMA) && (__ARM_FP & 8) != 0)
LW_INLINE float exact_fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
LW_INLINE double exact_fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
#else
// Kernels use it in thousands of places, and a call is cheap beside its conversions.
[[gnu::noinline, gnu::const]] inline float exact_fma(float a, float b, float c) { return software_fma(a, b, c); }
LW_INLINE double exact_fma(double a, double b, double c) { return software_fma(a, b, c); }
#endif

}  // namespace lanewise::LW_ISA
