// Includes the backend of this translation unit. The build compiles it once for each ISA of src/core/base/isa_list.h,
// and defines LW_ISA as the namespace that holds all of its code, and LW_BACKEND as the name of a header in this
// folder.
#pragma once

#if !defined(LW_ISA) || !defined(LW_BACKEND)
#error "Compile this file once per ISA, with flags such as -DLW_ISA=avx2 -DLW_BACKEND=avx2 -DLW_TARGET_AVX2"
#endif

#define LW_QUOTE(text) #text
#define LW_EXPAND_AND_QUOTE(text) LW_QUOTE(text)
// clang-format off
#include LW_EXPAND_AND_QUOTE(src/core/simd/LW_BACKEND.h)
// clang-format on
