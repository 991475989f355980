// What vectors of F16 have beyond vec.h. Only neonfp16 computes in F16.
#pragma once

#include "src/core/simd/vec.h"

namespace lanewise::LW_ISA {

template <size_t N>
using F16 = Vec<native::Float16, N>;

// 2 - a b, rounded once, and 2 for zero times infinity. A multiply-add overwrites its addend, and so needs a copy of a
// constant one first. This needs none.
template <size_t N>
LW_INLINE F16<N> two_less_product(F16<N> a, F16<N> b) {
  return each<F16<N>>(LW_NATIVE(two_less_product), a, b);
}

// Within 2^-8 of the result, and exact at zero and infinity.
template <size_t N>
LW_INLINE F16<N> estimate_reciprocal(F16<N> x) {
  return each<F16<N>>(LW_NATIVE(estimate_reciprocal), x);
}

template <size_t N>
LW_INLINE F16<N> to_half(Vec<int16_t, N> x) {
  return each<F16<N>>(LW_NATIVE(to_half), x);
}

}  // namespace lanewise::LW_ISA
