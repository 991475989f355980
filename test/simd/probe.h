// Each operation of the SIMD layer as a plain function on arrays, so that backends can be compared.
#pragma once

#include <cstddef>

namespace lanewise {

// The inputs on which src/simd/vec.h promises that all backends agree.
enum class Domain {
  kAnything,
  kNumbers,        // No NaN.
  kNonzeroLimit,   // b is neither NaN nor zero.
  kOrderedLimits,  // b <= c, with -0 below +0.
  kBelow2To31,
};

struct Probe {
  const char* name;
  Domain domain;
  size_t output_size;  // Of one element. Those of 4 bytes are floats, whose NaN payloads are free.
  void (*run)(size_t count, const float* a, const float* b, const float* c, void* output);
};

struct Probes {
  const Probe* first;
  size_t count;
};

// clang-format off
namespace scalar { Probes probes(); }
namespace avx2   { Probes probes(); }
namespace avx512 { Probes probes(); }
namespace neon   { Probes probes(); }
// clang-format on

}  // namespace lanewise
