#include <gtest/gtest.h>

#include <utility>

#include "test/softmax/reference.h"
#include "test/support/effort.h"
#include "test/support/isa.h"

namespace lanewise::test {
namespace {

constexpr uint32_t kForms[] = {0, LW_FLAG_LOG_SOFTMAX};

Softmax softmax_of(lw_format format, uint32_t flags) {
  Softmax softmax(flags);
  softmax.input = softmax.output = format;
  return softmax;
}

using SoftmaxTest = IsaTest;
LANEWISE_ON_EVERY_ISA(SoftmaxTest);

TEST_P(SoftmaxTest, IsWithinItsBoundAtEveryLength) {
  for (const uint32_t form : kForms) {
    for (const size_t channels : channel_counts()) ASSERT_TRUE(within_bound(Softmax(form), random_row(channels, 0, 3)));
  }
}

// Plain F32 sums miss the bound here, most of all when the terms are nearly equal.
TEST_P(SoftmaxTest, IsWithinItsBoundOnAMillionChannels) {
  const size_t channels = by_effort(1000000, 10000);
  Row one_peak(channels, -0.1F);
  one_peak[channels / 3] = 9;
  for (const Row& row : {random_row(channels, 0, 1e-3), random_row(channels, 0, 4), one_peak}) {
    for (const uint32_t form : kForms) EXPECT_TRUE(within_bound(Softmax(form), row));
  }
}

// Here equal tiny terms make up the sum, so the rounding errors of their exponent do not average out.
TEST_P(SoftmaxTest, IsWithinItsBoundWhenTinyTermsDominate) {
  Row row(by_effort(1000000, 10000), -0x1.e98bcp+3);
  row[0] = 0x1.6daa2p-1;
  EXPECT_TRUE(within_bound(Softmax(0, 0x1.6367e4p-1F), row));
}

TEST_P(SoftmaxTest, TakesHugeAndTinyValuesAndLargeMeans) {
  const std::pair<double, double> kMeansAndDeviations[] = {
      {0, 1e-42}, {0, 1e-20}, {0, 30}, {0, 1e20}, {0, 9e37}, {1e4, 1}, {-1e4, 1}, {-1e30, 1e24}, {3e38, 0}, {-3e38, 0}};
  for (const uint32_t form : kForms) {
    for (const auto& [mean, deviation] : kMeansAndDeviations) {
      for (const size_t channels : {3, 200}) {
        EXPECT_TRUE(within_bound(Softmax(form), random_row(channels, mean, deviation))) << mean << " +- " << deviation;
      }
    }
  }
}

// Multiplying first would round away the differences between large inputs, or overflow.
TEST_P(SoftmaxTest, MultipliesAfterSubtractingTheMaximum) {
  for (const uint32_t form : kForms) {
    for (const float multiplier : {1e-44F, 1e-30F, 0.125F, 0.3F, 7.0F, 1e30F, 3e38F}) {
      for (const Row& row : {random_row(77, 1e4, 2), random_row(77, 0, 1e30), random_row(77, 0, 1e-30),
                             Row{1, -kInfinity, 1}, Row{0, -0x1p-126}}) {
        EXPECT_TRUE(within_bound(Softmax(form, multiplier), row)) << "multiplier " << multiplier;
      }
    }
  }
}

TEST_P(SoftmaxTest, CountsADifferenceThatOverflowsAsMinusInfinity) {
  EXPECT_TRUE(equal_rows({0, 1}, results_of(Softmax(0, 1e-38F), {-3e38, 3e38})));
  EXPECT_TRUE(equal_rows({-kInfinity, 0}, results_of(Softmax(LW_FLAG_LOG_SOFTMAX, 1e-38F), {-3e38, 3e38})));
}

TEST_P(SoftmaxTest, FindsTheMaximumAnywhereAndTakesNoLogOfARoundedProbability) {
  for (size_t channels = 1; channels <= 65; channels += by_effort(1, 32)) {
    for (size_t peak = 0; peak < channels; peak += by_effort(1, 16)) {
      Row row(channels, -200);
      row[peak] = 0;
      ASSERT_TRUE(equal_rows(row, results_of(Softmax(LW_FLAG_LOG_SOFTMAX), row)));
      ASSERT_TRUE(within_bound(Softmax(), row));
    }
  }
}

TEST_P(SoftmaxTest, GivesALonePeakExactlyEverything) {
  for (const lw_format format : kFloatFormats) {
    for (const size_t channels : channel_counts()) {
      Row row(channels, -kInfinity), ones(channels, 0), logarithms = row;
      row[channels / 2] = 3.25, ones[channels / 2] = 1, logarithms[channels / 2] = 0;
      ASSERT_TRUE(equal_rows(ones, results_of(softmax_of(format, 0), row)));
      ASSERT_TRUE(equal_rows(logarithms, results_of(softmax_of(format, LW_FLAG_LOG_SOFTMAX), row)));
    }
  }
}

TEST_P(SoftmaxTest, StaysWithinItsRange) {
  for (const size_t channels : channel_counts()) {
    const Row row = random_row(channels, 0, 30);
    for (const double p : results_of(Softmax(), row)) ASSERT_TRUE(p >= 0 && p <= 1) << p;
    for (const double logarithm : results_of(Softmax(LW_FLAG_LOG_SOFTMAX), row)) ASSERT_LE(logarithm, 0);
  }
}

TEST_P(SoftmaxTest, GivesMaskedEntriesExactlyNothing) {
  for (const size_t channels : channel_counts()) {
    // A causal mask, a prefix of padding, and a comb.
    for (int pattern = 0; pattern < 3; pattern++) {
      const auto masked = [&](size_t i) {
        return pattern == 0 ? i > channels / 2 : pattern == 1 ? i < channels / 2 : i % 2 == 1;
      };
      Row row = random_row(channels, -50, 2);
      for (size_t i = 0; i < channels; i++) row[i] = masked(i) ? -kInfinity : row[i];
      const Softmax softmax(pattern == 1 ? LW_FLAG_ZERO_MASKED_ROWS : 0);
      const Row results = results_of(softmax, row);
      ASSERT_TRUE(within_row_bound(reference(softmax, row), results));
      for (size_t i = 0; i < channels; i++) ASSERT_EQ(results[i] == 0, masked(i)) << i << " of " << channels;
      ASSERT_TRUE(within_bound(Softmax(softmax.flags | LW_FLAG_LOG_SOFTMAX), row));
    }
  }
}

// The middle row of three is all `expected`, and its neighbours are as they would be alone.
void expect_middle_row(const Softmax& softmax, const Row& middle, double expected) {
  const Row ordinary = random_row(middle.size());
  const Row alone = results_of(softmax, ordinary);
  Row rows = ordinary;
  Row results = alone;
  rows.insert(rows.end(), middle.begin(), middle.end());
  results.insert(results.end(), middle.size(), expected);
  rows.insert(rows.end(), ordinary.begin(), ordinary.end());
  results.insert(results.end(), alone.begin(), alone.end());
  EXPECT_TRUE(equal_rows(results, results_of(softmax, rows, 3)))
      << describe(softmax.input) << ", flags " << softmax.flags;
}

TEST_P(SoftmaxTest, GivesAFullyMaskedRowNanOrWithTheFlagZeros) {
  for (const lw_format format : kFloatFormats) {
    for (const size_t channels : {1, 5, 64, by_effort(5000, 131)}) {
      const Row masked(channels, -kInfinity);
      for (const uint32_t form : kForms) expect_middle_row(softmax_of(format, form), masked, kNan);
      expect_middle_row(softmax_of(format, LW_FLAG_ZERO_MASKED_ROWS), masked, 0);
      expect_middle_row(softmax_of(format, LW_FLAG_ZERO_MASKED_ROWS | LW_FLAG_LOG_SOFTMAX), masked, -kInfinity);
    }
  }
}

// Also where all the rest is masked, so that a maximum which drops NaN would take the row for a fully masked one.
TEST_P(SoftmaxTest, GivesAllNanForARowWithNanOrInfinity) {
  for (const size_t channels : {1, 19, by_effort(150, 33)}) {
    for (size_t position = 0; position < channels; position += by_effort(1, 16)) {
      for (const double poison : {kNan, kInfinity}) {
        for (Row row : {random_row(channels), Row(channels, -kInfinity)}) {
          row[position] = poison;
          expect_middle_row(softmax_of(kFloatFormats[position % 3], 0), row, kNan);
          for (const uint32_t form : kForms) expect_middle_row(Softmax(form | LW_FLAG_ZERO_MASKED_ROWS), row, kNan);
        }
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
