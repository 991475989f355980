// ONNX operators as the formulas of a Recipe.
#pragma once

#include <vector>

#include "matching/graph.h"
#include "running/recipe.h"

namespace lanewise_ep {

// A later version of an operator may mean something else, so it is left to the runtime.
constexpr int kNewestOpset = 28;

// A recipe, and the values that are its tensors.
struct Lowered {
  Recipe recipe;
  std::vector<ValueId> inputs, outputs;
};

// Whether there is a rule for the node's operator, which also takes its types and attributes.
bool can_lower(const Graph& graph, OnnxNodeId node);

// The recipe of the nodes, which are sorted. Its outputs are the values that anything else reads. Throws if one of
// the nodes cannot be lowered.
Lowered lower(const Graph& graph, const std::vector<OnnxNodeId>& nodes);

}  // namespace lanewise_ep
