// ONNX operators as the steps of a Program.
#pragma once

#include <vector>

#include "matching/graph.h"
#include "running/recipe.h"

namespace lanewise_ep {

// A later version of an operator may mean something else, so it is left to the runtime.
constexpr int kNewestOpset = 28;

// A program, and the values that are its tensors.
struct Lowered {
  Program program;
  std::vector<ValueId> inputs, outputs;
};

// Whether there is a rule for the node's operator, which also takes its types and attributes.
bool can_lower(const Graph& graph, NodeId node);

// The program of the nodes, which are sorted. Its outputs are the values that anything else reads. Throws if one of
// the nodes cannot be lowered.
Lowered lower(const Graph& graph, const std::vector<NodeId>& nodes);

}  // namespace lanewise_ep
