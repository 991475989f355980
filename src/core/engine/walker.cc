#include "src/core/engine/walker.h"

#include <algorithm>
#include <bitset>

namespace lanewise {

inline void Walker::find_operands(const Call& call, Operand* operands) const {
  const ViewId* const ids = &plan_.operands_[call.first_operand];
  const View* const views = plan_.views_.begin();
  for (size_t i = 0, count = call.operand_count; i < count; ++i) {
    const View& view = views[ids[i]];
    operands[i] = {bases_[view.base] + view.offset, view.row_stride, view.column_stride};
  }
}

Walker::Walker(const Plan& plan, const void* const* data, char* arena) : plan_(plan) {
  for (size_t k = 0; k < plan.tensor_count_; ++k)
    bases_[View::kOrigins + k] = static_cast<char*>(const_cast<void*>(data[k]));
  bases_[View::kArena] = arena;
  bases_[View::kCarries] = arena + plan.per_row_bytes_;
  bases_[View::kNodes] = reinterpret_cast<char*>(plan.program_->nodes.begin());
}

void Walker::walk(size_t begin, size_t end) {
  const Grid& grid = plan_.grid;
  if (plan_.way_ == Plan::Way::kPasses) {
    for_each_band(begin, end, [&](size_t rows) { walk_passes(rows); });
  } else if (grid.is_one_rectangle() && end - begin == grid.outer.count()) {  // The usual small job needs no divisions.
    corner_ = grid.outer.origins();
    walk_tiles(grid.rows(), grid.columns());
  } else if (grid.has_true_rows()) {
    for_each_run_of_rows(begin, end, [&](size_t rows) { walk_tiles(rows, grid.columns()); });
  } else {
    grid.outer.for_each_rectangle(begin, end, [&](const Rectangle& rectangle) {
      corner_ = rectangle.offsets;
      walk_tiles(rectangle.rows, rectangle.columns);
    });
  }
  if (plan_.streams_) plan_.program_->casts().finish_streams();
}

// Goes down each column of tiles before it moves right, so that a value which is the same in every row is computed for
// the top tile and stays in its slot. Only the last tile in each direction can be smaller, so a value that was computed
// for the first is large enough for all the others.
void Walker::walk_tiles(size_t rows, size_t columns) {
  size_t column = 0;
  do {  // At least once, since an empty row still has a sum.
    for (row_ = 0; row_ < rows; row_ += plan_.tile_rows_) {
      move_to(column);
      const Tile tile = {smaller(plan_.tile_rows_, rows - row_), smaller(plan_.tile_columns_, columns - column)};
      for (const Call& call : plan_.calls_) {
        if (call.changes.by_row || (row_ == 0 && (call.changes.by_column || column == 0))) make(call, tile);
      }
    }
    column += plan_.tile_columns_;
  } while (column < columns);
}

// For rows that do not fit the arena. Per-row values are computed once, and keep their slots. Per-element values are
// computed again in each pass that needs them. Nothing is stored before the last pass, as an output may be an input.
void Walker::walk_passes(size_t rows) {
  const size_t columns = plan_.grid.columns();
  const Call* done = plan_.calls_.begin();
  for (const Call& call : plan_.calls_) {
    if (!call.is_reduction()) continue;
    run_per_row_calls(done, &call, rows, /*stores=*/false);
    done = &call + 1;
    const Reduction& reduction = *call.reduction;
    const auto progress = [&](size_t row) -> Progress& {
      return *reinterpret_cast<Progress*>(bases_[View::kCarries] + row * reduction.carry_size);
    };
    const size_t repeatable_rows = reduction.may_repeat ? (call.extent.by_row ? rows : 1) : 0;
    for (size_t row = 0; row < repeatable_rows; ++row) progress(row) = Progress::kFresh;
    for (bool repeats = true; repeats;) {
      run_pass(&call, rows, 0, columns, /*finishes=*/true);
      repeats = false;
      for (size_t row = 0; row < repeatable_rows; ++row) repeats |= progress(row) == Progress::kRepeat;
    }
  }
  run_per_row_calls(done, plan_.calls_.end(), rows, /*stores=*/false);
  run_pass(nullptr, rows, 0, columns, /*finishes=*/true);
  run_per_row_calls(plan_.calls_.begin(), plan_.calls_.end(), rows, /*stores=*/true);
}

// One pass over columns [begin, end). `sink` is the reduction that the pass computes, or null for the last pass, which
// stores the outputs. Only the calls that feed it are made. If `finishes` is false, the reduction leaves its state in
// the carries and writes no result.
void Walker::run_pass(const Call* sink, size_t rows, size_t begin, size_t end, bool finishes) {
  std::bitset<kMostViews> needed_views, needed_calls;
  for (size_t index = plan_.calls_.size(); index-- != 0;) {
    const Call& call = plan_.calls_[index];
    const ViewId* const operands = &plan_.operands_[call.first_operand];
    const bool is_per_element = call.extent.by_column && !call.is_reduction();
    const bool feeds = std::any_of(operands, operands + call.output_count, [&](ViewId id) { return needed_views[id]; });
    if (&call != sink && !(is_per_element && (feeds || (sink == nullptr && call.writes_tensor)))) continue;
    needed_calls[index] = true;
    for (size_t i = call.output_count; i < call.operand_count; ++i) needed_views[operands[i]] = true;
  }

  for (size_t column = begin; column < end; column += plan_.tile_columns_) {
    move_to(column);
    const size_t columns = smaller(plan_.tile_columns_, end - column);
    const Tile tile = {
        rows, columns, column, plan_.grid.columns(), column == begin, finishes && column + columns == end};
    for (size_t index = 0; index < plan_.calls_.size(); ++index) {
      if (needed_calls[index]) make(plan_.calls_[index], tile);
    }
  }
}

void Walker::run_per_row_calls(const Call* first, const Call* last, size_t rows, bool stores) {
  move_to(0);
  for (const Call* call = first; call != last; ++call) {
    if (!call->extent.by_column && call->writes_tensor == stores) make(*call, {rows, 1});
  }
}

void Walker::run_part(const Walker& leader, const Call* sink, size_t rows, size_t begin, size_t end, char* carries) {
  corner_ = leader.corner_;
  std::copy_n(leader.bases_[View::kArena], plan_.per_row_bytes_, bases_[View::kArena]);
  row_ = leader.row_;
  bases_[View::kCarries] = carries;
  run_pass(sink, rows, begin, end, /*finishes=*/false);
}

void Walker::lead(const Call& call, size_t rows, size_t parts, char* carries) {
  move_to(0);
  if (!call.extent.by_column) make(call, {rows, 1});
  if (!call.is_reduction()) return;
  Operand operands[kMostOperands];
  find_operands(call, operands);
  operands[call.output_count].data = carries;
  operands[call.output_count].column_stride = static_cast<ptrdiff_t>(rows * plan_.carry_size_);
  const Tile tile = {call.extent.by_row ? rows : 1, parts, 0, plan_.grid.columns()};
  call.reduction->merge_parts(tile, operands, call.node->params);
}

void Walker::move_to(size_t first_column) {
  const auto row = static_cast<ptrdiff_t>(row_), column = static_cast<ptrdiff_t>(first_column);
  for (size_t k = 0, count = plan_.tensor_count_; k < count; ++k) {
    const Placement& placement = plan_.grid[k];
    const ptrdiff_t along = placement.is_scattered ? 0 : column * placement.column_stride;
    bases_[View::kTiles + k] = bases_[View::kOrigins + k] + (corner_[k] + row * placement.row_stride + along);
  }
}

void Walker::make(const Call& call, const Tile& tile) const {
  if (unlikely(call.is_skipped || (tile.columns == 0 && call.extent.by_column && !call.is_reduction()))) return;
  Operand operands[kMostOperands];
  find_operands(call, operands);
  if (call.takes_the_tile) return call.kernel(tile, operands, call.node->params);

  Tile covered = adapt(call, tile, operands);
  if (unlikely(call.is_scattered())) return move_scattered(call, covered, operands);
  if (unlikely(call.streams)) {  // The elements before the output's first cache line are stored as usual.
    const size_t head =
        smaller(covered.columns, (0 - reinterpret_cast<uintptr_t>(operands[0].data)) % kCacheLine / sizeof(float));
    call.kernel({1, head}, operands, call.node->params);
    for (size_t i = 0; i < call.operand_count; ++i) operands[i].data = operands[i].at(0, head);
    covered.columns -= head;
    covered.streams = true;
  }
  call.kernel(covered, operands, call.node->params);
}

// A move between a slot and a scattered tensor, one whose rows span several loops. In that tensor, the tile's columns
// are a few rectangles of those loops. A rectangle's two axes and the tile's rows make three, but a move kernel takes
// only two. So this loops over the rectangle's outer axis or over the tile's rows, whichever is shorter. `far` is the
// tensor, and `near` the slot.
void Walker::move_scattered(const Call& call, const Tile& tile, Operand* operands) const {
  const LoopNest& inner = plan_.grid.inner;
  const size_t side = call.scatters ? 0 : 1;
  const size_t tensor = plan_.views_[plan_.operands_[call.first_operand + side]].base;
  const Operand far = operands[side], near = operands[1 - side];
  size_t done = 0;
  inner.for_each_rectangle(tile.start, tile.start + tile.columns, [&](const Rectangle& rectangle) {
    const Operand lines[] = {
        {far.data + (rectangle.offsets[tensor] - inner.origin(tensor)), inner[1].strides[tensor],
         inner[0].strides[tensor]},
        {near.at(0, done), static_cast<ptrdiff_t>(rectangle.columns) * near.column_stride, near.column_stride}};
    const ptrdiff_t row_strides[] = {far.row_stride, near.row_stride};
    const bool goes_by_line = rectangle.rows < tile.rows;
    for (size_t i = 0; i < (goes_by_line ? rectangle.rows : tile.rows); ++i) {
      for (size_t j = 0; j < 2; ++j) {
        const ptrdiff_t step = goes_by_line ? lines[j].row_stride : row_strides[j];
        operands[j ^ side] = {lines[j].data + static_cast<ptrdiff_t>(i) * step,
                              goes_by_line ? row_strides[j] : lines[j].row_stride, lines[j].column_stride};
      }
      call.kernel({goes_by_line ? tile.rows : rectangle.rows, rectangle.columns}, operands, call.node->params);
    }
    done += rectangle.rows * rectangle.columns;
  });
}

}  // namespace lanewise
