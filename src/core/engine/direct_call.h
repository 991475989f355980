// For a job of a few thousand elements, planning and walking tiles would take longer than the arithmetic. So if one
// kernel call can do the whole job, with no operand copied, the engine makes just that call. Plan::resolve() tries this
// first, and so does a small one-shot call (one_shot.h).
#pragma once

#include "src/core/engine/operation.h"
#include "src/core/runtime/threads.h"

namespace lanewise {

struct DirectCall {
  static constexpr size_t kMostOperands = 6;

  // Given the tile and the operands' strides, picks the operation's kernel for them. Returns false if the job is worth
  // sharing between threads, or if some operand would first have to be copied. `sizes` are the operands' element sizes,
  // and `cost` is that of an element. The operation must outlive this call.
  LW_INLINE bool choose(const Operation& operation, size_t cost, const uint8_t* sizes, size_t output_count,
                        size_t operand_count) {
    if (tile.columns >= thresholds.shared_cost || !Threads::is_small(tile.rows, tile.columns * cost)) return false;
    params = &operation.params;
    kernel = operation.kernel;
    uint32_t contiguous = 0, broadcast = 0;  // From column to column. Bit i stands for operand i.
#pragma GCC unroll 4
    for (size_t i = 0; i < operand_count; ++i) {
      contiguous |= (operands[i].column_stride == sizes[i] ? 1U : 0U) << i;
      broadcast |= (operands[i].column_stride == 0 ? 1U : 0U) << i;
    }
    const uint32_t all = (1U << operand_count) - 1, outputs = (1U << output_count) - 1;
    if (operation.role == Role::kStore) return true;
    if (operation.works_along_rows()) return choose_along_rows(operation, sizes, output_count, all & ~contiguous);

    // If every input is broadcast, a plan does better: it computes the result once, and fills the row with it.
    if ((contiguous & ~outputs) == 0) return false;
    broadcast >>= output_count;
    kernel = operation.kernel_for(operand_count - output_count, &broadcast);
    return (contiguous | broadcast << output_count) == all;
  }

  LW_INLINE void make() const {
    in_default_float_mode([this] { kernel(tile, operands, *params); });
  }

  Tile tile = {0, 0};
  Operand operands[kMostOperands];
  Kernel kernel;
  const Params* params;

 private:
  bool choose_along_rows(const Operation& operation, const uint8_t* sizes, size_t output_count, uint32_t strided);
};

}  // namespace lanewise
