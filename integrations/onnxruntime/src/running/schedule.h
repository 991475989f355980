// Which steps of a program share a pass over memory.
//
// A fused graph of Lanewise has one shape and one kind of row, and a limited number of nodes and tensors. Most groups
// of nodes fit one, but shapes and even ranks may be unknown until a model runs. So nothing is assumed beforehand: the
// steps are cut into passes once the shapes are known, at worst into one pass each.
#pragma once

#include <optional>
#include <vector>

#include "running/shapes.h"

namespace lanewise_ep {

struct Batch {
  Shape domain;
  std::optional<Row> row;
  std::vector<StepId> steps;   // In the program's order.
  std::vector<StepId> stored;  // Those of them that an output or a later batch needs.
};

// Whether the step is a reduction of no elements, and so a constant.
bool reduces_nothing(const StepShapes& shapes);

// The batches in the order in which they run. Inputs, constants and steps with an empty result are in none.
std::vector<Batch> schedule(const Program& program, const std::vector<StepShapes>& shapes);

}  // namespace lanewise_ep
