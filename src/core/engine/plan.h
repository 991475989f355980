// A program resolved for one set of shapes and strides: the size of a tile, and the list of kernel calls that computes
// one tile. planner.cc makes it at reshape, and plan.cc runs it.
#pragma once

#include <cstdint>
#include <utility>

#include "src/core/engine/direct_call.h"
#include "src/core/engine/grid.h"
#include "src/core/engine/program.h"
#include "src/core/runtime/threads.h"

namespace lanewise {

// Each task has an arena on its stack, for the slots that hold a tile's intermediate values. A tile usually takes less
// than half of it, and so stays in L1. The rest lets a longer row stay whole, and holds the largest fused graphs.
inline constexpr size_t kArenaBytes = 36864;

// Where a value lies: its strides, and its offset from one of the base addresses that a walker keeps up to date.
struct View {
  enum Base : uint8_t {
    kTiles = 0,                       // Plus a tensor's index: the present tile in that tensor.
    kOrigins = kTiles + kMaxTensors,  // Plus a tensor's index: its data pointer.
    kArena = kOrigins + kMaxTensors,  // Then the view is a slot.
    kCarries,                         // The reductions' carries, within the arena.
    kNodes,                           // The program's nodes, which hold its constants.
    kBaseCount
  };

  ptrdiff_t row_stride, column_stride;
  uint16_t offset;
  uint16_t last_use;  // The last call that reads a slot; kForever if every tile, or every pass, needs what it holds.
  uint8_t base;
  uint8_t size;  // Of an element.
  Variation variation;

  bool is_tensor() const { return base < kOrigins; }
  bool is_column_major() const { return variation.by_element() && row_stride == size && column_stride != size; }

  static constexpr uint16_t kForever = UINT16_MAX;
};

using ViewId = uint16_t;
inline constexpr size_t kMostViews = 1024;  // In any plan. It has no more calls than that either.

// One kernel call that the walker makes for each tile.
struct Call {
  Kernel kernel;
  const Node* node;            // For its params.
  const Reduction* reduction;  // Null unless it is one.
  uint16_t first_operand;      // In Plan::operands_.
  uint8_t operand_count, output_count;
  Variation extent;     // The axes that the call iterates over; the others count as size 1.
  Variation changes;    // The axes along which its results change. Tiles that differ on no such axis share a call.
  bool takes_the_tile;  // Whether its kernel gets the tile and the views unchanged, which is the usual case.
  bool is_flat : 1;     // Whether its rows have no gaps, and are passed as one long row.
  bool is_turned : 1;   // Whether its kernel gets rows and columns exchanged: see Grid::is_turned.
  bool writes_tensor : 1, streams : 1;
  bool scatters : 1, gathers : 1;  // For a move: whether its output, or its input, is a scattered tensor.
  bool is_skipped : 1;             // See Plan::leave_out.

  bool is_reduction() const { return reduction != nullptr; }
  bool is_scattered() const { return scatters || gathers; }
};

// Returns the tile that a call's kernel gets: an axis that the call does not iterate over has size 1. A call on per-row
// values would thus get a single column, which does not vectorise, so it gets them as one row instead, and the
// operands' strides are changed to match.
inline Tile adapt(const Call& call, const Tile& tile, Operand* operands) {
  const size_t rows = call.extent.by_row ? tile.rows : 1;
  if (call.is_turned) {
    for (size_t i = 0; i < call.operand_count; ++i) std::swap(operands[i].row_stride, operands[i].column_stride);
    return {tile.columns, rows};
  }
  if (call.extent.by_column) {
    if (call.is_flat) return {1, rows * tile.columns};
    return {rows, tile.columns, tile.start, tile.row_length, tile.is_first, tile.is_last};
  }
  if (!call.is_flat) return {rows, 1};
  for (size_t i = 0; i < call.operand_count; ++i) operands[i].column_stride = operands[i].row_stride;
  return {1, rows};
}

class Plan {
 public:
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  // Plans for `grid`, which the caller has set. The program must outlive the plan.
  lw_status resolve(const Program& program, const Tensor* tensors);

  // The same, for use with run_range(). It never picks a direct call, as that cannot run only a part of the grid.
  lw_status resolve_for_ranges(const Program& program, const Tensor* tensors);

  // Sets the grid too, for an elementwise program whose first tensor is its only output.
  lw_status resolve_elementwise(const Program& program, const Tensor* tensors, size_t count) {
    grid.cover_elements(tensors[0].shape, tensors, count);
    return resolve(program, tensors);
  }

  // For tensors with no elements.
  lw_status resolve_nothing() {
    way_ = Way::kNothing;
    return kOk;
  }

  // With Program::assumes_apart: whether these pointers give an output the place of an input that the plan reads after
  // it has written there. The program must then be resolved again, without that assumption.
  bool would_overwrite_an_input(const void* const* data) const;

  // One pointer for each tensor.
  void bind(const void* const* data);

  // Some operators learn only at setup that an optional tensor is absent. Bit i of `tensors` says that tensor i is, and
  // the casts and moves that touch it are then skipped. A row function still gets the operand, and must ignore it.
  void leave_out(uint32_t tensors);

  void run(const Threads& threads) const {
    if (way_ == Way::kDirect) return direct_.make();
    if (way_ != Way::kNothing) run_in_tasks(threads);
  }

  // Runs iterations [begin, end) of the grid's outer loops on other data, on this thread. The plan must come from
  // resolve_for_ranges().
  void run_range(const void* const* data, size_t begin, size_t end) const;

  Grid grid;

 protected:
  Plan(List<Call> calls, List<ViewId> operands, List<View> views) : calls_(calls), operands_(operands), views_(views) {}

 private:
  friend class Planner;
  friend class Walker;

  enum class Way : uint8_t {
    kNothing,  // There are no elements.
    kDirect,   // See direct_call.h.
    kTiles,    // Each tile goes through all the calls once.
    kPasses,   // A row does not fit the arena. Each reduction makes a pass over its pieces, and a last pass stores.
  };

  static constexpr uint8_t kNoTensor = UINT8_MAX;

  bool resolve_directly(const Program& program);
  bool has_rows_to_share() const;
  bool shares_rows(const Threads& threads) const;
  void run_in_tasks(const Threads& threads) const;
  void run_sharing_rows(const Threads& threads) const;

  Way way_;
  DirectCall direct_;
  uint8_t direct_tensors_[DirectCall::kMostOperands];  // Which tensor each of its operands is, or kNoTensor.
  const Program* program_;
  size_t tensor_count_;
  const void* data_[kMaxTensors];

  List<Call> calls_;
  List<ViewId> operands_;
  List<View> views_;
  size_t tile_rows_, tile_columns_;
  size_t per_row_bytes_;  // The size of the slots of per-row values, which come first in the arena.
  size_t carry_size_;     // For each row. The carries follow those slots.
  int packed_output_;     // The index of a 4-bit output, whose bytes no two tasks may share, or -1.
  bool streams_;
  uint16_t assumed_apart_[kMaxTensors];  // For each output: bit k is set if it must not be tensor k.
};

// A plan with its storage.
template <size_t kCalls, size_t kViews = 2 * kCalls, size_t kOperands = 4 * kCalls>
class PlanOf : public Plan {
 public:
  static_assert(kCalls <= kMostViews && kViews <= kMostViews);
  PlanOf() : Plan(List(call_storage_), List(operand_storage_), List(view_storage_)) {}

 private:
  Call call_storage_[kCalls];
  ViewId operand_storage_[kOperands];
  View view_storage_[kViews];
};

}  // namespace lanewise
