// The nodes that gain only by being fused with others. bench/nodes.py measures them.
#pragma once

#include "matching/graph.h"

namespace lanewise_ep {

// Whether the runtime's kernel is as fast as a group of only this node. Declared shapes count, since a stale one can
// cost only time here.
bool is_no_faster_alone(const Graph& graph, const OnnxNode& node);

// Whether this is a sum, mean, min or max along another axis than the last. The runtime adds such rows up in one
// stream, which Lanewise's fixed order of adding cannot beat unless it also saves a pass over the input.
bool reduces_across_rows(const Graph& graph, const OnnxNode& node);

}  // namespace lanewise_ep
