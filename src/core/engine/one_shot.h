// The fast path for small one-shot calls. A framework makes thousands of them for each token, nearly all of one
// elementwise kernel on plain matrices, where building a program would take longer than the kernel. This path reports
// no errors: whatever it does not recognise goes to the general path, which does.
#pragma once

#include <cstdint>

#include "src/core/base/datatype.h"
#include "src/core/engine/direct_call.h"
#include "src/core/engine/grid.h"

namespace lanewise {

// Gives the strides, in bytes, of a tensor that is broadcast to `shape` and seen as a matrix whose columns are the last
// axis. Returns false unless the layout is valid, and its strides are modest, not negative and evenly spaced by row.
bool find_matrix_strides(const lw_layout& layout, const lw_layout& shape, size_t element_size, Operand* operand);

// Fills a DirectCall's tile and operands, and `sizes`, from a one-shot's tensors, of which the output comes first.
// Their formats have been checked. Returns false unless they are small, valid matrices, and each input is either apart
// from the output or the very same.
template <size_t kTensors>
LW_INLINE bool read_matrices(const lw_tensor* const (&tensors)[kTensors], uint8_t* sizes, DirectCall* call) {
  constexpr size_t kMostElements = 4096;
  const lw_layout& shape = tensors[0]->layout;
  if (shape.rank > LW_MAX_RANK || (shape.rank != 0 && shape.dims == nullptr)) return false;
  size_t rows = 1, columns = 1;
  for (size_t i = 0; i < shape.rank; ++i) {
    rows *= columns, columns = shape.dims[i];
    if (columns - 1 >= kMostElements || rows * columns > kMostElements) return false;
  }

  // A single input may be expanded to any shape. Several must broadcast to exactly the output's, which is sure if one
  // of them has it.
  bool has_the_right_shape = kTensors == 2, has_no_gaps = true, has_broadcast = false;
  uintptr_t output_end = 0;
  const Operand& output = call->operands[0];
#pragma GCC unroll 4
  for (size_t k = 0; k < kTensors; ++k) {
    const lw_layout& layout = tensors[k]->layout;
    const size_t size = sizes[k] = static_cast<uint8_t>(element_size(tensors[k]->format.datatype));
    const auto start = reinterpret_cast<uintptr_t>(tensors[k]->data);
    if (start == 0 || (start & (size - 1)) != 0 || (layout.rank != 0 && layout.dims == nullptr)) return false;
    bool has_the_shape = layout.rank == shape.rank;
    for (size_t i = 0; k != 0 && has_the_shape && i < shape.rank; ++i) has_the_shape = layout.dims[i] == shape.dims[i];
    has_the_right_shape |= k != 0 && has_the_shape;

    Operand& operand = call->operands[k];
    operand = {static_cast<char*>(tensors[k]->data), 0, 0};
    uintptr_t end = start + size;
    if (has_the_shape && layout.strides == nullptr) {
      operand.row_stride = static_cast<ptrdiff_t>(columns * size), operand.column_stride = static_cast<ptrdiff_t>(size);
      end = start + rows * columns * size;
    } else if (layout.rank != 0) {
      if (!find_matrix_strides(layout, shape, size, &operand)) return false;
      end += static_cast<size_t>(operand.row_stride) * (rows - 1) +
             static_cast<size_t>(operand.column_stride) * (columns - 1);
      has_no_gaps &= operand.row_stride == operand.column_stride * static_cast<ptrdiff_t>(columns);
      has_broadcast |= (operand.row_stride == 0) != (operand.column_stride == 0);
    }

    if (k == 0) {
      output_end = end;
      if (output.column_stride != sizes[0] || (rows > 1 && magnitude(output.row_stride) < columns * size)) return false;
    } else if (start < output_end && reinterpret_cast<uintptr_t>(output.data) < end) {
      const bool is_the_output = operand.data == output.data && operand.row_stride == output.row_stride &&
                                 operand.column_stride == output.column_stride && size == sizes[0];
      if (!is_the_output) return false;
    }
  }
  call->tile = has_no_gaps ? Tile{1, rows * columns} : Tile{rows, columns};
  constexpr size_t kRowsWorthAPlan = 32;
  return has_the_right_shape && (call->tile.rows < kRowsWorthAPlan || !Grid::is_narrow(columns, has_broadcast));
}

// Runs the call if it can, and returns whether it has. The caller has made its family's usual checks, and found that
// the call is one elementwise operation, of this cost for each element.
template <size_t kTensors>
LW_INLINE bool run_directly(const Operation& operation, size_t cost, const lw_tensor* const (&tensors)[kTensors],
                            const lw_executor* executor) {
  uint8_t sizes[kTensors];
  DirectCall call;
  if (Threads(executor).check() != lw_status_success || !read_matrices(tensors, sizes, &call) ||
      !call.choose(operation, cost, sizes, 1, kTensors)) {
    return false;
  }
  call.make();
  return true;
}

}  // namespace lanewise
