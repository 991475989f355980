// Values that the plain kernels cannot sum, each of which has a way of its own: masks, NaN, complex values and large
// 64-bit integers. The tensors span several blocks, as a block's way depends on those before it.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <utility>

#include "test/compare/checker.h"
#include "test/support/effort.h"

namespace lanewise::test {
namespace {

constexpr lw_tolerance kNear{1e-5, 1e-3, 0};

struct Sides {
  Tensor golden, actual;
};

// Some pairs are within kNear, and some are not.
Sides near_values(lw_datatype golden, lw_datatype actual, size_t count) {
  Random random(count);
  const Sides sides = {Tensor(golden, Dims{count}), Tensor(actual, Dims{count})};
  for (size_t i = 0; i < count; i++) {
    sides.golden.set(i, 4 * random.normal());
    sides.actual.set(i, sides.golden.value(i) * random.uniform(0.998, 1.002));
  }
  return sides;
}

TEST(CompareMasks, LeaveTheOtherPairsTheirStatistics) {
  const size_t side = by_effort(101, 67);
  for (const auto& [golden, actual] :
       {std::pair{lw_f32, lw_f32}, std::pair{lw_bf16, lw_bf16}, std::pair{lw_f16, lw_f16}, std::pair{lw_f64, lw_f64},
        std::pair{lw_f32, lw_bf16}, std::pair{lw_f64, lw_f32}}) {
    for (const double mask : {-kInfinity, kInfinity, kNan, lowest_value(golden), lowest_value(actual), -1e30}) {
      const Sides sides = near_values(golden, actual, side * side);
      for (size_t i = 0; i < side * side; i++) {
        if (i % side <= i / side) continue;  // Causal: a row sees the columns up to its own.
        sides.golden.set(i, mask);
        sides.actual.set(i, mask);
      }
      EXPECT_TRUE(matches_reference(sides.golden, sides.actual, kNear)) << "mask " << mask;
    }
  }
}

TEST(CompareMasks, MayFillWholeBlocksOrLieFarApart) {
  for (const lw_datatype type : {lw_f32, lw_f64}) {
    for (const double mask : {-kInfinity, lowest_value(type)}) {
      const Sides sides = near_values(type, type, 12345);
      for (size_t i = 0; i < sides.golden.size(); i++) {
        if (i != 2047 && i != 12344 && (i < 4000 || i > 8200)) continue;
        sides.golden.set(i, mask);
        sides.actual.set(i, mask);
      }
      EXPECT_TRUE(matches_reference(sides.golden, sides.actual, kNear)) << "mask " << mask;
      EXPECT_TRUE(matches_reference(sides.golden, sides.actual, kBitForBit)) << "mask " << mask;
    }
  }
}

TEST(CompareMasks, HideNoPairThatDiffers) {
  for (const lw_datatype type : {lw_f32, lw_f64}) {
    const double values[] = {-kInfinity, kInfinity, kNan, lowest_value(type), 1};
    for (const double golden : values) {
      for (const double actual : values) {
        const Sides sides = near_values(type, type, 2100);
        sides.golden.set(5, -kInfinity);
        sides.actual.set(5, -kInfinity);
        sides.golden.set(2099, golden);
        sides.actual.set(2099, actual);
        EXPECT_TRUE(matches_reference(sides.golden, sides.actual, lw_tolerance{1, 0, 0})) << golden << ", " << actual;
      }
    }
  }
}

TEST(CompareComplex, MeasuresByModulus) {
  const Tensor golden(lw_c64, Dims{1}), actual(lw_c64, Dims{1});
  golden.set_element(0, {encode(lw_f32, 6), encode(lw_f32, 8)});
  actual.set_element(0, {encode(lw_f32, 9), encode(lw_f32, 12)});
  const lw_compare_report report = report_of(golden, actual, kBitForBit);
  EXPECT_EQ(report.max_absolute_error, 5);
  EXPECT_EQ(report.max_relative_error, 0.5);
  EXPECT_EQ(report.max_ulp_error, 5 * 0x1p20);
  EXPECT_EQ(report.cosine_similarity, 1);
}

TEST(CompareComplex, TakesOrdinaryAndExtremePartsTogether) {
  for (const lw_datatype type : {lw_c64, lw_c128}) {
    const lw_datatype part = component_type(type);
    for (const double extreme : {1.0, 0.0, 1e-40, 1e-200, highest_value(part) / 16, kInfinity, kNan}) {
      Random random(7);
      const Tensor golden(type, Dims{2100}), actual(type, Dims{2100});
      for (size_t i = 0; i < golden.size(); i++) {
        const double scale = random.one_in(300) ? extreme : 1;
        const double real = random.normal() * scale;
        const double imaginary = random.normal() * scale;
        const double real_factor = random.uniform(0.99, 1.01);
        const double imaginary_factor = random.pick({1.0, scale == 1 ? 1.003 : 1.5});
        golden.set_element(i, {encode(part, real), encode(part, imaginary)});
        actual.set_element(i, {encode(part, real * real_factor), encode(part, imaginary * imaginary_factor)});
      }
      EXPECT_TRUE(matches_reference(golden, actual, kBitForBit)) << "parts near " << extreme;
    }
  }
}

TEST(CompareLongIntegers, KeepEveryBitInEveryBlock) {
  for (const lw_datatype golden_type : {lw_s64, lw_u64}) {
    for (const lw_datatype actual_type : {lw_s64, lw_u64, lw_f64}) {
      Random random(8);
      const Tensor golden(golden_type, Dims{2100}), actual(actual_type, Dims{2100});
      for (size_t i = 0; i < golden.size(); i++) {
        const uint64_t bits =
            random.one_in(20) ? random.pick({UINT64_MAX, UINT64_MAX / 2, UINT64_MAX / 2 + 1}) : random.bits();
        golden.set_element(i, {bits});
        actual.set_element(i, {actual_type == lw_f64 ? encode(lw_f64, golden.value(i)) : bits ^ random.below(64)});
      }
      EXPECT_TRUE(matches_reference(golden, actual, lw_tolerance{40, 0, 0}));
      if (actual_type != lw_f64) continue;
      actual.set(1500, kNan);
      EXPECT_TRUE(matches_reference(golden, actual, lw_tolerance{40, 0, 0}));
    }
  }
}

}  // namespace
}  // namespace lanewise::test
