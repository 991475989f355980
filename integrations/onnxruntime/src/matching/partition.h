// Which nodes the provider claims, and which of them run together.
#pragma once

#include <vector>

#include "matching/graph.h"

namespace lanewise_ep {

enum class Claim {
  kFaster,  // What makes the model faster.
  kAll,     // Also what is slower so.
};

struct Refusal {
  OnnxNodeId node;
  const char* reason;
};

constexpr const char* kNoFasterAlone = "it is no faster by itself";
constexpr const char* kRoundsF16 = "it would round an F16 value that the runtime keeps in F32";

struct Partition {
  // Each is sorted. With one node in the place of each group, the graph still has no cycle.
  std::vector<std::vector<OnnxNodeId>> groups;
  std::vector<Refusal> refusals;  // The nodes that could be lowered, but are better left to the runtime.
};

// The graph's patterns and attention must have been folded. Each attention is a group by itself.
Partition partition(const Graph& graph, Claim claim);

}  // namespace lanewise_ep
