// Inputs that other libraries have got wrong, and the special values, at every position of lengths 1 to 65.
#include <gtest/gtest.h>

#include <cmath>

#include "test/support/isa.h"
#include "test/unary/checks.h"

namespace lanewise::test {
namespace {

struct Case {
  lw_unary_kind kind;
  double input, expected;
};

double result_of(const UnaryOperation& operation, double input) {
  return load(operation.output, operation.run(encode_all(operation.input, {input})).data(), 0);
}

// Where the contract allows several results: this one is within `allowed` of the expected, and the same everywhere.
void expect_near_everywhere(const UnaryOperation& operation, double input, double expected, double allowed) {
  const double result = result_of(operation, input);
  EXPECT_TRUE(result == expected || std::fabs(result - expected) <= allowed)
      << describe(operation.input) << ' ' << operation.name() << " of " << input << " gave " << result;
  EXPECT_TRUE(gives_everywhere(operation, input, result));
}

using UnaryCases = IsaTest;
LANEWISE_ON_EVERY_ISA(UnaryCases);

TEST_P(UnaryCases, NanIsNeverSwallowed) {
  for (const UnaryFunction& function : unary_functions()) {
    for (const lw_format format : kFloatFormats) {
      EXPECT_TRUE(gives_everywhere({function, format, format}, kNan, kNan));
    }
  }
}

TEST_P(UnaryCases, LimitsAndFixedPointsAreExact) {
  constexpr Case kCases[] = {
      {lw_unary_sqrt, kInfinity, kInfinity},
      {lw_unary_rsqrt, 0, kInfinity},
      {lw_unary_rsqrt, -0.0, -kInfinity},
      {lw_unary_rsqrt, kInfinity, 0},
      {lw_unary_reciprocal, -0.0, -kInfinity},
      {lw_unary_exp, 0, 1},
      {lw_unary_exp, -kInfinity, 0},
      {lw_unary_log, 1, 0},
      {lw_unary_log, 0, -kInfinity},
      {lw_unary_log, -0.0, -kInfinity},
      {lw_unary_log1p, -1, -kInfinity},
      {lw_unary_cos, 0, 1},
      {lw_unary_cos, -0.0, 1},
      {lw_unary_cos, 0x1p-12, 1},
      {lw_unary_cos, M_PI, -1},
      {lw_unary_cos, 2 * M_PI, 1},
      {lw_unary_sin, M_PI_2, 1},
      {lw_unary_sin, -M_PI_2, -1},
      {lw_unary_expm1, -20, -1},
      {lw_unary_erf, -4, -1},
      {lw_unary_tanh, 9.1, 1},
      {lw_unary_sigmoid, 17.4, 1},
      {lw_unary_sigmoid, 0, 0.5},
      {lw_unary_sigmoid, -1e30, 0},
      {lw_unary_gelu, kInfinity, kInfinity},
      {lw_unary_gelu, -kInfinity, 0},
      {lw_unary_gelu_tanh, -kInfinity, 0},
      {lw_unary_silu, -kInfinity, 0},
      {lw_unary_mish, -kInfinity, 0},
      {lw_unary_hardswish, -kInfinity, 0},
  };
  for (const auto& [kind, input, expected] : kCases) {
    for (const lw_format format : kFloatFormats) {
      expect_near_everywhere({UnaryFunction(kind), format, format}, input, expected, 0);
      EXPECT_EQ(result_of({UnaryFunction(kind), format, format, LW_FLAG_FAST_MATH}, input), expected)
          << describe(format) << ' ' << lw_unary_name(kind) << " of " << input << " with fast math";
    }
  }
}

TEST_P(UnaryCases, ZerosKeepTheirSigns) {
  constexpr Case kCases[] = {{lw_unary_relu, -0.0, 0.0},   {lw_unary_negate, 0.0, -0.0}, {lw_unary_sqrt, -0.0, -0.0},
                             {lw_unary_round, -0.5, -0.0}, {lw_unary_ceil, -0.5, -0.0},  {lw_unary_trunc, -0.5, -0.0},
                             {lw_unary_sin, -0.0, -0.0},   {lw_unary_expm1, -0.0, -0.0}, {lw_unary_log1p, -0.0, -0.0},
                             {lw_unary_log, 1, 0.0},       {lw_unary_gelu, -0.0, -0.0}};
  for (const auto& [kind, input, expected] : kCases) {
    for (const lw_format format : kFloatFormats) {
      EXPECT_TRUE(gives_everywhere({UnaryFunction(kind), format, format}, input, expected));
    }
  }
}

TEST_P(UnaryCases, ExpDoesNotOverflowEarly) {
  expect_near_everywhere({UnaryFunction(lw_unary_exp), kF32, kF32}, 88.5, 2.7230878e38, 2.2 * ulp(lw_f32, 2.7e38));
}

TEST_P(UnaryCases, SigmoidKeepsItsTail) {
  expect_near_everywhere({UnaryFunction(lw_unary_sigmoid), kF32, kF32}, -18, 1.522998e-8, 4.5 * ulp(lw_f32, 1.5e-8));
}

TEST_P(UnaryCases, TanhNeverPassesOne) {
  const UnaryFunction tanh(lw_unary_tanh);
  expect_near_everywhere({tanh, kF32, kF32}, 8.51089, 1 - 3 * 0x1p-24, 3 * 0x1p-24);
  EXPECT_TRUE(gives_everywhere({tanh, kF16, kF16}, 9, 1));
}

TEST_P(UnaryCases, AHugeAngleLeavesItsNeighboursAlone) {
  for (const lw_unary_kind kind : {lw_unary_sin, lw_unary_cos}) {
    const UnaryFunction function(kind);
    expect_near_everywhere({function, kF32, kF32}, 0x1p100, function.reference()(0x1p100), 4 * 0x1p-24);
  }
}

TEST_P(UnaryCases, Bf16IsRoundedAndNotTruncated) {
  const UnaryOperation convert(UnaryFunction(lw_unary_convert), kF32, kBf16);
  EXPECT_TRUE(gives_everywhere(convert, 3.14, 3.140625));

  // Truncated, or rounded as an integer, this NaN's bits would be infinity's.
  for (size_t length = 1; length <= 65; length++) {
    Bytes data(bytes_of(lw_f32, length));
    for (size_t i = 0; i < length; i++) store_bits(lw_f32, data.data(), i, 0x7F800001);
    ASSERT_TRUE(convert.same_outputs(data, encode_all(kBf16, std::vector(length, kNan)), convert.run(data)));
  }
}

TEST_P(UnaryCases, QuantizingMultipliesAndSaturates) {
  const UnaryFunction convert(lw_unary_convert);
  EXPECT_TRUE(gives_everywhere({convert, kF32, {lw_qs8, 0.1F, 0}}, 1.55, 16 * 0.1));
  for (const double huge : {0x1p32, kInfinity}) {
    EXPECT_TRUE(gives_everywhere({convert, kF32, {lw_qu8, 0.5F, 1}}, huge, (255 - 1) * 0.5));
  }
}

}  // namespace
}  // namespace lanewise::test
