#include "src/fused/graph.h"

#include <cstring>
#include <iterator>

#include "src/binary/exports.h"
#include "src/core/runtime/arguments.h"
#include "src/fused/narrowing.h"
#include "src/fused/table.h"
#include "src/norm/exports.h"
#include "src/reduce/exports.h"
#include "src/softmax/exports.h"
#include "src/unary/exports.h"

namespace lanewise {
namespace {

struct NodeKind {
  uint8_t arity;
  uint8_t functions;  // How many values `function` may have, where that is a fixed count.
  uint8_t cost;       // Unless the function has its own.
};

// In the order of lw_node_kind.
constexpr NodeKind kNodeKinds[] = {{0, 0, 0},
                                   {0, 1, 0},
                                   {1, kUnaryKindCount, 1},
                                   {2, kBinaryKindCount, 1},
                                   {3, 1, 1},
                                   {3, 1, 1},
                                   {1, 1, 2},
                                   {1, lw_reduce_max + 1, 1},
                                   {1, 0, 10},
                                   {1, lw_norm_rms + 1, 3}};

// Tensors keep their names by pointer, so these are made once and for all.
struct IndexedNames {
  char text[LW_MAX_GRAPH_TENSORS][sizeof("outputs[15]")] = {};

  constexpr explicit IndexedNames(const char* array) {
    for (size_t i = 0; i < LW_MAX_GRAPH_TENSORS; ++i) {
      char* next = text[i];
      for (const char* letter = array; *letter != '\0'; ++letter) *next++ = *letter;
      *next++ = '[';
      if (i >= 10) *next++ = '1';
      *next++ = static_cast<char>('0' + i % 10);
      *next = ']';
    }
  }
};
constexpr IndexedNames kInputNames("inputs"), kOutputNames("outputs");

lw_status check_node_kept(const lw_node& node) {
  switch (node.kind) {
    case lw_node_unary:
      return check_kept(kUnaryKinds[node.function].name);
    case lw_node_binary:
      return check_kept(kBinaryKinds[node.function].name);
    case lw_node_reduce:
      return check_kept(kReduceKinds[node.function].name);
    case lw_node_softmax:
      return check_softmax_kept();
    case lw_node_norm:
      return check_norm_kept(static_cast<lw_norm_kind>(node.function));
    default:
      return kOk;
  }
}

// Copies and checks the one member of params that applies.
lw_status read_params(const lw_node& given, lw_node& node) {
  switch (node.kind) {
    case lw_node_constant:
      std::memcpy(&node.params.constant, &given.params.constant, sizeof(float));
      return kOk;
    case lw_node_unary: {
      const auto kind = static_cast<lw_unary_kind>(node.function);
      if (!takes_params(kind)) return kOk;
      const bool has_two = kind == lw_unary_clamp || kind == lw_unary_hardsigmoid;
      std::memcpy(&node.params.unary, &given.params.unary, (has_two ? 2 : 1) * sizeof(float));
      LW_TRY(check_unary_params("params.unary", kind, &node.params.unary));
      node.function = kernel_kind(kind, node.params.unary);
      return kOk;
    }
    case lw_node_round_to:
      node.params.format = given.params.format;
      return check_format("params.format", node.params.format, kActivationTypes);
    case lw_node_softmax:
      if ((static_cast<uint32_t>(node.function) & ~kSoftmaxFlags) != 0) {
        return refuse("function is %ld: must be softmax's flags", static_cast<long>(node.function));
      }
      node.params.input_multiplier = given.params.input_multiplier;
      return check_softmax_multiplier("params.input_multiplier", node.params.input_multiplier);
    case lw_node_norm:
      node.params.epsilon = given.params.epsilon;
      return check_epsilon("params.epsilon", node.params.epsilon);
    default:
      return kOk;
  }
}

}  // namespace

size_t arity_of(lw_node_kind kind) { return kNodeKinds[kind].arity; }

const char* FusedGraph::name_of(size_t tensor) const {
  return tensor < output_count ? kOutputNames.text[tensor] : kInputNames.text[tensor - output_count];
}

lw_status FusedGraph::read_counts(const lw_graph* graph) {
  LW_TRY(check_kept(kFused));
  if (graph == nullptr) return missing("graph");
  input_count = graph->input_count, node_count = graph->node_count, output_count = graph->output_count;
  if (input_count == 0) return refuse("graph.input_count is 0: a graph needs an input");
  if (output_count == 0) return refuse("graph.output_count is 0: a graph needs an output");
  if (input_count > LW_MAX_GRAPH_TENSORS || output_count > LW_MAX_GRAPH_TENSORS - input_count) {
    return refuse("graph.input_count is %zu and graph.output_count is %zu: together they must be at most %d",
                  input_count, output_count, LW_MAX_GRAPH_TENSORS);
  }
  if (node_count == 0 || node_count > LW_MAX_GRAPH_NODES) {
    return refuse("graph.node_count is %zu: must lie in [1, %d]", node_count, LW_MAX_GRAPH_NODES);
  }
  if (graph->nodes == nullptr) return missing("graph.nodes");
  return graph->outputs == nullptr ? missing("graph.outputs") : kOk;
}

lw_status FusedGraph::read_nodes(const lw_graph& graph) {
  for (size_t k = 0; k < tensor_count(); ++k) LW_TRY(check_format(name_of(k), formats[k], kUnpackedReals));
  for (size_t index = 0; index < node_count; ++index) {
    const lw_status status = read_node(graph.nodes[index], index);
    if (status != kOk) return within(Text().add("graph.nodes[%zu].", index).c_str(), status);
  }
  for (size_t k = 0; k < output_count; ++k) {
    if (graph.outputs[k] >= node_count) {
      return refuse("graph.outputs[%zu] is %lu: must be the index of a node, below %zu", k,
                    static_cast<unsigned long>(graph.outputs[k]), node_count);
    }
    stored[k] = static_cast<uint8_t>(graph.outputs[k]);
  }
  trace_uses();
  return check_narrowing(*this, 1);
}

lw_status FusedGraph::read_node(const lw_node& given, size_t index) {
  lw_node& node = nodes[index] = {given.kind, given.function, given.a, given.b, given.c, {}};
  uses[index] = {};
  LW_TRY(check_enum("kind", node.kind, std::size(kNodeKinds)));
  const NodeKind& kind = kNodeKinds[node.kind];
  const size_t functions = node.kind == lw_node_input ? input_count : kind.functions;
  if (functions != 0) LW_TRY(check_enum("function", node.function, functions));
  for (size_t i = 0; i < 3; ++i) {
    const unsigned long operand = operand_of(node, i);
    if (i < kind.arity && operand >= index) return refuse("%c is %lu: must be an earlier node", "abc"[i], operand);
    if (i >= kind.arity && operand != 0) return refuse("%c is %lu: must be 0, as it is unused", "abc"[i], operand);
  }
  LW_TRY(check_node_kept(node));
  return read_params(given, node);
}

void FusedGraph::trace_uses() {
  has_row_nodes = false;
  cost = 0;
  for (size_t k = 0; k < tensor_count(); ++k) cost += divide_round_up(element_size(formats[k].datatype), 2);
  for (size_t k = 0; k < output_count; ++k) {
    uses[stored[k]].is_needed = true;
    uses[stored[k]].outputs |= 1U << k;
  }
  for (size_t index = node_count; index-- != 0;) {
    const lw_node& node = nodes[index];
    if (!uses[index].is_needed) continue;
    has_row_nodes |= is_row_node(node.kind);
    cost += kNodeKinds[node.kind].cost;
    if (node.kind == lw_node_unary) cost += kUnaryKinds[node.function].cost;
    if (node.kind == lw_node_binary) cost += kBinaryKinds[node.function].cost;
    if (wide_comparison_type(*this, node) != lw_datatype_undefined) continue;  // It needs no operand's F32 value.
    for (size_t i = 0; i < arity_of(node.kind); ++i) {
      Uses& operand = uses[operand_of(node, i)];
      operand.is_needed = true;
      ++operand.readers;
      operand.feeds_elementwise |= !is_row_node(node.kind);
      operand.feeds_norm |= node.kind == lw_node_norm || (is_addition(node) && uses[index].feeds_norm);
      operand.last_reader = larger(operand.last_reader, static_cast<uint8_t>(index));
    }
  }
}

}  // namespace lanewise
