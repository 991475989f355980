// Finds each attention of a graph, with the nodes around it that need not move any data when they run with it.
#pragma once

#include <vector>

#include "matching/graph.h"
#include "matching/partition.h"

namespace lanewise_ep {

// Replaces each group by one node "lanewise.Attention", and returns the attentions that stay with the runtime. The
// graph's patterns must have been folded.
std::vector<Refusal> fold_attention(Graph& graph, Claim claim);

// Whether these nodes, which the runtime hands over as a graph of their own, are such a group.
bool is_attention_group(const Graph& group);

}  // namespace lanewise_ep
