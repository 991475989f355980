// Some chains skip the interpreter, or give a node to its reader. Each such way, and what just fails to qualify for it,
// must give the bits of the separate operators.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <vector>

#include "test/fused/chains.h"
#include "test/fused/random_graph.h"
#include "test/fused/reference.h"
#include "test/support/effort.h"
#include "test/support/operator.h"
#include "test/support/random_cases.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

// One short row, rows that are turned, rows with a partial register, and several tiles.
Dims shortcut_dims(Random& random) {
  return random.pick<Dims>({{1, 77}, {37, 3}, {70, 16}, {5, 32}, {9, 43}, {by_effort<size_t>(40, 3), 300}});
}

// Mostly of the whole shape; otherwise the same for all rows, along each row, or everywhere.
Tensor shortcut_operand(Random& random, lw_datatype type, const Dims& dims, bool may_broadcast = true) {
  const Dims shape = may_broadcast ? random.pick({dims, dims, Dims{dims[1]}, one_per_row(dims), Dims{}}) : dims;
  Tensor tensor(type, shape, random.pick(kGuards));
  random.one_in(3) ? fill_awkward(random, tensor) : fill_ordinary(random, tensor);
  return tensor;
}

Node in_either_order(Random& random, Graph& graph, lw_binary_kind kind, Node a, Node b) {
  return random.one_in(2) ? graph.binary(kind, a, b) : graph.binary(kind, b, a);
}

TEST(FusedShortcut, TwoCheapOperationsAndPerhapsAFunction) {
  EXPECT_TRUE(on_random_cases(400, 40, [](Random& random, const Dims&) {
    const Dims dims = shortcut_dims(random);
    const auto kind = [&] { return random.pick({lw_binary_add, lw_binary_subtract, lw_binary_multiply}); };
    Graph graph = graph_of_inputs(3);
    const lw_binary_kind outer = kind();
    const Node inner = random.one_in(6) ? 0 : in_either_order(random, graph, kind(), 0, 1);
    const Node result = inner == 0 ? graph.fma(1, 0, 2) : in_either_order(random, graph, outer, inner, 2);
    graph.outputs = {random.one_in(2) ? graph.unary(random.pick({lw_unary_gelu, lw_unary_elu}), result) : result};
    const lw_datatype type = random.pick({lw_f32, lw_f32, lw_f16});
    const std::vector<Tensor> inputs{shortcut_operand(random, type, dims, false), shortcut_operand(random, type, dims),
                                     shortcut_operand(random, type, dims)};
    return matches_separate_operators({graph, inputs, {random.one_in(3) ? inputs[0] : inputs[0].blank()}});
  }));
}

TEST(FusedShortcut, RotationsAndWhatResemblesThem) {
  EXPECT_TRUE(on_random_cases(400, 40, [](Random& random, const Dims&) {
    const Dims dims = shortcut_dims(random);
    const lw_datatype type = random.pick({lw_f32, lw_f32, lw_f16, lw_bf16}), tables = random.pick({type, lw_f32});
    std::vector<Tensor> inputs{shortcut_operand(random, type, dims, false),
                               shortcut_operand(random, type, dims, false)};
    const Dims table_shape = random.pick({dims, Dims{dims[1]}, Dims{dims[1]}, one_per_row(dims)});
    for (size_t i = 0; i < 4; i++) inputs.push_back(ordinary_tensor(plain(tables), table_shape, i));

    Graph graph = graph_of_inputs(inputs.size());
    const auto product = [&](Node x, Node table) {
      if (random.one_in(12)) x = static_cast<Node>(random.below(inputs.size()));
      return in_either_order(random, graph, lw_binary_multiply, x, table);
    };
    const Node second_cos = random.pick({2, 4});
    const Node a_cos = product(0, 2), b_sin = product(1, 3), b_cos = product(1, second_cos);
    const Node a_sin = product(0, second_cos + 1);
    graph.outputs = {graph.binary(lw_binary_subtract, a_cos, b_sin),
                     in_either_order(random, graph, lw_binary_add, b_cos, a_sin)};
    if (random.one_in(2)) graph.outputs = {graph.outputs[1], graph.outputs[0]};
    const Tensor second = random.one_in(8) ? Tensor(lw_f32, dims) : inputs[1];
    return matches_separate_operators({graph, inputs, {random.one_in(2) ? inputs[0] : inputs[0].blank(), second}});
  }));
}

// The rows are cut into bands where some height divides them, and each band goes through all the heads.
TEST(FusedShortcut, ATableThatEveryHeadReads) {
  for (const size_t tokens : by_effort<Dims>({64, 75, 67, 200}, {64})) {
    for (const size_t head : {64, 80, 128}) {
      const Tensor x = ordinary_tensor(plain(lw_f32), Dims{3, tokens, head}, tokens);
      EXPECT_TRUE(matches_separate_operators(rotary_in_place(x, /*pairs_are_neighbours=*/false)));
    }
  }
}

