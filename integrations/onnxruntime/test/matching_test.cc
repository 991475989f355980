// The matching and the planning, without ONNX Runtime. The Python tests check the values that come of them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>

#include "attention/attention_runner.h"
#include "matching/attention_groups.h"
#include "matching/folding.h"
#include "matching/lowering.h"
#include "matching/partition.h"
#include "running/fitted_recipe.h"
#include "sketch.h"

namespace lanewise_ep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string kGeluOfX = "d = Div x 1.4142135; e = Erf d; p = Add e 1; m = Mul x p; y = Mul m 0.5";
const std::string kLayerNormOfX =
    "m = ReduceMean x -1; d = Sub x m; s = Pow d 2; v = ReduceMean s -1; e = Add v 1e-5; r = Sqrt e; n = Div d r";
const std::string kRotaryOfHalves = "; n = Neg hi; r = Concat n lo axis=-1; a = Mul x c; b = Mul r s; y = Add a b";

std::string replaced(std::string text, const std::string& part, const std::string& by) {
  return text.replace(text.find(part), part.size(), by);
}

std::string folded(const std::string& text, const std::vector<Value>& known = {}) {
  Graph graph = sketch(text, known);
  fold_patterns(graph);
  return ops_of(graph, graph.live_nodes());
}

std::vector<std::string> groups(const std::string& text, const std::vector<Value>& known = {}) {
  Graph graph = sketch(text, known);
  fold_patterns(graph);
  std::vector<std::string> found;
  for (const std::vector<OnnxNodeId>& group : partition(graph, Claim::kFaster).groups) {
    found.push_back(ops_of(graph, group));
  }
  return found;
}

// The shapes are those of the inputs in the order of their first use.
size_t loops(const std::string& text, const std::vector<Shape>& shapes) {
  Graph graph = sketch(text);
  fold_patterns(graph);
  return FittedRecipe(lower(graph, graph.live_nodes()).recipe, shapes).loop_count();
}

TEST(Folding, FindsEachPatternInAnyOrderOfOperands) {
  EXPECT_EQ(folded(kGeluOfX), "lanewise.Gelu");
  EXPECT_EQ(folded("h = Mul 0.5 x; d = Mul 0.70710678 x; e = Erf d; p = Add 1 e; y = Mul p h"), "lanewise.Gelu");
  EXPECT_EQ(folded("c = Pow x 3; k = Mul c 0.044715; s = Add x k; u = Mul s 0.7978846; t = Tanh u; p = Add t 1;"
                   "h = Mul x 0.5; y = Mul h p"),
            "lanewise.GeluTanh");
  EXPECT_EQ(folded("s = Sigmoid x; y = Mul x s"), "lanewise.Silu");
  EXPECT_EQ(folded(kLayerNormOfX + "; p = Mul w n; y = Add p b"), "lanewise.LayerNorm lanewise.Affine");
  EXPECT_EQ(folded("s = Mul x x; v = ReduceMean s axes=-1; e = Add v 0; r = Sqrt e; i = Reciprocal r; y = Mul x i"),
            "lanewise.RmsNorm");
  EXPECT_EQ(folded("s = Softmax x; n = IsNaN s; y = Where n 0 s"), "Softmax lanewise.GuardedSoftmax");
  EXPECT_EQ(folded("lo hi = Split x axis=-1" + kRotaryOfHalves), "lanewise.Rotary");
  EXPECT_EQ(folded("lo = Slice x 0 32 2; hi = Slice x 32 64 2" + kRotaryOfHalves, {tensor("x", {2, 3, 64})}),
            "lanewise.Rotary");
}

