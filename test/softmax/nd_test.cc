// Softmax along any axis, judged by its _nc form, which the other tests here hold to its bound.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "test/support/effort.h"
#include "test/support/family_calls.h"
#include "test/support/graph.h"
#include "test/support/nd_refusals.h"
#include "test/support/operator.h"
#include "test/support/random_cases.h"
#include "test/support/random_tensor.h"
#include "test/support/rows.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

// The output has the bits that _nc gives on a dense copy.
testing::AssertionResult matches_nc(const SoftmaxCall& call) {
  const Dims& dims = call.inputs[0].dims();
  Dims order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  const auto row_axis = order.begin() + from_the_front(call.axis, dims);
  if (!order.empty()) std::rotate(row_axis, row_axis + 1, order.end());

  const Tensor view = call.inputs[0].permuted(order);
  const Tensor input = view.copy_as(view.dims());
  const Tensor output(call.outputs[0].format(), view.dims());
  const size_t channels = dims.empty() ? 1 : view.dims().back();
  Operator op;
  require(lw_create_softmax_nc(input.format(), output.format(), call.multiplier, call.flags, op.out()));
  require(lw_reshape_softmax_nc(op, input.size() / std::max<size_t>(channels, 1), channels, channels, channels));
  require(lw_setup_softmax_nc(op, input.data(), output.data()));
  require(run_here(op));

  const Tensor expected(output.format(), dims);
  expected.permuted(order).assign(output);
  return writes(call, {expected});
}

SoftmaxCall random_softmax(Random& random, const Dims& dims, int axis) {
  const auto [input, output] = random_input_and_output(random, dims);
  if (random.one_in(3)) plant(random, input, input.size(), {-kInfinity});
  if (random.one_in(4)) plant(random, input, 1 + input.size() / 500, {kNan, kInfinity, 1e4});
  SoftmaxCall call(input, axis, output);
  call.multiplier = random.pick({1.0F, 1.0F, 0.125F, 7.3F});
  call.flags = random.pick({0U, LW_FLAG_LOG_SOFTMAX});
  call.flags |= random.pick({0U, LW_FLAG_ZERO_MASKED_ROWS});
  return call;
}

TEST(SoftmaxNd, HasTheBitsOfNcOnADenseCopy) {
  EXPECT_TRUE(on_random_cases(800, 100, [](Random& random, const Dims& dims) {
    return matches_nc(random_softmax(random, dims, random_axis(random, dims)));
  }));
}

// There a register holds one element of many rows. The lengths are around those at which the order of a sum changes.
TEST(SoftmaxNd, TakesRowsThatAreShortOrLieSideBySide) {
  Random random(2);
  for (const size_t length : by_effort<Dims>({2, 3, 5, 16, 17, 23, 128, 129, 300, 2048, 2049, 4300}, {3, 17, 130})) {
    for (int round = 0; round < by_effort(length > 1000 ? 2 : 8, 2); round++) {
      const size_t count = length > 1000 ? 19 : random.pick({16, 45, 83});
      const bool is_last = length < 24 && round % 2 == 0;
      SoftmaxCall call = random_softmax(random, is_last ? Dims{count, length} : Dims{length, count}, is_last ? 1 : 0);
      call.inputs[0] = call.inputs[0].converted(plain(random.pick({lw_f32, lw_f32, lw_f16})));
      call.outputs[0] = random.one_in(2) ? call.inputs[0] : call.inputs[0].blank();
      ASSERT_TRUE(matches_nc(call));
    }
  }
}

// In place, no pass may read what another has written.
TEST(SoftmaxNd, TakesLongRowsInAnyLayout) {
  for (int seed = 0; seed < seed_count(8, 2); seed++) {
    Random random(seed);
    const size_t length = long_row_length(random, seed);
    ASSERT_TRUE(matches_nc(random_softmax(random, {2, length, 1 + random.below(3)}, 1))) << "seed " << seed;
  }
}

