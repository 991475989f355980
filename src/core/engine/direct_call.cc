#include "src/core/engine/direct_call.h"

namespace lanewise {

// Bit i of `strided` says that the columns of operand i are not contiguous.
bool DirectCall::choose_along_rows(const Operation& operation, const uint8_t* sizes, size_t output_count,
                                   uint32_t strided) {
  // Kernels store the results of several rows as one vector, so a per-row output must be contiguous from row to row.
  const bool is_reduction = operation.role == Role::kReduction;
  for (size_t i = is_reduction ? 0 : 1; i < output_count; ++i) {
    if (operands[i].column_stride != 0 || (tile.rows > 1 && operands[i].row_stride != sizes[i])) return false;
    operands[i].row_stride = sizes[i];
    strided &= ~(1U << i);
  }
  if (!is_reduction) return strided == 0;

  const size_t carry = output_count, input = carry + 1;
  if ((strided >> input & 1) == 0) return true;
  kernel = operation.reduction->across_rows;
  return kernel != nullptr && operands[input].row_stride == sizes[input] && operands[input].column_stride != 0;
}

}  // namespace lanewise
