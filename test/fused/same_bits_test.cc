// A fused graph gives the bits of its separate operators.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "test/fused/chains.h"
#include "test/fused/random_graph.h"
#include "test/fused/reference.h"
#include "test/reference/kinds.h"
#include "test/support/digest.h"
#include "test/support/effort.h"
#include "test/support/family_calls.h"
#include "test/support/isa.h"
#include "test/support/memory_image.h"
#include "test/support/random_cases.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

constexpr lw_format kFloat = plain(lw_f32);

Tensor awkward_tensor(Random& random, lw_format format, const Dims& dims) {
  Tensor tensor(format, dims, random.pick(kGuards));
  fill_awkward(random, tensor);
  return tensor;
}

// The graph's newest node becomes its only output.
FusedCall call_of_last_node(Graph graph, const std::vector<Tensor>& inputs, const Tensor& output) {
  graph.outputs = {static_cast<Node>(graph.nodes.size() - 1)};
  return {graph, inputs, {output}};
}

TEST(FusedNode, OfEachUnaryKind) {
  Random random(1);
  for (const lw_unary_kind kind : unary_kinds()) {
    // Between 16-bit floats a lone operator may use a cheaper formula, but a node may not.
    for (const lw_datatype type : {lw_f32, lw_f16}) {
      Graph graph = graph_of_inputs(1);
      graph.unary(kind, 0);
      const Tensor x = awkward_tensor(random, plain(type), {by_effort<size_t>(1031, 131)});
      EXPECT_TRUE(matches_separate_operators(call_of_last_node(graph, {x}, x.blank())));
    }
  }
}

// An operand that is the same along a row, or for all rows, may be read in another way.
TEST(FusedNode, OfEachBinaryKindWithEachShapeOfOperand) {
  Random random(2);
  const Dims dims{3, by_effort<size_t>(150, 37)};
  for (const lw_binary_kind kind : binary_kinds()) {
    for (const Dims& shape : {dims, Dims{dims[1]}, one_per_row(dims), Dims{}}) {
      const std::vector<Tensor> inputs{awkward_tensor(random, kFloat, dims), awkward_tensor(random, kFloat, shape)};
      for (const Node first : {0, 1}) {
        const Tensor& second = inputs[1 - first];
        for (size_t i = 0; kind == lw_binary_copysign && i < second.size(); i++) {
          if (std::isnan(second.value(i))) second.set(i, -0.0);  // A NaN's sign is free.
        }
        Graph graph = graph_of_inputs(2);
        graph.binary(kind, first, 1 - first);
        ASSERT_TRUE(matches_separate_operators(call_of_last_node(graph, inputs, {lw_f32, dims})));
      }
    }
  }
}

TEST(FusedNode, CastsFromAndToEachRealType) {
  Random random(3);
  const Dims dims{by_effort<size_t>(300, 70)};
  for (const lw_datatype type : kUnpackedTypes) {
    if (is_complex(type)) continue;
    const lw_format format = random_format(random, type);
    for (const auto& [from, to] : {std::pair(format, kFloat), std::pair(kFloat, format), std::pair(format, format)}) {
      const Tensor input = awkward_tensor(random, from, dims);
      Graph graph = graph_of_inputs(1);
      if (is_wider_than_f32(from.datatype) && is_wider_than_f32(to.datatype)) graph.round_to(kFloat, 0);
      EXPECT_TRUE(matches_separate_operators(call_of_last_node(graph, {input}, {to, dims})));
    }
  }
}

TEST(FusedGraph, IsExactWhereTheFunctionsAre) {
  Graph graph = graph_of_inputs(1);
  graph.outputs = {graph.unary(lw_unary_floor, graph.unary(lw_unary_cos, 0)),
                   graph.unary(lw_unary_sin, graph.unary(lw_unary_expm1, graph.unary(lw_unary_log1p, 0)))};
  for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16}) {
    const Tensor zeros = Tensor(type, Dims{150}).fill({0.0, -0.0});
    EXPECT_TRUE(writes(FusedCall(graph, {zeros}, {zeros.blank(), zeros.blank()}), {zeros.blank().fill({1}), zeros}));
  }
}

