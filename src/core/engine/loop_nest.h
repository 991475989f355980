// Nested loops over several tensors at once, which can be sorted and merged until they are few and long.
#pragma once

#include <cstddef>

#include "src/core/engine/program.h"

namespace lanewise {

// Strides count bytes. A 4-bit element counts as a byte.
struct Loop {
  size_t size;
  ptrdiff_t strides[kMaxTensors];
};

// A range of iterations of the two innermost loops, and the byte offset of its start in each tensor.
struct Rectangle {
  size_t rows, columns;
  ptrdiff_t offsets[kMaxTensors];
};

// The iterations are numbered in the order in which the loops run, and a task is a range of those numbers.
class LoopNest {
 public:
  // Starts again with no loops.
  void start(size_t tensor_count);

  // Adds a loop around those so far. stride_of(k) gives tensor k's stride.
  template <class StrideOf>
  void add_outer(size_t size, StrideOf stride_of) {
    count_ *= size;
    if (size <= 1) return;
    Loop& loop = loops_[rank_++];
    loop.size = size;
    for (size_t k = 0; k < tensor_count_; ++k) loop.strides[k] = stride_of(k);
  }

  // Moves a tensor's first element.
  void shift(size_t tensor, ptrdiff_t bytes) { origin_[tensor] += bytes; }

  // Puts the loops in the order of one tensor's addresses.
  void sort(size_t leader);
  // Merges neighbours that are contiguous in every tensor. It pads the nest to two loops, with loops of size 1.
  void merge();
  void swap(size_t i, size_t j);
  // Shortens a loop to `size`, which must divide its length. A new outermost loop goes through those stretches.
  void split(size_t depth, size_t size);

  size_t tensor_count() const { return tensor_count_; }
  size_t count() const { return count_; }
  size_t rank() const { return rank_; }                                 // Not counting loops of size 1.
  const Loop& operator[](size_t depth) const { return loops_[depth]; }  // Innermost first.
  ptrdiff_t origin(size_t tensor) const { return origin_[tensor]; }
  const ptrdiff_t* origins() const { return origin_; }

  // Whether one stride takes a tensor through all the iterations.
  bool is_linear(size_t tensor) const;

  // Two 4-bit elements share a byte, which two tasks must not both write. If iteration `index` is the second half of a
  // byte in this dense 4-bit tensor, this returns the next iteration, and otherwise `index`.
  size_t byte_boundary(size_t index, size_t tensor) const;
  bool has_even_strides(size_t tensor) const;

  // The largest rectangle that starts at iteration `begin` and stays before `end`. Returns how many of that shape
  // follow each other along the third loop, this one included.
  size_t find_rectangle(size_t begin, size_t end, Rectangle* rectangle) const;

  template <class Visit>
  void for_each_rectangle(size_t begin, size_t end, Visit visit) const {
    for (Rectangle rectangle; begin < end;) {
      for (size_t left = find_rectangle(begin, end, &rectangle);;) {
        visit(rectangle);
        begin += rectangle.rows * rectangle.columns;
        if (--left == 0) break;
        for (size_t k = 0; k < tensor_count_; ++k) rectangle.offsets[k] += loops_[2].strides[k];
      }
    }
  }

 private:
  size_t tensor_count_, rank_, count_;
  ptrdiff_t origin_[kMaxTensors];
  Loop loops_[LW_MAX_RANK + 1];  // Quantization groups split one axis in two.
};

}  // namespace lanewise
