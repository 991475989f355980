// The elements of an operator's tensors, seen as the rows and columns that kernels take.
//
// For an elementwise program any two loops will do, and the grid picks those that make the best tiles. A program with
// reductions has true rows: the axes that it reduces are the columns, and the others count the rows.
#pragma once

#include <cstdint>

#include "src/core/engine/loop_nest.h"
#include "src/core/runtime/tensor.h"

namespace lanewise {

// In which directions of a tile a value changes. It is computed only as often as that requires.
struct Variation {
  bool by_row, by_column;

  Variation operator|(Variation other) const { return {by_row || other.by_row, by_column || other.by_column}; }
  bool operator==(Variation other) const { return by_row == other.by_row && by_column == other.by_column; }
  bool by_element() const { return by_row && by_column; }
};

// Bit i stands for the axis that is i from the last.
using AxisSet = uint32_t;

// How one tensor lies in the grid.
struct Placement {
  ptrdiff_t row_stride, column_stride;
  Variation variation;
  bool is_scattered;  // Whether a row takes more than one loop, so that no column stride describes it.
};

class Grid {
 public:
  // All the tensors broadcast to `shape`. The first is the one whose addresses the loops follow.
  void cover_elements(const Shape& shape, const Tensor* tensors, size_t count);

  // The loops over the rows follow the addresses of tensor `leader`. Within a row, they follow them only if its
  // elements may come in any order.
  enum class RowOrder { kRowMajor, kAny };
  void cover_rows(const Shape& shape, const Tensor* tensors, size_t count, AxisSet row_axes, size_t leader,
                  RowOrder order = RowOrder::kRowMajor);

  // For loops that are not the tensors' axes: fill `outer`, and for rows `inner`, and then call one of these.
  void arrange_elements(const Tensor* tensors);
  void arrange_rows(const Tensor* tensors, size_t leader, RowOrder order);

  bool has_true_rows() const { return has_true_rows_; }
  size_t rows() const { return rows_; }  // Of one run that a single stride covers.
  size_t columns() const { return columns_; }
  const Placement& operator[](size_t tensor) const { return placements_[tensor]; }

  // Whether some tensor is contiguous down the rows, and not along them.
  bool is_transposed() const { return is_transposed_; }

  // Rows that would leave most lanes idle, as in [H, W, 3] - [3], are joined into one long row. Whatever broadcasts
  // must then be repeated in a slot.
  bool joins_rows() const { return joins_rows_; }

  // Whether an input that varies so is one value along each line of a call that varies so. A call on values that
  // change only from row to row takes them as one line.
  bool is_uniform(Variation input, Variation call) const {
    if (!call.by_column) return !input.by_row;
    return !input.by_column && !(joins_rows_ && input.by_row);
  }

  LoopNest outer;  // Over the rows, or without true rows, over all elements.
  LoopNest inner;  // Along a true row.

 private:
  void place(const Tensor* tensors, const Loop& rows, const Loop& columns);
  void lengthen_rows(size_t depth, size_t columns);

  bool has_true_rows_, is_transposed_, joins_rows_;
  size_t rows_, columns_;
  Placement placements_[kMaxTensors];
};

}  // namespace lanewise
