// WebAssembly with relaxed SIMD. src/core/runtime/cpu.cc offers it only if the engine's multiply-add rounds once.
#pragma once

#include "src/core/simd/wasm.h"

namespace lanewise::LW_ISA::native {

LW_INLINE Floats fma(Floats a, Floats b, Floats c) {
  return Floats(wasm_f32x4_relaxed_madd(v128_t(a), v128_t(b), v128_t(c)));
}
LW_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) {
  return Doubles(wasm_f64x2_relaxed_madd(v128_t(a), v128_t(b), v128_t(c)));
}

// Engines differ only for a mask whose bits are mixed.
template <class Mask, class R>
LW_INLINE R select(Mask mask, R if_set, R if_clear) {
  return R(wasm_i32x4_relaxed_laneselect(v128_t(if_set), v128_t(if_clear), v128_t(mask)));
}

}  // namespace lanewise::LW_ISA::native