TEST(Folding, LeavesNearMisses) {
  EXPECT_THAT(folded(replaced(kGeluOfX, "1.4142135", "1.414")), Not(HasSubstr("Gelu")));
  EXPECT_THAT(folded(replaced(kGeluOfX, "Mul x p", "Mul z p")), Not(HasSubstr("Gelu")));
  EXPECT_THAT(folded(replaced(kGeluOfX, "Div x 1.4142135", "Div 1.4142135 x")), Not(HasSubstr("Gelu")));
  EXPECT_THAT(folded(kGeluOfX + "; z = Neg e"), Not(HasSubstr("Gelu")));
  EXPECT_THAT(folded(replaced(kLayerNormOfX, "1e-5", "-1")), Not(HasSubstr("Norm")));
  EXPECT_THAT(folded(replaced(kLayerNormOfX, "s -1", "s -1 keepdims=0")), Not(HasSubstr("Norm")));
  EXPECT_EQ(folded(replaced(kLayerNormOfX, "x -1", "x -2")), "ReduceMean Sub lanewise.RmsNorm");
  for (const char* halves :
       {"hi lo = Split x axis=-1", "lo hi = Split x axis=1", "lo hi = Split z axis=-1",
        "lo = Slice x 0 32 -1; hi = Slice x 32 64 -1", "lo = Slice x 1 32 -1; hi = Slice x 32 1e18 -1",
        "lo = Slice x 0 32 -1 2; hi = Slice x 32 1e18 -1"}) {
    EXPECT_THAT(folded(halves + kRotaryOfHalves), Not(HasSubstr("Rotary"))) << halves;
  }
}

TEST(Folding, KeepsTheRankThatAConstantAdds) {
  Value half = tensor("half", {1, 1});
  half.elements = {0.5};
  const std::string text = replaced(kGeluOfX, "0.5", "half");
  EXPECT_EQ(folded(text, {half, tensor("x", {4, 4})}), "lanewise.Gelu");
  EXPECT_THAT(folded(text, {half, tensor("x", {4})}), Not(HasSubstr("Gelu")));
}

TEST(Partition, NeverGroupsAcrossANodeOfTheRuntime) {
  EXPECT_THAT(groups("a = Tanh x; b = Exp a; t = Transpose b; c = Add t a; y = Erf c"),
              ElementsAre("Tanh Exp", "Add Erf"));
}

TEST(Partition, MakesNoCycleBetweenTwoGroups) {
  EXPECT_THAT(groups("a = Tanh x; b = Erf z; p = Transpose a; q = Transpose b; c = Pow a q; d = Pow b p"),
              ElementsAre("Tanh", "Erf", "Pow", "Pow"));
}

TEST(Partition, MovesANodeToItsReader) {
  EXPECT_THAT(groups("a = Tanh x; b = Erf z; t = Transpose b; y = Add a t"), ElementsAre("Tanh Add", "Erf"));
}

TEST(Partition, LeavesOtherTypesAndScatteredAxes) {
  EXPECT_THAT(groups("a = Add i i; y = Mul a i", {tensor("i", {99999}, lw_s64), tensor("a", {99999}, lw_s64)}),
              IsEmpty());
  EXPECT_THAT(groups("r = ReduceSum x axes=0 axes=2; y = Tanh r"), ElementsAre("Tanh"));
  EXPECT_THAT(groups("r = ReduceSum x axes; y = Tanh r"), ElementsAre("Tanh"));
}

TEST(Partition, ClaimsAReductionOnlyInCompany) {
  EXPECT_THAT(groups("y = ReduceSum x -1"), IsEmpty());
  EXPECT_THAT(groups("r = ReduceSum x -1; y = Tanh r"), ElementsAre("ReduceSum Tanh"));
}

TEST(Partition, LeavesTheFactorOfAProductButNotOfAGelu) {
  EXPECT_THAT(groups("p = MatMul q k; s = Div p 8; a = Add s m; y = Softmax a"), ElementsAre("Add Softmax"));
  EXPECT_THAT(groups(kGeluOfX + "; z = MatMul y w"), ElementsAre("lanewise.Gelu"));
}

