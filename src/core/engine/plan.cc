// Resolves a plan, binds it to tensors, and runs it as tasks, each of which has an arena and a walker.
#include "src/core/engine/plan.h"

#include <algorithm>
#include <utility>

#include "src/core/engine/planner.h"
#include "src/core/engine/walker.h"

namespace lanewise {
namespace {

// When threads share a row, the calling thread keeps its per-row values and the carries of all its parts on the stack.
constexpr size_t kLeaderBytes = 4096, kPartCarryBytes = 12288;

// Tasks start at multiples of this many iterations, so that two of them seldom share a row or a cache line.
size_t grain_of(const Grid& grid) {
  // 256 elements of any type fill whole cache lines. In a transposed tensor, 32 rows of one column mostly do.
  constexpr size_t kTransposedRowsInTask = 32, kLongRow = 1 << 14, kWholeCacheLines = 256;
  const bool keeps_rows_together =
      (grid.is_transposed() || grid.is_turned()) && grid.rows() >= 2 * kTransposedRowsInTask;
  if (grid.has_true_rows()) return keeps_rows_together ? kTransposedRowsInTask : 1;
  if (keeps_rows_together) return kTransposedRowsInTask * grid.columns();
  return grid.columns() < kLongRow && grid.rows() > 1 ? grid.columns() : kWholeCacheLines;
}

}  // namespace

lw_status Plan::resolve(const Program& program, const Tensor* tensors) {
  return resolve_directly(program) ? kOk : resolve_for_ranges(program, tensors);
}

lw_status Plan::resolve_for_ranges(const Program& program, const Tensor* tensors) {
  program_ = &program;
  tensor_count_ = grid.outer.tensor_count();
  way_ = Way::kNothing;
  return grid.outer.count() == 0 ? kOk : Planner(program, tensors, *this).resolve();
}

// Tries to plan the job as a direct call, and returns whether it has. That needs a program of a single operation whose
// inputs are loads or constants and whose outputs are all stored, or else a plain copy.
bool Plan::resolve_directly(const Program& program) {
  constexpr size_t kMost = DirectCall::kMostOperands;
  if (program.sizes.size() > kMost || !grid.is_one_rectangle() || grid.joins_rows() || grid.turns_short_rows() ||
      grid.outer.count() == 0 || grid.columns() == 0) {
    return false;
  }
  const Node* places[kMost] = {};  // For each value: its load, its constant or its store.
  const Node *only = nullptr, *store = nullptr;
  size_t store_count = 0;
  for (const Node& node : program.nodes) {
    if (node.role == Role::kLoad || node.role == Role::kConstant) {
      places[node.first_output] = &node;
    } else if (node.role == Role::kStore) {
      const ValueId value = program.inputs[node.first_input];
      if (places[value] == nullptr) places[value] = &node;
      store = &node, ++store_count;
    } else if (std::exchange(only, &node) != nullptr) {
      return false;
    }
  }

  uint8_t sizes[kMost];
  size_t count = 0;
  const auto add = [&](const Node* place) {
    if (count == kMost || place == nullptr) return false;
    if (place->role == Role::kConstant) {
      direct_.operands[count] = {reinterpret_cast<char*>(const_cast<Params*>(&place->params)), 0, 0};
      direct_tensors_[count] = kNoTensor, sizes[count++] = 1;
      return true;
    }
    const lw_datatype type = program.tensor_types[place->tensor];
    const Placement& placement = grid[place->tensor];
    direct_.operands[count] = {nullptr, placement.row_stride, placement.column_stride};
    direct_tensors_[count] = place->tensor, sizes[count++] = static_cast<uint8_t>(element_size(type));
    return !placement.is_scattered && !kNibbles.has(type);
  };
  const Node& node = only != nullptr ? *only : *store;
  if (store_count != (only != nullptr ? node.output_count : 1) || (only == nullptr && !add(store))) return false;
  for (size_t i = 0; i < node.output_count; ++i) {
    if (!add(places[node.first_output + i])) return false;
  }
  if (node.role == Role::kReduction && count < kMost) {  // Whole rows have no carry.
    direct_.operands[count] = {};
    direct_tensors_[count] = kNoTensor, sizes[count++] = 0;
  }
  for (size_t i = 0; i < node.input_count; ++i) {
    if (!add(places[program.inputs[node.first_input + i]])) return false;
  }
  std::fill(direct_tensors_ + count, direct_tensors_ + kMost, kNoTensor);
  direct_.tile = {grid.rows(), grid.columns()};
  if (!direct_.choose(node, program.cost, sizes, store_count, count)) return false;
  way_ = Way::kDirect;
  return true;
}

bool Plan::would_overwrite_an_input(const void* const* data) const {
  if (way_ == Way::kDirect || way_ == Way::kNothing) return false;
  for (size_t output = 0; output < tensor_count_; ++output) {
    for (uint32_t inputs = assumed_apart_[output]; inputs != 0; inputs &= inputs - 1) {
      if (data[__builtin_ctz(inputs)] == data[output]) return true;
    }
  }
  return false;
}

void Plan::bind(const void* const* data) {
  if (way_ == Way::kDirect) {
    for (size_t i = 0; i < DirectCall::kMostOperands; ++i) {
      const size_t k = direct_tensors_[i];
      if (k != kNoTensor)
        direct_.operands[i].data = static_cast<char*>(const_cast<void*>(data[k])) + grid.outer.origin(k);
    }
  } else if (way_ != Way::kNothing) {
    for (size_t k = 0; k < tensor_count_; ++k) data_[k] = data[k];
  }
}

void Plan::leave_out(uint32_t tensors) {
  if (way_ == Way::kDirect || way_ == Way::kNothing) return;
  for (Call& call : calls_) {
    call.is_skipped = false;
    for (size_t i = 0; i < call.operand_count && call.node->role != Role::kRowFunction; ++i) {
      const View& view = views_[operands_[call.first_operand + i]];
      call.is_skipped |= view.is_tensor() && (tensors >> view.base & 1) != 0;
    }
  }
}

// Out of line, so that the arena is on the stack only during a task.
[[gnu::noinline]] void Plan::run_range(const void* const* data, size_t begin, size_t end) const {
  alignas(kCacheLine) char arena[kArenaBytes];
  Walker(*this, data, arena).walk(begin, end);
}

void Plan::run_in_tasks(const Threads& threads) const {
  if (shares_rows(threads)) return run_sharing_rows(threads);
  constexpr size_t kRowCost = 100;  // Of folding a row's lanes into one value, and of its per-row calls.
  size_t iteration_cost = program_->cost;
  if (grid.has_true_rows())
    iteration_cost =
        iteration_cost * smaller<size_t>(grid.columns(), thresholds.task_cost) + (grid.is_turned() ? 0 : kRowCost);
  threads.split(grid.outer.count(), iteration_cost, grain_of(grid), [&](size_t begin, size_t end) {
    if (packed_output_ >= 0) {
      begin = grid.outer.byte_boundary(begin, static_cast<size_t>(packed_output_));
      end = grid.outer.byte_boundary(end, static_cast<size_t>(packed_output_));
    }
    run_range(data_, begin, end);
  });
}

// Whether threads could share single rows: there are too few rows to keep them busy, and each is long enough to have
// several parts. Reshape knows this much; shares_rows() adds what depends on the threads of a run.
bool Plan::has_rows_to_share() const {
  constexpr size_t kEnoughRows = 64;
  return program_->shares_rows && grid.outer.count() < kEnoughRows && grid.columns() > kShortestPart;
}

bool Plan::shares_rows(const Threads& threads) const {
  if (!has_rows_to_share() || !threads.is_parallel()) return false;
  const size_t parts = divide_round_up(grid.columns(), part_length(grid.columns()));
  return !Threads::is_small(grid.columns(), tile_rows_ * program_->cost) &&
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
      if (call.is_reduction()) in_parts(&call, rows);
      in_default_float_mode([&] { leader.lead(call, rows, parts, carries); });
      stores_elements |= call.writes_tensor && call.extent.by_column && !call.is_reduction();
    }
    if (stores_elements) in_parts(nullptr, rows);
  });
}

}  // namespace lanewise
