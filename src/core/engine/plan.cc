// Running a plan: cutting its grid into tasks, each with an arena and a walker.
#include "src/core/engine/plan.h"

#include "src/core/engine/walker.h"

namespace lanewise {
namespace {

// The leader of a shared row has a small arena of its own, for the per-row values, beside the parts' carries.
constexpr size_t kLeaderBytes = 4096, kPartCarryBytes = 12288;

// Cutting the steps at multiples of this keeps tiles whole.
size_t grain_of(const Grid& grid) {
  // 256 elements of any type are whole cache lines, and 32 rows are so down a transposed tensor.
  constexpr size_t kTransposedRowsInTask = 32, kLongRow = 1 << 14, kWholeCacheLines = 256;
  const bool keeps_rows_together = grid.is_transposed() && grid.rows() >= 2 * kTransposedRowsInTask;
  if (grid.has_true_rows()) return keeps_rows_together ? kTransposedRowsInTask : 1;
  if (keeps_rows_together) return kTransposedRowsInTask * grid.columns();
  return grid.columns() < kLongRow && grid.rows() > 1 ? grid.columns() : kWholeCacheLines;
}

}  // namespace

void Plan::bind(const void* const* data) {
  if (way_ == Way::kDirect) {
    for (size_t i = 0; i < direct_.operand_count; ++i) {
      if (direct_.tensors[i] == Direct::kNoTensor) continue;
      direct_.operands[i].data = static_cast<char*>(const_cast<void*>(data[direct_.tensors[i]])) + direct_.offsets[i];
    }
  } else if (way_ != Way::kNothing) {
    for (size_t k = 0; k < tensor_count_; ++k) data_[k] = data[k];
  }
}

// Out of line, so that the arena is on the stack only during a task.
[[gnu::noinline]] void Plan::run_steps(const void* const* data, size_t begin, size_t end) const {
  alignas(kCacheLine) char arena[kArenaBytes];
  Walker(*this, data, arena).walk(begin, end);
}

void Plan::run_in_tasks(const Threads& threads) const {
  if (shares_rows(threads)) return run_sharing_rows(threads);
  constexpr size_t kRowCost = 100;  // Of a row's folds, and its per-row values.
  const size_t step_cost =
      grid.has_true_rows() ? program_->cost * smaller(grid.columns(), thresholds.task_cost) + kRowCost : program_->cost;
  threads.split(grid.outer.count(), step_cost, grain_of(grid), [&](size_t begin, size_t end) {
    if (packed_output_ >= 0) {
      begin = grid.outer.byte_boundary(begin, static_cast<size_t>(packed_output_));
      end = grid.outer.byte_boundary(end, static_cast<size_t>(packed_output_));
    }
    run_steps(data_, begin, end);
  });
}

// Whether the rows are few, and long enough to be worth sharing.
bool Plan::shares_rows(const Threads& threads) const {
  if (!program_->shares_rows || !has_few_rows() || !threads.is_parallel()) return false;
  const size_t parts = divide_round_up(grid.columns(), part_length(grid.columns()));
  return parts > 1 && !Threads::is_small(grid.columns(), tile_rows_ * program_->cost) &&
         parts * tile_rows_ * carry_size_ <= kPartCarryBytes && per_row_bytes_ <= kLeaderBytes;
}

[[gnu::noinline]] void Plan::run_sharing_rows(const Threads& threads) const {
  alignas(kCacheLine) char per_row_slots[kLeaderBytes], carries[kPartCarryBytes];
  const size_t columns = grid.columns(), length = part_length(columns), parts = divide_round_up(columns, length);
  Walker leader(*this, data_, per_row_slots);
  const auto in_parts = [&](const Call* sink, size_t rows) {
    threads.for_each(parts, [&](size_t part) {
      alignas(kCacheLine) char arena[kArenaBytes];
      const size_t begin = part * length;
      Walker(*this, data_, arena)
          .run_part(leader, sink, rows, begin, begin + smaller(length, columns - begin),
                    carries + part * rows * carry_size_);
    });
  };
  leader.for_each_band(0, grid.outer.count(), [&](size_t rows) {
    bool stores_elements = false;
    for (const Call& call : calls_) {
      if (call.is_reduction) in_parts(&call, rows);
      in_default_float_mode([&] { leader.lead(call, rows, parts, carries); });
      stores_elements |= call.writes_tensor && call.extent.by_column && !call.is_reduction;
    }
    if (stores_elements) in_parts(nullptr, rows);
  });
}

}  // namespace lanewise
