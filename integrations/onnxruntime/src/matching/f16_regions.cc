#include "matching/f16_regions.h"

#include <algorithm>

namespace lanewise_ep {
namespace {

// The operators that every build of the CPU provider has an F16 kernel for.
bool has_f16_kernel(const OnnxNode& node) {
  return only_moves_data(node) || node.is({"Attention", "Cast", "RotaryEmbedding", "com.microsoft.GroupQueryAttention",
                                           "com.microsoft.RotaryEmbedding"});
}

// The runtime moves even such a node to F32 if it stands alone among nodes that have no F16 kernel.
bool runs_in_f16(const Graph& graph, const OnnxNode& node) {
  const auto is_fed = [&](ValueId id) { return id == kNone || graph.values[id].producer == kNone; };
  const auto comes_in_f16 = [&](ValueId id) {
    return id != kNone && graph.values[id].type == lw_f16 && has_f16_kernel(graph.producer(id));
  };
  const auto goes_on_in_f16 = [&](ValueId id) {
    if (id == kNone || graph.values[id].type != lw_f16) return false;
    const std::vector<OnnxNodeId>& readers = graph.values[id].consumers;
    return graph.values[id].is_graph_output || std::any_of(readers.begin(), readers.end(), [&](OnnxNodeId reader) {
             return has_f16_kernel(graph.nodes[reader]);
           });
  };
  return has_f16_kernel(node) && (std::all_of(node.inputs.begin(), node.inputs.end(), is_fed) ||
                                  std::any_of(node.inputs.begin(), node.inputs.end(), comes_in_f16) ||
                                  std::any_of(node.outputs.begin(), node.outputs.end(), goes_on_in_f16));
}

// Whether the value, as its producer leaves it, is an F16 number or should be one by the model's explicit wish.
bool is_rounded(const Graph& graph, ValueId id, int depth = 8) {
  if (id == kNone || graph.values[id].type != lw_f16 || graph.values[id].producer == kNone) return true;
  const OnnxNode& node = graph.producer(id);
  if (node.is({"Cast", "lanewise.Attention"}) || runs_in_f16(graph, node)) return true;
  return depth > 0 && (only_moves_data(node) || node.op == "Where") &&
         std::all_of(node.inputs.begin(), node.inputs.end(),
                     [&](ValueId input) { return is_rounded(graph, input, depth - 1); });
}

}  // namespace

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

bool would_add_f16_rounding(const Graph& graph, const std::vector<OnnxNodeId>& group) {
  const auto is_member = [&](OnnxNodeId node) { return std::binary_search(group.begin(), group.end(), node); };
  const auto is_rounded_for = [&](ValueId value, OnnxNodeId reader) {
    return is_rounded(graph, value) || runs_in_f16(graph, graph.nodes[reader]);
  };
  for (const OnnxNodeId member : group) {
    for (const ValueId input : graph.nodes[member].inputs) {
      if (input != kNone && !is_member(graph.values[input].producer) && !is_rounded_for(input, member)) return true;
    }
    for (const ValueId output : graph.nodes[member].outputs) {
      if (output == kNone) continue;
      for (const OnnxNodeId reader : graph.values[output].consumers) {
        if (!is_member(reader) && !is_rounded_for(output, reader)) return true;
      }
    }
  }
  return false;
}

bool only_moves_data(const OnnxNode& node) {
  return node.is({"Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Shape", "Size", "Slice", "Split",
                  "Squeeze", "Transpose", "Unsqueeze"});
}

}  // namespace lanewise_ep
