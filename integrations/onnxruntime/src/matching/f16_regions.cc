#include "matching/f16_regions.h"

namespace lanewise_ep {

std::vector<std::vector<OnnxNodeId>> f16_regions(const Graph& graph) {
  std::vector<std::vector<OnnxNodeId>> neighbours(graph.nodes.size()), regions;
  for (const Value& value : graph.values) {
    if (value.type != lw_f16 || value.producer == kNone) continue;
    for (const OnnxNodeId consumer : value.consumers) {
      neighbours[value.producer].push_back(consumer);
      neighbours[consumer].push_back(value.producer);
    }
  }

  std::vector<bool> is_taken(graph.nodes.size());
  for (OnnxNodeId first = 0; first < graph.node_count(); first++) {
    if (is_taken[first] || neighbours[first].empty()) continue;
    is_taken[first] = true;
    std::vector<OnnxNodeId>& region = regions.emplace_back(1, first);
    for (size_t next = 0; next < region.size(); next++) {
      for (const OnnxNodeId neighbour : neighbours[region[next]]) {
        if (!is_taken[neighbour]) region.push_back(neighbour);
        is_taken[neighbour] = true;
      }
    }
  }
  return regions;
}

bool only_moves_data(const OnnxNode& node) {
  return node.is({"Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Shape", "Size", "Slice", "Split",
                  "Squeeze", "Transpose", "Unsqueeze"});
}

}  // namespace lanewise_ep
