// Runs binary operators on every path and judges their outputs.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <vector>

#include "test/binary/reference.h"
#include "test/support/every_path.h"
#include "test/support/operator.h"
#include "test/support/random.h"
#include "test/support/tensor.h"

namespace lanewise::test {

inline constexpr lw_format kF32 = plain(lw_f32);
inline constexpr lw_format kS32 = plain(lw_s32);

lw_status create(const Binary& binary, lw_format a, lw_format b, lw_format output, Operator& op);

// Reshapes, sets up and runs.
lw_status run_binary(lw_operator_t op, const Tensor& a, const Tensor& b, const Tensor& output,
                     const Runner& run = run_here);
lw_status run_binary(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& output,
                     const Runner& run = run_here);

// The output, in the format and layout of `like`, equals the reference's and leaves its gaps alone.
testing::AssertionResult matches_reference(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& like);

// The same, after filling the operands with random values that suit the operator.
testing::AssertionResult matches_on_random_values(Random& random, const Binary& binary, const Tensor& a,
                                                  const Tensor& b, const Tensor& like);

// The output has exactly the bits of `expected`.
testing::AssertionResult gives(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& expected);

struct StoredValues {
  lw_format format;
  std::vector<double> values;
};

// Repeats the values through vectors of each length from 1 to 65, rotated so that each meets every position.
// An operand of one value is also tried as a broadcast scalar.
testing::AssertionResult gives_at_every_position(const Binary& binary, const StoredValues& a, const StoredValues& b,
                                                 const StoredValues& expected);

// An alpha, if the kind takes one, and a range, each often absent.
Binary random_parameters(Random& random, lw_binary_kind kind, lw_datatype promoted, lw_datatype output);

}  // namespace lanewise::test
