// A caller's graph, checked and copied, with what can be known of it before the shapes are.
#pragma once

#include <cstdint>

#include "lanewise.h"
#include "src/core/runtime/errors.h"

namespace lanewise {

class FusedGraph {
 public:
  // How the rest of the graph uses a node.
  struct Uses {
    bool is_needed;  // Whether any output depends on it.
    bool feeds_elementwise;
    bool feeds_norm;  // Directly, or by way of additions.
    uint8_t readers, last_reader;
    uint16_t outputs;  // Bit i stands for output i.
  };

  // `format_of(k)` gives the formats of the outputs, and then those of the inputs. It is called once the counts are
  // known to be within the limits.
  template <class FormatOf>
  lw_status read(const lw_graph* graph, FormatOf format_of) {
    LW_TRY(read_counts(graph));
    for (size_t k = 0; k < tensor_count(); ++k) formats[k] = format_of(k);
    return read_nodes(*graph);
  }

  size_t tensor_count() const { return output_count + input_count; }

  // A plan has room for the largest graphs only if they are lowered plainly. Faster ways that take more calls and slots
  // are kept for those of half that size.
  bool is_small() const { return node_count <= LW_MAX_GRAPH_NODES / 2; }

  size_t tensor_of_input(const lw_node& node) const { return output_count + static_cast<size_t>(node.function); }
  const char* name_of(size_t tensor) const;  // "outputs[0]", "inputs[2]"

  size_t input_count, node_count, output_count;
  lw_node nodes[LW_MAX_GRAPH_NODES];
  Uses uses[LW_MAX_GRAPH_NODES];
  uint8_t stored[LW_MAX_GRAPH_TENSORS];     // The node of each output.
  lw_format formats[LW_MAX_GRAPH_TENSORS];  // The outputs come first, here and wherever tensors are numbered.
  bool has_row_nodes;                       // Among those that are needed.
  bool may_compute_in_f16;                  // With fast math, if every tensor is F16.
  size_t cost;                              // Of one element, as in src/core/runtime/thresholds.h.

 private:
  lw_status read_counts(const lw_graph* graph);
  lw_status read_nodes(const lw_graph& graph);
  lw_status read_node(const lw_node& given, size_t index);
  void trace_uses();
};

// How many of a, b and c a node reads.
size_t arity_of(lw_node_kind kind);

inline uint32_t operand_of(const lw_node& node, size_t index) {
  return index == 0 ? node.a : (index == 1 ? node.b : node.c);
}

inline bool is_addition(const lw_node& node) { return node.kind == lw_node_binary && node.function == lw_binary_add; }

inline bool is_row_node(lw_node_kind kind) {
  return kind == lw_node_reduce || kind == lw_node_softmax || kind == lw_node_norm;
}

}  // namespace lanewise
