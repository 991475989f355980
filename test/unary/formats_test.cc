// Widen, apply, narrow: all 25 pairs of formats, any scale, and output_range.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/random.h"
#include "test/unary/checks.h"
#include "test/unary/kind_test.h"

namespace lanewise::test {
namespace {

// With full effort, longer than any block that the library would widen at once.
Bytes inputs_for(lw_format format) { return sample_inputs(format, by_effort(4999, 67)); }

class UnaryFormats : public KindTest {
 protected:
  // With light effort, the kinds share the cases out among them.
  bool skips(size_t case_index) const { return light_effort() && (case_index + GetParam()) % 6 != 0; }
};
LANEWISE_FOR_EVERY_KIND(UnaryFormats);

TEST_P(UnaryFormats, EveryPairRoundsTheF32ResultOnce) {
  size_t index = 0;
  for (const lw_format input : kNcFormats) {
    const Bytes data = inputs_for(input);
    for (const lw_format output : kNcFormats) {
      if (skips(index++)) continue;
      EXPECT_TRUE(widens_applies_and_narrows({function_, input, output}, data));
    }
  }
}

TEST_P(UnaryFormats, AnyScaleAndZeroPointWork) {
  const lw_format extremes[] = {{lw_qs8, 0x1p-126F, 127}, {lw_qs8, 0x1p126F, -128}, {lw_qu8, 0x1p-126F, 0},
                                {lw_qu8, 0x1p126F, 255},  {lw_qs8, 8.125e-6F, 0},   {lw_qu8, 0.5F, 1}};
  const Bytes floats = inputs_for(kF32);
  const Bytes codes = sample_inputs(extremes[0], 256);
  size_t index = 0;
  for (const lw_format format : extremes) {
    if (skips(index++)) continue;
    EXPECT_TRUE(widens_applies_and_narrows({function_, kF32, format}, floats));
    EXPECT_TRUE(widens_applies_and_narrows({function_, format, kF32}, codes));
    for (const lw_format output : extremes) {
      if (!skips(index++)) {
        EXPECT_TRUE(widens_applies_and_narrows({function_, format, output}, codes));
      }
    }
  }
}

TEST_P(UnaryFormats, OutputRangeLimitsTheStoredValue) {
  // No type can store the first range's limits, and F16 overflows before the last one's.
  const std::vector<lw_range> real_ranges = {{-0.3, 0.7}, {0, 6}, {-kInfinity, 0.5}, {1, 1}, {-1e6, 1e6}};
  const std::vector<lw_range> code_ranges = {{2.5, 100.5}, {0, 6}, {-kInfinity, 120}, {7, 7}, {-1e6, 1e6}};
  size_t index = 0;
  for (const lw_format input : kNcFormats) {
    const Bytes data = sample_inputs(input, by_effort(300, 37));
    for (const lw_format output : kNcFormats) {
      for (const lw_range range : is_quantized(output.datatype) ? code_ranges : real_ranges) {
        if (skips(index++) || (light_effort() && input.datatype != output.datatype && input.datatype != lw_f32))
          continue;
        UnaryOperation operation(function_, input, output);
        operation.range = range;
        EXPECT_TRUE(widens_applies_and_narrows(operation, data));
      }
    }
  }
}

// Most of these follow a line of small tables, or two slopes; the round ratios have ties, at which they may not.
TEST(Requantize, RoundsTheF32ResultOnceAtAnyRatio) {
  Random random(1);
  const auto draw_format = [&](double scale) {
    const lw_datatype type = random.pick({lw_qs8, lw_qu8});
    return lw_format{type, static_cast<float>(scale), random.between(0, 255) - (type == lw_qs8 ? 128 : 0)};
  };
  for (int round = 0; round < by_effort(2000, 60); round++) {
    const double ratio = round % 4 == 0 ? random.between(1, 40) / 8.0 : std::exp2(random.uniform(-9, 6));
    const double scale = random.uniform(0.01, 1);
    const lw_format input = draw_format(scale * ratio);
    const UnaryFunction leaky(lw_unary_leaky_relu, leaky_relu_params(static_cast<float>(random.uniform(-0.2, 0.5))));
    const UnaryFunction other(random.pick({lw_unary_convert, lw_unary_relu, lw_unary_abs}));
    UnaryOperation operation(random.one_in(2) ? leaky : other, input, draw_format(scale));
    if (round % 3 == 0) operation.range = lw_range{random.uniform(-128, 50), random.uniform(60, 255)};
    ASSERT_TRUE(widens_applies_and_narrows(operation, sample_inputs(input, 256)));
  }
}

// Fast math leaves the bits open, so this asks only for the bounds, or one code.
TEST_P(UnaryFormats, FastMathTakesEveryPair) {
  const RealFunction reference = function_.reference();
  size_t index = 0;
  for (const lw_format input : kNcFormats) {
    const Bytes data = encode_all(input, {0.4, 0.9, 1.7, 2.6, -0.6});
    for (const lw_format output : kNcFormats) {
      if (skips(index++)) continue;
      const Bytes results = UnaryOperation(function_, input, output, LW_FLAG_FAST_MATH).run(data);
      for (size_t i = 0; i < count_of(input, data); i++) {
        const double x = load(input, data.data(), i);
        if (is_quantized(output.datatype)) {
          EXPECT_NEAR(load(output.datatype, results.data(), i), decode(output.datatype, encode(output, reference(x))),
                      1);
        } else {
          const Tolerance tolerance = function_.tolerance(output.datatype, LW_FLAG_FAST_MATH);
          const Verdict verdict = judge(reference, tolerance, output.datatype, x, load(output, results.data(), i));
          EXPECT_EQ(verdict.fault, Fault::kNone) << describe(input) << ' ' << x << " to " << describe(output);
        }
      }
    }
  }
}

using UnaryRange = IsaTest;
LANEWISE_ON_EVERY_ISA(UnaryRange);

UnaryOperation limited_copy(lw_format output, lw_range range) {
  UnaryOperation operation(UnaryFunction(lw_unary_convert), kF32, output);
  operation.range = range;
  return operation;
}

TEST_P(UnaryRange, LimitsRoundInward) {
  // The nearest F32 to 0.1 and the nearest F16 to 0.3 lie above them; F16 has nothing between 65504 and infinity.
  EXPECT_TRUE(gives_everywhere(limited_copy(kF32, {-0.1, 0.1}), 1, 0x1.999998p-4));
  EXPECT_TRUE(gives_everywhere(limited_copy(kF16, {-0.3, 0.3}), -1, -0x1.33p-2));
  EXPECT_TRUE(gives_everywhere(limited_copy(kF16, {0, 1e9}), kInfinity, 65504));
  EXPECT_TRUE(gives_everywhere(limited_copy({lw_qs8, 1, 0}, {-2.9, 2.9}), 100, 2));
  EXPECT_TRUE(gives_everywhere(limited_copy({lw_qs8, 1, 0}, {-2.9, 2.9}), -100, -2));
}

TEST_P(UnaryRange, LimitsCodesAndNotRealValues) {
  EXPECT_TRUE(gives_everywhere(limited_copy({lw_qs8, 0.25F, 2}, {0, 6}), 5, (6 - 2) * 0.25));
}

TEST_P(UnaryRange, PassesNanOnAndPutsNegativeZeroBelowZero) {
  for (const lw_format format : kFloatFormats) {
    EXPECT_TRUE(gives_everywhere(limited_copy(format, {0, 6}), kNan, kNan));
    EXPECT_TRUE(gives_everywhere(limited_copy(format, {0, 6}), -0.0, 0.0));
    EXPECT_TRUE(gives_everywhere(limited_copy(format, {-6, -0.0}), 0.0, -0.0));
  }
}

TEST_P(UnaryRange, NanGivesTheCodeNearestToTheZeroPoint) {
  EXPECT_TRUE(gives_everywhere(limited_copy({lw_qu8, 1, 9}, {0, 255}), kNan, 0));
  EXPECT_TRUE(gives_everywhere(limited_copy({lw_qu8, 1, 9}, {20, 30}), kNan, 20 - 9));
}

}  // namespace
}  // namespace lanewise::test
