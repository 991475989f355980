// Masked and tiny scores cause no subnormal arithmetic, which some CPUs are slow at.
#ifdef __x86_64__

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cfloat>
#include <cmath>
#include <vector>

#include "test/attention/calls.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/operator.h"
#include "test/support/subnormals.h"

namespace lanewise::test {
namespace {

bool meets_a_subnormal(const NdCall& call) {
  bool met = false;
  require(call.run([&](lw_operator_t op) { return run_watching_for_subnormals(op, &met); }));
  return met;
}

class AttentionSubnormals : public IsaTest {
  void SetUp() override {
    const Tensor tiny = Tensor(lw_f32, Dims{1}).fill({1e-20});
    if (!meets_a_subnormal(UnaryCall(lw_unary_square, tiny, tiny)))
      GTEST_SKIP() << "this emulator does not keep the flags";
  }
};
LANEWISE_ON_EVERY_ISA(AttentionSubnormals);

// Every distance below the maximum at which e^x is tiny or subnormal, and many beyond.
std::vector<double> low_scores() {
  std::vector<double> scores = {0, -kInfinity, -FLT_MAX, -10000, -65504, -1e9};
  for (int i = 0; i < by_effort(1600, 200); i++) scores.push_back(-i * by_effort(0.26, 0.9));
  for (int exponent = 8; exponent < 127; exponent++) scores.push_back(-std::ldexp(1.1, exponent));
  return scores;
}

TEST_P(AttentionSubnormals, DoNotAriseFromLowScores) {
  const std::vector<double> falling = low_scores(), rising(falling.rbegin(), falling.rend());
  for (const size_t queries : {1, 2}) {
    for (const lw_datatype cache : {lw_f32, lw_s8}) {
      for (const std::vector<double>& scores : {falling, rising}) {
        Call call = normal_call({1, 1, 1, queries, scores.size(), 8}, cache);
        call[Call::kMask] = Tensor(lw_f32, Dims{scores.size()}).fill(scores);
        EXPECT_FALSE(meets_a_subnormal(call)) << describe(call);
      }
    }
  }
}

// Each block, or each part of one query's keys, shrinks all that came before it by e^-step. So does the sink.
TEST_P(AttentionSubnormals, DoNotAriseFromARisingMaximum) {
  for (const size_t queries : {1, 2}) {
    for (const double step : {10, 22, 41, 88, 95}) {
      Call call = normal_call({1, 1, 1, queries, 320, 8});
      call[Call::kMask] = Tensor(lw_f32, Dims{320});
      for (size_t block = 0; block < 5; block++) {
        stretch_of(call[Call::kMask], 0, {64 * block, 64}).fill({step * static_cast<double>(block)});
      }
      call[Call::kSinks] = Tensor(lw_f32, Dims{1}).fill({5 * step});
      EXPECT_FALSE(meets_a_subnormal(call)) << step << describe(call);
    }
  }
}

TEST_P(AttentionSubnormals, DoNotAriseFromHiddenKeys) {
  for (const size_t queries : {1, 13}) {
    Call call = normal_call({1, 3, 1, queries, 70, 12}, lw_f16, LW_FLAG_CAUSAL | LW_FLAG_ZERO_MASKED_ROWS);
    call.params.window = 9;
    call.params.softcap = 30;
    call[Call::kMask] = Tensor(lw_bool, Dims{3, 1, 70}).fill({1, 0, 1});
    stretch_of(call[Call::kMask], 0, {1, 1}).fill({0});
    EXPECT_FALSE(meets_a_subnormal(call)) << describe(call);
  }
}

}  // namespace
}  // namespace lanewise::test

#endif
