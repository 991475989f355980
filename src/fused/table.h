// The kernels of the fused operator, of which each ISA has a table, and their parameters.
#pragma once

#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"
#include "src/fused/instructions.h"

namespace lanewise {

inline constexpr OperatorName kFused("fused");

// The interpreter's parameters.
struct Code {
  const Instruction* instructions;
  uint8_t output_count, operand_count, temporary_count;
  uint32_t prefetched;  // Bit i says whether to prefetch operand i.
};

struct InterpreterKernels {
  Kernel interpret;  // An input may hold one F32 for each row.
  bool handles[opcodes::kCount];
};

}  // namespace lanewise
