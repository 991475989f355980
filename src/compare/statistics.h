// The sums behind a comparison's report, and how a pair of values adds to them.
#pragma once

#include "src/compare/table.h"
#include "src/compare/unbounded.h"

namespace lanewise {

// real + residue + i * imaginary. The residue is what a double drops from a 64-bit integer.
struct Number {
  double real, imaginary, residue;
};

// The maxima and the sums cover the pairs in which both values are finite.
struct Statistics {
  size_t mismatches = 0, golden_nonfinite = 0, actual_nonfinite = 0;
  size_t broken_pairs = 0;  // Those that differ, with a value that is not finite.
  bool has_pairs_aside = false;
  double max_relative_error = 0, max_ulp_error = 0;
  Unbounded max_error, error, error_squared, golden_squared, actual_squared, product;

  void add(const Statistics& other);
  void add(const PairSums& sums);
  void add(const PairsAside& aside, double mask);
  void add(Number golden, Number actual, const MatchRule& rule);  // Takes any values, slowly.

  // Fills all but the fields that index elements.
  void describe(size_t elements, lw_compare_report& report) const;
};

// The kernels' arithmetic, for one finite pair. Statistics take any such pair. PairSums are plain doubles, and so far
// faster, but need each part of each value to be Unbounded::is_moderate.
template <class Sums>
LW_INLINE void add_finite_pair(Sums& sums, Number golden, Number actual, const MatchRule& rule) {
  using Real = decltype(sums.error);
  using std::abs, std::sqrt;
  const auto dot = [](Real a, Real b, Real c, Real d) { return a * b + c * d; };
  const Real size_squared = dot(golden.real, golden.real, golden.imaginary, golden.imaginary);
  sums.golden_squared += size_squared;
  sums.actual_squared += dot(actual.real, actual.real, actual.imaginary, actual.imaginary);
  sums.product += dot(golden.real, actual.real, golden.imaginary, actual.imaginary);

  const Real across = Real(actual.real) - golden.real + (actual.residue - golden.residue);
  const Real up = Real(actual.imaginary) - golden.imaginary;
  const Real error_squared = dot(across, across, up, up);
  if (!(error_squared > 0)) return;
  const Real error = actual.imaginary == golden.imaginary ? abs(across) : sqrt(error_squared);
  sums.error += error;
  sums.error_squared += error_squared;
  if (error > sums.max_error) sums.max_error = error;

  // Roots and divisions are slow, so products first tell whether a ratio passes its maximum.
  double& relative = sums.max_relative_error;
  if (relative < HUGE_VAL && error_squared > size_squared * relative * relative && size_squared > 0) {
    relative = larger(relative, static_cast<double>(error / sqrt(size_squared)));
  }
  const double larger_part = larger(std::fabs(golden.real), std::fabs(golden.imaginary));
  const auto power = bit_cast<double>(bit_cast<int64_t>(larger_part) & bit_cast<int64_t>(HUGE_VAL));
  const Real ulp = Real(smaller(larger(power, rule.least_power), rule.greatest_power)) * rule.ulp_unit;
  if (sums.max_ulp_error < HUGE_VAL && error > ulp * sums.max_ulp_error) {
    sums.max_ulp_error = static_cast<double>(error / ulp);
  }

  // Only real values have a tolerance, so the larger part is the size.
  if (rule.absolute < HUGE_VAL && error > ulp * rule.ulps) {
    sums.mismatches += error > Real(larger_part) * rule.relative + rule.absolute ? 1 : 0;
  }
}

}  // namespace lanewise