TEST(Partition, LeavesTheLayoutOfAConvolution) {
  const std::string text = "c = Conv x w; a = Add c x; r = Relu a; d = Conv r w; y = Softmax d";
  EXPECT_THAT(groups(text, {tensor("w", {8, 8, 3, 3})}), ElementsAre("Softmax"));
  EXPECT_THAT(groups(text, {tensor("w", {8, 8, 3})}), ElementsAre("Add Relu", "Softmax"));
}

TEST(Partition, LeavesLoneArithmeticWhereThereAreManyGroups) {
  std::string text = "y = Tanh x";
  for (int i = 0; i < 99; i++) text += "; v" + std::to_string(i) + " = Add x x";
  EXPECT_EQ(groups(text).size(), 100);
  EXPECT_THAT(groups(text + "; z = Add x x"), ElementsAre("Tanh"));
}

TEST(Partition, LeavesALoneNodeThatIsKnownToBeSmall) {
  const auto of_shape = [](const Shape& shape) { return std::vector{tensor("x", shape), tensor("y", shape)}; };
  EXPECT_THAT(groups("y = Tanh x", of_shape({1, 576})), IsEmpty());
  EXPECT_THAT(groups("y = Tanh x", of_shape({128, 576})), ElementsAre("Tanh"));
  EXPECT_THAT(groups("y = Tanh x", of_shape({kUnknownSize, 576})), ElementsAre("Tanh"));
  EXPECT_THAT(groups("s = Add x x; y = Relu s", of_shape({1, 576})), ElementsAre("Add Relu"));
  EXPECT_THAT(groups(kGeluOfX, of_shape({1, 576})), ElementsAre("lanewise.Gelu"));
}

TEST(Partition, LeavesALoneNodeThatRunsAtTheSpeedOfMemory) {
  for (const std::string op : {"Abs", "Neg", "Relu"}) {
    EXPECT_THAT(groups("y = " + op + " x"), IsEmpty());
    EXPECT_THAT(groups("t = Tanh x; y = " + op + " t"), ElementsAre("Tanh " + op));
  }
}

TEST(Partition, LeavesALoneSoftmaxWithFewElementsBehindItsAxis) {
  EXPECT_THAT(groups("y = Softmax x axis=1", {tensor("x", {1, 3000, 4})}), IsEmpty());
  EXPECT_THAT(groups("y = Softmax x axis=-2", {tensor("x", {1, 3000, 4})}), IsEmpty());
  EXPECT_THAT(groups("y = Softmax x axis=2", {tensor("x", {1, 3000, 4})}), ElementsAre("Softmax"));
  EXPECT_THAT(groups("y = Softmax x axis=1", {tensor("x", {1, 4, 3000})}), ElementsAre("Softmax"));
}

TEST(Partition, ClaimsAReductionAcrossRowsOnlyWhereThatSavesAPass) {
  const std::vector<Value> matrices = {tensor("x", {64, 64}), tensor("p", {64, 64})};
  EXPECT_THAT(groups("r = ReduceSum x 0; y = Tanh r", matrices), ElementsAre("Tanh"));
  EXPECT_THAT(groups("r = ReduceSum x 1; y = Tanh r", matrices), ElementsAre("ReduceSum Tanh"));
  EXPECT_THAT(groups("p = Mul x m; y = ReduceSum p 0", matrices), ElementsAre("Mul ReduceSum"));
  EXPECT_THAT(groups("r = ReduceMax x 0; y = Div x r", matrices), ElementsAre("ReduceMax Div"));
}

// In each copy of the text, # is its number and @ the next.
std::string repeated(int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; i++) {
    if (i > 0) all += "; ";
    for (const char c : text) all += c == '#' || c == '@' ? std::to_string(i + (c == '@')) : std::string(1, c);
  }
  return all;
}

TEST(Partition, KeepsFewResultsOfTheRuntimeAliveAtOnce) {
  EXPECT_THAT(groups(repeated(7, "a# = MatMul x w; g# = Tanh a#; s@ = Add s# g#")),
              ElementsAre("Tanh Add Tanh Add Tanh Add Tanh Add", "Tanh Add Tanh Add Tanh Add"));
}