TEST(FusedGraph, ContractsOnlyAnFmaNode) {
  // (1 + e)^2 - (1 + 2e) is e^2, and 0 if the product is rounded first.
  constexpr double kE = 0x1p-20;
  Graph graph = graph_of_inputs(2);
  graph.outputs = {graph.add(graph.multiply(0, 0), 1), graph.fma(0, 0, 1)};
  const Tensor x = Tensor(lw_f32, Dims{150}).fill({1 + kE});
  const FusedCall call(graph, {x, x.blank().fill({-1 - 2 * kE})}, {x.blank(), x.blank()});
  EXPECT_TRUE(writes(call, {x.blank().fill({0}), x.blank().fill({kE * kE})}));
}

TEST(FusedGraph, GivesEachRowNodeItsOperandsOwnRow) {
  const Tensor matrix = Tensor(lw_f32, Dims{2, 4}).fill({1}), column = Tensor(lw_f32, Dims{2, 1}).fill({3, -5});
  Graph graph = graph_of_inputs(2);
  graph.outputs = {graph.reduce(lw_reduce_sum, 0), graph.reduce(lw_reduce_sum, 1), graph.softmax(1),
                   graph.reduce(lw_reduce_sum, graph.constant(-0.0F))};
  const FusedCall call(graph, {matrix, column}, {column.blank(), column.blank(), matrix.blank(), column.blank()});
  EXPECT_TRUE(writes(call, {column.blank().fill({4}), column, matrix, column.blank().fill({0})}));
}

TEST(FusedGraph, TakesTheLongestChainOfLogicalNodes) {
  Random random(4);
  Graph graph = graph_of_inputs(2);
  Node mask = 1;
  for (int n = 0; n < 61; n++) mask = graph.binary(lw_binary_logical_or, mask, 1);
  graph.multiply(0, mask);
  const Dims dims{4, 256};
  for (const Dims& shape : {Dims{1, 256}, one_per_row(dims)}) {
    const std::vector<Tensor> inputs{awkward_tensor(random, kFloat, dims), Tensor(kFloat, shape).fill({0, 2, -0.0})};
    EXPECT_TRUE(matches_separate_operators(call_of_last_node(graph, inputs, {lw_f32, dims})));
  }
}

TEST(FusedGraph, GivesValuesForRowsOfNoElements) {
  const Tensor empty(lw_f32, Dims{70, 0});
  const Tensor column = Tensor(lw_f32, Dims{70, 1}).fill({3, -5});
  Graph graph = graph_of_inputs(2);
  graph.outputs = {graph.add(graph.reduce(lw_reduce_sum, graph.softmax(0)), 1), graph.reduce(lw_reduce_mean, 0),
                   graph.reduce(lw_reduce_max, 1), 1};
  const FusedCall call(graph, {empty, column}, {column.blank(), column.blank(), column.blank(), empty});
  EXPECT_TRUE(writes(call, {column, column.blank().fill({kNan}), column, empty}));
}

TEST(FusedGraph, TakesItsShapeFromAllInputsEvenUnusedOnes) {
  const Tensor row = Tensor(lw_f32, Dims{3}).fill({1, 2, 3});
  const Tensor output(lw_f32, Dims{4, 2, 3});
  const FusedCall call =
      call_of_last_node(graph_of_inputs(1), {row, {lw_s8, Dims{2, 1}}, {lw_f16, Dims{4, 1, 1}}}, output);
  EXPECT_TRUE(writes(call, {output.blank().fill({1, 2, 3})}));
}

