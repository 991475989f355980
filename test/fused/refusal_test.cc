// Each bad graph, shape or pointer gets its status, and a message that names the call and the node or argument.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "test/reference/kinds.h"
#include "test/support/graph.h"
#include "test/support/nd_refusals.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

Tensor floats(const Dims& dims) { return {lw_f32, dims}; }

// Each output stores the node of the same number.
FusedCall copying_call(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
  Graph graph = graph_of_inputs(inputs.size());
  for (size_t n = 0; n < outputs.size(); n++) graph.outputs.push_back(n < inputs.size() ? static_cast<Node>(n) : 0);
  return {graph, inputs, outputs};
}

// The node that `append` adds is nodes[2]. It is refused whether or not an output depends on it.
testing::AssertionResult refuses_node(const std::function<void(Graph&)>& append) {
  FusedCall call = copying_call({floats({4}), floats({4})}, {floats({4})});
  append(call.graph);
  call.graph.outputs = {call.graph.unary(lw_unary_abs, 2)};
  if (auto result = refuses(call, Step::kCreate, "nodes[2]"); !result) return result;
  call.graph.outputs = {0};
  return refuses(call, Step::kCreate, "nodes[2]");
}

testing::AssertionResult refuses_node(const lw_node& node) {
  return refuses_node([&](Graph& graph) { graph.nodes.push_back(node); });
}

// One of each kind, in order, that could be nodes[2].
std::vector<lw_node> valid_nodes() {
  Graph graph;
  graph.input(1);
  graph.constant(std::nanf(""));
  graph.unary(lw_unary_exp, 1);
  graph.add(1, 0);
  graph.fma(1, 0, 1);
  graph.select(0, 1, 0);
  graph.round_to(plain(lw_f16), 1);
  graph.reduce(lw_reduce_max, 1);
  graph.softmax(1);
  graph.norm(lw_norm_rms, 1);
  return graph.nodes;
}

TEST(FusedRefuses, AnUnknownKindOfNode) {
  for (const int kind : {-1, lw_node_norm + 1}) {
    EXPECT_TRUE(refuses_node(lw_node{static_cast<lw_node_kind>(kind), 0, 0, 0, 0, {}}));
  }
}

TEST(FusedRefuses, AnOperandThatIsNoEarlierNodeOrIsNotUsed) {
  for (const lw_node& valid : valid_nodes()) {
    FusedCall call = copying_call({floats({4}), floats({4})}, {floats({4})});
    call.graph.nodes.push_back(valid);
    ASSERT_TRUE(succeeds(call.run())) << describe(call);
    size_t position = 0;
    for (uint32_t lw_node::* field : {&lw_node::a, &lw_node::b, &lw_node::c}) {
      const bool is_used = position++ < operands_of(valid).size();
      for (const uint32_t index : {is_used ? 2U : 1U, 3U, uint32_t{LW_MAX_GRAPH_NODES}, 256U, UINT32_MAX}) {
        lw_node node = valid;
        node.*field = index;
        EXPECT_TRUE(refuses_node(node));
      }
    }
  }
  FusedCall reads_itself = copying_call({floats({4})}, {floats({4})});
  reads_itself.graph.nodes[0].kind = lw_node_unary;
  EXPECT_TRUE(refuses(reads_itself, Step::kCreate, "nodes[0]"));
}

TEST(FusedRefuses, AFunctionThatTheNodeLacks) {
  // For each kind, the least value that is too large. For softmax it is a flag of other operators.
  const size_t past_the_last[] = {2, 1, unary_kinds().size(), binary_kinds().size(), 1, 1, 1, lw_reduce_any, 1, 2};
  for (lw_node node : valid_nodes()) {
    for (const int32_t function : {static_cast<int32_t>(past_the_last[node.kind]), 256, -1, INT32_MIN}) {
      node.function = function;
      EXPECT_TRUE(refuses_node(node));
    }
  }
  EXPECT_TRUE(refuses_node([](Graph& graph) { graph.reduce(lw_reduce_argmax, 0); }));
  EXPECT_TRUE(refuses_node([](Graph& graph) { graph.softmax(0, 1, LW_FLAG_FAST_MATH); }));
}

