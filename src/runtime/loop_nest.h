// The loop planner: turns the dimensions that several operands share into as few and as large rectangles as it can.
#pragma once

#include <cstddef>

#include "src/kernels/tables.h"
#include "src/runtime/tensor.h"

namespace lanewise {

// Operand 0 is the one that is written, if any is.
inline constexpr size_t kMaxOperands = 4;

struct Dimension {
  size_t size;
  ptrdiff_t strides[kMaxOperands];

  ptrdiff_t stride(size_t operand) const { return size > 1 ? strides[operand] : 0; }
};

// Where a rectangle lies in one operand, in elements from its pointer.
struct Placement {
  ptrdiff_t offset;
  Steps steps;

  ptrdiff_t at(size_t row, size_t column) const {
    return offset + static_cast<ptrdiff_t>(row) * steps.row + static_cast<ptrdiff_t>(column) * steps.column;
  }
  Placement from(size_t row, size_t column) const { return {at(row, column), steps}; }
};

struct Rectangle {
  Extent extent;
  Placement operands[kMaxOperands];
};

// Elements are numbered in the order of the loops, and a task is a range of those numbers.
class LoopNest {
 public:
  enum class Order {
    kLogical,    // As added, for results that must not depend on strides.
    kAscending,  // By the leading operand's addresses.
    kFastest,    // Ascending along the innermost loop, with a transposed input's contiguous dimension next.
  };

  // Starts again with no dimensions.
  void clear();
  // Adds a dimension inside those added so far.
  void add(const Dimension& dimension);
  // Starts again with the dimensions of the first tensor, to which the others broadcast.
  void assign(const Tensor* const* tensors, size_t count);
  // Moves the first element by `count` of the strides.
  void shift(const ptrdiff_t (&strides)[kMaxOperands], size_t count);
  // Sorts the loops by the strides of operand `leader`, and merges neighbours that are contiguous in every operand.
  void plan(Order order, size_t leader = 0);

  size_t count() const { return count_; }
  const Dimension& columns() const { return loops_[0]; }
  const Dimension& rows() const { return loops_[1]; }

  // Cutting ranges at multiples of this keeps rectangles whole.
  size_t grain() const { return grain_; }

  // The start of a range, moved up so that it shares no byte of a dense 4-bit operand with the range before it.
  size_t byte_boundary(size_t index, size_t operand) const;

  // Whether some operand is not read in order along the columns.
  bool is_transposed() const;
  bool has_even_strides(size_t operand) const;

  // The largest rectangle that starts at element `begin` and stays before `end`.
  Rectangle rectangle_at(size_t begin, size_t end) const;

  template <class Visit>
  void for_each_rectangle(size_t begin, size_t end, Visit&& visit) const {
    while (begin < end) {
      const Rectangle rectangle = rectangle_at(begin, end);
      visit(rectangle);
      begin += rectangle.extent.rows * rectangle.extent.columns;
    }
  }

 private:
  void sort(size_t leader);
  void merge();
  void bring_transposed_inward();
  size_t choose_grain() const;

  size_t rank_, count_, grain_;
  Dimension loops_[LW_MAX_RANK + 1];  // Innermost first. Quantization groups split one dimension in two.
  ptrdiff_t origin_[kMaxOperands];
};

}  // namespace lanewise
