// Verdicts and reports: random cases against the reference, then each rule on values worked out by hand.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <vector>

#include "test/compare/checker.h"
#include "test/support/effort.h"
#include "test/support/operator.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

constexpr double kInf = INFINITY;
constexpr uint64_t kNone = UINT64_MAX;

Tensor vector_of(lw_format format, const std::vector<double>& stored) {
  return Tensor(format, Dims{stored.size()}).fill(stored);
}
Tensor f32(const std::vector<double>& values) { return vector_of(plain(lw_f32), values); }
Tensor f64(const std::vector<double>& values) { return vector_of(plain(lw_f64), values); }

Tensor from_bits(lw_datatype type, uint64_t bits) {
  Tensor tensor(type, Dims{1});
  tensor.set_element(0, {bits});
  return tensor;
}

bool match(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance) {
  return report_of(golden, actual, tolerance).mismatches == 0;
}

void check_random_cases(int count, size_t elements) {
  for (int seed = 0; seed < count; seed++) {
    Random random(elements * 10000 + seed);
    const lw_datatype golden = random.one_in(2) ? random.pick({lw_f32, lw_f32, lw_f64}) : random.pick(kRealTypes);
    const lw_datatype actual = random.one_in(2) ? golden : random.pick(kRealTypes);
    ASSERT_TRUE(random_case_matches(random, golden, actual, random_dims(random, elements))) << "seed " << seed;
  }
}

TEST(CompareRandom, TinyCases) { check_random_cases(by_effort(1500, 150), 12); }
TEST(CompareRandom, SmallCases) { check_random_cases(by_effort(800, 60), 300); }
TEST(CompareRandom, CasesOfManyBlocks) { check_random_cases(by_effort(120, 6), 9000); }
TEST(CompareRandom, CasesOfManyTasks) { check_random_cases(by_effort(10, 1), by_effort(260000, 140000)); }

TEST(CompareRandom, EveryPairOfTypes) {
  Random random(1);
  for (const lw_datatype golden : kRealTypes) {
    for (const lw_datatype actual : kRealTypes) ASSERT_TRUE(random_case_matches(random, golden, actual, {3, 13}));
  }
}

TEST(CompareBits, FindsOneBitAtEveryPosition) {
  Random random(2);
  for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16, lw_u8, lw_s4, lw_s64, lw_c64, lw_c128}) {
    for (size_t length = 1; length <= 65; length += type == lw_f32 && !light_effort() ? 1 : 32) {
      const Tensor golden(type, Dims{length}, random.pick(kGuards));
      fill_awkward(random, golden);
      ASSERT_TRUE(match(golden, golden.copy_as(golden.dims()), kBitForBit));
      for (size_t position = 0; position < length; position += by_effort(1, 8)) {
        const Tensor actual = golden.copy_as(golden.dims(), random.pick(kGuards));
        Element element = actual.element(position);
        const size_t part = is_complex(type) ? random.below(2) : 0;
        element[part] ^= uint64_t{1} << random.below(bits_of(component_type(type)));
        actual.set_element(position, element);
        const lw_compare_report report = report_of(golden, actual, kBitForBit);
        ASSERT_EQ(report.mismatches, 1U) << describe(golden);
        ASSERT_EQ(report.first_mismatch, position) << describe(golden);
      }
    }
  }
}

TEST(CompareBits, DecideTheVerdictButNotTheStatistics) {
  for (const auto& [golden, actual] :
       {std::pair{f32({0.0}), f32({-0.0})}, std::pair{from_bits(lw_f32, 0x7FC00000), from_bits(lw_f32, 0x7FC00001)},
        std::pair{from_bits(lw_bool, 1), from_bits(lw_bool, 2)}}) {
    const lw_compare_report report = report_of(golden, actual, kBitForBit);
    EXPECT_EQ(report.mismatches, 1U);
    EXPECT_EQ(report.worst, kNone);
    EXPECT_EQ(report.max_absolute_error, 0);
    EXPECT_EQ(report.sqnr_db, kInf);
    EXPECT_TRUE(match(golden, actual, kByValue));
  }
}

TEST(CompareBits, IgnoresTheUnusedNibble) {
  const Tensor golden = vector_of(plain(lw_u4), {1, 2, 3});
  const Tensor actual = golden.copy_as(golden.dims());
  actual.memory().data()[1] ^= 0xF0;
  EXPECT_TRUE(match(golden, actual, kBitForBit));
}

TEST(CompareTolerance, AddsAbsoluteToRelativeOfTheGolden) {
  const lw_tolerance tolerance{1, 0.25, 0};
  EXPECT_TRUE(match(f32({-8, 0}), f32({-11, 1}), tolerance));
  EXPECT_FALSE(match(f32({-8}), f32({-11.000001}), tolerance));
  EXPECT_FALSE(match(f32({5}), f32({8}), tolerance));
  // The bound is a double: rounded to F32 it would be 1.
  EXPECT_FALSE(match(f32({0}), f32({1}), lw_tolerance{1 - 0x1p-40, 0, 0}));
}

