// Attention as lanewise.h defines it, in F64, one row and one key at a time.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "test/support/family_calls.h"

namespace lanewise::test {

// The stated bound on an output's error, as a share of the largest value that its row sees. Log sums are held to it
// too.
inline constexpr double kAttentionBound = 1e-5;

struct ExpectedRow {
  std::vector<double> output;
  double log_sum;
  double largest_value;
  // F32 rounds a score to which a mask adds, say, -10000, by up to half of this. Ordinary rows have none.
  double score_step;
};

// In the order of [batch, heads, queries].
std::vector<ExpectedRow> expected_rows(const AttentionCall& call);

// The worst errors, less what the rounding of a narrow output or of a large score explains. An output's is a share of
// the largest value, and a log sum's is absolute up to 1 and relative beyond. A misplaced NaN is infinitely wrong.
struct AttentionErrors {
  double output = 0, log_sum = 0;
  size_t worst_row = 0;
};
AttentionErrors errors_of(const std::vector<Tensor>& outputs, const std::vector<ExpectedRow>& expected);

testing::AssertionResult within_bound(const std::vector<Tensor>& outputs, const std::vector<ExpectedRow>& expected);

// The call is within the bound, gives the same bits on every path, and writes nothing else.
testing::AssertionResult attends_rightly(const AttentionCall& call);

}  // namespace lanewise::test
