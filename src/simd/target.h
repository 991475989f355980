// Picks the backend of this translation unit, and names the namespace LW_ISA that holds all of its code.
#pragma once

#if defined(LW_TARGET_SCALAR)
#define LW_ISA scalar
#include "src/simd/scalar.h"
#elif defined(LW_TARGET_AVX2)
#define LW_ISA avx2
#include "src/simd/avx2.h"
#elif defined(LW_TARGET_AVX512)
#define LW_ISA avx512
#include "src/simd/avx512.h"
#elif defined(LW_TARGET_AVX512VBMI)
#define LW_ISA avx512vbmi
#include "src/simd/avx512.h"
#elif defined(LW_TARGET_NEON)
#define LW_ISA neon
#include "src/simd/neon.h"
#elif defined(LW_TARGET_NEONFP16)
#define LW_ISA neonfp16
#include "src/simd/neon.h"
#else
#error "Compile this file once per ISA, with LW_TARGET_<ISA> defined"
#endif