TEST(FusedRefuses, TheParametersThatTheSeparateOperatorsRefuse) {
  const float nan = std::nanf("");
  for (const UnaryFunction& function : {UnaryFunction(lw_unary_clamp, clamp_params(1, 0)),
                                        {lw_unary_clamp, clamp_params(nan, 0)},
                                        {lw_unary_leaky_relu, leaky_relu_params(HUGE_VALF)},
                                        {lw_unary_hardsigmoid, hardsigmoid_params(1, nan)},
                                        {lw_unary_elu, elu_params(nan)}}) {
    EXPECT_TRUE(refuses_node([&](Graph& graph) { graph.unary(function, 0); }));
  }
  for (const float value : {-1.0F, HUGE_VALF, nan}) {
    EXPECT_TRUE(refuses_node([&](Graph& graph) { graph.softmax(0, value); }));
    EXPECT_TRUE(refuses_node([&](Graph& graph) { graph.norm(lw_norm_layer, 0, value); }));
  }
  EXPECT_TRUE(refuses_node([](Graph& graph) { graph.softmax(0, 0); }));
  for (const lw_format format : {plain(lw_datatype_undefined), plain(lw_f64), plain(lw_s8), plain(lw_f8e5m2),
                                 plain(lw_qs8), lw_format{lw_qu8, 1, -1}, lw_format{lw_f16, 1, 0}}) {
    EXPECT_TRUE(refuses_node([&](Graph& graph) { graph.round_to(format, 0); }));
  }
}

TEST(FusedRefuses, GraphsPastTheLimits) {
  const auto tensors = [](size_t count) {
    std::vector<Tensor> all;
    while (all.size() < count) all.push_back(floats({4}));
    return all;
  };
  for (const size_t inputs : {1, 8, LW_MAX_GRAPH_TENSORS - 1}) {
    EXPECT_TRUE(succeeds(copying_call(tensors(inputs), tensors(LW_MAX_GRAPH_TENSORS - inputs)).run()));
    EXPECT_TRUE(
        refuses(copying_call(tensors(inputs), tensors(LW_MAX_GRAPH_TENSORS + 1 - inputs)), Step::kCreate, "_count"));
  }
  FusedCall call = copying_call(tensors(1), tensors(1));
  call.graph.nodes.resize(LW_MAX_GRAPH_NODES, call.graph.nodes[0]);
  EXPECT_TRUE(succeeds(call.run()));
  call.graph.input(0);
  EXPECT_TRUE(refuses(call, Step::kCreate, "node_count"));
}

TEST(FusedRefuses, AGraphWithAPartMissing) {
  const FusedCall call = copying_call({floats({4})}, {floats({4})});
  const Arguments given = call.arguments();
  const lw_format format = given.format(0);
  const auto expect_refused = [&](const lw_graph* graph, lw_status status, const char* argument) {
    EXPECT_TRUE(refused(lw_create_fused_nd(graph, &format, &format, 0, Operator().out()), status,
                        {"lw_create_fused_nd", argument}));
    EXPECT_TRUE(refused(lw_run_fused_nd(graph, given.tensor(0), given.tensor(1), 0, nullptr), status,
                        {"lw_run_fused_nd", argument}));
  };
  const auto expect_refused_with = [&](auto field, auto value, lw_status status, const char* argument) {
    lw_graph graph = call.graph_argument();
    graph.*field = value;
    expect_refused(&graph, status, argument);
  };
  expect_refused(nullptr, lw_status_null_pointer, "graph");
  expect_refused_with(&lw_graph::nodes, nullptr, lw_status_null_pointer, "nodes");
  expect_refused_with(&lw_graph::outputs, nullptr, lw_status_null_pointer, "outputs");
  // With the largest count, a sum of the two wraps around.
  for (const size_t count : {size_t{0}, size_t{SIZE_MAX}}) {
    expect_refused_with(&lw_graph::input_count, count, lw_status_invalid_parameter, "input_count");
    expect_refused_with(&lw_graph::output_count, count, lw_status_invalid_parameter, "output_count");
    expect_refused_with(&lw_graph::node_count, count, lw_status_invalid_parameter, "graph");
  }

  const lw_graph graph = call.graph_argument();
  EXPECT_TRUE(missing(lw_create_fused_nd(&graph, nullptr, &format, 0, Operator().out()), {"inputs"}));
  EXPECT_TRUE(missing(lw_create_fused_nd(&graph, &format, nullptr, 0, Operator().out()), {"outputs"}));
  EXPECT_TRUE(missing(call.create(given, nullptr), {"lw_create_fused_nd", "op_out"}));
  EXPECT_TRUE(missing(call.reshape(given, nullptr), {"lw_reshape_fused_nd", "op"}));
  EXPECT_TRUE(missing(call.setup(given, nullptr), {"lw_setup_fused_nd", "op"}));
  Operator op;
  ASSERT_TRUE(succeeds(call.create(given, op.out())));
  ASSERT_TRUE(succeeds(call.reshape(given, op)));
  EXPECT_TRUE(missing(lw_setup_fused_nd(op, nullptr, &given.tensors[1].data), {"lw_setup_fused_nd", "inputs"}));
  EXPECT_TRUE(missing(lw_setup_fused_nd(op, &given.tensors[0].data, nullptr), {"lw_setup_fused_nd", "outputs"}));
}

