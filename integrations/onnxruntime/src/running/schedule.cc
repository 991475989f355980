#include "running/schedule.h"

#include <algorithm>

namespace lanewise_ep {
namespace {

bool contains(const std::vector<FormulaId>& formulas, FormulaId formula) {
  return std::find(formulas.begin(), formulas.end(), formula) != formulas.end();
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
  Scheduler(const Recipe& recipe, const std::vector<FormulaShapes>& shapes)
      : formulas_(recipe.formulas), shapes_(shapes), is_available_(formulas_.size()), uses_left_(formulas_.size()) {
    for (const FormulaId output : recipe.outputs) uses_left_[output]++;
    // From the last, so that a formula's readers are counted before it is found to have none.
    for (FormulaId id = formulas_.size(); id-- > 0;) {
      is_available_[id] = !formulas_[id].is_computed() || uses_left_[id] == 0 || element_count(shapes_[id].result) == 0;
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
      for (const FormulaId id : outline.formulas) is_available_[id] = true;
      const auto is_done = [&](FormulaId id) { return is_available_[id]; };
      waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_done), waiting_.end());
      outlines.push_back(std::move(outline));
    }
    return outlines;
  }

 private:
  LoopOutline next_outline() {
    const FormulaId first = smallest_ready_formula();
    if (stands_alone(first)) {
      count_uses(first, -1);
      return {shapes_[first].result, std::nullopt, {first}, {first}};
    }
    LoopOutline outline = {shapes_[first].domain, std::nullopt, {}, {}};
    try_to_add(first, outline);
    for (const FormulaId id : waiting_) {
      if (id != first && !stands_alone(id) && is_ready(id, outline) && has_shape_of(id, outline))
        try_to_add(id, outline);
    }
    std::sort(outline.formulas.begin(), outline.formulas.end());
    outline.stored = still_needed(outline.formulas);
    return outline;
  }

  // Formulas on small tensors, such as those that prepare a mask, go first. If they ran late, the formulas on
  // large tensors would be cut into a loop before them and a loop after them.
  FormulaId smallest_ready_formula() const {
    const LoopOutline none;
    const auto order = [&](FormulaId id) { return is_ready(id, none) ? element_count(shapes_[id].domain) : SIZE_MAX; };
    return *std::min_element(waiting_.begin(), waiting_.end(),
                             [&](FormulaId a, FormulaId b) { return order(a) < order(b); });
  }

  bool stands_alone(FormulaId id) const { return formulas_[id].rotary || reduces_nothing(shapes_[id]); }

  // Whether each operand is in memory or is computed by this loop. A reduction that drops its axes must be in memory:
  // inside the loop its result still has them, so it would broadcast against the wrong axes of other tensors.
  bool is_ready(FormulaId id, const LoopOutline& outline) const {
    const std::vector<FormulaId>& operands = formulas_[id].operands;
    return std::all_of(operands.begin(), operands.end(), [&](FormulaId operand) {
      return is_available_[operand] || (contains(outline.formulas, operand) && !formulas_[operand].drops_row);
    });
  }

  bool has_shape_of(FormulaId id, const LoopOutline& outline) const {
    const auto& [domain, result, row] = shapes_[id];
    if (row) return same_extent(domain, outline.domain) && (!outline.row || outline.row == row);
    return same_extent(domain, outline.domain) ||
           (outline.row && same_extent(domain, one_per_row(outline.domain, *outline.row)));
  }

  void try_to_add(FormulaId id, LoopOutline& outline) {
    const std::optional<Row> row = outline.row ? outline.row : shapes_[id].row;
    outline.formulas.push_back(id);
    count_uses(id, -1);
    if (fits_one_graph(outline, row)) {
      outline.row = row;
    } else {
      outline.formulas.pop_back();
      count_uses(id, +1);
    }
  }

  bool fits_one_graph(const LoopOutline& outline, std::optional<Row> row) const {
    std::vector<FormulaId> from_outside;
    size_t loads = 0;
    for (const FormulaId id : outline.formulas) {
      for (const FormulaId operand : formulas_[id].operands) {
        if (contains(outline.formulas, operand) || contains(from_outside, operand)) continue;
        if (row && !spans_row_or_none_of_it(shapes_[operand].result, outline.domain, *row)) return false;
        from_outside.push_back(operand);
        loads += formulas_[operand].node.kind != lw_node_constant;
      }
    }
    return outline.formulas.size() + from_outside.size() <= LW_MAX_GRAPH_NODES &&
           std::max<size_t>(loads, 1) + still_needed(outline.formulas).size() <= LW_MAX_GRAPH_TENSORS;
  }

  void count_uses(FormulaId id, int change) {
    for (const FormulaId operand : formulas_[id].operands) uses_left_[operand] += change;
  }

  std::vector<FormulaId> still_needed(std::vector<FormulaId> ids) const {
    ids.erase(std::remove_if(ids.begin(), ids.end(), [&](FormulaId id) { return uses_left_[id] == 0; }), ids.end());
    return ids;
  }

  const std::vector<Formula>& formulas_;
  const std::vector<FormulaShapes>& shapes_;
  std::vector<FormulaId> waiting_;
  std::vector<bool> is_available_;  // In memory, a constant, or never needed.
  std::vector<int> uses_left_;      // How many outputs, and formulas that are in no loop yet, read each result.
};

}  // namespace

bool reduces_nothing(const FormulaShapes& shapes) { return element_count(shapes.domain) == 0; }

std::vector<LoopOutline> schedule(const Recipe& recipe, const std::vector<FormulaShapes>& shapes) {
  return Scheduler(recipe, shapes).run();
}

}  // namespace lanewise_ep
