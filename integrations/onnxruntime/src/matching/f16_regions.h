// The CPU provider runs most F16 nodes in F32, and does not round the values between two of them, whatever type the
// model declares. A fused node does get and give real F16 tensors. Claiming only some of a run of F16 nodes would thus
// add roundings, and turn a value above 65504 into infinity where the model works without the plug-in.
#pragma once

#include <vector>

#include "matching/graph.h"

namespace lanewise_ep {

// The largest sets of two or more nodes that are joined by passing F16 values to each other.
std::vector<std::vector<OnnxNodeId>> f16_regions(const Graph& graph);

// Whether the node only copies its input's elements, or reads none.
bool only_moves_data(const OnnxNode& node);

// Whether a group of these nodes, which are sorted, would exchange an F16 value that the CPU provider does not round.
// Attention often lies between reshapes and caches, where it does.
bool would_add_f16_rounding(const Graph& graph, const std::vector<OnnxNodeId>& group);

}  // namespace lanewise_ep