TEST(FusedShortcut, SumsBeforeANormAndWhatResemblesThem) {
  EXPECT_TRUE(on_random_cases(600, 50, [](Random& random, const Dims&) {
    // A norm takes over a sum on rows of whole registers, past one block. The longest rows come in pieces.
    const Dims dims = random.one_in(12)
                          ? Dims{2, by_effort<size_t>(10000, 2064)}
                          : random.pick<Dims>({{1, 144}, {3, 256}, {by_effort<size_t>(70, 9), 160}, {2, 150}});
    const lw_datatype type = random.pick({lw_f32, lw_f16, lw_bf16});
    const auto mostly_the_type = [&] { return random.one_in(10) ? random.pick({lw_f32, lw_f16}) : type; };
    std::vector<Tensor> inputs{shortcut_operand(random, type, dims, false)};
    for (size_t i = 0; i < 5; i++) {
      const Dims shape = i < 3 && !random.one_in(3) ? dims : Dims{dims[1]};
      inputs.push_back(random.one_in(8) ? shortcut_operand(random, type, dims)
                                        : ordinary_tensor(plain(mostly_the_type()), shape, i));
    }

    Graph graph = graph_of_inputs(inputs.size());
    Node sum = 0;
    for (Node addend = 1, last = random.pick({0, 1, 1, 1, 2, 2, 2, 3}); addend <= last; addend++) {
      const lw_binary_kind kind = random.one_in(12) ? lw_binary_subtract : lw_binary_add;
      sum = in_either_order(random, graph, kind, sum, random.one_in(12) ? 0 : addend);
    }
    const Node norm = graph.norm(random.pick({lw_norm_layer, lw_norm_rms}), sum);
    const Node weight = random.one_in(5) ? graph.add(random.pick<Node>({4, 1, sum}), graph.constant(1)) : 4;
    const size_t factors = random.below(3);
    graph.outputs = {factors == 0 ? norm : (factors == 1 ? graph.multiply(norm, weight) : graph.fma(norm, weight, 5))};
    std::vector<Tensor> outputs{random.one_in(3) ? inputs[0] : Tensor(mostly_the_type(), dims)};
    if (random.one_in(2)) {
      graph.outputs.push_back(sum);
      outputs.push_back(inputs[1].dims() == dims && random.one_in(2) ? inputs[1] : Tensor(mostly_the_type(), dims));
    }
    return matches_separate_operators({graph, inputs, outputs});
  }));
}

TEST(FusedShortcut, SquaresAndMagnitudesBeforeAReduction) {
  EXPECT_TRUE(on_random_cases(300, 30, [](Random& random, const Dims&) {
    const Dims dims = random.one_in(8) ? Dims{2, by_effort<size_t>(20011, 1100)} : shortcut_dims(random);
    Tensor x = shortcut_operand(random, random.pick({lw_f32, lw_f32, lw_bf16}), dims, false);
    if (random.one_in(3)) x = x.copy_as({dims, {1, static_cast<ptrdiff_t>(dims[0])}});
    Graph graph = graph_of_inputs(1);
    const Node operand = random.one_in(2) ? graph.unary(lw_unary_negate, 0) : 0;
    const Node mapped = random.one_in(3) ? graph.multiply(operand, operand)
                                         : graph.unary(random.pick({lw_unary_square, lw_unary_abs}), operand);
    graph.outputs = {graph.reduce(random.pick({lw_reduce_sum, lw_reduce_mean, lw_reduce_min, lw_reduce_max}), mapped)};
    return matches_separate_operators({graph, {x}, {{lw_f32, one_per_row(dims)}}});
  }));
}

TEST(FusedShortcut, AQuotientThatIsStoredAsCodes) {
  EXPECT_TRUE(on_random_cases(300, 30, [](Random& random, const Dims&) {
    const Dims dims = shortcut_dims(random);
    const Tensor x = shortcut_operand(random, lw_f32, dims, false), divisor = shortcut_operand(random, lw_f32, dims);
    Graph graph = graph_of_inputs(2);
    graph.outputs = {graph.binary(lw_binary_divide, graph.multiply(0, graph.constant(50)), 1)};
    lw_format codes = random_format(random, random.pick({lw_qs8, lw_qu8}));
    if (!random.one_in(5)) codes.scale = 1;
    return matches_separate_operators({graph, {x, divisor}, {{codes, dims}}});
  }));
}

TEST(FusedShortcut, RandomNodesOnRowsThatAreShortOrLieSideBySide) {
  EXPECT_TRUE(on_random_cases(300, 30, [](Random& random, const Dims&) {
    const Dims dims{16 + random.below(60), random.pick<size_t>({2, 3, 4, 7, 16, 23, 24, by_effort<size_t>(300, 40)})};
    FusedCall call = random_call(random, dims, random.pick({6, 12, 32}));
    const Layout side_by_side(dims, {1, static_cast<ptrdiff_t>(dims[0])});
    for (size_t i = 0; dims[1] > 16 && i < call.inputs.size() + call.outputs.size(); i++) {
      Tensor& tensor = i < call.inputs.size() ? call.inputs[i] : call.outputs[i - call.inputs.size()];
      if (tensor.dims() == dims) tensor = tensor.copy_as(side_by_side);
    }
    return matches_separate_operators(call);
  }));
}

// A plan first takes it that no output is an input, and so may write one before its last read of the other.
TEST(FusedShortcut, ALaterSetupMayLayAnOutputOnAnInput) {
  const Dims dims{1, 200};
  Graph graph = graph_of_inputs(2);
  graph.outputs = {graph.multiply(graph.softmax(graph.add(0, 1)), 1)};
  const Tensor x = ordinary_tensor(plain(lw_f32), dims, 0), factors = ordinary_tensor(plain(lw_f32), dims, 1);
  const FusedCall apart(graph, {x, factors}, {x.blank()}), in_place(graph, {x, factors}, {factors});
  ASSERT_TRUE(matches_separate_operators(apart));
  const Tensor expected = outputs_of(apart)[0];

  Operator op;
  require(apart.create(apart.arguments(), op.out()));
  require(apart.reshape(apart.arguments(), op));
  for (const FusedCall* call : {&apart, &in_place}) {
    require(call->setup(call->arguments(), op));
    require(run_here(op));
    EXPECT_TRUE(same_elements(call->outputs[0], expected));
  }
}

}  // namespace
}  // namespace lanewise::test
