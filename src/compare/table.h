// The kernels of precision compare, of which each ISA has a table, and what they take and give.
#pragma once

#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"

namespace lanewise {

inline constexpr OperatorName kCompare("compare");

// One ULP at a golden value g is ulp_unit * clamp(2^floor(log2 |g|), least_power, greatest_power).
struct MatchRule {
  double absolute, relative, ulps;
  double ulp_unit, least_power, greatest_power;
  bool fits_f32;  // Whether each tolerance is zero, or far from the ends of F32.
};

// Of pairs (golden, actual), each with the error |actual - golden|. The fields mean something only if the sums are
// finite and nothing underflowed, which the caller must check.
struct PairSums {
  double error, error_squared, golden_squared, actual_squared, product;
  double max_error, max_relative_error, max_ulp_error;
  double max_golden, max_actual;  // Magnitudes; found for F64 only.
  size_t mismatches;
};

// The pairs that CompareKernels::set_aside took out.
struct PairsAside {
  size_t golden_nonfinite, actual_nonfinite;
  size_t broken;  // Pairs that differ, with a value that is not finite.
  size_t masked;  // Pairs in which both values are the finite mask.
};

struct CompareKernels {
  // On entry, max_error and max_relative_error hold the maxima of earlier pairs. A maximum that does not exceed those
  // cannot reach the report, so a kernel may leave it inexact.
  using SumPairs = void (*)(size_t count, const void* golden, const void* actual, const MatchRule&, PairSums&);
  SumPairs sum_f32;       // Gives up early, with sums that are not finite, if the squares overflow F32.
  SumPairs sum_huge_f32;  // Slower, but takes any finite values.
  SumPairs sum_f64;

  // Copies golden and actual, perhaps in place. A pair with a value that is not finite, or in which both are `mask`,
  // becomes two zeros, which add nothing to any sum. The mask is not zero.
  using SetAside = PairsAside (*)(size_t count, const void* const from[2], double mask, void* const to[2]);
  SetAside set_aside_f32, set_aside_f64;

  bool (*differ)(size_t bytes, const void* a, const void* b);
  size_t (*count_unequal[5])(size_t count, const void* a, const void* b);  // By log2 of the element size.
};

}  // namespace lanewise