TEST(Partition, ClaimsABoundedNumberOfGroupsAndTheLargestFirst) {
  const std::vector<std::string> found = groups(repeated(600, "v# = Tanh x") + "; e = Exp x; y = Erf e");
  EXPECT_EQ(found.size(), 70);
  EXPECT_EQ(found[0], "Exp Erf");

  Value weights = tensor("w", {1 << 26});
  weights.is_constant = true;
  EXPECT_EQ(groups(repeated(600, "v# = Tanh x"), {weights}).size(), 600);
}

std::string with_attention(const std::string& text) {
  Graph graph = sketch(text);
  fold_patterns(graph);
  fold_attention(graph, Claim::kFaster);
  return ops_of(graph, graph.live_nodes());
}

TEST(Attention, TakesInRearrangementsButNoProductWithWeights) {
  EXPECT_EQ(with_attention("a = MatMul x w; b = Transpose a; q = Mul b 0.5; s = MatMul q k; p = Softmax s;"
                           "o = MatMul p v; t = Transpose o; y = MatMul t w"),
            "MatMul lanewise.Attention MatMul");
}

TEST(Attention, LeavesARearrangementThatOthersRead) {
  EXPECT_EQ(with_attention("k = Transpose x; s = MatMul q k; p = Softmax s; y = MatMul p v; z = Neg k"),
            "Transpose lanewise.Attention Neg");
}

TEST(Attention, MakesNoCycleThroughANodeOfTheRuntime) {
  EXPECT_EQ(with_attention("k = Concat a b; m = Erf k; s = MatMul q k; t = Add s m; p = Softmax t; y = MatMul p v"),
            "Concat Erf lanewise.Attention");
}

// Keeps what a runner asks of it.
struct RecordingHost final : Host {
  std::byte* output(size_t, const Shape& shape) override { return allocate(element_count(shape) * sizeof(float)); }
  std::byte* scratch(size_t bytes) override { return allocate(scratch_bytes = bytes); }
  const lw_executor* executor() override { return &serial; }
  std::byte* allocate(size_t bytes) { return memory.emplace_back(bytes).data(); }

  std::vector<std::vector<std::byte>> memory;
  size_t scratch_bytes = 0;
  lw_executor serial = lw_pthreadpool_executor(nullptr);
};

// Any copy besides the cache would need scratch memory.
TEST(Attention, CopiesNothingToRepeatTransposeOrJoinHeads) {
  const std::string cache =
      "# = Concat past# new# axis=2; u# = Unsqueeze # axes=2; e# = Expand u# five;"
      "r# = Reshape e# four;";
  std::string text;
  for (const char name : {'k', 'v'}) std::replace_copy(cache.begin(), cache.end(), std::back_inserter(text), '#', name);
  text +=
      "h = Transpose q perm=0 perm=2 perm=1 perm=3; t = Transpose rk perm=0 perm=1 perm=3 perm=2; c = Mul t 0.5;"
      "s = MatMul h c; p = Softmax s; o = MatMul p rv; y = Transpose o perm=0 perm=2 perm=1 perm=3";
  const Graph graph = sketch(text, {tensor("five", {5}, lw_s64), tensor("four", {4}, lw_s64), tensor("q", {2, 4, 6, 8}),
                                    tensor("pastk", {2, 3, 5, 8}), tensor("pastv", {2, 3, 5, 8}),
                                    tensor("newk", {2, 3, 4, 8}), tensor("newv", {2, 3, 4, 8})});
  const Shape five = {2, 3, 2, 9, 8}, four = {2, 6, 9, 8};
  const std::vector<float> halves(400, 0.5);
  std::vector<ValueId> fed, results;
  std::vector<Input> inputs;
  for (ValueId id = 0; id < static_cast<ValueId>(graph.values.size()); id++) {
    const Value& value = graph.values[id];
    if (value.name == "k" || value.name == "v" || value.name == "y") results.push_back(id);
    if (value.producer != kNone) continue;
    const void* data = halves.data();
    if (value.type == lw_s64) data = value.name == "five" ? five.data() : four.data();
    fed.push_back(id);
    inputs.push_back({value.shape->data(), value.shape->size(), data});
  }
  RecordingHost host;
  AttentionRunner(graph, fed, results).run(inputs, host);
  EXPECT_EQ(host.scratch_bytes, 0);
  EXPECT_FLOAT_EQ(*reinterpret_cast<const float*>(host.memory[2].data()), 0.5);
}

