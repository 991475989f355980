// The sums behind a comparison's report, and how a pair of values adds to them.
#pragma once

#include "src/base/unbounded.h"
#include "src/kernels/tables.h"

namespace lanewise {

// real + residue + i * imaginary. The residue is what a double drops from a 64-bit integer.
struct Value {
  double real, imaginary, residue;
};

struct Statistics {
  size_t finite_pairs = 0, mismatches = 0, golden_nonfinite = 0, actual_nonfinite = 0;
  size_t broken_pairs = 0;  // Those that differ, with a value that is not finite.
  double max_relative_error = 0, max_ulp_error = 0;
  Unbounded max_error, error, error_squared, golden_squared, actual_squared, product;

  // What a kernel found in `count` finite pairs.
  static Statistics of(const PairSums& sums, size_t count);

  // The kernels' arithmetic, for any values.
  void add(Value golden, Value actual, const MatchRule& rule);
  void add(const Statistics& other);

  // Fills all but the fields that count or index elements.
  void describe(lw_compare_report& report) const;
};

}  // namespace lanewise
