// Executes a plan for one task: it visits the task's range of the grid, and makes the plan's calls on each tile.
#pragma once

#include "src/core/engine/plan.h"

namespace lanewise {

class Walker {
 public:
  Walker(const Plan& plan, const void* const* data, char* arena);

  // Iterations [begin, end) of the grid's outer loops.
  void walk(size_t begin, size_t end);

  // Moves to each band of true rows in turn, and calls visit(its height).
  template <class Visit>
  void for_each_band(size_t begin, size_t end, Visit visit) {
    for_each_run_of_rows(begin, end, [&](size_t rows) {
      for (row_ = 0; row_ < rows; row_ += plan_.tile_rows_) visit(smaller(plan_.tile_rows_, rows - row_));
    });
  }

  // These two let threads share the rows of one band. The leader is the calling thread's walker, which is at that band
  // and holds its per-row values. Each task calls run_part(), which makes one pass over columns [begin, end). The
  // leader then calls lead(), which merges the parts' carries if the call is a reduction, or makes the call if it is on
  // per-row values. The carries are ordered by part, and then by row.
  void run_part(const Walker& leader, const Call* sink, size_t rows, size_t begin, size_t end, char* carries);
  void lead(const Call& call, size_t rows, size_t parts, char* carries);

 private:
  template <class Visit>
  void for_each_run_of_rows(size_t begin, size_t end, Visit visit) {
    const LoopNest& outer = plan_.grid.outer;
    corner_ = line_corner_;
    outer.for_each_rectangle(begin, end, [&](const Rectangle& rectangle) {
      for (size_t line = 0; line < rectangle.rows; ++line) {
        for (size_t k = 0; k < plan_.tensor_count_; ++k) {
          line_corner_[k] = rectangle.offsets[k] + static_cast<ptrdiff_t>(line) * outer[1].strides[k];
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
  const ptrdiff_t* corner_ = nullptr;   // Where the rectangle being walked starts, in each tensor.
  ptrdiff_t line_corner_[kMaxTensors];  // Holds that, for a run of true rows.
  size_t row_ = 0;                      // The present tile's first row within that rectangle.
};

}  // namespace lanewise
