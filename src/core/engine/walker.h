// One task's walk over its share of the grid, tile by tile, making the plan's calls.
#pragma once

#include "src/core/engine/plan.h"

namespace lanewise {

class Walker {
 public:
  Walker(const Plan& plan, const void* const* data, char* arena);

  // Steps [begin, end) of the grid's outer loops.
  void walk(size_t begin, size_t end);

  // Calls visit(rows) with the walk at each band of true rows that one tile can hold.
  template <class Visit>
  void for_each_band(size_t begin, size_t end, Visit visit) {
    for_each_run_of_rows(begin, end, [&](size_t rows) {
      for (row_ = 0; row_ < rows; row_ += plan_.tile_rows_) visit(smaller(plan_.tile_rows_, rows - row_));
    });
  }

  // For threads that share a row. Each makes a pass over one part of the band that `leader` is at, for a reduction or,
  // with no sink, for the stores. The leader merges their carries, which lie band after band, and makes the calls on
  // per-row values.
  void run_part(const Walker& leader, const Call* sink, size_t rows, size_t begin, size_t end, char* carries);
  void lead(const Call& call, size_t rows, size_t parts, char* carries);

 private:
  template <class Visit>
  void for_each_run_of_rows(size_t begin, size_t end, Visit visit) {
    const LoopNest& outer = plan_.grid.outer;
    outer.for_each_rectangle(begin, end, [&](const Rectangle& rectangle) {
      for (size_t line = 0; line < rectangle.rows; ++line) {
        for (size_t k = 0; k < plan_.tensor_count_; ++k) {
          corner_[k] = rectangle.offsets[k] + static_cast<ptrdiff_t>(line) * outer[1].strides[k];
        }
        visit(rectangle.columns);
      }
    });
  }

  void walk_tiles(size_t rows, size_t columns);
  void walk_passes(size_t rows);
  void run_pass(const Call* sink, size_t rows, size_t begin, size_t end, bool finishes);
  void run_per_row_calls(const Call* first, const Call* last, size_t rows, bool stores);

  void move_to(size_t column);
  void find_operands(const Call& call, Operand* operands) const;
  void make(const Call& call, const Tile& tile) const;
  void move_scattered(const Call& call, const Tile& tile, Operand* operands) const;

  const Plan& plan_;
  char* bases_[View::kBaseCount];
  ptrdiff_t corner_[kMaxTensors];  // Of the rectangle or run of rows being walked, in each tensor.
  size_t row_ = 0;                 // Of the present tile, counted from there.
};

}  // namespace lanewise