TEST(CompareTolerance, CountsUlpsOfTheActualTypeAtTheGolden) {
  const lw_tolerance one{0, 0, 1};
  const lw_format f16 = plain(lw_f16);
  EXPECT_TRUE(match(f32({2, 2, 0}), vector_of(f16, {2 + 0x1p-9, 2 - 0x1p-9, 0x1p-24}), one));
  EXPECT_FALSE(match(f32({2 - 0x1p-10}), vector_of(f16, {2 + 0x1p-9}), one));
  EXPECT_FALSE(match(vector_of(f16, {2}), f32({2 + 0x1p-21}), one));
  EXPECT_EQ(report_of(f32({1000.25}), vector_of(plain(lw_s16), {1003}), one).max_ulp_error, 2.75);
  EXPECT_EQ(report_of(f32({1}), vector_of({lw_qs8, 0.25F, 3}, {9}), one).max_ulp_error, 2);
}

TEST(CompareTolerance, NeighbouringCodesAreOneStepApart) {
  const Tensor codes({lw_qu8, 0.1F, 3}, Dims{256});
  for (size_t i = 0; i < codes.size(); i++) codes.set(i, static_cast<double>(i));
  EXPECT_TRUE(match(codes.slice({0}, {255}), codes.slice({1}, {255}), lw_tolerance{0, 0, 1}));
  EXPECT_EQ(report_of(codes.slice({0}, {254}), codes.slice({2}, {254}), lw_tolerance{0, 0, 1}).mismatches, 254U);
}

TEST(CompareTolerance, SeesEveryBitOfAWideInteger) {
  const uint64_t big = uint64_t{1} << 62;
  const lw_compare_report report = report_of(from_bits(lw_s64, big), from_bits(lw_s64, big + 1), kByValue);
  EXPECT_EQ(report.mismatches, 1U);
  EXPECT_EQ(report.max_absolute_error, 1);
  EXPECT_FALSE(match(f64({0x1p62}), from_bits(lw_u64, big + 1), kByValue));
  EXPECT_FALSE(match(from_bits(lw_s64, UINT64_MAX), from_bits(lw_u64, UINT64_MAX), lw_tolerance{1e19, 0, 0}));
  EXPECT_FALSE(match(f32({0x1p24}), vector_of(plain(lw_s32), {0x1p24 + 1}), kByValue));
}

TEST(CompareTolerance, NeverExcusesANonFiniteValue) {
  const lw_tolerance anything{kInf, kInf, kInf};
  EXPECT_TRUE(match(f32({NAN, kInf, -kInf, 0, 1}), f32({NAN, kInf, -kInf, FLT_MAX, -1}), anything));
  EXPECT_EQ(report_of(f32({NAN, 1, kInf, kInf, FLT_MAX}), f32({1, NAN, -kInf, NAN, kInf}), anything).mismatches, 5U);
  // An infinite relative tolerance of a golden zero must not turn the whole bound into NaN.
  EXPECT_TRUE(match(f32({0, 0}), f32({0, 0.5}), lw_tolerance{1, kInf, 0}));
  EXPECT_TRUE(match(f64({0, 1e-320}), f64({1, 1e300}), lw_tolerance{0, 0, kInf}));
}

TEST(CompareReport, CoversTheFinitePairs) {
  const lw_compare_report report = report_of(f32({3, NAN, 0, 4, kInf}), f32({3, NAN, 2, 2, kInf}), kByValue);
  EXPECT_EQ(report.elements, 5U);
  EXPECT_EQ(report.mismatches, 2U);
  EXPECT_EQ(report.first_mismatch, 2U);
  EXPECT_EQ(report.worst, 2U);
  EXPECT_EQ(report.golden_nonfinite, 2U);
  EXPECT_EQ(report.actual_nonfinite, 2U);
  EXPECT_EQ(report.max_absolute_error, 2);
  EXPECT_EQ(report.max_relative_error, 0.5);
  EXPECT_EQ(report.max_ulp_error, 0x1p150);
  EXPECT_NEAR(report.mean_absolute_error, 4 / 3.0, 1e-6);
  EXPECT_NEAR(report.rmse, std::sqrt(8 / 3.0), 1e-6);
  EXPECT_NEAR(report.cosine_similarity, std::sqrt(17.0) / 5, 1e-6);
  EXPECT_NEAR(report.sqnr_db, 10 * std::log10(25 / 8.0), 1e-6);
}

TEST(CompareReport, OfNothingIsAPerfectMatch) {
  lw_compare_report perfect{};
  perfect.first_mismatch = perfect.worst = kNone;
  perfect.cosine_similarity = 1;
  perfect.sqnr_db = kInf;
  const Tensor empty(lw_f32, Dims{3, 0});
  EXPECT_TRUE(reports(empty, empty, kBitForBit, perfect));
  EXPECT_TRUE(reports(empty, empty, kByValue, perfect));
  perfect.elements = 2;
  EXPECT_TRUE(reports(f32({0, 0}), f32({0, -0.0}), kByValue, perfect));
  perfect.golden_nonfinite = perfect.actual_nonfinite = 2;
  EXPECT_TRUE(reports(f32({NAN, kInf}), f32({NAN, kInf}), kByValue, perfect));
}

