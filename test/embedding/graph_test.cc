// lanewise.hpp's graphs: that each spelling makes the right node, and that every mistake is refused with its cause.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lanewise.hpp"

namespace {

using lw::Value;
using Floats = std::vector<float>;

lw_node node_of(Value value) { return value.graph().get().nodes[value.index()]; }

void expect_refusal(lw_status status, const std::string& cause) {
  EXPECT_NE(status, lw_status_success);
  EXPECT_NE(std::string(lw::last_error()).find(cause), std::string::npos) << lw::last_error();
}

// The expression of one row x, as a row again.
Floats evaluated(const std::function<Value(Value)>& expression, Floats x) {
  lw::Graph graph;
  graph.output(expression(graph.input()));
  const lw::Tensor row = {lw_f32, {x.size()}, x.data()};
  EXPECT_FALSE(lw::run_fused(graph, {row}, {row})) << lw::last_error();
  return x;
}

#define SPELT(name, ...) {#name, name(__VA_ARGS__)}

TEST(WrapperGraph, EachUnaryShorthandGivesItsKind) {
  lw::Graph graph;
  const Value x = graph.input();
  const std::map<std::string, Value> spellings = {
      {"negate", -x},        SPELT(abs, x),        SPELT(sign, x),          SPELT(square, x),
      SPELT(round, x),       SPELT(ceil, x),       SPELT(floor, x),         SPELT(trunc, x),
      SPELT(clamp, x, 0, 1), SPELT(relu, x),       SPELT(leaky_relu, x, 1), SPELT(hardsigmoid, x, 1, 1),
      SPELT(hardswish, x),   SPELT(reciprocal, x), SPELT(sqrt, x),          SPELT(rsqrt, x),
      SPELT(exp, x),         SPELT(expm1, x),      SPELT(log, x),           SPELT(log1p, x),
      SPELT(sin, x),         SPELT(cos, x),        SPELT(erf, x),           SPELT(sigmoid, x),
      SPELT(tanh, x),        SPELT(elu, x, 1),     SPELT(gelu, x),          SPELT(gelu_tanh, x),
      SPELT(silu, x),        SPELT(softplus, x),   SPELT(mish, x),          {"convert", unary(lw_unary_convert, x)}};
  for (const auto& [name, value] : spellings) {
    EXPECT_EQ(node_of(value).kind, lw_node_unary) << name;
    EXPECT_STREQ(lw_unary_name(static_cast<lw_unary_kind>(node_of(value).function)), name.c_str());
  }
}

TEST(WrapperGraph, EachBinaryShorthandGivesItsKind) {
  lw::Graph graph;
  const Value a = graph.input(), b = graph.input();
  const std::map<std::string, Value> spellings = {{"add", a + b},
                                                  {"subtract", a - b},
                                                  {"rsub", binary(lw_binary_rsub, a, b)},
                                                  {"multiply", a * b},
                                                  {"divide", a / b},
                                                  SPELT(minimum, a, b),
                                                  SPELT(maximum, a, b),
                                                  SPELT(squared_difference, a, b),
                                                  SPELT(copysign, a, b),
                                                  SPELT(prelu, a, b),
                                                  SPELT(swiglu, a, b),
                                                  SPELT(geglu, a, b),
                                                  SPELT(geglu_tanh, a, b),
                                                  SPELT(pow, a, b),
                                                  {"equal", a == b},
                                                  {"not_equal", a != b},
                                                  {"less", a < b},
                                                  {"less_equal", a <= b},
                                                  {"greater", a > b},
                                                  {"greater_equal", a >= b},
                                                  SPELT(logical_and, a, b),
                                                  SPELT(logical_or, a, b),
                                                  SPELT(logical_xor, a, b)};
  for (const auto& [name, value] : spellings) {
    const lw_node node = node_of(value);
    EXPECT_EQ(node.kind, lw_node_binary) << name;
    EXPECT_STREQ(lw_binary_name(static_cast<lw_binary_kind>(node.function)), name.c_str());
    EXPECT_TRUE(node.a == a.index() && node.b == b.index()) << name;
  }
}

TEST(WrapperGraph, NumbersAndParametersReachTheirNodes) {
  const Floats x = {-4, 1, 8};
  EXPECT_EQ(evaluated([](Value v) { return 10 - v / 2.0; }, x), (Floats{12, 9.5f, 6}));
  EXPECT_EQ(evaluated([](Value v) { return clamp(v, 0, 6) + leaky_relu(v, 0.25f); }, x), (Floats{-1, 2, 14}));
  EXPECT_EQ(evaluated([](Value v) { return hardsigmoid(v, 0.25f, 0.5f); }, x), (Floats{0, 0.75f, 1}));
  EXPECT_EQ(evaluated([](Value v) { return fma(2, v, 1); }, x), (Floats{-7, 3, 17}));
  EXPECT_EQ(evaluated([](Value v) { return select(v > 0, v, 7); }, x), (Floats{7, 1, 8}));
  EXPECT_EQ(evaluated([](Value v) { return round_to(v, {lw_qs8, 3, 0}); }, x), (Floats{-3, 0, 9}));
  EXPECT_NEAR(evaluated([](Value v) { return elu(v, 2); }, x)[0], 2 * std::expm1(-4.0), 1e-6);
}

TEST(WrapperGraph, NodesAlongTheLastAxis) {
  const Floats x = {1, 5};
  EXPECT_EQ(evaluated([](Value v) { return v * sum(v) + mean(v); }, x), (Floats{9, 33}));
  EXPECT_EQ(evaluated([](Value v) { return v * min(v) + max(v); }, x), (Floats{6, 10}));
  EXPECT_NEAR(evaluated([](Value v) { return layer_norm(v, 12); }, x)[0], -0.5, 1e-6);
  EXPECT_NEAR(evaluated([](Value v) { return rms_norm(v, 3); }, x)[0], 0.25, 1e-6);
  EXPECT_NEAR(evaluated([](Value v) { return softmax(v, std::log(3.0f) / 4, LW_FLAG_LOG_SOFTMAX); }, x)[0],
              std::log(0.25), 1e-5);
}

TEST(WrapperGraph, EqualConstantsShareANodeButZerosKeepTheirSigns) {
  lw::Graph graph;
  const uint32_t two = graph.constant(2).index(), zero = graph.constant(0.0f).index();
  EXPECT_EQ(node_of(graph.input() * 2).b, two);
  EXPECT_NE(graph.constant(-0.0f).index(), zero);
}

TEST(WrapperGraph, TheOperatorOutlivesItsGraphAndTakesContainers) {
  lw::Fused op;
  {
    lw::Graph graph;
    const Value x = graph.input({lw_qu8, 0.5f, 10});
    graph.output(x + graph.input(), lw_s32);
    op = lw::Fused(graph);
  }
  const uint8_t codes[] = {12, 30};
  const float offset = 100;
  std::vector<int32_t> sums(2);
  const std::vector<lw::Layout> layouts = {{2}, {}};
  const void* const inputs[] = {codes, &offset};
  ASSERT_FALSE(op.reshape(layouts, {{2}}) || op.setup(inputs, {sums.data()}) || op.run()) << lw::last_error();
  EXPECT_EQ(sums, (std::vector<int32_t>{101, 110}));
}

TEST(WrapperGraph, TheLargestGraphRunsAndALargerOneIsRefused) {
  const auto add_ones = [](int count) {
    return [count](Value v) {
      for (int i = 0; i < count; i++) v = v + 1;
      return v;
    };
  };
  constexpr int kMostAdds = LW_MAX_GRAPH_NODES - 2;  // The input and the constant are nodes too.
  EXPECT_EQ(evaluated(add_ones(kMostAdds), {0}), Floats{kMostAdds});
  for (const int count : {kMostAdds + 1, 1000}) {
    lw::Graph graph;
    graph.output(add_ones(count)(graph.input()));
    expect_refusal(lw::Fused(graph).create_status(), "node_count");
  }
}

TEST(WrapperGraph, TooManyTensorsAreRefused) {
  lw::Graph many_inputs, many_outputs;
  many_inputs.output(many_inputs.input());
  const Value x = many_outputs.input();
  float value = 0;
  const lw::Tensor scalar = {lw_f32, {}, &value};
  const std::vector<lw::Tensor> scalars(40, scalar);
  for (size_t i = 0; i < scalars.size(); i++) {
    many_inputs.input();
    many_outputs.output(x);
  }
  expect_refusal(lw::Fused(many_inputs).create_status(), "input_count");
  expect_refusal(lw::Fused(many_outputs).create_status(), "output_count");
  expect_refusal(lw::run_fused(many_outputs, {scalar}, scalars), "output_count");
}

TEST(WrapperGraph, AValueOfAnotherGraphIsRefused) {
  lw::Graph other;
  const Value stranger = other.input();  // Its index would be valid in the graphs below.
  float value = 1;
  const lw::Tensor scalar = {lw_f32, {}, &value};
  for (const bool as_operand : {true, false}) {
    lw::Graph graph;
    const Value x = graph.input();
    graph.output(as_operand ? x + stranger : stranger);
    lw::Fused op(graph);
    expect_refusal(op.reshape({{}}, {}), "another graph");
    expect_refusal(op.setup({&value}, {&value}), "another graph");
    expect_refusal(lw::run_fused(graph, {scalar}, {scalar}), "another graph");
  }
  EXPECT_EQ(value, 1);

  // The cause does not outlive the message that it explains.
  expect_refusal(lw::Unary(lw_unary_clamp, lw_f32, lw_f32).create_status(), "params");
}

TEST(WrapperGraph, AListOfTheWrongLengthIsRefusedAndRetiresThePlan) {
  lw::Graph graph;
  graph.output(graph.input() + graph.input());
  lw::Fused op(graph);
  float value = 1;
  const lw::Layout one = {1};
  const auto prepare = [&] { return op.reshape({one, one}, {one}) || op.setup({&value, &value}, {&value}); };

  ASSERT_FALSE(prepare());
  expect_refusal(op.reshape({one}, {one}), "each input");
  EXPECT_EQ(op.run(), lw_status_invalid_state);
  ASSERT_FALSE(prepare());
  expect_refusal(op.setup({&value, &value}, {&value, &value}), "each output");
  EXPECT_EQ(op.run(), lw_status_invalid_state);
  expect_refusal(lw::run_fused(graph, {}, {{lw_f32, one, &value}}), "each input");
  EXPECT_EQ(lw::Fused().reshape({one}, {one}), lw_status_null_pointer);
  EXPECT_EQ(value, 1);
}

}  // namespace
