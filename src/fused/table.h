// The kernels of the fused operator, of which each ISA has two tables, and their parameters.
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

// Loops for the commonest short chains, which then need no interpreter. The scalar backend has none.
struct CompoundKernels {
  // On F32. By kind, and by whether the second input, and the third, hold one value for each row. Not for kSelect.
  Kernel ternary[kTernaryCount][2][2];

  // Rotary embedding: from (a, b, cos, sin) to (a cos - b sin, b cos + a sin), with every step rounded. By the type of
  // a, b and the outputs, and then by whether cos and sin are F32 and not of that type.
  Kernel rotation[kUpToBf16][2];
  Kernel uneven_rotation;  // On F32, with a cos and a sin of its own for the second output.
};

}  // namespace lanewise
