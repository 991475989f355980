// The kernels of select, of which each ISA has a table.
#pragma once

#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"

namespace lanewise {

inline constexpr OperatorName kSelect("select");

struct SelectKernels {
  Kernel select[kSizeClasses];  // Any input may hold one value for each row.
};

}  // namespace lanewise
