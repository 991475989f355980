#include <gtest/gtest.h>

#include <cmath>
#include <utility>

#include "test/rows/reference.h"
#include "test/support/effort.h"
#include "test/support/isa.h"

namespace lanewise::test {
namespace {

constexpr lw_norm_kind kKinds[] = {lw_norm_layer, lw_norm_rms};

using NormTest = IsaTest;
LANEWISE_ON_EVERY_ISA(NormTest);

TEST_P(NormTest, IsWithinItsBoundAtEveryLength) {
  for (const lw_norm_kind kind : kKinds) {
    for (const size_t channels : channel_counts()) ASSERT_TRUE(within_bound(Norm(kind), random_row(channels, 0.7, 2)));
  }
}

TEST_P(NormTest, IsWithinItsBoundOnAMillionChannels) {
  const size_t channels = by_effort(1000000, 10000);
  Row two_levels(channels, 1000.1F);
  for (size_t i = 0; i < channels / 2; i++) two_levels[i] = 1000.3F;
  for (const Row& row : {random_row(channels), random_row(channels, 1e4, 1), two_levels}) {
    for (const lw_norm_kind kind : kKinds) EXPECT_TRUE(within_bound(Norm(kind), row));
  }
}

TEST_P(NormTest, TakesHugeAndTinyDeviationsAndLargeMeans) {
  for (const size_t channels : {17, 384, by_effort(20011, 131)}) {
    for (const double deviation : {1e-15, 1e-6, 1.0, 1e6, 1e15}) {
      for (const double mean : {0.0, 30 * deviation, -1e4 * deviation}) {
        const Row row = random_row(channels, mean, deviation);
        EXPECT_TRUE(within_bound(Norm(lw_norm_layer, 0), row)) << mean << " +- " << deviation;
        if (std::fabs(mean) > 1e18) continue;
        EXPECT_TRUE(within_bound(Norm(lw_norm_rms, 0), row)) << mean << " +- " << deviation;
      }
    }
    EXPECT_TRUE(within_bound(Norm(lw_norm_rms), Row(channels, -1e18F)));
  }
}

// A mean guessed from the first elements, or a one-pass variance, goes wrong here.
TEST_P(NormTest, TakesAnOutlierAnywhere) {
  const size_t channels = by_effort(4000, 400);
  for (const lw_norm_kind kind : kKinds) {
    for (const size_t position : {size_t{0}, channels / 2, channels - 1}) {
      Row row = random_row(channels, 5, 0.01);
      row[position] = -3000;
      EXPECT_TRUE(within_bound(Norm(kind), row));
    }
  }
}

TEST_P(NormTest, AddsEpsilonUnderTheRoot) {
  for (const lw_norm_kind kind : kKinds) {
    for (const float epsilon : {0.0F, 1e-44F, 1e-12F, 1e-5F, 1.0F, 3e38F}) {
      EXPECT_TRUE(within_bound(Norm(kind, epsilon), random_row(50, 1e-3, 1e-3))) << "epsilon " << epsilon;
    }
  }
}

TEST_P(NormTest, GivesZerosForARowWithNothingToNormalise) {
  for (const size_t channels : channel_counts()) {
    const Row zeros(channels, 0);
    ASSERT_TRUE(equal_rows(zeros, results_of(Norm(lw_norm_layer, 1e-12F), Row(channels, 0.1))));
    ASSERT_TRUE(equal_rows(zeros, results_of(Norm(lw_norm_rms), zeros)));
  }
}

TEST_P(NormTest, KeepsNanAndInfinityToTheirRow) {
  constexpr size_t kChannels = 37;
  for (const lw_norm_kind kind : kKinds) {
    for (const double poison : {kNan, kInfinity, -kInfinity}) {
      for (size_t position = 0; position < kChannels; position += by_effort(1, 18)) {
        Row rows = random_row(2 * kChannels);
        rows[position] = poison;
        const Row results = results_of(Norm(kind), rows, 2);
        for (const size_t first : {size_t{0}, kChannels}) {
          const auto row_of = [&](const Row& all) { return Row(all.data() + first, all.data() + first + kChannels); };
          ASSERT_TRUE(within_row_bound(reference(Norm(kind), row_of(rows)), row_of(results))) << poison;
        }
      }
    }
  }
}

TEST_P(NormTest, AppliesWeightAndBiasInOneFusedStep) {
  size_t turn = 0;
  for (const size_t channels : channel_counts()) {
    const Row rows = random_row(2 * channels, 1, 3);
    const Row weights = random_row(channels, 1, 0.5);
    const Row biases = random_row(channels, -0.2, -0.7);
    for (const lw_norm_kind kind : kKinds) {
      const Row normalised = results_of(Norm(kind), rows, 2);
      for (const auto& [has_weight, has_bias] :
           {std::pair(true, true), std::pair(true, false), std::pair(false, true)}) {
        Norm norm(kind);
        const lw_datatype type = norm.weight_type = kFloatFormats[(turn + turn / 6) % 3].datatype;
        const Guard guard = kGuards[turn++ % 2];
        if (has_weight) norm.weight = guarded_row(type, weights, guard);
        if (has_bias) norm.bias = guarded_row(type, biases, guard);
        Row expected(rows.size());
        for (size_t i = 0; i < rows.size(); i++) {
          const double weight = has_weight ? round_to(type, weights[i % channels]) : 1;
          const double bias = has_bias ? round_to(type, biases[i % channels]) : 0;
          expected[i] =
              std::fma(static_cast<float>(normalised[i]), static_cast<float>(weight), static_cast<float>(bias));
        }
        ASSERT_TRUE(equal_rows(expected, results_of(norm, rows, 2))) << norm.name() << ", " << lw_datatype_name(type);
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