TEST(FusedGraph, OfRandomNodesShapesAndLayouts) {
  EXPECT_TRUE(on_random_cases(800, 80, [](Random& random, const Dims& dims) {
    const size_t most_nodes = element_count(dims) > 10000 ? 12 : random.pick({4, 10, 24, LW_MAX_GRAPH_NODES});
    const size_t node_count = random.one_in(2) ? most_nodes : 1 + random.below(most_nodes);
    return matches_separate_operators(random_call(random, dims, node_count));
  }));
}

// Narrow rows are joined into vectors, and long ones do not fit the stack, so each pass computes them again.
TEST(FusedGraph, OfRandomNodesOnRowsOfEveryLength) {
  const auto lengths = by_effort<Dims>({0, 1, 2, 3, 4, 8, 16, 32, 64, 127, 512, 513, 2048, 2049, 4100, 9001, 20011},
                                       {0, 1, 2, 3, 32, 130, 4100});
  EXPECT_TRUE(on_random_cases(130, 14, [&](Random& random, const Dims&) {
    const size_t length = random.pick(lengths);
    const size_t rows = 1 + random.below(length > 1000 ? 2 : by_effort(4000, 500) / (length + 30) + 1);
    const size_t node_count = random.pick({8, 20, length > 5000 ? 30 : LW_MAX_GRAPH_NODES});
    return matches_separate_operators(random_call(random, {rows, length}, node_count));
  }));
}

// The outputs lie on the inputs, so no pass may store before the last one has read.
TEST(FusedGraph, WorksInPlaceOnARowOfAMillionElements) {
  for (const Dims& dims : {Dims{1, by_effort<size_t>(1000003, 12007)}, Dims{2, 5003}, Dims{67, 19}}) {
    Graph graph = graph_of_inputs(3);
    const Node h = graph.add(0, 1);
    const Node shifted = graph.add(graph.norm(lw_norm_layer, h), 2);
    graph.outputs = {graph.reduce(lw_reduce_sum, shifted), h, graph.softmax(graph.multiply(shifted, 0))};
    const std::vector<Tensor> inputs{ordinary_tensor(kFloat, dims, 0), ordinary_tensor(kFloat, dims, 1),
                                     ordinary_tensor(kFloat, one_per_row(dims), 2)};
    EXPECT_TRUE(matches_separate_operators({graph, inputs, {inputs[2], inputs[0], inputs[1]}}));
  }
}

TEST(FusedGraph, SwapsTwoTensorsInPlace) {
  for (const size_t length : {1, 70, 9001}) {
    const Tensor a = ordinary_tensor(kFloat, Dims{length}, 0), b = ordinary_tensor(kFloat, Dims{length}, 1);
    Graph graph = graph_of_inputs(2);
    graph.outputs = {0, 1};
    EXPECT_TRUE(writes(FusedCall(graph, {a, b}, {b, a}), {a.copy_as(a.dims()), b.copy_as(b.dims())}));
  }
}

TEST(FusedGraph, RotatesInterleavedHalvesInPlace) {
  for (const lw_datatype type : {lw_f32, lw_f16}) {
    for (const size_t width : by_effort<Dims>({2, 6, 16, 64, 80, 128, 1030}, {6, 64})) {
      // The heads of a position lie together, as a projection leaves them.
      const Tensor x = ordinary_tensor(plain(type), Dims{9, 3, width}, 0).permuted({1, 0, 2});
      for (const bool neighbours : {false, true})
        EXPECT_TRUE(matches_separate_operators(rotary_in_place(x, neighbours)));
    }
  }
}

TEST(FusedGraph, AtAllItsLimitsAtOnce) {
  for (const Dims& dims : by_effort<std::vector<Dims>>({{70, 3}, {37, 150}, {2, 9001}}, {{9, 3}, {2, 600}})) {
    const FusedCall call = heaviest_call(dims[0], dims[1]);
    ASSERT_EQ(call.graph.nodes.size(), size_t{LW_MAX_GRAPH_NODES});
    EXPECT_TRUE(matches_separate_operators(call));
  }
}

