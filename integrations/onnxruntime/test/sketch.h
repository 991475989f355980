// Graphs for the tests, written one node to a line.
#pragma once

#include <string>
#include <vector>

#include "matching/graph.h"

namespace lanewise_ep {

// "low high = Split x axis=-1; y = Mul low 0.5". A number is a constant, and a name that no node defines is an input.
// Values are F32 of unknown rank, unless `known` describes them. Those that nothing reads are the graph's outputs.
Graph sketch(const std::string& text, const std::vector<Value>& known = {});

Value tensor(const std::string& name, const Shape& shape, lw_datatype type = lw_f32);

// "Add Softmax"
std::string ops_of(const Graph& graph, const std::vector<OnnxNodeId>& nodes);

}  // namespace lanewise_ep
