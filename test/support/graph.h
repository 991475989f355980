// Builds the graphs of fused operators, and calls them.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "test/reference/unary.h"
#include "test/support/nd_call.h"

namespace lanewise::test {

using Node = uint32_t;

// Each method appends a node and returns its index. The bytes of params that do not apply hold NaNs.
struct Graph {
  Node input(size_t number);
  Node constant(float value);
  Node unary(const UnaryFunction& function, Node a);
  Node unary(lw_unary_kind kind, Node a) { return unary(UnaryFunction(kind), a); }
  Node binary(lw_binary_kind kind, Node a, Node b);
  Node add(Node a, Node b) { return binary(lw_binary_add, a, b); }
  Node multiply(Node a, Node b) { return binary(lw_binary_multiply, a, b); }
  Node fma(Node a, Node b, Node c);
  Node select(Node a, Node b, Node c);
  Node round_to(lw_format format, Node a);
  Node reduce(lw_reduce_kind kind, Node a);
  Node softmax(Node a, float input_multiplier = 1, uint32_t flags = 0);
  Node norm(lw_norm_kind kind, Node a, float epsilon = 1e-5F);

  std::vector<lw_node> nodes;
  std::vector<Node> outputs;
};

// A graph whose first nodes are its inputs, in order.
Graph graph_of_inputs(size_t count);

// As many of a, b and c as the node's kind reads.
std::vector<Node> operands_of(const lw_node& node);

// A unary node's kind and parameters.
UnaryFunction function_of(const lw_node& node);

class FusedCall : public NdCall {
 public:
  FusedCall(Graph call_graph, std::vector<Tensor> input_tensors, std::vector<Tensor> output_tensors);

  // Valid as long as `graph` stays.
  lw_graph graph_argument() const;

  lw_status create(const Arguments& given, lw_operator_t* op_out) const override;
  lw_status reshape(const Arguments& given, lw_operator_t op) const override;
  lw_status setup(const Arguments& given, lw_operator_t op) const override;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override;
  const char* name_of_tensor(size_t i) const override { return i < inputs.size() ? "inputs" : "outputs"; }
  // The graph, one node a line.
  std::string parameters() const override;

  Graph graph;
};

}  // namespace lanewise::test
