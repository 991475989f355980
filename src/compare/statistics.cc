#include "src/compare/statistics.h"

#include <algorithm>

namespace lanewise {
namespace {

bool is_finite(Number x) { return std::isfinite(x.real) && std::isfinite(x.imaginary); }

bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// Adds the fields that Statistics and PairSums share.
template <class Sums>
void add_sums(Statistics& total, const Sums& part) {
  total.mismatches += part.mismatches;
  total.max_relative_error = larger(total.max_relative_error, part.max_relative_error);
  total.max_ulp_error = larger(total.max_ulp_error, part.max_ulp_error);
  if (Unbounded(part.max_error) > total.max_error) total.max_error = part.max_error;
  total.error += part.error;
  total.error_squared += part.error_squared;
  total.golden_squared += part.golden_squared;
  total.actual_squared += part.actual_squared;
  total.product += part.product;
}

}  // namespace

void Statistics::add(const Statistics& other) {
  golden_nonfinite += other.golden_nonfinite;
  actual_nonfinite += other.actual_nonfinite;
  broken_pairs += other.broken_pairs;
  has_pairs_aside = has_pairs_aside || other.has_pairs_aside;
  add_sums(*this, other);
}

void Statistics::add(const PairSums& sums) { add_sums(*this, sums); }

void Statistics::add(const PairsAside& aside, double mask) {
  golden_nonfinite += aside.golden_nonfinite;
  actual_nonfinite += aside.actual_nonfinite;
  broken_pairs += aside.broken;
  mismatches += aside.broken;
  has_pairs_aside = has_pairs_aside || aside.golden_nonfinite + aside.actual_nonfinite + aside.masked != 0;
  if (aside.masked == 0) return;
  const Unbounded squares = Unbounded(mask) * mask * static_cast<double>(aside.masked);
  golden_squared += squares;
  actual_squared += squares;
  product += squares;
}

void Statistics::add(Number golden, Number actual, const MatchRule& rule) {
  if (is_finite(golden) && is_finite(actual)) return add_finite_pair(*this, golden, actual, rule);
  const bool differs = !is_same(golden.real, actual.real) || !is_same(golden.imaginary, actual.imaginary);
  add(PairsAside{is_finite(golden) ? 0U : 1U, is_finite(actual) ? 0U : 1U, differs ? 1U : 0U, 0}, 0);
}

void Statistics::describe(size_t elements, lw_compare_report& report) const {
  report.elements = elements;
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
  // With no broken pair, the two sides are finite in the same places.
  const auto pairs = static_cast<double>(larger<size_t>(elements - golden_nonfinite, 1));
  report.max_absolute_error = static_cast<double>(max_error);
  report.max_relative_error = max_relative_error;
  report.max_ulp_error = max_ulp_error;
  report.mean_absolute_error = static_cast<double>(error / pairs);
  report.rmse = static_cast<double>(sqrt(error_squared / pairs));
  if (error.is_zero()) {
    report.cosine_similarity = 1;
    report.sqnr_db = HUGE_VAL;
    return;
  }
  const Unbounded lengths = sqrt(golden_squared * actual_squared);
  report.cosine_similarity = lengths.is_zero() ? 0 : std::clamp(static_cast<double>(product / lengths), -1.0, 1.0);
  report.sqnr_db = 10 * log10(golden_squared / error_squared);
}

}  // namespace lanewise
