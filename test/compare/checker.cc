#include "test/compare/checker.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <string>
#include <utility>

#include "test/compare/reference.h"
#include "test/support/comparison.h"
#include "test/support/operator.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

using Report = lw_compare_report;

constexpr std::pair<const char*, uint64_t Report::*> kCounts[] = {{"elements", &Report::elements},
                                                                  {"mismatches", &Report::mismatches},
                                                                  {"first_mismatch", &Report::first_mismatch},
                                                                  {"worst", &Report::worst},
                                                                  {"golden_nonfinite", &Report::golden_nonfinite},
                                                                  {"actual_nonfinite", &Report::actual_nonfinite}};

struct Statistic {
  const char* name;
  double Report::* field;
  double unit;  // Errors count against the larger of this and the value: cosine and SQNR pass through 0.
};
constexpr Statistic kStatistics[] = {{"max_absolute_error", &Report::max_absolute_error, 0x1p-1050},
                                     {"max_relative_error", &Report::max_relative_error, 0x1p-1050},
                                     {"max_ulp_error", &Report::max_ulp_error, 0x1p-1050},
                                     {"mean_absolute_error", &Report::mean_absolute_error, 0x1p-1050},
                                     {"rmse", &Report::rmse, 0x1p-1050},
                                     {"cosine_similarity", &Report::cosine_similarity, 1},
                                     {"sqnr_db", &Report::sqnr_db, 1}};

testing::AssertionResult agree(const Report& actual, const Report& expected, double accuracy) {
  for (const auto& [name, field] : kCounts) {
    if (actual.*field != expected.*field) {
      return testing::AssertionFailure() << name << " is " << actual.*field << ", not " << expected.*field;
    }
  }
  for (const auto& [name, field, unit] : kStatistics) {
    const double got = actual.*field;
    const double want = expected.*field;
    if (got == want || (std::isfinite(want) && std::fabs(got - want) <= accuracy * std::max(std::fabs(want), unit)))
      continue;
    return testing::AssertionFailure() << name << " is " << got << ", not " << want;
  }
  if (std::fabs(actual.cosine_similarity) > 1) return testing::AssertionFailure() << "the cosine is outside [-1, 1]";
  if (std::count(std::begin(actual.reserved), std::end(actual.reserved), 0U) != 8) {
    return testing::AssertionFailure() << "reserved is not zero";
  }
  return testing::AssertionSuccess();
}

std::string describe_call(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance) {
  std::ostringstream text;
  text << "\n  golden " << describe(golden) << ", actual " << describe(actual);
  if (tolerance)
    text << ", tolerance {" << tolerance->absolute << ", " << tolerance->relative << ", " << tolerance->ulps << "}";
  return text.str();
}

// A quantized format whose values are exact in F32, so that no pair lies a rounding error from a tolerance.
lw_format exact_format(Random& random, lw_datatype type) {
  lw_format format = random_format(random, type);
  if (is_quantized(type)) format.scale = random.pick({1.0F, 0.375F, 0x1.1p-5F});
  return format;
}

void fill_golden(Random& random, const Tensor& golden) {
  const size_t style = random.below(4);
  (style < 2 ? fill_ordinary : fill_awkward)(random, golden);
  if (!is_float(golden.type())) return;
  const int top = std::ilogb(highest_value(golden.type()));
  const int exponent = random.between(-top - 10, top - 3);
  for (size_t i = 0; i < golden.size(); i++) {
    if (style == 1) golden.set(i, std::ldexp(golden.value(i), exponent));
    if (style == 2 && !std::isfinite(golden.value(i))) golden.set(i, 0);
  }
}

void fill_actual(Random& random, const Tensor& golden, const Tensor& actual) {
  const Narrowing narrow(actual.format(), std::nullopt, !random.one_in(4) && golden.type() != actual.type());
  const size_t rarity = random.pick<size_t>({1, 5, golden.size() + 1, SIZE_MAX});
  const size_t style = random.below(3);
  for (size_t i = 0; i < actual.size(); i++) {
    actual.set_element(i, narrow(golden.number(i)));
    if (!random.one_in(rarity)) continue;
    const uint64_t low_bits = actual.element(i)[0] ^ random.below(4);
    const Element scaled = narrow({golden.value(i) * random.uniform(-1, 1)});
    actual.set_element(i, style == 0 ? scaled : Element{low_bits});
  }
}

}  // namespace

testing::AssertionResult reports(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance,
                                 const Report& expected) {
  uint32_t verdicts[2];
  Report report;
  const auto compute = [&](const Runner& run) {
    std::memset(verdicts, GuardedBuffer::kFill, sizeof(verdicts));
    std::memset(&report, GuardedBuffer::kFill, sizeof(report));
    const lw_status status = run_comparison(golden, actual, tolerance, &verdicts[0], &report, run);
    return status == lw_status_success ? run_comparison(golden, actual, tolerance, &verdicts[1], nullptr, run) : status;
  };
  const auto check = [&] {
    const uint32_t verdict = expected.mismatches == 0 ? LW_COMPARE_MATCH : LW_COMPARE_MISMATCH;
    if (verdicts[0] == verdict && verdicts[1] == verdict) return agree(report, expected, 0);
    return testing::AssertionFailure() << "the verdicts with and without a report are " << verdicts[0] << " and "
                                       << verdicts[1] << ", not " << verdict;
  };
  testing::AssertionResult result = on_every_path(compute, check);
  return result ? result : result << describe_call(golden, actual, tolerance);
}

Report report_of(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance) {
  uint32_t verdict = 0;
  Report report{};
  EXPECT_TRUE(succeeds(run_comparison(golden, actual, tolerance, &verdict, &report)));
  EXPECT_TRUE(reports(golden, actual, tolerance, report));
  return report;
}

testing::AssertionResult matches_reference(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance) {
  uint32_t verdict = 0;
  Report dense{};
  testing::AssertionResult result = succeeds(
      run_comparison(golden.copy_as(golden.dims()), actual.copy_as(actual.dims()), tolerance, &verdict, &dense));
  if (result) result = agree(dense, reference_report(golden, actual, tolerance), 1e-6);
  return result ? reports(golden, actual, tolerance, dense) : result << describe_call(golden, actual, tolerance);
}

testing::AssertionResult random_case_matches(Random& random, lw_datatype golden_type, lw_datatype actual_type,
                                             const Dims& dims) {
  const bool bit_for_bit = golden_type == actual_type && random.one_in(2);
  const Tensor golden = random_placement(random, exact_format(random, golden_type), dims, Role::kInput);
  const lw_format format = bit_for_bit ? golden.format() : exact_format(random, actual_type);
  const Tensor actual = random_placement(random, format, dims, Role::kInput);
  fill_golden(random, golden);
  fill_actual(random, golden, actual);
  const lw_tolerance tolerance{random.pick({0.0, 0.0, 0.0123, 1.0}), random.pick({0.0, 0.0, 1.23e-3, 0.321}),
                               random.pick({0.0, 0.0, 0.5, 2.0})};
  return matches_reference(golden, actual, bit_for_bit ? kBitForBit : tolerance);
}

}  // namespace lanewise::test
