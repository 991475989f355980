#include "src/operators/compare_statistics.h"

#include <algorithm>

namespace lanewise {
namespace {

bool is_finite(Value x) { return std::isfinite(x.real) && std::isfinite(x.imaginary); }

bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

Unbounded modulus(Unbounded real, Unbounded imaginary) {
  return imaginary.is_zero() ? abs(real) : sqrt(real * real + imaginary * imaginary);
}

}  // namespace

Statistics Statistics::of(const PairSums& sums, size_t count) {
  return {count,
          sums.mismatches,
          0,
          0,
          0,
          sums.max_relative_error,
          sums.max_ulp_error,
          sums.max_error,
          sums.error,
          sums.error_squared,
          sums.golden_squared,
          sums.actual_squared,
          sums.product};
}

void Statistics::add(Value golden, Value actual, const MatchRule& rule) {
  if (!is_finite(golden) || !is_finite(actual)) {
    const bool differs = !is_same(golden.real, actual.real) || !is_same(golden.imaginary, actual.imaginary);
    golden_nonfinite += is_finite(golden) ? 0 : 1;
    actual_nonfinite += is_finite(actual) ? 0 : 1;
    broken_pairs += differs ? 1 : 0;
    mismatches += differs ? 1 : 0;
    return;
  }
  const Unbounded distance = modulus(Unbounded(actual.real) - golden.real + (actual.residue - golden.residue),
                                     Unbounded(actual.imaginary) - golden.imaginary);
  const Unbounded size = modulus(golden.real, golden.imaginary);
  const Unbounded actual_size = modulus(actual.real, actual.imaginary);
  ++finite_pairs;
  golden_squared += size * size;
  actual_squared += actual_size * actual_size;
  product += Unbounded(golden.real) * actual.real + Unbounded(golden.imaginary) * actual.imaginary;
  if (distance.is_zero()) return;

  error += distance;
  error_squared += distance * distance;
  if (distance > max_error) max_error = distance;
  if (!size.is_zero()) max_relative_error = larger(max_relative_error, (distance / size).rounded());
  const double larger_part = larger(std::fabs(golden.real), std::fabs(golden.imaginary));
  const double power = std::clamp(bit_cast<double>(bit_cast<int64_t>(larger_part) & bit_cast<int64_t>(HUGE_VAL)),
                                  rule.least_power, rule.greatest_power);
  const Unbounded ulp = Unbounded(power) * rule.ulp_unit;
  max_ulp_error = larger(max_ulp_error, (distance / ulp).rounded());
  if (std::isinf(rule.absolute)) return;
  mismatches += distance > ulp * rule.ulps && distance > size * rule.relative + rule.absolute ? 1 : 0;
}

void Statistics::add(const Statistics& other) {
  finite_pairs += other.finite_pairs;
  mismatches += other.mismatches;
  golden_nonfinite += other.golden_nonfinite;
  actual_nonfinite += other.actual_nonfinite;
  broken_pairs += other.broken_pairs;
  max_relative_error = larger(max_relative_error, other.max_relative_error);
  max_ulp_error = larger(max_ulp_error, other.max_ulp_error);
  if (other.max_error > max_error) max_error = other.max_error;
  error += other.error;
  error_squared += other.error_squared;
  golden_squared += other.golden_squared;
  actual_squared += other.actual_squared;
  product += other.product;
}

void Statistics::describe(lw_compare_report& report) const {
  report.mismatches = mismatches;
  report.golden_nonfinite = golden_nonfinite;
  report.actual_nonfinite = actual_nonfinite;
  if (broken_pairs != 0) {
    report.max_absolute_error = report.max_relative_error = report.max_ulp_error = HUGE_VAL;
    report.mean_absolute_error = report.rmse = HUGE_VAL;
    report.cosine_similarity = 0;
    report.sqnr_db = -HUGE_VAL;
    return;
  }
  const auto pairs = static_cast<double>(larger<size_t>(finite_pairs, 1));
  report.max_absolute_error = max_error.rounded();
  report.max_relative_error = max_relative_error;
  report.max_ulp_error = max_ulp_error;
  report.mean_absolute_error = (error / pairs).rounded();
  report.rmse = sqrt(error_squared / pairs).rounded();
  if (error.is_zero()) {
    report.cosine_similarity = 1;
    report.sqnr_db = HUGE_VAL;
    return;
  }
  const Unbounded lengths = sqrt(golden_squared * actual_squared);
  report.cosine_similarity = lengths.is_zero() ? 0 : std::clamp((product / lengths).rounded(), -1.0, 1.0);
  report.sqnr_db = 10 * log10(golden_squared / error_squared);
}

}  // namespace lanewise
