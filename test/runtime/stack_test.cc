// Hosts call from threads with small stacks, so the header bounds what a call takes.
#include <gtest/gtest.h>

#include <utility>

#include "test/support/effort.h"
#include "test/support/family_calls.h"
#include "test/support/jobs.h"
#include "test/support/low_thresholds.h"
#include "test/support/sample_calls.h"
#include "test/support/stack.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

class Stack : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_measure_stack()) GTEST_SKIP() << "a sanitizer changes the frames, and Windows takes no given stack";
  }
};

TEST_F(Stack, IsMeasuredByItsPaint) {
  constexpr size_t kBytes = 50000;
  const size_t measured = stack_bytes_of([] {
    volatile char buffer[kBytes];
    for (volatile char& byte : buffer) byte = 0;
  });
  EXPECT_GE(measured, kBytes);
  EXPECT_LT(measured, kBytes + 4096);
}

// Rows that fit a buffer and rows that do not may take different ways.
TEST_F(Stack, BoundsTheHeaviestCallsOfEachFamily) {
  for (const Dims& dims : by_effort<std::vector<Dims>>({{300, 70}, {3, 20011}}, {{3, 4200}})) {
    for (const auto& call : sample_calls(dims[0], dims[1])) EXPECT_TRUE(keeps_stack_bound(*call));
  }
}

TEST_F(Stack, BoundsAttentionWithTheWidestHeads) {
  for (const auto& [queries, keys] : {std::pair<size_t, size_t>{3, 5}, {1, 260}}) {
    const Tensor query = Tensor(lw_f16, Dims{1, 2, queries, LW_MAX_HEAD_SIZE}).fill({0.5, -1});
    const Tensor cache = query.view({{1, 1, keys, LW_MAX_HEAD_SIZE}, {0, 0, 0, 2}});
    EXPECT_TRUE(keeps_stack_bound(AttentionCall(query, cache, cache, query.blank())));
  }
}

// These include compare, which has no one-shot.
TEST_F(Stack, BoundsEveryJob) {
  const Tensors tensors(35, 1021);
  const ScopedLowThresholds low;
  for (const Job& job : jobs()) {
    const auto run = [&] { EXPECT_TRUE(succeeds(lw_run_operator_on(job.prepare(tensors), &kSerialExecutor))); };
    EXPECT_LE(stack_bytes_of(run), kStackBound) << job.name;
  }
}

}  // namespace
}  // namespace lanewise::test