// A fused graph keeps its rows whole, and so shows what the same row gives unshared.
TEST(SoftmaxNd, SharesOneLongRowAmongThreads) {
  Random random(1);
  for (const lw_datatype type : {lw_f32, lw_f16}) {
    for (const uint32_t flags : {0U, LW_FLAG_LOG_SOFTMAX}) {
      const Tensor input(type, Dims{1, by_effort<size_t>(600001, 35001)});
      fill_ordinary(random, input);
      Graph graph = graph_of_inputs(1);
      graph.outputs = {graph.softmax(0, 1, flags)};
      const Tensor expected = outputs_of(FusedCall(graph, {input}, {input.blank()}))[0];

      for (const Tensor& output : {input.blank(), input}) {
        SoftmaxCall call(input, 1, output);
        call.flags = flags;
        EXPECT_TRUE(writes(call, {expected}));
        const Executor executor(2);
        EXPECT_TRUE(succeeds(call.run([&](lw_operator_t op) { return lw_run_operator_on(op, executor.get()); })));
        EXPECT_GE(executor.tasks_run(), 3 * 2U);
      }
    }
  }
}

TEST(SoftmaxNd, MixesItsStepsWithThoseOfNc) {
  const Tensor input = Tensor(lw_f32, Layout({3, 2}, {5, 1})).fill({4});
  const lw_format format = input.format();
  const lw_layout* layout = input.layout().get();
  for (int forms = 0; forms < 8; forms++) {
    const bool creates_nd = (forms & 1) != 0, reshapes_nd = (forms & 2) != 0, sets_up_nd = (forms & 4) != 0;
    const Tensor output = input.blank();
    Operator op;
    require((creates_nd ? lw_create_softmax_nd : lw_create_softmax_nc)(format, format, 1, 0, op.out()));
    require(reshapes_nd ? lw_reshape_softmax_nd(op, layout, -1, layout) : lw_reshape_softmax_nc(op, 3, 2, 5, 5));
    require((sets_up_nd ? lw_setup_softmax_nd : lw_setup_softmax_nc)(op, input.data(), output.data()));
    require(run_here(op));
    EXPECT_TRUE(holds(output, {0.5})) << forms;
  }
}

TEST(SoftmaxNdRefuses, AnAxisThatTheTensorLacks) {
  const std::pair<Dims, int> kCases[] = {{{2, 3}, 2}, {{2, 3}, -3},        {{}, 1},
                                         {{}, -2},    {{0, 3}, INT32_MAX}, {{4}, INT32_MIN}};
  for (const auto& [dims, axis] : kCases) {
    const Tensor tensor(lw_f32, dims);
    EXPECT_TRUE(refuses(SoftmaxCall(tensor, axis, tensor), Step::kReshape, "axis"));
  }
}

TEST(SoftmaxNdRefuses, ShapesThatDiffer) {
  const Tensor input(lw_f32, Dims{1, 4});
  for (const Dims& dims : {Dims{4}, Dims{2, 4}, Dims{4, 1}, Dims{1, 1}, Dims{0, 4}, Dims{1, 1, 4}}) {
    EXPECT_TRUE(refuses(SoftmaxCall(input, -1, {lw_f32, dims}), Step::kReshape, "output"));
  }
}

TEST(SoftmaxNdRefuses, WhatNcDoes) {
  const Tensor floats(lw_f32, Dims{4, 4}), integers(lw_s32, Dims{4, 4});
  EXPECT_TRUE(refuses(SoftmaxCall(integers, 0, floats), Step::kCreate, "input"));
  EXPECT_TRUE(refuses(SoftmaxCall(floats, 0, floats.permuted({1, 0})), Step::kSetup, "output"));
  SoftmaxCall softmax(floats, 0, floats);
  softmax.multiplier = 0;
  EXPECT_TRUE(refuses(softmax, Step::kCreate, "input_multiplier"));
}

}  // namespace
}  // namespace lanewise::test