TEST(FusedRefuses, AnOutputThatStoresNoNode) {
  FusedCall call = copying_call({floats({4}), floats({4})}, {floats({4}), floats({4})});
  for (const Node node : {2U, 256U, UINT32_MAX}) {
    call.graph.outputs[1] = node;
    EXPECT_TRUE(refuses(call, Step::kCreate, "outputs[1]"));
  }
}

TEST(FusedRefuses, ComplexAndPackedTypes) {
  for (const lw_datatype type : {lw_c64, lw_c128, lw_s4, lw_u4}) {
    EXPECT_TRUE(refuses(copying_call({floats({4}), {type, Dims{4}}}, {floats({4})}), Step::kCreate, "inputs[1]"));
    EXPECT_TRUE(refuses(copying_call({floats({4})}, {floats({4}), {type, Dims{4}}}), Step::kCreate, "outputs[1]"));
  }
}

// No node reads the last input, which is checked like the rest.
TEST(FusedRefuses, BadTensorsAsEveryFamilyDoes) {
  FusedCall call = copying_call({floats({3, 4}), {lw_f16, Dims{4}}}, {floats({3, 4}), {lw_s64, Dims{3, 4}}});
  call.inputs.push_back(floats({3, 1}));
  expect_common_refusals(call);
}

TEST(FusedRefuses, InputsThatDoNotBroadcast) {
  for (const Dims& dims : {Dims{3}, Dims{0}, Dims{3, 1}}) {
    FusedCall call = copying_call({floats({2, 4})}, {floats({2, 4})});
    call.inputs.push_back(floats(dims));
    EXPECT_TRUE(refuses(call, Step::kReshape, "inputs"));
  }
}

TEST(FusedRefuses, AnOutputOfAnotherShape) {
  const std::vector<Tensor> inputs{floats({2, 4}), floats({2, 1})};
  for (const Dims& dims : {Dims{}, Dims{4}, Dims{2}, Dims{1, 4}, Dims{1, 1}, Dims{2, 0}, Dims{1, 2, 4}, Dims{3, 4}}) {
    EXPECT_TRUE(refuses(copying_call(inputs, {floats({2, 4}), floats(dims)}), Step::kReshape, "outputs[1]"));
  }
  // Only a node with one value a row may have such an output.
  EXPECT_TRUE(succeeds(copying_call(inputs, {floats({2, 4}), floats({2, 1})}).run()));
  EXPECT_TRUE(refuses(copying_call(inputs, {floats({2, 1}), floats({2, 1})}), Step::kReshape, "outputs[0]"));
}

TEST(FusedRefuses, AnExtremeOfNothingUnlessItIsEmptyToo) {
  for (const lw_reduce_kind kind : {lw_reduce_min, lw_reduce_max}) {
    const auto call_on = [&](const Dims& operand, const Dims& whole) {
      FusedCall call = copying_call({floats(whole), floats(operand)}, {floats(whole)});
      call.graph.reduce(kind, 1);
      return call;
    };
    EXPECT_TRUE(refuses(call_on({3, 0}, {3, 0}), Step::kReshape, "nodes[2]"));
    EXPECT_TRUE(refuses(call_on({0}, {0, 0}), Step::kReshape, "nodes[2]"));
    EXPECT_TRUE(succeeds(call_on({0, 0}, {0, 0}).run()));
    EXPECT_TRUE(succeeds(call_on({3, 1}, {3, 0}).run()));
  }
}

TEST(FusedRefuses, AnOutputThatSharesElementsWithAnotherView) {
  const Tensor memory = floats({20});
  const Tensor square = memory.view(Dims{4, 4}), shifted = memory.view(Dims{4, 4}, 4);
  const Tensor halves = square.reinterpreted(plain(lw_f16));
  for (const Tensor& other : {shifted, square.permuted({1, 0}), halves, memory.view(Dims{4})}) {
    EXPECT_TRUE(refuses(copying_call({floats({4, 4}), other}, {square}), Step::kSetup, "outputs[0]"));
  }
  for (const Tensor& other : {shifted, square}) {
    EXPECT_TRUE(refuses(copying_call({floats({4, 4})}, {square, other}), Step::kSetup, "outputs["));
  }
}

}  // namespace
}  // namespace lanewise::test