TEST(CompareReport, OfABrokenLayerScoresWorst) {
  const lw_compare_report broken{4, 3, 0, 2, 1, 1, kInf, kInf, kInf, kInf, kInf, 0, -kInf, {}};
  EXPECT_TRUE(reports(f32({1, 2, 3, kInf}), f32({100, 2, NAN, 4}), kByValue, broken));
  EXPECT_TRUE(reports(f32({1, 2, 3, kInf}), f32({100, 2, NAN, 4}), kBitForBit, broken));
}

TEST(CompareReport, CosineStaysWithinOne) {
  std::vector<double> ramp;
  std::vector<double> negated;
  for (int i = 0; i < 84; i++) {
    ramp.push_back(i);
    negated.push_back(-i);
    EXPECT_TRUE(matches_reference(f32(ramp), f32(ramp), kByValue));
    EXPECT_TRUE(matches_reference(f32(ramp), f32(negated), kByValue));
  }
  EXPECT_EQ(report_of(f32({1}), f32({0}), kByValue).cosine_similarity, 0);
  EXPECT_EQ(report_of(f32({0}), f32({1}), kByValue).cosine_similarity, 0);
  EXPECT_EQ(report_of(f32({0}), f32({1}), kByValue).sqnr_db, -kInf);
}

TEST(CompareReport, OverflowsOnlyIfTheTrueValueDoes) {
  for (const double scale : {0x1p1020, 0x1p600, 0x1p-600, 0x1p-1070}) {
    const lw_compare_report report = report_of(f64({3 * scale, 4 * scale}), f64({4 * scale, 3 * scale}), kByValue);
    EXPECT_NEAR(report.rmse / scale, 1, 1e-6);
    EXPECT_NEAR(report.cosine_similarity, 0.96, 1e-6);
    EXPECT_NEAR(report.sqnr_db, 10 * std::log10(12.5), 1e-5);
  }
  EXPECT_TRUE(matches_reference(f32({FLT_MAX, 0x1p-149}), f32({-FLT_MAX, FLT_MAX}), kByValue));
  EXPECT_TRUE(matches_reference(f64({1e300, 1e-300}), f64({1e300, 2e-300}), kByValue));
  EXPECT_TRUE(matches_reference(f64({1e-300, 2e-300}), f64({1e300, 1e300}), kByValue));
  // A relative error that only just sets a record, among subnormals.
  EXPECT_TRUE(matches_reference(f64({1, 1, 1, 1, 1, 1, 1, 1, 0x3p-1074}), f64({1.3, 1, 1, 1, 1, 1, 1, 1, 0x4p-1074}),
                                kByValue));
  // The largest error overflows, and its mean does not.
  EXPECT_TRUE(
      matches_reference(f64({1e308, DBL_MAX, 0, 0, 0, 0, 0, 0}), f64({-1e308, -DBL_MAX, 0, 0, 0, 0, 0, 0}), kByValue));
}

TEST(CompareReport, NamesTheFirstOfEqualErrorsInRowMajorOrder) {
  const size_t rows = by_effort(500, 130);
  const Layout transposed({rows, 600}, {1, static_cast<ptrdiff_t>(rows)});
  const Tensor golden = Tensor(lw_f32, transposed).fill({1});
  const Tensor actual = golden.copy_as(transposed);
  actual.set(599, 1.5);
  for (const size_t index : {size_t{1199}, size_t{1200}, golden.size() / 2, golden.size() - 600}) actual.set(index, 3);
  const lw_compare_report report = report_of(golden, actual, kByValue);
  EXPECT_EQ(report.mismatches, 5U);
  EXPECT_EQ(report.first_mismatch, 599U);
  EXPECT_EQ(report.worst, 1199U);
}

TEST(CompareReport, KeepsNothingFromTheLastRun) {
  const Tensor golden = Tensor(lw_f32, Dims{50000}).fill({1});
  const Tensor actual = golden.copy_as(golden.dims());
  Operator op;
  ASSERT_TRUE(succeeds(lw_create_precision_compare_nd(golden.format(), golden.format(), nullptr, 0, op.out())));
  for (const size_t length : {10, 50000, 3}) {
    const Layout layout(Dims{length});
    ASSERT_TRUE(succeeds(lw_reshape_precision_compare_nd(op, layout.get(), layout.get())));
    uint32_t verdict = 1;
    lw_compare_report report{};
    for (lw_compare_report* wanted : {&report, static_cast<lw_compare_report*>(nullptr)}) {
      ASSERT_TRUE(succeeds(lw_setup_precision_compare_nd(op, golden.data(), actual.data(), &verdict, wanted)));
      for (const double last : {2, 1}) {
        actual.set(length - 1, last);
        ASSERT_TRUE(succeeds(lw_run_operator(op, nullptr)));
        EXPECT_EQ(verdict, last == 1 ? LW_COMPARE_MATCH : LW_COMPARE_MISMATCH);
        EXPECT_EQ(report.max_absolute_error, wanted != nullptr ? last - 1 : 0);
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
