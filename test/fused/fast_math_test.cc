// With LW_FLAG_FAST_MATH, a graph of F16 tensors may compute its functions as the separate F16 operators do.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <string>
#include <vector>

#include "test/fused/reference.h"
#include "test/support/family_calls.h"
#include "test/support/isa.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

Tensor cast_to(lw_datatype type, const Tensor& x) { return x.converted(plain(type)); }

Tensor fast_f16_result(const UnaryFunction& function, const Tensor& x) {
  UnaryCall call(function, cast_to(lw_f16, x), {lw_f16, x.dims()});
  call.flags = LW_FLAG_FAST_MATH;
  return cast_to(lw_f32, outputs_of(call)[0]);
}

// As evaluate(), but for the nodes that have a form in F16 lanes.
Tensor evaluate_in_half_lanes(const FusedCall& call, const std::vector<Tensor>& values) {
  const lw_node& node = call.graph.nodes[values.size()];
  if (node.kind == lw_node_unary && node.function >= lw_unary_exp)
    return fast_f16_result(function_of(node), values[node.a]);
  if (node.kind != lw_node_binary || node.function != lw_binary_swiglu)
    return evaluate(call.graph, values, call.inputs);
  const Tensor gate = fast_f16_result(UnaryFunction(lw_unary_silu), values[node.a]);
  return outputs_of(BinaryCall(lw_binary_multiply, gate, values[node.b], gate.blank()))[0];
}

class FusedFastMath : public IsaTest {
 protected:
  // The graph has two inputs: a matrix, and a row.
  static void check(const Graph& graph, lw_datatype type = lw_f16, const Dims& dims = {3, 77}) {
    Random random(1);
    const std::vector<Tensor> inputs = {{type, dims}, {lw_f16, Dims{dims.back()}}};
    for (const Tensor& input : inputs) fill_awkward(random, input);
    FusedCall call(graph, inputs, {});
    while (call.outputs.size() < graph.outputs.size()) call.outputs.emplace_back(lw_f16, dims);
    call.flags = LW_FLAG_FAST_MATH;

    const bool has_half_lanes = GetParam() == "neonfp16" && type == lw_f16;
    std::vector<Tensor> values;
    while (values.size() < graph.nodes.size()) {
      values.push_back(has_half_lanes ? evaluate_in_half_lanes(call, values) : evaluate(graph, values, inputs));
    }
    const std::vector<Tensor> results = outputs_of(call);
    for (size_t i = 0; i < results.size(); i++) {
      EXPECT_TRUE(same_elements(results[i], cast_to(lw_f16, values[graph.outputs[i]]))) << describe(call);
    }
  }
};
LANEWISE_ON_EVERY_ISA(FusedFastMath);

TEST_P(FusedFastMath, TakesEachKindAfterABias) {
  for (const lw_unary_kind kind : unary_kinds()) {
    Graph graph = graph_of_inputs(2);
    graph.outputs = {graph.unary(kind, graph.add(0, 1))};
    check(graph);
  }
}

TEST_P(FusedFastMath, LeavesAGraphWithAnotherTypeAsItIs) {
  Graph graph = graph_of_inputs(2);
  graph.outputs = {graph.unary(lw_unary_gelu, graph.add(0, 1))};
  check(graph, lw_f32);
}

TEST_P(FusedFastMath, KeepsAnOperandInF32ForItsOtherReaders) {
  Graph graph = graph_of_inputs(2);
  const Node sum = graph.add(0, 1), gate = graph.unary(lw_unary_sigmoid, sum), product = graph.multiply(sum, gate);
  graph.outputs = {sum, gate, graph.binary(lw_binary_swiglu, product, product), graph.binary(lw_binary_swiglu, 0, 1),
                   graph.unary(lw_unary_tanh, graph.norm(lw_norm_rms, gate))};
  for (const Dims& dims : {Dims{1, 5}, Dims{3, 77}, Dims{2, 9000}}) check(graph, lw_f16, dims);
}

TEST_P(FusedFastMath, HasRoomForAGraphFullOfFunctions) {
  for (const int period : {1, 2, 64}) {
    Graph graph = graph_of_inputs(2);
    for (Node last = 0; graph.nodes.size() < LW_MAX_GRAPH_NODES;) {
      last = last % period == 0 ? graph.binary(lw_binary_swiglu, last, 0) : graph.unary(lw_unary_tanh, last);
      graph.outputs = {last};
    }
    check(graph);
  }
}

}  // namespace
}  // namespace lanewise::test
