#include "running/schedule.h"

#include <algorithm>

namespace lanewise_ep {
namespace {

bool contains(const std::vector<StepId>& steps, StepId step) {
  return std::find(steps.begin(), steps.end(), step) != steps.end();
}

// The axes of a row become one, which takes a tensor that has all of them in full or is broadcast along all of them.
bool spans_row_or_none_of_it(const Shape& shape, const Shape& domain, Row row) {
  bool is_full = true, is_broadcast = true;
  for (size_t axis = row.begin; axis < row.end; axis++) {
    is_full = is_full && size_from_last(shape, axis) == size_from_last(domain, axis);
    is_broadcast = is_broadcast && size_from_last(shape, axis) == 1;
  }
  return is_full || is_broadcast;
}

class Scheduler {
 public:
  Scheduler(const Program& program, const std::vector<StepShapes>& shapes)
      : steps_(program.steps), shapes_(shapes), is_available_(steps_.size()), uses_left_(steps_.size()) {
    for (const StepId output : program.outputs) uses_left_[output]++;
    for (StepId id = 0; id < steps_.size(); id++) {
      is_available_[id] = !steps_[id].is_computed() || element_count(shapes_[id].result) == 0;
      if (is_available_[id]) continue;
      waiting_.push_back(id);
      for (const StepId operand : steps_[id].operands) uses_left_[operand]++;
    }
  }

  std::vector<Batch> run() && {
    std::vector<Batch> batches;
    while (!waiting_.empty()) {
      Batch batch = next_batch();
      for (const StepId id : batch.steps) is_available_[id] = true;
      const auto is_done = [&](StepId id) { return is_available_[id]; };
      waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_done), waiting_.end());
      if (!batch.stored.empty()) batches.push_back(std::move(batch));
    }
    return batches;
  }

 private:
  Batch next_batch() {
    const StepId first = smallest_ready_step();
    if (stands_alone(first)) {
      count_uses(first, -1);
      return {shapes_[first].result, std::nullopt, {first}, {first}};
    }
    Batch batch = {shapes_[first].domain, std::nullopt, {}, {}};
    try_to_add(first, batch);
    for (const StepId id : waiting_) {
      if (id != first && !stands_alone(id) && is_ready(id, batch) && has_shape_of(id, batch)) try_to_add(id, batch);
    }
    std::sort(batch.steps.begin(), batch.steps.end());
    batch.stored = still_needed(batch.steps);
    return batch;
  }

  // Small steps, such as those that prepare a mask, go first. The large ones that read them can then stay together.
  StepId smallest_ready_step() const {
    const Batch none;
    const auto order = [&](StepId id) { return is_ready(id, none) ? element_count(shapes_[id].domain) : SIZE_MAX; };
    return *std::min_element(waiting_.begin(), waiting_.end(), [&](StepId a, StepId b) { return order(a) < order(b); });
  }

  bool stands_alone(StepId id) const { return steps_[id].rotary || reduces_nothing(shapes_[id]); }

  // A reduction that drops its axes lines up differently with other tensors, so it must go through memory.
  bool is_ready(StepId id, const Batch& batch) const {
    const std::vector<StepId>& operands = steps_[id].operands;
    return std::all_of(operands.begin(), operands.end(), [&](StepId operand) {
      return is_available_[operand] || (contains(batch.steps, operand) && !steps_[operand].drops_row);
    });
  }

  bool has_shape_of(StepId id, const Batch& batch) const {
    const auto& [domain, result, row] = shapes_[id];
    if (row) return same_extent(domain, batch.domain) && (!batch.row || batch.row == row);
    return same_extent(domain, batch.domain) ||
           (batch.row && same_extent(domain, one_per_row(batch.domain, *batch.row)));
  }

  void try_to_add(StepId id, Batch& batch) {
    const std::optional<Row> row = batch.row ? batch.row : shapes_[id].row;
    batch.steps.push_back(id);
    count_uses(id, -1);
    if (fits_one_graph(batch, row)) {
      batch.row = row;
    } else {
      batch.steps.pop_back();
      count_uses(id, +1);
    }
  }

  bool fits_one_graph(const Batch& batch, std::optional<Row> row) const {
    std::vector<StepId> from_outside;
    size_t loads = 0;
    for (const StepId id : batch.steps) {
      for (const StepId operand : steps_[id].operands) {
        if (contains(batch.steps, operand) || contains(from_outside, operand)) continue;
        if (row && !spans_row_or_none_of_it(shapes_[operand].result, batch.domain, *row)) return false;
        from_outside.push_back(operand);
        loads += steps_[operand].node.kind != lw_node_constant;
      }
    }
    return batch.steps.size() + from_outside.size() <= LW_MAX_GRAPH_NODES &&
           std::max<size_t>(loads, 1) + still_needed(batch.steps).size() <= LW_MAX_GRAPH_TENSORS;
  }

  void count_uses(StepId id, int change) {
    for (const StepId operand : steps_[id].operands) uses_left_[operand] += change;
  }

  std::vector<StepId> still_needed(std::vector<StepId> ids) const {
    ids.erase(std::remove_if(ids.begin(), ids.end(), [&](StepId id) { return uses_left_[id] == 0; }), ids.end());
    return ids;
  }

  const std::vector<Step>& steps_;
  const std::vector<StepShapes>& shapes_;
  std::vector<StepId> waiting_;
  std::vector<bool> is_available_;  // In memory, or a constant.
  std::vector<int> uses_left_;      // By outputs, and by steps that are in no batch yet.
};

}  // namespace

bool reduces_nothing(const StepShapes& shapes) { return element_count(shapes.domain) == 0; }

std::vector<Batch> schedule(const Program& program, const std::vector<StepShapes>& shapes) {
  return Scheduler(program, shapes).run();
}

}  // namespace lanewise_ep
