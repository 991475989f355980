// The planner's second half: which values share a slot, how large a tile may be, and where each slot lies in the arena.
#include <algorithm>

#include "src/core/engine/planner.h"

namespace lanewise {
namespace {

constexpr size_t kTileBytes = 16384;    // For a tile's slots. It leaves half of a small L1 to the tensors.
constexpr size_t kTileElements = 2048;  // Enough that calls cost little beside their work.
constexpr size_t kMostRowsWithSlots = 512;
constexpr size_t kPerRowAlignment = 16;

// A transposed tensor is contiguous from row to row, so a tile needs this many rows to use its cache lines whole.
constexpr size_t kTransposedRows = 16, kTransposedColumns = 64;
constexpr size_t kTurnedRows = 32;  // In a turned grid the rows are the lanes, and this many fill a few registers.

// How many elements a tile should have, if its slots take this many bytes for each.
size_t area_for(size_t bytes_per_element) {
  // At 4 bytes an element or fewer, the full budget would give so large a tile that its share of the tensors would
  // overflow L1. Such slots get half the budget.
  const size_t area = bytes_per_element == 0
                          ? kTileElements
                          : kTileBytes / (bytes_per_element <= 4 ? 2 * bytes_per_element : bytes_per_element);
  return larger(area - area % kPieceGrain, kPieceGrain);
}

}  // namespace

size_t Planner::Footprint::most_rows(size_t columns) const {
  if (per_element + per_column != 0 && columns > kArenaBytes) return 0;
  const size_t once = fixed + per_column * columns, each_row = per_row + per_element * columns;
  if (once > kArenaBytes) return 0;
  return each_row == 0 ? SIZE_MAX : (kArenaBytes - once) / each_row;
}

size_t Planner::Footprint::most_columns(size_t rows) const {
  const size_t once = fixed + per_row * rows, each_column = per_column + per_element * rows;
  if (once > kArenaBytes) return 0;
  return each_column == 0 ? SIZE_MAX : (kArenaBytes - once) / each_column;
}

// Linear-scan allocation: a slot is free again after its last reader. A node's kernel can work in place, so its first
// result may take the slot of an input that it is the last to read, which keeps a chain within less of L1. A move
// cannot. Until lay_out_slots(), a view's offset is the index of its slot.
Planner::Footprint Planner::share_slots() {
  Footprint footprint;
  slot_count_ = 0;
  for (size_t index = 0; index < plan_.calls_.size(); ++index) {
    const Call& call = plan_.calls_[index];
    for (size_t i = 0; i < call.output_count; ++i) {
      View& view = plan_.views_[plan_.operands_[call.first_operand + i]];
      if (view.base != View::kArena) continue;
      const bool may_overwrite = i == 0 && call.node->works_in_place();
      size_t chosen = view.last_use == View::kForever ? slot_count_ : 0;
      for (; chosen < slot_count_; ++chosen) {
        const Slot& slot = slots_[chosen];
        if (slot.busy_until < index + (may_overwrite ? 1 : 0) && slot.size == view.size &&
            slot.variation == view.variation)
          break;
      }
      if (chosen == slot_count_) {
        ++slot_count_;
        const auto [by_row, by_column] = view.variation;
        size_t& with_columns = by_row ? footprint.per_element : footprint.per_column;
        (by_column ? with_columns : (by_row ? footprint.per_row : footprint.fixed)) += view.size;
        footprint.fixed += by_column ? kCacheLine : kPerRowAlignment;
      }
      slots_[chosen] = {view.last_use, 0, view.size, view.variation};
      view.offset = static_cast<uint16_t>(chosen);
    }
  }
  footprint.fixed += kCacheLine;
  return footprint;
}

// Whether more than one call goes over each tile. A tile must then fit L1 even if no slot limits it, so that the later
// calls find there what the first has read or written.
bool Planner::passes_tiles_between_calls() const {
  size_t count = 0;
  for (const Call& call : plan_.calls_) count += call.changes.by_row && call.extent.by_column ? 1 : 0;
  return count > 1;
}

size_t Planner::most_rows_in_tile(const Footprint& footprint, size_t columns, size_t area) const {
  size_t rows = smaller(grid_.rows(), footprint.most_rows(columns));
  if (rows <= 1) return rows;
  if (footprint.per_row != 0 && !grid_.joins_rows()) rows = smaller(rows, kMostRowsWithSlots);
  if (footprint.per_element != 0 || passes_tiles_between_calls()) {
    const size_t least = grid_.is_turned() ? kTurnedRows : (grid_.is_transposed() ? kTransposedRows : 1);
    rows = smaller(rows, larger(area / larger<size_t>(columns, 1), least));
  }
  // Joined rows and per-row values are vectorised over the rows, so the count should fill whole registers.
  const size_t grain = grid_.is_turned() && rows > kTurnedRows ? kTurnedRows : kTransposedRows;
  return rows > grain && rows < grid_.rows() ? rows - rows % grain : rows;
}

bool Planner::fit_elementwise_tile(const Footprint& footprint) {
  const size_t slot_bytes = footprint.per_element + footprint.per_column, area = area_for(slot_bytes);
  size_t columns = grid_.columns();
  if (slot_bytes != 0 || passes_tiles_between_calls()) {
    if (grid_.is_transposed() && footprint.per_element != 0) columns = smaller(columns, kTransposedColumns);
    // A row that is a little too long is better left whole than cut into a tile and a sliver.
    if (columns > area + area / 2 || footprint.most_rows(columns) == 0) columns = smaller(columns, area);
    if (footprint.most_rows(columns) == 0) columns = kTransposedColumns;
  }
  plan_.tile_columns_ = columns;
  plan_.tile_rows_ = most_rows_in_tile(footprint, columns, area);
  return plan_.tile_rows_ != 0;
}

bool Planner::fit_whole_rows(const Footprint& footprint) {
  // Each band has the fixed cost of its per-row calls, so a larger band is worth some misses in L1.
  constexpr size_t kBandBytes = kTileBytes * 3 / 2;
  const size_t without_slots = (footprint.per_row != 0 ? 4 : 2) * kTileElements;
  const size_t area =
      footprint.per_element == 0 ? without_slots : kBandBytes / larger(footprint.per_element, sizeof(float));
  plan_.tile_columns_ = grid_.columns();
  plan_.tile_rows_ = most_rows_in_tile(footprint, grid_.columns(), area);
  const size_t least = grid_.is_transposed() ? smaller(grid_.rows(), kTransposedRows / 2) : 1;
  return plan_.tile_rows_ >= (grid_.columns() > kPieceGrain ? least : 1);
}

bool Planner::fit_pieces(Footprint footprint) {
  footprint.per_row += round_up(plan_.carry_size_, sizeof(double));
  size_t rows = grid_.is_transposed() ? smaller(grid_.rows(), kTransposedRows) : 1;
  while (rows > 1 && footprint.most_columns(rows) < kPieceGrain) rows /= 2;
  const size_t wanted = larger(area_for(footprint.per_element + footprint.per_column) / rows, kPieceGrain);
  const size_t columns = smaller(wanted, footprint.most_columns(rows));
  plan_.tile_rows_ = rows;
  plan_.tile_columns_ = columns - columns % kPieceGrain;
  return plan_.tile_columns_ != 0;
}

void Planner::lay_out_slots() {
  size_t end = 0;
  const auto lay_out = [&](bool by_column, size_t alignment) {
    for (size_t i = 0; i < slot_count_; ++i) {
      Slot& slot = slots_[i];
      if (slot.variation.by_column != by_column) continue;
      slot.offset = static_cast<uint16_t>(end);
      const size_t elements = (slot.variation.by_row ? plan_.tile_rows_ : 1) * (by_column ? plan_.tile_columns_ : 1);
      end += round_up(elements * slot.size, alignment);
    }
  };
  lay_out(/*by_column=*/false, kPerRowAlignment);
  plan_.per_row_bytes_ = end;
  if (in_passes_) end += plan_.tile_rows_ * plan_.carry_size_;
  end = round_up(end, kCacheLine);
  lay_out(/*by_column=*/true, kCacheLine);

  for (View& view : plan_.views_) {
    if (view.base != View::kArena) continue;
    view.offset = slots_[view.offset].offset;
    if (view.is_column_major()) {
      view.column_stride = static_cast<ptrdiff_t>(plan_.tile_rows_ * view.size);
    } else if (view.variation.by_element()) {
      view.row_stride = static_cast<ptrdiff_t>(plan_.tile_columns_ * view.size);
    }
  }
}

// An elementwise call whose operands have no gaps between their rows takes them as one long row. So does a call on
// per-row values, which lets its kernel vectorise over the rows.
void Planner::flatten_calls() {
  const auto has_no_gaps = [&](ViewId id) {
    const View& view = plan_.views_[id];
    return static_cast<size_t>(view.row_stride) == static_cast<size_t>(view.column_stride) * grid_.columns();
  };
  const bool has_rows_to_join = plan_.tile_rows_ > 1 && plan_.tile_columns_ == grid_.columns();
  for (Call& call : plan_.calls_) {
    const ViewId* const operands = &plan_.operands_[call.first_operand];
    const bool needs_rows = call.node->works_along_rows();
    const bool can_join = has_rows_to_join && call.extent.by_row && !call.is_scattered() && !call.is_turned &&
                          std::all_of(operands, operands + call.operand_count, has_no_gaps);
    call.is_flat = !needs_rows && (can_join || !call.extent.by_column);
    call.takes_the_tile =
        call.extent.by_element() && !call.is_flat && !call.is_turned && !call.is_scattered() && !call.streams;
  }
}

// Lets a row function take over the call before its own: see RowFunction::with_previous_node. Operands are listed call
// after call, so those of the two are one list already. The outputs then no longer come first, which only the passes
// and the sharing of slots rely on. So this comes last, and is only for whole rows.
void Planner::join_calls() {
  const auto runs_as_it_is = [](const Call& call) { return call.kernel == call.node->kernel && !call.is_turned; };
  for (size_t index = 1; !in_passes_ && index < plan_.calls_.size(); ++index) {
    Call &first = plan_.calls_[index - 1], &second = plan_.calls_[index];
    const Node& node = *second.node;
    if (node.role != Role::kRowFunction || node.row_function->with_previous_node == nullptr) continue;
    if (first.node + 1 != &node || !runs_as_it_is(first) || !runs_as_it_is(second) || !(first.extent == second.extent))
      continue;
    second.kernel = node.row_function->with_previous_node;
    second.first_operand = first.first_operand;
    second.operand_count += first.operand_count;
    plan_.calls_.erase(--index);
  }
}

}  // namespace lanewise
