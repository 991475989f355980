#include "running/schedule.h"

#include <algorithm>

namespace lanewise_ep {
namespace {

bool contains(const std::vector<OperationId>& operations, OperationId operation) {
  return std::find(operations.begin(), operations.end(), operation) != operations.end();
}

// A FusedLoop merges the axes of a row into one, with one stride for each tensor. That can describe a tensor which has
// all of those axes in full, or which is broadcast along all of them, but none in between.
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
  Scheduler(const Recipe& recipe, const std::vector<OperationShapes>& shapes)
      : operations_(recipe.operations),
        shapes_(shapes),
        is_available_(operations_.size()),
        uses_left_(operations_.size()) {
    for (const OperationId output : recipe.outputs) uses_left_[output]++;
    // From the last, so that an operation's readers are counted before it is found to have none.
    for (OperationId id = operations_.size(); id-- > 0;) {
      is_available_[id] =
          !operations_[id].is_computed() || uses_left_[id] == 0 || element_count(shapes_[id].result) == 0;
      if (is_available_[id]) continue;
      waiting_.push_back(id);
      count_uses(id, +1);
    }
    std::reverse(waiting_.begin(), waiting_.end());
  }

  std::vector<LoopOutline> run() && {
    std::vector<LoopOutline> outlines;
    while (!waiting_.empty()) {
      LoopOutline outline = next_outline();
      for (const OperationId id : outline.operations) is_available_[id] = true;
      const auto is_done = [&](OperationId id) { return is_available_[id]; };
      waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_done), waiting_.end());
      outlines.push_back(std::move(outline));
    }
    return outlines;
  }

 private:
  LoopOutline next_outline() {
    const OperationId first = smallest_ready_operation();
    if (stands_alone(first)) {
      count_uses(first, -1);
      return {shapes_[first].result, std::nullopt, {first}, {first}};
    }
    LoopOutline outline = {shapes_[first].domain, std::nullopt, {}, {}};
    try_to_add(first, outline);
    for (const OperationId id : waiting_) {
      if (id != first && !stands_alone(id) && is_ready(id, outline) && has_shape_of(id, outline))
        try_to_add(id, outline);
    }
    std::sort(outline.operations.begin(), outline.operations.end());
    outline.stored = still_needed(outline.operations);
    return outline;
  }

  // Operations on small tensors, such as those that prepare a mask, go first. If they ran late, the operations on
  // large tensors would be cut into a loop before them and a loop after them.
  OperationId smallest_ready_operation() const {
    const LoopOutline none;
    const auto order = [&](OperationId id) {
      return is_ready(id, none) ? element_count(shapes_[id].domain) : SIZE_MAX;
    };
    return *std::min_element(waiting_.begin(), waiting_.end(),
                             [&](OperationId a, OperationId b) { return order(a) < order(b); });
  }

  bool stands_alone(OperationId id) const { return operations_[id].rotary || reduces_nothing(shapes_[id]); }

  // Whether each operand is in memory or is computed by this loop. A reduction that drops its axes must be in memory:
  // inside the loop its result still has them, so it would broadcast against the wrong axes of other tensors.
  bool is_ready(OperationId id, const LoopOutline& outline) const {
    const std::vector<OperationId>& operands = operations_[id].operands;
    return std::all_of(operands.begin(), operands.end(), [&](OperationId operand) {
      return is_available_[operand] || (contains(outline.operations, operand) && !operations_[operand].drops_row);
    });
  }

  bool has_shape_of(OperationId id, const LoopOutline& outline) const {
    const auto& [domain, result, row] = shapes_[id];
    if (row) return same_extent(domain, outline.domain) && (!outline.row || outline.row == row);
    return same_extent(domain, outline.domain) ||
           (outline.row && same_extent(domain, one_per_row(outline.domain, *outline.row)));
  }

  void try_to_add(OperationId id, LoopOutline& outline) {
    const std::optional<Row> row = outline.row ? outline.row : shapes_[id].row;
    outline.operations.push_back(id);
    count_uses(id, -1);
    if (fits_one_graph(outline, row)) {
      outline.row = row;
    } else {
      outline.operations.pop_back();
      count_uses(id, +1);
    }
  }

  bool fits_one_graph(const LoopOutline& outline, std::optional<Row> row) const {
    std::vector<OperationId> from_outside;
    size_t loads = 0;
    for (const OperationId id : outline.operations) {
      for (const OperationId operand : operations_[id].operands) {
        if (contains(outline.operations, operand) || contains(from_outside, operand)) continue;
        if (row && !spans_row_or_none_of_it(shapes_[operand].result, outline.domain, *row)) return false;
        from_outside.push_back(operand);
        loads += operations_[operand].node.kind != lw_node_constant;
      }
    }
    return outline.operations.size() + from_outside.size() <= LW_MAX_GRAPH_NODES &&
           std::max<size_t>(loads, 1) + still_needed(outline.operations).size() <= LW_MAX_GRAPH_TENSORS;
  }

  void count_uses(OperationId id, int change) {
    for (const OperationId operand : operations_[id].operands) uses_left_[operand] += change;
  }

  std::vector<OperationId> still_needed(std::vector<OperationId> ids) const {
    ids.erase(std::remove_if(ids.begin(), ids.end(), [&](OperationId id) { return uses_left_[id] == 0; }), ids.end());
    return ids;
  }

  const std::vector<Operation>& operations_;
  const std::vector<OperationShapes>& shapes_;
  std::vector<OperationId> waiting_;
  std::vector<bool> is_available_;  // In memory, a constant, or never needed.
  std::vector<int> uses_left_;      // How many outputs, and operations that are in no loop yet, read each result.
};

}  // namespace

bool reduces_nothing(const OperationShapes& shapes) { return element_count(shapes.domain) == 0; }

std::vector<LoopOutline> schedule(const Recipe& recipe, const std::vector<OperationShapes>& shapes) {
  return Scheduler(recipe, shapes).run();
}

}  // namespace lanewise_ep
