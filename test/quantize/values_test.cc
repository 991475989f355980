// Results worked out by hand, which hold the reference to account as well as the library.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "test/quantize/checker.h"
#include "test/quantize/reference.h"
#include "test/support/effort.h"

namespace lanewise::test {
namespace {

using Values = std::vector<double>;

constexpr double kInf = INFINITY;

struct Example {
  Quantizer quantizer;
  lw_datatype code;
  double scale;
  double zero_point = 0;
  lw_datatype real = lw_f32;

  // The library and the reference both give the output, scales and zero points that `operands` holds.
  testing::AssertionResult agrees(const Operands& operands) const {
    if (auto result = gives(quantizer, operands); !result) return result;
    return matches_reference(quantizer, operands) << " (against the reference)";
  }

  // Each value meets each position of each length up to 65. A dynamic scale needs all the values at once.
  testing::AssertionResult maps(const Values& from, const Values& to) const {
    const size_t shortest = quantizer.direction == Direction::kDynamic ? from.size() : 1;
    for (size_t length = shortest; length <= 65; length += by_effort(1, 16)) {
      const Operands operands = make_operands(quantizer, real, code, {length});
      for (size_t shift = 0; shift < from.size(); shift++) {
        operands.scales.fill({scale});
        if (operands.zero_points) operands.zero_points->fill({zero_point});
        for (size_t i = 0; i < length; i++) {
          operands.input.set(i, from[(i + shift) % from.size()]);
          operands.output.set(i, to[(i + shift) % to.size()]);
        }
        if (auto result = agrees(operands); !result) return result;
      }
    }
    return testing::AssertionSuccess();
  }
};

Quantizer quantize(lw_convention convention, lw_datatype zero_points = kSymmetric) {
  return {Direction::kQuantize, per_tensor(zero_points), convention};
}
Quantizer dynamic(lw_datatype zero_points, lw_datatype scales = lw_f32) {
  return {Direction::kDynamic, per_tensor(zero_points, scales)};
}
Quantizer dequantize(lw_datatype zero_points = kSymmetric) { return {Direction::kDequantize, per_tensor(zero_points)}; }

Quantizer with_range(Quantizer quantizer, double min, double max) {
  quantizer.range = lw_range{min, max};
  return quantizer;
}
Quantizer saturating(Quantizer quantizer) {
  quantizer.flags = LW_FLAG_SATURATE;
  return quantizer;
}

TEST(Quantize, ConventionsBreakTiesTheirOwnWay) {
  const Values ties{0.5, 1.5, 2.5, -0.5};
  EXPECT_TRUE((Example{quantize(lw_convention_onnx, lw_u8), lw_u8, 1, 1}.maps(ties, {1, 3, 3, 1})));
  EXPECT_TRUE((Example{quantize(lw_convention_pytorch, lw_u8), lw_u8, 1, 1}.maps(ties, {1, 3, 3, 1})));
  EXPECT_TRUE((Example{quantize(lw_convention_tflite, lw_u8), lw_u8, 1, 1}.maps(ties, {2, 3, 4, 0})));
  EXPECT_TRUE((Example{quantize(lw_convention_multiplier, lw_f32), lw_u8, 1, 1}.maps(ties, {2, 2, 4, 0})));
  // Adding 0.5 to the last F32 below it would give 1.
  EXPECT_TRUE((Example{quantize(lw_convention_tflite), lw_s8, 1}.maps({0x1.fffffep-2, -0x1.fffffep-2}, {0, 0})));
}

TEST(Quantize, OnnxDividesAndPyTorchMultiplies) {
  EXPECT_TRUE((Example{quantize(lw_convention_onnx), lw_s8, 0.1}.maps({1.55}, {15})));
  EXPECT_TRUE((Example{quantize(lw_convention_pytorch), lw_s8, 0.1}.maps({1.55}, {16})));
}

// A quotient that is computed without dividing goes wrong, if at all, for few scales, and only next to a tie.
TEST(Quantize, DividesExactlyByManyScales) {
  Random random(1);
  for (const lw_convention convention : {lw_convention_onnx, lw_convention_tflite}) {
    const Quantizer quantizer{Direction::kQuantize, per_token(-1), convention};
    const Operands operands = make_operands(quantizer, lw_f32, lw_s16, {by_effort(1500U, 50U), 256});
    for (size_t row = 0; row < operands.scales.size(); row++) {
      const double mantissa = row % 3 == 0 ? 2 - random.between(1, 64) * 0x1p-23 : random.uniform(1, 2);
      operands.scales.set(row, std::ldexp(mantissa, random.between(-140, 110)));
    }
    for (size_t i = 0; i < operands.input.size(); i++) {
      const int code = random.between(-32768, 32767);
      const double tie = ((code >> random.below(16)) + 0.5) * operands.scales.value(i / 256);
      operands.input.set(i, tie + random.between(-1, 1) * ulp(lw_f32, tie));
    }
    EXPECT_TRUE(matches_reference(quantizer, operands));
  }
}

// The worst scales have a mantissa near a multiple of 2^16 for 8-bit codes, and of 2^8 for 16-bit ones.
TEST(Quantize, DividesExactlyByTheWorstScales) {
  Random random(1);
  for (const lw_convention convention : {lw_convention_onnx, lw_convention_tflite}) {
    for (const auto& [code, bits] : {std::pair(lw_u8, 8), std::pair(lw_u16, 16)}) {
      const Quantizer quantizer{Direction::kQuantize, per_token(-1), convention};
      const Operands operands = make_operands(quantizer, lw_f32, code, {by_effort(1000U, 100U), 768});
      for (size_t row = 0; row < operands.scales.size(); row++) {
        const int offset = random.between(-32, 32) >> random.below(5);
        operands.scales.set(row, 1 + std::ldexp(random.between(1, 1 << (bits - 1)), 1 - bits) + offset * 0x1p-23);
      }
      for (size_t i = 0; i < operands.input.size(); i++) {
        const double tie = (random.between(0, (1 << bits) - 1) + 0.5) * operands.scales.value(i / 768);
        operands.input.set(i, tie + random.between(-1, 1) * ulp(lw_f32, tie));
      }
      EXPECT_TRUE(matches_reference(quantizer, operands));
    }
  }
}

// Channels and groups have kernels of their own, in which safe and unsafe scales meet in one vector.
TEST(Quantize, DividesExactlyByChannelsAndGroups) {
  Random random(1);
  constexpr size_t kColumns = 512;
  for (const lw_convention convention : {lw_convention_onnx, lw_convention_tflite}) {
    for (const lw_scheme& scheme :
         {lw_scheme{lw_per_channel, 1, 0, lw_f32, lw_s8}, lw_scheme{lw_per_group, 1, 32, lw_f32, lw_s8},
          lw_scheme{lw_per_group, 1, 32, lw_f32, kSymmetric}}) {
      const Quantizer quantizer{Direction::kQuantize, scheme, convention};
      const Operands operands = make_operands(quantizer, lw_f32, lw_s8, {by_effort(400U, 6U), kColumns});
      for (size_t i = 0; i < operands.scales.size(); i++) {
        const int offset = random.one_in(40) ? random.between(-4, 4) : random.between(25, 40);
        operands.scales.set(i, 1 + random.between(1, 127) / 128.0 + offset * 0x1p-23);
        if (operands.zero_points) operands.zero_points->set(i, random.between(-20, 20));
      }
      for (size_t i = 0; i < operands.input.size(); i++) {
        const double scale = operands.scales.value(scheme.policy == lw_per_channel ? i % kColumns : i / 32);
        const double tie = (random.between(-130, 130) + 0.5) * scale;
        operands.input.set(i, tie + random.between(-1, 1) * ulp(lw_f32, tie));
        if (random.one_in(500)) operands.input.set(i, random.pick({kNan, kInfinity, -kInfinity, 3e38}));
      }
      EXPECT_TRUE(matches_reference(quantizer, operands));
    }
  }
}

// Kernels look for these in several registers at once, so each must be found in any lane, with no other near it.
TEST(Quantize, FindsALoneNanOrOverflowInAnyLane) {
  for (const lw_convention convention : {lw_convention_onnx, lw_convention_pytorch}) {
    for (const size_t width : {size_t{32}, size_t{64}}) {
      const Quantizer quantizer{Direction::kQuantize, per_token(-1, lw_s8), convention};
      const Operands operands = make_operands(quantizer, lw_f32, lw_s8, {width, width});
      operands.scales.fill({0.5});
      operands.zero_points->fill({3});
      for (const double lone : {double{NAN}, -double{NAN}, kInf, -kInf, 0x1p30, -0x1p30, 0x1p14, -0x1p14}) {
        for (size_t i = 0; i < width * width; i++) operands.input.set(i, i / width == i % width ? lone : 5);
        EXPECT_TRUE(matches_reference(quantizer, operands)) << lone;
      }
    }
  }
}

TEST(Quantize, TheMultiplierConventionIsNotFused) {
  // The product is 2^20 + 2^9 + 2^-4, a tie that F32 rounds down. Fused, the sum would be 0.5625 and the code 1.
  const Example example{quantize(lw_convention_multiplier, lw_f32), lw_s8, 1024.25, 0.5 - 0x1p20 - 0x1p9};
  EXPECT_TRUE(example.maps({1024.25}, {0}));
}

TEST(Quantize, SaturatesAndSendsNanToTheZeroPoint) {
  for (const lw_convention convention : kConventions) {
    const Example example{quantize(convention, lw_u8), lw_u8, 0.5, 1};
    EXPECT_TRUE(example.maps({0x1p32, kInf, -0x1p32, -kInf, NAN}, {255, 255, 0, 0, 1}));
  }
  const Quantizer narrow = with_range(quantize(lw_convention_onnx, lw_s8), 2.5, 9.5);
  EXPECT_TRUE((Example{narrow, lw_s8, 1, -4}.maps({NAN, -kInf, 9, kInf}, {3, 3, 5, 9})));
}

TEST(Quantize, OddScalesAndZeroPointsGiveWhatTheFormulaGives) {
  const Quantizer onnx = quantize(lw_convention_onnx, lw_s32);
  const Values x{-1, 0, 1};
  EXPECT_TRUE((Example{onnx, lw_s8, 0, 3}.maps(x, {-128, 3, 127})));
  EXPECT_TRUE((Example{onnx, lw_s8, -0.5, 3}.maps(x, {5, 3, 1})));
  EXPECT_TRUE((Example{onnx, lw_s8, NAN, 3}.maps(x, {3})));
  EXPECT_TRUE((Example{onnx, lw_s8, kInf, 3}.maps({1, kInf}, {3})));
  EXPECT_TRUE((Example{onnx, lw_s8, 0x1p-140, 0}.maps({0x1p-139}, {2})));
  EXPECT_TRUE((Example{quantize(lw_convention_pytorch), lw_s8, 0x1p-140}.maps({0x1p-139}, {127})));
  EXPECT_TRUE((Example{onnx, lw_s8, 1, 0x1p23 + 9}.maps({-0x1p23, 0, NAN}, {9, 127, 127})));

  const Quantizer multiplier = quantize(lw_convention_multiplier, lw_f32);
  EXPECT_TRUE((Example{multiplier, lw_s8, 2, NAN}.maps({3, NAN}, {6, 0})));
  EXPECT_TRUE((Example{multiplier, lw_s8, 2, 2.5}.maps({0.25, NAN}, {3, 2})));
  EXPECT_TRUE((Example{multiplier, lw_s8, 2, kInf}.maps({1, -kInf}, {127})));
}

TEST(Quantize, Fp8OverflowsAfterRounding) {
  const Quantizer onnx = quantize(lw_convention_onnx);
  const Values e4m3{464, 465, -kInf, NAN, 0x1p-10, -0.0};
  EXPECT_TRUE((Example{onnx, lw_f8e4m3fn, 1}.maps(e4m3, {448, NAN, NAN, NAN, 0, -0.0})));
  EXPECT_TRUE((Example{saturating(onnx), lw_f8e4m3fn, 1}.maps(e4m3, {448, 448, -448, NAN, 0, -0.0})));
  const Values e5m2{61439, 61440, -kInf, NAN};
  EXPECT_TRUE((Example{onnx, lw_f8e5m2, 1}.maps(e5m2, {57344, kInf, -kInf, NAN})));
  EXPECT_TRUE((Example{saturating(onnx), lw_f8e5m2, 1}.maps(e5m2, {57344, 57344, -57344, NAN})));
}

TEST(Quantize, PacksTheLowNibbleFirstAndClearsTheLast) {
  const Quantizer onnx = quantize(lw_convention_onnx);
  const Operands operands = make_operands(onnx, lw_f32, lw_s4, {3});
  operands.input.fill({1, -2, 7});
  operands.scales.fill({1});
  ASSERT_TRUE(succeeds(run_quantizer(onnx, operands)));
  EXPECT_EQ(operands.output.memory().data()[0], 0xE1);
  EXPECT_EQ(operands.output.memory().data()[1], 0x07);
  EXPECT_TRUE((Example{onnx, lw_s4, 1}.maps({1, -2, 7}, {1, -2, 7})));
  EXPECT_TRUE((Example{onnx, lw_u4, 1}.maps({-1, 3, 16}, {0, 3, 15})));
}

TEST(Dequantize, FindsEachGroupsScale) {
  const Example example{{Direction::kDequantize, per_group(0, 4, lw_s8)}, lw_s8, 0};
  const Operands operands = make_operands(example.quantizer, lw_f32, lw_s8, {8});
  operands.input.fill({10, 20, 30, 40, 50, 60, 70, 80});
  operands.scales.fill({0.5, 2});
  operands.zero_points->fill({0, 10});
  operands.output.fill({5, 10, 15, 20, 80, 100, 120, 140});
  EXPECT_TRUE(example.agrees(operands));
}

TEST(Dequantize, SubtractsExactlyAndRoundsOnce) {
  EXPECT_TRUE((Example{dequantize(lw_s32), lw_s32, 1, 0x1p30}.maps({0x1p30 + 1, INT32_MIN}, {1, -0x3p30})));
  EXPECT_TRUE((Example{dequantize(lw_s32), lw_s8, 1, 0x1p24 + 1}.maps({2}, {1 - 0x1p24})));
  EXPECT_TRUE((Example{dequantize(lw_s32), lw_f32, 1, 0x1p24 + 1}.maps({0x1p24, -0x1p-60}, {-1, -0x1p24 - 2})));
  // The code is a tie between two F32 values, and a zero point far below a double's last bit breaks it.
  EXPECT_TRUE((Example{dequantize(lw_f32), lw_s32, 1, -0x1p-60}.maps({0x1p24 + 1}, {0x1p24 + 2})));
}

TEST(Dequantize, SaturatesOnlyWhenAsked) {
  const Values codes{127, -128, 1};
  EXPECT_TRUE((Example{dequantize(), lw_s8, 1024, 0, lw_f16}.maps(codes, {kInf, -kInf, 1024})));
  EXPECT_TRUE((Example{saturating(dequantize()), lw_s8, 1024, 0, lw_f16}.maps(codes, {65504, -65504, 1024})));
}

TEST(DynamicQuantize, SpansTheFiniteValuesAndZero) {
  EXPECT_TRUE((Example{dynamic(lw_u8), lw_u8, 0.5, 20}.maps({-10, 117.5, kInf, NAN}, {0, 255, 255, 20})));
  EXPECT_TRUE((Example{dynamic(lw_u8), lw_u8, 2, 0}.maps({100, 510}, {50, 255})));
  EXPECT_TRUE((Example{dynamic(lw_s8), lw_s8, 2, 127}.maps({-100, -510}, {77, -128})));
  EXPECT_TRUE((Example{dynamic(kSymmetric), lw_s8, 2}.maps({-254, 10, -kInf}, {-127, 5, -128})));
  EXPECT_TRUE((Example{dynamic(kSymmetric), lw_f8e4m3fn, 0.25}.maps({-112, 1}, {-448, 4})));
  EXPECT_TRUE((Example{with_range(dynamic(lw_u8), 10, 20), lw_u8, 1, 14}.maps({-4, 6}, {10, 20})));
}

TEST(DynamicQuantize, GivesZerosAScaleOfOne) {
  EXPECT_TRUE((Example{dynamic(kSymmetric), lw_s8, 1}.maps({0, -0.0}, {0})));
  EXPECT_TRUE((Example{dynamic(lw_s8), lw_s8, 1, -128}.maps({0, NAN, kInf}, {-128, -128, 127})));
  EXPECT_TRUE((Example{dequantize(lw_s8), lw_s8, 1, -128}.maps({-128}, {0})));
}

TEST(DynamicQuantize, KeepsTheScaleFiniteAndRoundsItUp) {
  // hi - lo overflows, and each end alone is a whole number of steps.
  EXPECT_TRUE((Example{dynamic(lw_u8), lw_u8, 0x3p119, 85}.maps({-255 * 0x1p119, 255 * 0x1p120}, {0, 255})));
  EXPECT_TRUE((Example{dynamic(kSymmetric), lw_s8, 0x1p-126}.maps({0x1p-125, 0x1p-149}, {2, 0})));
  EXPECT_TRUE((Example{with_range(dynamic(kSymmetric), -1, 1), lw_s8, 0x1p126}.maps({0x1p127, 1}, {1, 0})));
  EXPECT_TRUE((Example{dynamic(kSymmetric, lw_f16), lw_s8, 0x1p-24}.maps({0x1p-23, 0x1p-40}, {2, 0})));
  EXPECT_TRUE((Example{dynamic(kSymmetric, lw_f16), lw_s8, 65504}.maps({1e30, 65504}, {127, 1})));
  EXPECT_TRUE((Example{dynamic(kSymmetric, lw_bf16), lw_s8, 1 + 0x1p-7}.maps({127.01, -1}, {126, -1})));
}

}  // namespace
}  // namespace lanewise::test