TEST(FittedRecipe, UsesScratchMemoryAgain) {
  Graph graph = sketch(repeated(20, "a# = Softmax v# axis=0; v@ = Softmax a# axis=1"));
  EXPECT_EQ(FittedRecipe(lower(graph, graph.live_nodes()).recipe, {{16, 16}}).scratch_bytes(),
            sizeof(float[2][16][16]));
}

TEST(Resizing, AdmitsShapesOfTheSamePattern) {
  const Resizing resizing({{5, 1, 8}, {8}});
  const auto admits = [&](const Shape& a, const Shape& b) {
    return resizing.admits({{a.data(), a.size(), nullptr}, {b.data(), b.size(), nullptr}});
  };
  EXPECT_TRUE(admits({6, 1, 3}, {3}));
  EXPECT_TRUE(admits({3, 1, 3}, {3}));
  EXPECT_FALSE(admits({5, 1, 8}, {7}));
  EXPECT_FALSE(admits({5, 2, 8}, {8}));
  EXPECT_FALSE(admits({1, 1, 8}, {8}));
  EXPECT_FALSE(admits({5, 8}, {8}));
}

TEST(FittedRecipe, TakesOnePassWhereShapesAgree) {
  EXPECT_EQ(loops("x = Add a b;" + kLayerNormOfX + "; p = Mul n w; y = Add p b", {{2, 5, 8}, {8}, {8}}), 1);
  EXPECT_EQ(loops("m = ReduceMax x 1; e = Exp m; y = Div x e; z = Neg m", {{2, 5, 8}}), 1);
}

TEST(FittedRecipe, ComputesSmallTensorsFirst) {
  EXPECT_EQ(loops("t = Tanh x; n = Neg mask; a = Add t n; y = Softmax a", {{4, 8, 8}, {8}}), 2);
}

TEST(FittedRecipe, SplitsBetweenDifferentRows) {
  EXPECT_EQ(loops("a = Softmax x axis=0; y = Softmax a axis=1", {{4, 8}}), 2);
}

TEST(FittedRecipe, SplitsAtTheLimitsOfAGraph) {
  const auto chain = [](int length, const auto& node) {
    std::string text;
    for (int i = 0; i < length; i++)
      text += (i ? "; v" : "v") + std::to_string(i + 1) + " = " + node(std::to_string(i));
    return text;
  };
  const auto tanh = [](const std::string& i) { return "Tanh v" + i; };
  EXPECT_EQ(loops(chain(LW_MAX_GRAPH_NODES - 1, tanh), {{8}}), 1);
  EXPECT_EQ(loops(chain(LW_MAX_GRAPH_NODES, tanh), {{8}}), 2);

  const auto add = [](const std::string& i) { return "Add v" + i + " x" + i; };
  EXPECT_EQ(loops(chain(LW_MAX_GRAPH_TENSORS - 2, add), std::vector<Shape>(LW_MAX_GRAPH_TENSORS - 1, {8})), 1);
  EXPECT_EQ(loops(chain(LW_MAX_GRAPH_TENSORS - 1, add), std::vector<Shape>(LW_MAX_GRAPH_TENSORS, {8})), 2);
}

}  // namespace
}  // namespace lanewise_ep
