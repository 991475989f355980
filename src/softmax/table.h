// The kernels of softmax, of which each ISA has a table, and their parameters.
#pragma once

#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"

namespace lanewise {

inline constexpr OperatorName kSoftmax("softmax");

struct SoftmaxParams {
  float multiplier;
  bool zeroes_masked_rows;
};

// On F32. The inputs are x, and a tensor whose next rows are prefetched while the exponentials are computed.
struct SoftmaxKernels {
  RowFunction softmax, log_softmax;
};

}  // namespace lanewise
