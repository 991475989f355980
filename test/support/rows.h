// Softmax and the norms in double, rows to try them on, and the check of their bound.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "test/support/row_operations.h"

namespace lanewise::test {

using Row = std::vector<double>;

// F32 values, the same on every platform.
Row random_row(size_t channels, double mean = 0, double deviation = 1);
// For Norm::weight and Norm::bias.
std::shared_ptr<GuardedBuffer> guarded_row(lw_datatype type, const Row& row, Guard guard = Guard::kAfter);

// The library's results, as real values.
Row results_of(const NcOperation& operation, const Row& rows, size_t batch_size = 1);

Row reference(const Softmax& softmax, const Row& row);
// The mean is 0 for RMS norm, and the deviation includes epsilon.
struct Statistics {
  double mean, deviation;
};
Statistics statistics_of(const Norm& norm, const Row& row);
// Before weight and bias.
Row reference(const Norm& norm, const Row& row);

// Each result is within 2e-6 of the largest finite expected magnitude, and is NaN or infinite where that is expected.
// `absolute` is for rows of results so small that F32 cannot hold them to that precision.
testing::AssertionResult within_row_bound(const Row& expected, const Row& actual, double absolute = 0);

template <typename Operation>
testing::AssertionResult within_bound(const Operation& operation, const Row& row) {
  return within_row_bound(reference(operation, row), results_of(operation, row)) << " in " << operation.name();
}

// Every value is equal, or NaN on both sides.
testing::AssertionResult equal_rows(const Row& expected, const Row& actual);

// Every length up to past a few blocks of a sum, then some around larger powers of two.
std::vector<size_t> channel_counts();

}  // namespace lanewise::test
