// Wide integers and F64 give the right value or a refusal, as the table in docs/fusion.md has it.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "test/fused/reference.h"
#include "test/support/graph.h"
#include "test/support/nd_refusals.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

constexpr lw_datatype kWideIntegers[] = {lw_s32, lw_u32, lw_s64, lw_u64};
constexpr lw_datatype kWideTypes[] = {lw_s32, lw_u32, lw_s64, lw_u64, lw_f64};
constexpr double kPastF32 = 0x1p24 + 1;

// Adds nodes that read x and y, and returns the one to store.
using Expression = std::function<Node(Graph& graph, Node x, Node y)>;

Expression of_both(lw_binary_kind kind) {
  return [=](Graph& graph, Node x, Node y) { return graph.binary(kind, x, y); };
}
Expression with_constant(lw_binary_kind kind, float constant) {
  return [=](Graph& graph, Node x, Node) { return graph.binary(kind, x, graph.constant(constant)); };
}
Node only_x(Graph&, Node x, Node) { return x; }

Tensor values_of(lw_datatype type, const std::vector<double>& values) { return Tensor(type, Dims{3, 24}).fill(values); }

FusedCall call_of(const Expression& expression, const Tensor& x, const Tensor& y, const Tensor& output) {
  Graph graph = graph_of_inputs(2);
  graph.outputs = {expression(graph, 0, 1)};
  return {graph, {x, y}, {output}};
}

testing::AssertionResult gives(const Expression& expression, const Tensor& x, const Tensor& y, const Tensor& expected) {
  return writes(call_of(expression, x, y, expected.blank()), {expected});
}

// Create refuses the graph and names the way out, which then leads to the bits of F32 arithmetic.
testing::AssertionResult needs_round_to(const Expression& expression, lw_datatype x_type, lw_datatype y_type,
                                        lw_datatype output_type) {
  const Tensor x = values_of(x_type, {kPastF32, 3}), y = values_of(y_type, {1, 3}), output(output_type, x.dims());
  for (const char* text : {"inputs[0]", "lw_node_round_to on the input"}) {
    if (auto result = refuses(call_of(expression, x, y, output), Step::kCreate, text); !result) return result;
  }
  const auto of_rounded = [&](Graph& graph, Node a, Node b) {
    const Node first = graph.round_to(plain(lw_f32), a);
    return expression(graph, first, graph.round_to(plain(lw_f32), b));
  };
  return matches_separate_operators(call_of(of_rounded, x, y, output));
}

TEST(FusedNarrowing, IsRefusedOnTheWayToAWideOutput) {
  const Expression expressions[] = {
      only_x,
      with_constant(lw_binary_add, 0),
      with_constant(lw_binary_multiply, 1),
      with_constant(lw_binary_multiply, 0.5F),
      of_both(lw_binary_add),
      of_both(lw_binary_maximum),
      [](Graph& graph, Node x, Node y) { return graph.select(y, x, y); },
      [](Graph& graph, Node x, Node y) { return graph.fma(y, y, x); },
      [](Graph& graph, Node x, Node) { return graph.unary(lw_unary_convert, x); },
      [](Graph& graph, Node x, Node) { return graph.reduce(lw_reduce_sum, x); },
      [](Graph& graph, Node x, Node) { return graph.reduce(lw_reduce_max, x); },
      [](Graph& graph, Node x, Node) { return graph.softmax(x); },
  };
  for (const lw_datatype type : kWideTypes) {
    for (const Expression& expression : expressions) EXPECT_TRUE(needs_round_to(expression, type, lw_f32, type));
    for (const lw_datatype output : kWideTypes) EXPECT_TRUE(needs_round_to(only_x, type, lw_f32, output));
  }
}

TEST(FusedNarrowing, IsRefusedWhereItCouldChangeATruthValueOrASmallInteger) {
  const auto select_by_difference = [](Graph& graph, Node x, Node y) {
    return graph.select(graph.binary(lw_binary_subtract, x, y), y, graph.constant(2));
  };
  for (const lw_datatype type : kWideTypes) {
    EXPECT_TRUE(needs_round_to(with_constant(lw_binary_equal, 0x1p24F), type, lw_f32, lw_bool));
    EXPECT_TRUE(needs_round_to(with_constant(lw_binary_greater, 0x1p24F), type, lw_f32, lw_f32));
    EXPECT_TRUE(needs_round_to(of_both(lw_binary_less), type, lw_u64, lw_bool));
    EXPECT_TRUE(needs_round_to(select_by_difference, type, type, lw_f32));
    EXPECT_TRUE(needs_round_to(with_constant(lw_binary_subtract, 0x1p24F), type, lw_f32, lw_s8));
    EXPECT_TRUE(needs_round_to(of_both(lw_binary_subtract), type, type, lw_bool));
  }
  // 3 - 2^-40 would be stored as 3, and 1e-300 would be false.
  EXPECT_TRUE(needs_round_to(only_x, lw_f64, lw_f32, lw_s8));
  EXPECT_TRUE(needs_round_to(only_x, lw_f64, lw_f32, lw_bool));
  EXPECT_TRUE(needs_round_to(of_both(lw_binary_logical_and), lw_f64, lw_bool, lw_f32));
  EXPECT_TRUE(needs_round_to(with_constant(lw_binary_equal, 0.1F), lw_f64, lw_f32, lw_bool));
}