TEST(FusedNorm, WithTheNodeAfterItIsTheWeightedNorm) {
  for (const lw_norm_kind kind : {lw_norm_layer, lw_norm_rms}) {
    for (const size_t channels : by_effort<Dims>({1, 5, 64, 385, 9001}, {67})) {
      for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16}) {
        const Tensor x = ordinary_tensor(plain(type), Dims{3, channels}, 0);
        const Tensor weight = ordinary_tensor(x.format(), Dims{channels}, 1);
        const Tensor bias = ordinary_tensor(x.format(), Dims{channels}, 2);
        Graph graph = graph_of_inputs(3);
        const Node normalised = graph.norm(kind, 0);
        for (const Node node : {graph.fma(normalised, 1, 2), graph.multiply(normalised, 1), graph.add(normalised, 2)}) {
          const std::vector<Node> read = operands_of(graph.nodes[node]);
          NormCall norm(kind, x, -1, x.blank());
          norm.inputs[NormCall::kWeight] = read[1] == 1 ? weight : no_tensor(type);
          norm.inputs[NormCall::kBias] = read.back() == 2 ? bias : no_tensor(type);
          graph.outputs = {node};
          ASSERT_TRUE(writes(FusedCall(graph, {x, weight, bias}, {x.blank()}), {outputs_of(norm)[0]}));
        }
      }
    }
  }
}

TEST(FusedNorm, IsRightForHugeAndTinyRowsToo) {
  for (const size_t channels : {4, 5003}) {
    const Tensor x = ordinary_tensor(kFloat, Dims{4, channels}, 0);
    const Tensor scales = Tensor(lw_f32, Dims{4, 1}).fill({1e30, 1, 1e-30, 1e-42});
    Graph graph = graph_of_inputs(2);
    const Node scaled = graph.multiply(0, 1);
    graph.outputs = {graph.norm(lw_norm_layer, scaled, 0), graph.norm(lw_norm_rms, scaled, 0)};
    EXPECT_TRUE(matches_separate_operators({graph, {x, scales}, {x, x.blank()}}));
  }
}

TEST(FusedChains, OfModels) {
  const auto shapes = by_effort<std::vector<Dims>>({{1, 1, 2048}, {3, 67, 64}, {2, 9, 1536}, {5, 35, 6}}, {{2, 5, 70}});
  for (const Chain& chain : model_chains()) {
    for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16}) {
      for (const Dims& dims : shapes) ASSERT_TRUE(matches_separate_operators(chain.call(type, dims))) << chain.name;
    }
  }
}

testing::AssertionResult has_committed_digest(const std::string& name, const std::vector<FusedCall>& calls) {
  for (const std::string& isa_name : available_isas()) {
    const ScopedIsa isa(isa_name);
    Digest digest;
    for (const FusedCall& call : calls) {
      const MemoryImage before(call);  // The call may work in place.
      for (const Tensor& output : outputs_of(call)) digest.add(output.type(), output.data(), output.size());
      before.restore();
    }
    if (auto result = matches_committed("fused/" + name, digest); !result) return result;
  }
  return testing::AssertionSuccess();
}

TEST(FusedChains, HaveTheCommittedDigests) {
  for (const Chain& chain : model_chains()) {
    EXPECT_TRUE(has_committed_digest(chain.name, {chain.call(lw_f32, {2, 5, 150}), chain.call(lw_f16, {1, 3, 70})}));
  }
  Random random(4);
  std::vector<FusedCall> calls;
  calls.reserve(16);
  for (size_t i = 0; i < 16; i++) calls.push_back(random_call(random, {3, 1 + i * i}, 4 + 4 * i));
  EXPECT_TRUE(has_committed_digest("random", calls));
}

}  // namespace
}  // namespace lanewise::test
