// The norms over trailing axes, with their statistics.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <utility>

#include "test/norm/nd_checker.h"
#include "test/support/effort.h"
#include "test/support/nd_refusals.h"
#include "test/support/operator.h"
#include "test/support/random_cases.h"
#include "test/support/random_tensor.h"
#include "test/support/rows.h"

namespace lanewise::test {
namespace {

TEST(NormNd, HasTheBitsOfNcOnADenseCopy) {
  EXPECT_TRUE(on_random_cases(800, 100, [](Random& random, const Dims& dims) {
    return matches_nc(random_norm(random, dims, random_axis(random, dims)));
  }));
}

// In place, no pass may read what another has written.
TEST(NormNd, TakesLongRowsInAnyLayout) {
  for (int seed = 0; seed < seed_count(8, 2); seed++) {
    Random random(seed);
    const size_t length = long_row_length(random, seed);
    ASSERT_TRUE(matches_nc(random_norm(random, {2, 3, length / 67, 23}, 1))) << "seed " << seed;
  }
}

// Short rows are measured many at a time. Among ordinary ones, some here need a second pass, and some more than that.
TEST(NormNd, TakesManyShortRowsAndRowsThatLieSideBySide) {
  Random random(2);
  for (const size_t length : by_effort<Dims>({2, 3, 4, 16, 17, 23, 24, 49, 128, 129}, {3, 49})) {
    for (int round = 0; round < by_effort(12, 4); round++) {
      const Dims dims{random.pick<size_t>({32, 45, 83}), length};
      const Tensor input(lw_f32, round % 2 == 0 ? Layout(dims) : Layout(dims, {1, static_cast<ptrdiff_t>(dims[0])}));
      for (size_t row = 0; row < dims[0]; row++) {
        const double mean = random.one_in(40) ? 1e7 : random.pick({0, 3});
        const double scale = random.one_in(40) ? random.pick({0.0, 1e-30, 1e25}) : 1;
        for (size_t i = 0; i < length; i++) input.set(row * length + i, (mean + random.normal()) * scale);
      }
      NormCall call = random_norm(random, dims, 1);
      // The statistics of a row that is not finite are unspecified.
      if (call.outputs[NormCall::kMean].size() + call.outputs[NormCall::kInverseDeviation].size() == 0)
        plant(random, input, 2, {kNan, kInfinity});
      call.inputs[0] = input;
      call.outputs[0] = random.one_in(2) ? input : input.blank();
      ASSERT_TRUE(matches_nc(call));
    }
  }
}

TEST(NormNd, TakesRowsWhoseAxesCannotBeMerged) {
  Random random(1);
  for (const size_t width : {3, 16, 50, by_effort(1500, 130)}) {
    const Dims dims{3, 5, width};
    const auto stride = static_cast<ptrdiff_t>(width + 1);
    const Tensor padded(lw_f32, Layout(dims, {5 * stride, stride, 1}));
    const Tensor transposed(lw_f32, Layout(dims, {1, 3, 15}));
    for (const Tensor& input : {padded, transposed}) {
      fill_ordinary(random, input);
      for (const Tensor& output : {input, padded.blank(), transposed.blank()}) {
        NormCall call(lw_norm_layer, input, 1, output);
        fill_ordinary(random, call.inputs[NormCall::kWeight] = Tensor(lw_f32, Dims{5, width}));
        ask_for_statistics(call);
        ASSERT_TRUE(matches_nc(call));
      }
    }
  }
}

TEST(NormNd, GivesTheStatisticsOfEachRow) {
  const Tensor input = Tensor(lw_f32, Dims{2, 1, 2}).fill({1, 5, -8, 0});
  NormCall call(lw_norm_layer, input, -1, input.blank());
  call.epsilon = 0;
  ask_for_statistics(call);
  const Tensor pair(lw_f32, Dims{2});
  EXPECT_TRUE(writes(call, {input.blank().fill({-1, 1}), pair.blank().fill({3, -4}), pair.blank().fill({0.5, 0.25})}));
}

TEST(NormNd, GivesNanStatisticsForRowsOfNoElements) {
  const Tensor empty(lw_f32, Dims{70, 2, 0});
  for (const lw_norm_kind kind : {lw_norm_layer, lw_norm_rms}) {
    NormCall call(kind, empty, 1, empty);
    ask_for_statistics(call);
    const auto nans = [&](size_t i) { return Tensor(call.outputs[i].blank().fill({kNan})); };
    EXPECT_TRUE(writes(call, {empty, nans(NormCall::kMean), nans(NormCall::kInverseDeviation)}));
  }
}

TEST(NormNd, MixesItsStepsWithThoseOfNc) {
  const Tensor input = Tensor(lw_f32, Layout({3, 2}, {5, 1})).fill({4});
  const lw_format format = input.format();
  const lw_layout* layout = input.layout().get();
  for (int forms = 0; forms < 8; forms++) {
    const bool creates_nd = (forms & 1) != 0, reshapes_nd = (forms & 2) != 0, sets_up_nd = (forms & 4) != 0;
    const Tensor output = input.blank();
    Operator op;
    require((creates_nd ? lw_create_norm_nd : lw_create_norm_nc)(lw_norm_rms, format, lw_f32, format, 0, 0, op.out()));
    require(reshapes_nd ? lw_reshape_norm_nd(op, layout, -1, layout) : lw_reshape_norm_nc(op, 3, 2, 5, 5));
    const Tensor inverses(lw_f32, Dims{3});
    require(lw_setup_norm_nd(op, input.data(), nullptr, nullptr, output.data(), nullptr,
                             static_cast<float*>(inverses.data())));
    // This replaces the setup above, statistics and all.
    if (!sets_up_nd) require(lw_setup_norm_nc(op, input.data(), nullptr, nullptr, output.data()));
    require(run_here(op));
    EXPECT_TRUE(holds(output, {1})) << forms;
    EXPECT_TRUE(sets_up_nd ? holds(inverses, {0.25}) : same_elements(inverses, inverses.blank())) << forms;
  }
}

TEST(NormNdRefuses, AnAxisThatTheTensorLacks) {
  const std::pair<Dims, int> kCases[] = {{{2, 3}, 2}, {{2, 3}, -3},        {{}, 1},
                                         {{}, -2},    {{0, 3}, INT32_MAX}, {{4}, INT32_MIN}};
  for (const auto& [dims, axis] : kCases) {
    const Tensor tensor(lw_f32, dims);
    EXPECT_TRUE(refuses(NormCall(lw_norm_rms, tensor, axis, tensor), Step::kReshape, "axis"));
  }
}

TEST(NormNdRefuses, ShapesThatDiffer) {
  const Tensor input(lw_f32, Dims{1, 4});
  for (const Dims& dims : {Dims{4}, Dims{2, 4}, Dims{4, 1}, Dims{1, 1}, Dims{0, 4}, Dims{1, 1, 4}}) {
    EXPECT_TRUE(refuses(NormCall(lw_norm_rms, input, -1, {lw_f32, dims}), Step::kReshape, "output"));
  }
}

TEST(NormNdRefuses, WhatNcDoes) {
  const Tensor floats(lw_f32, Dims{4, 4}), integers(lw_s32, Dims{4, 4});
  EXPECT_TRUE(refuses(NormCall(lw_norm_rms, floats, 0, integers), Step::kCreate, "output"));
  EXPECT_TRUE(refuses(NormCall(static_cast<lw_norm_kind>(2), floats, 0, floats), Step::kCreate, "kind"));
  NormCall norm(lw_norm_rms, floats, 0, floats);
  norm.epsilon = -1;
  EXPECT_TRUE(refuses(norm, Step::kCreate, "epsilon"));
  norm.epsilon = 0;
  norm.inputs[NormCall::kWeight] = integers;
  EXPECT_TRUE(refuses(norm, Step::kCreate, "weight_type"));
}

TEST(NormNdRefuses, AMeanOfRmsNorm) {
  const Tensor tensor(lw_f32, Dims{2, 4});
  NormCall call(lw_norm_rms, tensor, 1, tensor);
  call.outputs[NormCall::kMean] = Tensor(lw_f32, Dims{2});
  EXPECT_TRUE(refuses(call, Step::kSetup, "mean_out"));
}

// With rows of one element, the statistics even have the layout of the input and the output.
TEST(NormNdRefuses, StatisticsThatOverlapAnythingOrAreMisaligned) {
  const Tensor memory(lw_f32, Dims{8});
  const Tensor column = memory.view(Dims{4, 1});
  for (const auto& [statistic, name] :
       {std::pair(NormCall::kMean, "mean_out"), std::pair(NormCall::kInverseDeviation, "inverse_deviation_out")}) {
    NormCall call(lw_norm_layer, column.blank(), 1, column.blank());
    for (const size_t i : {NormCall::kWeight, NormCall::kBias}) call.inputs[i] = column.blank().view(Dims{1});
    ask_for_statistics(call);
    const Tensor other_statistic = call.outputs[NormCall::kMean + NormCall::kInverseDeviation - statistic];
    for (const Tensor& taken : {call.inputs[0], call.inputs[1], call.inputs[2], call.outputs[0], other_statistic}) {
      call.outputs[statistic] = taken.view(Dims{4});
      EXPECT_TRUE(refuses(call, Step::kSetup, name));
    }
    call.outputs[statistic] = column;
    Arguments given = call.arguments();
    given.tensors[call.inputs.size() + statistic].data = static_cast<char*>(column.data()) + 2;
    EXPECT_TRUE(refuses(call, given, Step::kSetup, name));
  }
}

}  // namespace
}  // namespace lanewise::test