TEST(FusedNarrowing, SparesAComparisonOfTwoInputs) {
  const auto as_mask = [](Graph& graph, Node x, Node y) {
    return graph.select(graph.binary(lw_binary_less, y, x), graph.constant(5), graph.constant(7));
  };
  for (const auto& [x_type, y_type, low, high] : {std::tuple(lw_s32, lw_s32, 0x1p24, kPastF32),
                                                  {lw_s64, lw_s32, 0x1p24, kPastF32},
                                                  {lw_s64, lw_s64, 1700000000123, 1700000000124},
                                                  {lw_f64, lw_s32, 1, 1 + 0x1p-50},
                                                  {lw_f64, lw_f32, 0, 1e-300},
                                                  {lw_f64, lw_f64, 1e299, 1e300}}) {
    const Tensor x = values_of(x_type, {high, low});
    for (const Dims& dims : {x.dims(), Dims{24}, Dims{3, 1}, Dims{}}) {
      const Tensor y = Tensor(y_type, dims).fill({low});
      EXPECT_TRUE(gives(of_both(lw_binary_equal), x, y, values_of(lw_bool, {0, 1})));
      EXPECT_TRUE(gives(of_both(lw_binary_less), y, x, values_of(lw_s64, {1, 0})));
      EXPECT_TRUE(gives(as_mask, x, y, values_of(lw_f32, {5, 7})));
      EXPECT_TRUE(gives(as_mask, y, y, Tensor(lw_f32, dims).fill({7})));
    }
  }
  const Tensor reals = values_of(lw_f64, {1e-300, 0});
  EXPECT_TRUE(gives(with_constant(lw_binary_greater, 0), reals, reals, values_of(lw_bool, {1, 0})));
}

// Each of these takes a cast, a comparison and a cast back, which is the most that the plan has room for.
TEST(FusedNarrowing, SparesAGraphFullOfComparisons) {
  Graph graph = graph_of_inputs(2);
  Node count = graph.constant(0);
  while (graph.nodes.size() + 2 <= LW_MAX_GRAPH_NODES) count = graph.add(count, graph.binary(lw_binary_less, 1, 0));
  graph.outputs = {count};
  for (const Dims& dims : {Dims{3, 1}, Dims{3, 600}}) {
    const Tensor x = Tensor(lw_s64, dims).fill({kPastF32}), y = Tensor(lw_s32, dims).fill({0x1p24});
    EXPECT_TRUE(writes(FusedCall(graph, {x, y}, {x.blank()}), {x.blank().fill({30})}));
  }
}

TEST(FusedNarrowing, IsHarmlessInAMaskOrAClampedIndex) {
  const auto choose = [](Graph& graph, Node x, Node y) { return graph.select(x, y, graph.constant(-HUGE_VALF)); };
  const auto count = [](Graph& graph, Node x, Node) {
    return graph.reduce(lw_reduce_sum, graph.binary(lw_binary_not_equal, x, graph.constant(0)));
  };
  const auto clamped = [](Graph& graph, Node x, Node) {
    return graph.unary(UnaryFunction(lw_unary_clamp, clamp_params(1, 50000)), x);
  };
  for (const lw_datatype type : kWideIntegers) {
    const Tensor x = values_of(type, {0, 2, kPastF32}), y = values_of(lw_f32, {4});
    EXPECT_TRUE(gives(with_constant(lw_binary_equal, 0), x, y, values_of(lw_bool, {1, 0, 0})));
    EXPECT_TRUE(gives(with_constant(lw_binary_greater, 0x1p24F - 1), x, y, values_of(type, {0, 0, 1})));
    EXPECT_TRUE(gives(of_both(lw_binary_logical_and), x, x, values_of(lw_bool, {0, 1, 1})));
    EXPECT_TRUE(gives(choose, x, y, values_of(lw_f32, {-kInfinity, 4, 4})));
    EXPECT_TRUE(gives(count, x, y, values_of(lw_s64, {16})));
    EXPECT_TRUE(gives(clamped, x, y, values_of(type, {1, 2, 50000})));
    EXPECT_TRUE(gives(only_x, x, y, values_of(lw_s16, {0, 2, INT16_MAX})));
  }
}

TEST(FusedNarrowing, IsWhatANarrowFloatOutputAsksFor) {
  for (const lw_datatype type : kWideTypes) {
    const Tensor x = values_of(type, {kPastF32, 3});
    for (const lw_datatype output : kActivationTypes) {
      EXPECT_TRUE(matches_separate_operators(call_of(of_both(lw_binary_add), x, x, {unit_format(output), x.dims()})));
    }
  }
}

TEST(FusedNarrowing, RefusesNarrowIntegersThatGrowPastF32) {
  const Tensor words = values_of(lw_s16, {32767}), bytes = values_of(lw_u8, {255}), wide(lw_s32, words.dims());
  EXPECT_TRUE(refuses(call_of(of_both(lw_binary_multiply), words, words, wide), Step::kCreate, "lw_node_round_to"));
  EXPECT_TRUE(gives(of_both(lw_binary_multiply), words, bytes, values_of(lw_s32, {32767 * 255})));

  const auto sum = [](Graph& graph, Node x, Node) { return graph.reduce(lw_reduce_sum, x); };
  const Tensor longest = Tensor(lw_s16, Dims{512}).fill({32767}), too_long(lw_s16, Dims{513}), total(lw_s64, Dims{1});
  EXPECT_TRUE(gives(sum, longest, longest, total.blank().fill({512 * 32767})));
  EXPECT_TRUE(refuses(call_of(sum, too_long, too_long, total), Step::kReshape, "outputs[0]"));
}

}  // namespace
}  // namespace lanewise::test
