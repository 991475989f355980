// Each operation of the SIMD layer as a plain function on arrays, so that backends can be compared.
#pragma once

#include <cstddef>

#include "src/core/base/isa_list.h"

namespace lanewise {

// The inputs on which src/core/simd/vec.h promises that all backends agree.
enum class Domain {
  kAnything,
  kNumbers,        // No NaN.
  kNonzeroLimit,   // b is neither NaN nor zero.
  kOrderedLimits,  // b <= c, with -0 below +0.
  kBelow2To31,
  kZeroInfinityOrNan,
  kModerate,  // |a| and its reciprocal are normal numbers.
};

struct Probe {
  const char* name;
  Domain domain;
  size_t output_size;  // Of one element. Those of 4 and 8 bytes are floats, whose NaN payloads are free.
  void (*run)(size_t count, const float* a, const float* b, const float* c, void* output);
};

struct Probes {
  const Probe* first;
  size_t count;
};

#define LW_DECLARE(id, name, ...) \
  namespace name {                \
  Probes probes();                \
  }
LW_ISAS(LW_DECLARE)
#undef LW_DECLARE

}  // namespace lanewise
