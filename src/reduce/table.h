// The kernels of the reductions, of which each ISA has a table, and their parameters.
#pragma once

#include "src/core/base/elements.h"
#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"
#include "src/reduce/kinds.h"

namespace lanewise {

struct SumParams {
  bool is_mean;
  Quantization codes;  // Of a quantized input.
};

// For any and all: an element is false if its bits under the mask are `zero`.
struct TruthParams {
  uint64_t zero, mask;
};

// Mostly by the type of the input.
struct ReduceKernels {
  Reduction any[kSizeClasses], all[kSizeClasses];  // They give 1 or 0 in an integer of the input's size.
  Reduction sum[kUpToQu8];  // Floats and codes to F32, which also gives their mean; S64 to itself.
  Reduction minimum[kUpToS64], maximum[kUpToS64];  // Each type to itself.
  Reduction argmin[kUpToS64], argmax[kUpToS64];    // F32 and S64 to S64.
  Reduction sum_of_squares, largest_magnitude;     // Of F32, for fused graphs. Null in the scalar backend.
};

}  // namespace lanewise
