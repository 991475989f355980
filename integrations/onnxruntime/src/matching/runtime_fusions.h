// The runtime asks a provider what it claims before it runs its own fusions, and those skip every claimed node. A node
// that it would have folded into a matrix product or a convolution costs nothing there, so claiming it is a loss.
#pragma once

#include <vector>

#include "matching/graph.h"

namespace lanewise_ep {

// For each node, what the runtime would make of it, or null if it would run it by itself.
std::vector<const char*> find_runtime_fusions(const Graph& graph);

// Whether the node is the Mul of Cast(MatMulInteger(a, b)) * scale.
bool rescales_integer_product(const Graph& graph, const OnnxNode& node);

}  // namespace lanewise_ep
