// A program resolved for one set of shapes and strides: the size of a tile, and the list of kernel calls that computes
// one. planner.cc makes it, and plan.cc runs it.
#pragma once

#include <cstdint>

#include "src/core/engine/grid.h"
#include "src/core/engine/program.h"
#include "src/core/runtime/threads.h"

namespace lanewise {

// Each task has an arena on its stack, for the slots that hold a tile's values between calls. Tiles usually need less
// than half, which stays in L1. All of it serves a row that just fits, or the largest fused graphs.
inline constexpr size_t kArenaBytes = 36864;

// Where a value lies, as an offset from one of a task's base addresses.
struct View {
  enum Base : uint8_t {
    kTiles = 0,                       // Plus a tensor's index: the present tile in that tensor.
    kOrigins = kTiles + kMaxTensors,  // Plus a tensor's index: its data pointer.
    kArena = kOrigins + kMaxTensors,
    kCarries,
    kNodes,  // The program's, which hold its constants.
    kBaseCount
  };

  ptrdiff_t row_stride, column_stride;
  uint16_t offset;
  uint16_t last_use;  // The last call that reads a slot; kForever if every tile, or every pass, needs what it holds.
  uint8_t base, size;
  Variation variation;

  static constexpr uint16_t kForever = UINT16_MAX;
};

using ViewId = uint16_t;

struct Call {
  Kernel kernel;
  const Node* node;
  uint16_t first_operand;  // In Plan::operands.
  uint8_t operand_count, output_count;
  Variation extent;     // Whether it covers a tile's rows or one, and its columns or one.
  Variation changes;    // In which directions its results differ from those for the tile before.
  bool takes_the_tile;  // Whether its kernel gets the tile and the views just as they are.
  bool is_flat : 1;     // Whether its elements are one long row.
  bool is_reduction : 1, writes_tensor : 1, streams : 1;
  bool scatters : 1, gathers : 1;  // For a move: whether its output, or its input, is a scattered tensor.

  bool is_scattered() const { return scatters || gathers; }
};

// The part of a tile that a call covers. Per-row values that it takes as one line get that line's stride.
inline Tile adapt(const Call& call, const Tile& tile, Operand* operands) {
  const size_t rows = call.extent.by_row ? tile.rows : 1;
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

  // Sets the grid too, for an elementwise program whose first tensor is its only output.
  lw_status resolve_elementwise(const Program& program, const Tensor* tensors, size_t count) {
    if (resolve_dense(program, tensors, count)) return kOk;
    grid.cover_elements(tensors[0].shape, tensors, count);
    return resolve(program, tensors);
  }

  // The same with no grid, if the job is small and simple enough.
  bool resolve_dense(const Program& program, const Tensor* tensors, size_t count);

  // For tensors with no elements.
  lw_status resolve_nothing() {
    way_ = Way::kNothing;
    return kOk;
  }

  // Whether the grid has too few true rows to keep the threads busy.
  bool has_few_rows() const { return grid.outer.count() < 64; }

  // One pointer for each tensor.
  void bind(const void* const* data);

  // A small job is mostly overhead, so a plan of one call is called directly.
  void run(const Threads& threads) const {
    if (way_ == Way::kNothing) return;
    if (way_ != Way::kDirect) return run_in_tasks(threads);
    in_default_float_mode([this] { direct_.kernel(direct_.tile, direct_.operands, *direct_.params); });
  }

  // Runs steps [begin, end) of the outer loops of a plan from resolve(), on other data, here and now.
  void run_steps(const void* const* data, size_t begin, size_t end) const;

  Grid grid;

 protected:
  Plan(List<Call> calls, List<ViewId> operands, List<View> views) : calls_(calls), operands_(operands), views_(views) {}

 private:
  friend class Planner;
  friend class Walker;

  enum class Way : uint8_t {
    kNothing,  // There are no elements.
    kDirect,   // One call covers everything.
    kTiles,    // Each tile goes through all the calls once.
    kPasses,   // Rows do not fit a tile. Each reduction takes a pass over their pieces, and the outputs take the last.
  };

  struct Direct {
    static constexpr size_t kMostOperands = 4;
    static constexpr uint8_t kNoTensor = UINT8_MAX;

    Kernel kernel;
    const Params* params;
    Tile tile = {0, 0};
    Operand operands[kMostOperands];
    size_t operand_count;
    uint8_t tensors[kMostOperands];
    ptrdiff_t offsets[kMostOperands];
  };

  void run_in_tasks(const Threads& threads) const;
  bool shares_rows(const Threads& threads) const;
  void run_sharing_rows(const Threads& threads) const;

  Way way_;
  Direct direct_;
  const Program* program_;
  size_t tensor_count_;
  const void* data_[kMaxTensors];

  List<Call> calls_;
  List<ViewId> operands_;
  List<View> views_;
  size_t tile_rows_, tile_columns_;
  size_t per_row_bytes_;  // The arena starts with the slots of per-row values, and the carries follow them.
  size_t carry_size_;
  int packed_output_;  // The 4-bit tensor whose bytes no two tasks may share, or -1.
  bool streams_;
  bool is_one_rectangle_;  // Whether rows are whole, and one stride leads through all of them.
};

template <size_t kCalls, size_t kViews = 2 * kCalls, size_t kOperands = 4 * kCalls>
class PlanOf : public Plan {
 public:
  PlanOf() : Plan(List(call_storage_), List(operand_storage_), List(view_storage_)) {}

 private:
  Call call_storage_[kCalls];
  ViewId operand_storage_[kOperands];
  View view_storage_[kViews];
};

}  // namespace lanewise
