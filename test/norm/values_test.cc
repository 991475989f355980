#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "test/norm/reference.h"
#include "test/reference/fma.h"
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
        EXPECT_TRUE(within_bound(Norm(lw_norm_rms, 0), row)) << mean << " +- " << deviation;
      }
    }
    EXPECT_TRUE(within_bound(Norm(lw_norm_rms), Row(channels, -1e18F)));
  }
}

// The squares of these values overflow F32.
TEST_P(NormTest, GivesTheSameForAHugeRowAsForAnOrdinaryOne) {
  const Row by_kind[] = {{0.557, -0.557, 1.300, -1.300}, {0.365, -0.730, 1.095, -1.461}};
  for (const lw_norm_kind kind : kKinds) {
    Norm norm(kind);
    EXPECT_TRUE(within_row_bound(by_kind[kind], results_of(norm, {1e30, -2e30, 3e30, -4e30}), 5e-4));
    norm.input = norm.output = kBf16;
    EXPECT_TRUE(within_row_bound(by_kind[kind], results_of(norm, {1e30, -2e30, 3e30, -4e30}), 0x1p-7));
  }
}

// A row that needs rescaling lies between ordinary ones, as the library may take several rows at once.
void expect_finite_row_within_bound(Norm norm, const Row& values) {
  const size_t channels = values.size();
  for (const lw_format format : {kF32, kBf16}) {
    Row rows = random_row(3 * channels);
    std::copy(values.begin(), values.end(), rows.data() + channels);
    for (double& value : rows) value = round_to(format, std::clamp(value, -0x1.fep127, 0x1.fep127));
    norm.input = format;
    norm.output = kF32;
    const Row results = results_of(norm, rows, 3);
    for (size_t first = 0; first < rows.size(); first += channels) {
      const auto row_of = [&](const Row& all) { return Row(all.data() + first, all.data() + first + channels); };
      ASSERT_TRUE(within_row_bound(reference(norm, row_of(rows)), row_of(results), 0x1p-149))
          << norm.name() << " of a row of " << describe(format) << " that starts with " << rows[first] << ", epsilon "
          << norm.epsilon;
    }
    norm.output = format;
    ASSERT_EQ(encode_all(format, results_of(norm, rows, 3)), encode_all(format, results)) << norm.name();
  }
}

TEST_P(NormTest, IsWithinItsBoundForEveryFiniteRow) {
  const auto exponents = by_effort<std::vector<int>>({-148, -140, -127, -100, -76, -64, -50, 50, 62, 64, 100, 125, 127},
                                                     {-145, -70, 64, 127});
  for (const int exponent : exponents) {
    const double size = std::ldexp(1.0, exponent);
    for (const size_t channels : by_effort<std::vector<size_t>>({2, 37, 4500}, {37})) {
      if (channels > 1000 && exponent % 25 != 0) continue;
      Row one_step(channels, 1.5 * size), one_outlier = random_row(channels, 0, 1), lopsided(channels, 1.9 * size);
      one_step.back() += ulp(lw_f32, size);
      one_outlier.back() = -size;
      lopsided.front() *= -1;  // At the top, even the distance from the mean overflows.
      for (const Row& row : {random_row(channels, 0, size / 2), random_row(channels, size, size / 1024), one_step,
                             one_outlier, lopsided}) {
        for (const lw_norm_kind kind : kKinds) {
          for (const float epsilon : {0.0F, 1e-5F}) expect_finite_row_within_bound(Norm(kind, epsilon), row);
        }
        if (HasFailure()) return;
      }
    }
  }
  for (const lw_norm_kind kind : kKinds) {
    expect_finite_row_within_bound(Norm(kind, 3e38F), random_row(37, 0, 2e19));
    expect_finite_row_within_bound(Norm(kind, 1e-44F), random_row(37, 0, 1e-22));
    expect_finite_row_within_bound(Norm(kind, 1e-12F), Row(37, -3e38));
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
              exact_fma(static_cast<float>(normalised[i]), static_cast<float>(weight), static_cast<float>(bias));
        }
        ASSERT_TRUE(equal_rows(expected, results_of(norm, rows, 2))) << norm.name() << ", " << lw_datatype_name(type);
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
