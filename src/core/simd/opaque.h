#pragma once

#include "src/core/base/inline.h"

namespace lanewise::LW_ISA::native {

// Hides where an x86 register came from. Given F16 values that were widened, clang compares the narrow ones instead,
// one lane at a time; and it narrows straight to memory, which is slower on AMD. g++ loads an operand again for each
// use.
template <class R>
LW_INLINE R opaque(R reg) {
  asm("" : "+v"(reg));
  return reg;
}

}  // namespace lanewise::LW_ISA::native
