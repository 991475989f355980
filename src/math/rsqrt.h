#pragma once

#include "src/simd/vec.h"

namespace lanewise::LW_ISA {

struct Rsqrt {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return 1 / sqrt(x);
  }
};

}  // namespace lanewise::LW_ISA
