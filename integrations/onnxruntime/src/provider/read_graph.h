#pragma once

#include "matching/graph.h"
#include "provider/runtime.h"

namespace lanewise_ep {

// Undefined for a type that Lanewise has no name for.
lw_datatype datatype_of(ONNXTensorElementDataType type);
ONNXTensorElementDataType onnx_type_of(lw_datatype type);

// The runtime's graph as plain data. Nodes are numbered as graph.GetNodes() lists them.
Graph read_graph(const Ort::ConstGraph& graph);

// A graph of just this node, which has one input and one output. Of its attributes, axis and approximate are read.
Graph read_single_node(const Ort::ConstKernelInfo& source);

}  // namespace lanewise_ep
