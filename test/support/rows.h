// For the tests of softmax and the norms: rows to try them on, and the check of their bound.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "test/support/random.h"
#include "test/support/row_operations.h"
#include "test/support/tensor.h"

namespace lanewise::test {

using Row = std::vector<double>;

// F32 values, the same on every platform.
Row random_row(size_t channels, double mean = 0, double deviation = 1);
// For Norm::weight and Norm::bias.
std::shared_ptr<GuardedBuffer> guarded_row(lw_datatype type, const Row& row, Guard guard = Guard::kAfter);

inline lw_status creating(const NcOperation& operation) { return operation.create(Operator().out()); }

// The library's results, as real values.
Row results_of(const NcOperation& operation, const Row& rows, size_t batch_size = 1);

// Each result is within 2e-6 of the largest finite expected magnitude, and is NaN or infinite where that is expected.
// `absolute` is for rows of results so small that F32 cannot hold them to that precision.
testing::AssertionResult within_row_bound(const Row& expected, const Row& actual, double absolute = 0);

// The family's tests supply reference(operation, row).
template <typename Operation>
testing::AssertionResult within_bound(const Operation& operation, const Row& row) {
  return within_row_bound(reference(operation, row), results_of(operation, row)) << " in " << operation.name();
}

// Every value is equal, or NaN on both sides.
testing::AssertionResult equal_rows(const Row& expected, const Row& actual);

// Every length up to past a few blocks of a sum, then some around larger powers of two.
std::vector<size_t> channel_counts();

// Any axis, counted from either end. Rank 0 counts as [1], here and below.
int random_axis(Random& random, const Dims& dims);
ptrdiff_t from_the_front(int axis, const Dims& dims);
// Draws the formats, the layouts and the input's values. The output may lie on the input.
std::pair<Tensor, Tensor> random_input_and_output(Random& random, const Dims& dims);
// Overwrites `count` random elements, each with one of the values.
void plant(Random& random, const Tensor& input, size_t count, std::initializer_list<double> values);
// Too long for the library's buffers, so that each pass gathers the row again.
size_t long_row_length(Random& random, int seed);

}  // namespace lanewise::test
