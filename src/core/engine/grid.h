// The iteration space of an operator, arranged as the rows and columns that kernels take.
//
// For an elementwise program any two loops can serve as rows and columns, and the grid picks those that make the best
// tiles. A program with reductions has true rows: the columns are the axes that it reduces, and the rows all others.
#pragma once

#include <cstdint>

#include "src/core/engine/loop_nest.h"
#include "src/core/runtime/tensor.h"

namespace lanewise {

// The axes along which a value changes. One that is the same in every row, say, is computed for one row and reused.
struct Variation {
  bool by_row, by_column;

  Variation operator|(Variation other) const { return {by_row || other.by_row, by_column || other.by_column}; }
  bool operator==(Variation other) const { return by_row == other.by_row && by_column == other.by_column; }
  bool by_element() const { return by_row && by_column; }
};

// A set of a tensor's axes. Bit 0 stands for the last axis, bit 1 for the one before, and so on.
using AxisSet = uint32_t;

// How one tensor lies in the grid.
struct Placement {
  ptrdiff_t row_stride, column_stride;
  Variation variation;
  bool is_scattered;  // Whether a true row spans several loops, so that no single column stride describes it.
};

class Grid {
 public:
  // For an elementwise program. All the tensors broadcast to `shape`, and the loops are ordered so that the first
  // tensor is visited in the order of its addresses.
  void cover_elements(const Shape& shape, const Tensor* tensors, size_t count);

  // For a program with true rows, each of which spans `row_axes`. The rows are visited in the order of their addresses
  // in tensor `leader`. With RowOrder::kAny, so are the elements within a row.
  enum class RowOrder { kRowMajor, kAny };
  void cover_rows(const Shape& shape, const Tensor* tensors, size_t count, AxisSet row_axes, size_t leader,
                  RowOrder order = RowOrder::kRowMajor);

  // For a family whose loops are not simply the tensors' axes, as with quantization groups. It fills `outer` itself,
  // and `inner` too if it has true rows, and then calls one of these.
  void arrange_elements(const Tensor* tensors);
  void arrange_rows(const Tensor* tensors, size_t leader, RowOrder order);

  // After cover_elements(), for a table: an input that is the same all along the outer loop. In [heads, tokens, 32] *
  // [tokens, 32], each head would read the whole table again, by when L1 has lost it. This cuts the rows into bands
  // that fit, and takes each band through all the heads.
  void keep_tables_in_l1(const Tensor* tensors);

  bool has_true_rows() const { return has_true_rows_; }
  size_t rows() const { return rows_; }  // The size of the innermost loop over rows. There may be loops around it.
  size_t columns() const { return columns_; }
  const Placement& operator[](size_t tensor) const { return placements_[tensor]; }

  // Whether rows() by columns() is all that there is, with no loop around it.
  bool is_one_rectangle() const { return outer.rank() <= (has_true_rows_ ? 1U : 2U); }

  // Whether some tensor is column-major in this grid: its row stride is one element, and its column stride more.
  bool is_transposed() const { return is_transposed_; }

  // Narrow rows, as in [H, W, 3] - [3], would leave most lanes idle. They are joined into one long row, for which any
  // broadcast input is first expanded into a slot.
  bool joins_rows() const { return joins_rows_; }
  static bool is_narrow(size_t columns, bool has_broadcast) {
    // Joining costs a copy, which pays only if a row's last register wastes a large share of its lanes. If nothing is
    // broadcast, and the rows merely have gaps between them, it pays only for the very shortest.
    constexpr size_t kNarrowRow = 64, kVeryNarrowRow = 8, kWholeRegisters = 16;
    return columns < (has_broadcast ? kNarrowRow : kVeryNarrowRow) && columns % kWholeRegisters != 0;
  }

  // In a turned grid, a register's lanes are neighbouring rows: slots are column-major, elementwise kernels get rows
  // and columns exchanged, and row operators use their kernels across rows. That spares a true row its horizontal work,
  // which is most of the time of a very short one, and spares rows that lie side by side a transpose. A family whose
  // kernels can go across calls turn_if_faster() after cover_rows(), with the number of F32 lanes in a register.
  void turn_if_faster(size_t lanes);
  bool is_turned() const { return is_turned_; }
  bool turns_short_rows() const { return is_turned_ && columns_ < kShortRow; }

  // Whether an input is constant within each row that a kernel is given. `input` holds the axes along which it changes,
  // and `call` those that the call iterates over. Joined rows reach the kernel as one row, and so do the values of a
  // call that has only one for each row, so in those two cases the input must be a scalar.
  bool is_uniform(Variation input, Variation call) const {
    if (!call.by_column || (is_turned_ && call.by_row)) return !input.by_row;
    return !input.by_column && !(joins_rows_ && input.by_row);
  }

  LoopNest outer;  // Over the rows, or without true rows, over all elements.
  LoopNest inner;  // Along a true row.

 private:
  static constexpr size_t kShortRow = 24;  // From here on, two transposes cost more than a row's horizontal work.

  void place(const Tensor* tensors, const Loop& rows, const Loop& columns);
  void lengthen_rows(size_t depth, size_t columns);

  bool has_true_rows_, is_transposed_, joins_rows_, is_turned_;
  bool lies_across_;  // Whether the leader of a grid with true rows is contiguous from row to row.
  size_t rows_, columns_;
  Placement placements_[kMaxTensors];
};

}  // namespace lanewise
