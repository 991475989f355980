// Attention against its reference: on random cases, and on those that other implementations have got wrong.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <vector>

#include "test/attention/calls.h"
#include "test/attention/reference.h"
#include "test/support/effort.h"
#include "test/support/operator.h"
#include "test/support/random_cases.h"

namespace lanewise::test {
namespace {

TEST(Attention, MatchesTheReferenceOnRandomCases) {
  EXPECT_TRUE(
      on_random_cases(800, 60, [](Random& random, const Dims&) { return attends_rightly(random_call(random)); }));
}

// Worked out on paper, so that it checks the reference too: the weights are 1, 3 and, for the sink, 4.
TEST(Attention, GivesTheWeightedMeanOfTwoValues) {
  Call call = normal_call({1, 1, 1, 1, 2, 1});
  call[Call::kQuery].fill({4});
  call[Call::kKey].fill({0, std::log(3.0) / 2});
  call[Call::kValue].fill({16, 8});
  call.params.scale = 0.5F;
  call[Call::kSinks] = Tensor(lw_f32, Dims{1}).fill({std::log(4.0)});
  EXPECT_TRUE(attends_rightly(call));
  const std::vector<Tensor> outputs = outputs_of(call);
  EXPECT_NEAR(outputs[0].value(0), 5, 2e-6);
  EXPECT_NEAR(outputs[1].value(0), std::log(8.0), 1e-6);
}

TEST(Attention, TakesHeadsOfEverySize) {
  for (size_t size = 0; size <= LW_MAX_HEAD_SIZE; size += by_effort(1, 73)) {
    const size_t queries = 1 + size / 4 % 2;
    ASSERT_TRUE(
        attends_rightly(normal_call({1, 1, 1, queries, 3, size, LW_MAX_HEAD_SIZE - size}, kCacheTypes[size % 4])));
  }
}

// The widest heads leave room for the fewest rows at once.
TEST(Attention, TakesManyRowsOfTheWidestHeads) {
  for (const size_t queries : kOneAndSeveral) {
    EXPECT_TRUE(attends_rightly(normal_call({1, 9, 1, queries, by_effort<size_t>(66, 3), LW_MAX_HEAD_SIZE}, lw_f16)));
  }
}

TEST(Attention, CutsOneQuerysKeysIntoParts) {
  const size_t before = tasks_run_on_every_path();
  for (const lw_datatype cache : kCacheTypes) {
    Call call = normal_call({2, 3, 1, 1, by_effort<size_t>(2500, 300), 16}, cache, LW_FLAG_CAUSAL);
    call[Call::kKeyCounts] = integers({by_effort(2500.0, 300.0), 70});
    EXPECT_TRUE(attends_rightly(call));
  }
  EXPECT_GT(tasks_run_on_every_path(), before);
}

TEST(Attention, AWindowMayHideARowsWholeFirstBlock) {
  Call call = normal_call({1, 1, 1, 40, 100, 8}, lw_f32, LW_FLAG_CAUSAL);
  call.params.window = 6;  // The first query sees keys 55 to 60, and the tenth none of the first 64.
  EXPECT_TRUE(attends_rightly(call));
}

TEST(Attention, TheCausalEdgeMayLieInAPartialBlockWithFewerQueriesThanKeys) {
  for (const size_t queries : {1, 2, 13}) {
    Call call = normal_call({1, 2, 1, queries, 71, 8}, lw_f32, LW_FLAG_CAUSAL);
    EXPECT_TRUE(attends_rightly(call));
    call[Call::kPositions] = integers({55});
    EXPECT_TRUE(attends_rightly(call));
  }
}

// With equal scores and each value its own index, a row gives the middle of its window.
TEST(Attention, AWindowHasExactlyItsLength) {
  constexpr size_t kKeys = 140;
  for (const size_t queries : kOneAndSeveral) {
    Call call = normal_call({1, 1, 1, queries, kKeys, 1}, lw_f32, LW_FLAG_CAUSAL);
    call[Call::kQuery].fill({0});
    for (size_t j = 0; j < kKeys; j++) call[Call::kValue].set(j, static_cast<double>(j));
    for (const size_t window : {1, 2, 63, 64, 65, 128}) {
      call.params.window = window;
      EXPECT_TRUE(attends_rightly(call));
      const std::vector<Tensor> outputs = outputs_of(call);
      for (size_t i = 0; i < queries; i++) {
        const auto own_key = static_cast<double>(kKeys - queries + i), length = static_cast<double>(window);
        EXPECT_NEAR(outputs[0].value(i), own_key - (length - 1) / 2, 1e-4) << window;
        EXPECT_NEAR(std::exp(outputs[1].value(i)), length, 1e-3);
      }
    }
  }
}

TEST(Attention, PositionsAndWindowsMayBeExtreme) {
  for (const size_t queries : kOneAndSeveral) {
    Call call = normal_call({4, 1, 1, queries, 9, 4}, lw_f32, LW_FLAG_CAUSAL);
    call[Call::kPositions] = integers({INT32_MIN, -2, 11, INT32_MAX});
    for (const size_t window : Dims{0, 5, INT32_MAX, SIZE_MAX}) {
      call.params.window = window;
      EXPECT_TRUE(attends_rightly(call));
    }
  }
}

// A cap that also meets the -inf which pads the last block turns it into a finite score.
TEST(Attention, ASoftcapWith65KeysAndNoMask) {
  for (const size_t queries : kOneAndSeveral) {
    Call call = normal_call({1, 2, 2, queries, 65, 8});
    call.params.softcap = 0.5F;
    EXPECT_TRUE(attends_rightly(call));
  }
}

TEST(Attention, GroupsOfThreeAndSevenWithSeveralKeyHeads) {
  for (const size_t group : {3, 7}) {
    for (const size_t queries : {1, 15}) {
      Call call = normal_call({1, 3 * group, 3, queries, 17, 8}, lw_f32, LW_FLAG_CAUSAL);
      call[Call::kSinks] = normal_tensor(lw_f32, {3 * group});
      EXPECT_TRUE(attends_rightly(call));
    }
  }
}

// Among these is a bias that the heads share, but not the batch.
TEST(Attention, EachAxisOfAMaskBroadcastsByItself) {
  for (const size_t queries : {1, 3}) {
    Call call = normal_call({2, 4, 2, queries, 5, 4});
    for (unsigned shared = 0; shared < 16; shared++) {
      Dims dims{2, 4, queries, 5};
      for (size_t axis = 0; axis < 4; axis++) dims[axis] = (shared >> axis & 1) != 0 ? 1 : dims[axis];
      call[Call::kMask] = normal_tensor(lw_f32, dims);
      EXPECT_TRUE(attends_rightly(call));
    }
  }
}

TEST(Attention, ARowWithNothingVisibleIsNanOrZero) {
  for (const size_t queries : kOneAndSeveral) {
    // The entries of the batch are emptied by their count, their position and their mask.
    Call call = normal_call({3, 1, 1, queries, 70, 4}, lw_f32, LW_FLAG_CAUSAL);
    call[Call::kKeyCounts] = integers({0, 70, 70});
    call[Call::kPositions] = integers({60, -5, 60});
    for (const lw_datatype type : {lw_bool, lw_f16}) {
      call[Call::kMask] = Tensor(type, Dims{3, 1, 1, 1}).fill({1, 1, type == lw_bool ? 0 : -kInfinity});
      const auto gives = [&](Call variant, uint32_t flags, double output, double log_sum) {
        variant.flags |= flags;
        return writes(variant, {variant.outputs[0].blank().fill({output}), variant.outputs[1].blank().fill({log_sum})});
      };
      EXPECT_TRUE(gives(call, 0, kNan, -kInfinity));
      EXPECT_TRUE(gives(call, LW_FLAG_ZERO_MASKED_ROWS, 0, -kInfinity));
      Call with_sink = call;
      with_sink[Call::kSinks] = Tensor(lw_f32, Dims{1}).fill({-3});
      EXPECT_TRUE(gives(with_sink, 0, 0, -3));
    }
  }
}

TEST(Attention, ANanQueryStaysNanAndSparesOtherRows) {
  for (const size_t queries : kOneAndSeveral) {
    for (const float softcap : {0.0F, 2.0F}) {
      Call call = normal_call({1, 3, 1, queries, 70, 4}, lw_f32, LW_FLAG_ZERO_MASKED_ROWS);
      call.params.softcap = softcap;
      call[Call::kQuery].set(5, kNan);
      EXPECT_TRUE(attends_rightly(call));
      const Tensor output = outputs_of(call)[0];
      for (size_t i = 0; i < output.size(); i++) EXPECT_EQ(std::isnan(output.value(i)), i / 4 == 1) << i;
    }
  }
}

TEST(Attention, ARowOfTheLowestFloatGivesTheMeanOfItsValuesBesideOrdinaryRows) {
  constexpr size_t kKeys = 150;
  for (const size_t queries : kOneAndSeveral) {
    Call call = normal_call({1, 3, 1, queries, kKeys, 4, 1}, lw_f32, LW_FLAG_ZERO_MASKED_ROWS);
    call[Call::kValue].fill({1, 2, 6});
    // No ordinary row sees the first two blocks, so they are skipped, though the second head's rows need them.
    call[Call::kMask] = Tensor(lw_f32, Dims{3, 1, kKeys}).fill({-FLT_MAX});
    for (const size_t head : {0, 2}) call[Call::kMask].slice({head, 0, 140}, {1, 1, 7}).fill({0});
    EXPECT_TRUE(attends_rightly(call));
    EXPECT_NEAR(outputs_of(call)[0].value(queries), 3, 1e-6);
  }
}

TEST(Attention, AScoreCanOutweighAMaskOfMinus10000) {
  for (const size_t queries : kOneAndSeveral) {
    Call call = normal_call({1, 1, 1, queries, 130, 1});
    call[Call::kQuery].fill({1});
    call[Call::kKey].set(3, 10100);
    call[Call::kMask] = Tensor(lw_f32, Dims{130}).fill({-10000});
    call[Call::kMask].set(129, 0);
    EXPECT_TRUE(attends_rightly(call));
    EXPECT_TRUE(holds(outputs_of(call)[0], {call[Call::kValue].value(3)}));
  }
}

TEST(Attention, LogSumsMergeStretchesOfKeys) {
  for (const size_t queries : kOneAndSeveral) {
    Call whole = normal_call({1, 2, 1, queries, 200, 8});
    whole[Call::kSinks] = normal_tensor(lw_f32, {2});
    Call late = only_keys(whole, {77, 123});
    late[Call::kSinks] = no_tensor();  // A sink counts once.
    const std::vector<Tensor> a = outputs_of(only_keys(whole, {0, 77})), b = outputs_of(late);
    for (size_t i = 0; i < a[0].size(); i++) {
      const double of_a = std::exp(a[1].value(i / 8)), of_b = std::exp(b[1].value(i / 8));
      whole.outputs[0].set(i, (a[0].value(i) * of_a + b[0].value(i) * of_b) / (of_a + of_b));
      whole.outputs[1].set(i / 8, std::log(of_a + of_b));
    }
    EXPECT_TRUE(within_bound(whole.outputs, expected_rows(whole)));
  }
}

TEST(Attention, EachRunReadsTheCountsAndPositionsAfresh) {
  Call call = normal_call({2, 2, 1, 1, 80, 8}, lw_f16, LW_FLAG_CAUSAL);
  call.params.window = 30;
  call[Call::kKeyCounts] = integers({0, 0});
  call[Call::kPositions] = integers({0, 0});
  EXPECT_TRUE(succeeds(call.run([&](lw_operator_t op) {
    for (const double count : {1, 64, 65, 80, 7}) {
      call[Call::kKeyCounts].fill({count, 81 - count});
      call[Call::kPositions].fill({count - 1, 50});
      if (const lw_status status = run_here(op)) return status;
      EXPECT_TRUE(within_bound(call.outputs, expected_rows(call))) << count;
    }
    return lw_status_success;
  })));
}

}  // namespace
}  // namespace lanewise::test
