// Judges the N-d form of the norms by their _nc form, which the other tests here hold to its bound.
#pragma once

#include <gtest/gtest.h>

#include "test/support/family_calls.h"
#include "test/support/random.h"

namespace lanewise::test {

// The output has the bits that _nc gives on a dense copy.
// A mean or inverse deviation is within its bound, and has the same bits as for a dense copy.
testing::AssertionResult matches_nc(const NormCall& call);

// Draws the formats, the layouts, the values and all parameters. The output may lie on the input.
NormCall random_norm(Random& random, const Dims& dims, int axis);

// Gives the call all the statistics that its kind has.
void ask_for_statistics(NormCall& call);

}  // namespace lanewise::test
