// Attention and rotary embedding as single nodes. The runtime adds attributes and inputs to them in most releases, so
// only those that are listed are taken.
#pragma once

#include "matching/graph.h"

namespace lanewise_ep {

inline bool is_fused_attention(const OnnxNode& node) {
  return node.is({"Attention", "com.microsoft.MultiHeadAttention", "com.microsoft.GroupQueryAttention"});
}

inline bool is_fused_rotary(const OnnxNode& node) {
  return node.is({"RotaryEmbedding", "com.microsoft.RotaryEmbedding"});
}

// Null if attention/rules.h takes this node, which is one of the above.
const char* reason_to_leave_fused_form(const Graph& graph, const OnnxNode& node);

}  // namespace lanewise_ep
