// A row's bits depend only on the row. Each `writes` also covers every ISA and way of threading.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <algorithm>
#include <string>
#include <vector>

#include "test/attention/calls.h"
#include "test/support/digest.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/random_cases.h"

namespace lanewise::test {
namespace {

// A random call that is not in place, and not empty.
Call repeatable_call(Random& random) {
  for (;;) {
    Call call = random_call(random);
    call[Call::kOutput] = call[Call::kOutput].blank();
    if (call[Call::kOutput].size() != 0 && call[Call::kKey].size() != 0) return call;
  }
}

std::vector<Tensor> stretches_of(std::vector<Tensor> outputs, size_t axis, Stretch stretch) {
  for (Tensor& output : outputs) output = output.size() != 0 ? stretch_of(output, axis, stretch) : output;
  return outputs;
}

TEST(AttentionBits, IgnoreTheStrides) {
  EXPECT_TRUE(on_random_cases(100, 8, [](Random& random, const Dims&) {
    const Call call = repeatable_call(random);
    const Call moved = with_random_strides(random, call);
    return writes(moved, outputs_of(call));
  }));
}

// One query reads neighbouring key heads of such a cache together.
TEST(AttentionBits, AreThoseOfADenseCacheOnATokenMajorOne) {
  for (const size_t group : by_effort<Dims>({1, 2, 3, 9}, {2})) {
    for (const size_t key_heads : by_effort<Dims>({2, 7, 35}, {5})) {
      const size_t keys = key_heads < 10 ? 270 : 70;
      Call call = normal_call({1, group * key_heads, key_heads, 1, keys, 16}, kCacheTypes[group % 4]);
      call[Call::kSinks] = normal_tensor(lw_f32, {group * key_heads});
      call[Call::kMask] = Tensor(lw_f32, Dims{group * key_heads, 1, keys}).fill({0, -kInfinity, 1, 0, -1, 2, 0});
      stretch_of(call[Call::kMask], 0, {group, 1}).fill({-3e38});
      const std::vector<Tensor> expected = outputs_of(call);
      for (const Call::Index i : {Call::kKey, Call::kValue}) {
        call[i] = token_major(call[i].type(), call[i].dims()).assign(call[i]);
      }
      for (Tensor& output : call.outputs) output = output.blank();
      EXPECT_TRUE(writes(call, expected));
    }
  }
}

TEST(AttentionBits, IgnoreTheOtherEntriesOfTheBatch) {
  EXPECT_TRUE(on_random_cases(100, 8, [](Random& random, const Dims&) {
    Call call = repeatable_call(random);
    while (call[Call::kQuery].dims()[0] == 1) call = repeatable_call(random);
    const Stretch entry{random.below(call[Call::kQuery].dims()[0]), 1};
    return writes(only_batch_entries(call, entry), stretches_of(outputs_of(call), 0, entry));
  }));
}

TEST(AttentionBits, IgnoreTheCapacityBeyondTheKeyCount) {
  EXPECT_TRUE(on_random_cases(100, 8, [](Random& random, const Dims&) {
    Call call = repeatable_call(random);
    const size_t count = 1 + random.below(call[Call::kKey].dims()[2]);
    call[Call::kKeyCounts] = no_tensor();
    const Call exact = only_keys(call, {0, count});
    call[Call::kKeyCounts] = Tensor(lw_s32, Dims{call[Call::kQuery].dims()[0]}).fill({static_cast<double>(count)});
    return writes(call, outputs_of(exact));
  }));
}

// A chunk has at least two queries, as a single one adds in another order.
TEST(AttentionBits, IgnoreTheOtherQueries) {
  EXPECT_TRUE(on_random_cases(150, 10, [](Random& random, const Dims&) {
    Call call = repeatable_call(random);
    while (call[Call::kQuery].dims()[2] < 3) call = repeatable_call(random);
    const size_t queries = call[Call::kQuery].dims()[2], first = random.below(queries - 1);
    const Stretch chunk{first, 2 + random.below(queries - first - 1)};
    Call part = only_queries(call, chunk);
    if ((call.flags & LW_FLAG_CAUSAL) != 0) {
      const auto position = static_cast<double>(random.below(call[Call::kKey].dims()[2]));
      call[Call::kPositions] = Tensor(lw_s32, Dims{call[Call::kQuery].dims()[0]}).fill({position});
      part[Call::kPositions] = call[Call::kPositions].blank().fill({position + static_cast<double>(first)});
    }
    return writes(part, stretches_of(outputs_of(call), 2, chunk));
  }));
}

TEST(AttentionBits, APromptInChunksOnAGrowingCacheGivesThoseOfTheWhole) {
  const size_t tokens = by_effort(200, 72);
  for (const size_t window : {0, 40}) {
    Call whole = normal_call({1, by_effort<size_t>(3, 1), 1, tokens, tokens, 8}, lw_f32, LW_FLAG_CAUSAL);
    whole.params.window = window;
    const std::vector<Tensor> expected = outputs_of(whole);
    for (size_t first = 0, length = 2; first < tokens; first += length, length = 3 * length + 1) {
      const Stretch chunk{first, std::min(length, tokens - first)};
      Call part = only_queries(whole, chunk);
      part[Call::kKeyCounts] = integers({static_cast<double>(first + chunk.count)});
      EXPECT_TRUE(writes(part, stretches_of(expected, 2, chunk)));
    }
  }
}

using AttentionDigests = IsaTest;
LANEWISE_ON_EVERY_ISA(AttentionDigests);

void add_outputs(Digest& digest, const Call& call) {
  for (const Tensor& output : outputs_of(call)) digest.add(output.type(), output.data(), output.size());
}

TEST_P(AttentionDigests, OfRandomCasesAreTheCommittedOnes) {
  Digest digest;
  Random random(1);
  for (int i = 0; i < 24; i++) add_outputs(digest, random_call(random));
  EXPECT_TRUE(matches_committed("attention/random", digest));
}

// Several blocks of keys, and for one query several parts.
TEST_P(AttentionDigests, OfLongRowsAreTheCommittedOnes) {
  for (const size_t queries : {1, 2}) {
    Digest digest;
    for (const lw_datatype cache : kCacheTypes) add_outputs(digest, normal_call({1, 2, 1, queries, 300, 24}, cache));
    EXPECT_TRUE(matches_committed(queries == 1 ? "attention/one_query" : "attention/several_queries", digest));
  }
}

}  // namespace
}  // namespace lanewise::test
