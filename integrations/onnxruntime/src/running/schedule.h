// Which formulas of a recipe share a loop over memory.
//
// A fused graph of Lanewise has one shape and one kind of row, and a limited number of nodes and tensors. Most groups
// of nodes fit one, but shapes and even ranks may be unknown until a model runs. So nothing is assumed beforehand: the
// formulas are cut into loops once the shapes are known, at worst into one loop each.
#pragma once

#include <optional>
#include <vector>

#include "running/shapes.h"

namespace lanewise_ep {

// What one FusedLoop is to compute.
struct LoopOutline {
  Shape domain;
  std::optional<Row> row;
  std::vector<FormulaId> formulas;  // In the recipe's order.
  std::vector<FormulaId> stored;    // Those of them that an output or a later loop needs.
};

// Whether the formula is a reduction of no elements, and so a constant.
bool reduces_nothing(const FormulaShapes& shapes);

// The loops in the order in which they run. Inputs, constants and formulas whose result is empty or
// unused are in none.
std::vector<LoopOutline> schedule(const Recipe& recipe, const std::vector<FormulaShapes>& shapes);

}  // namespace lanewise_ep
