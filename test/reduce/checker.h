// Makes cases of reductions, runs them on every path and judges their outputs.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include "test/reduce/reference.h"
#include "test/support/random.h"

namespace lanewise::test {

struct ReduceFormats {
  lw_format input, output;
};

// A pair that the kind takes. The input is often F32.
ReduceFormats random_formats(Random& random, lw_reduce_kind kind);

// Fills the input in one of several styles. A NaN or a zero decides a whole row, so some styles have only a few.
void fill_for_reduction(Random& random, const Tensor& input, size_t rows);

testing::AssertionResult matches_reference(const ReduceCall& call);
testing::AssertionResult matches_on_random_values(Random& random, const ReduceCall& call);

}  // namespace lanewise::test
