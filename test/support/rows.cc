#include "test/support/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "test/support/effort.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

double mean_of(const Row& row) {
  return std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
}

double infinite_if_past_f32(double value) {
  const double rounded = round_to(lw_f32, value);
  return std::isinf(rounded) ? rounded : value;
}

testing::AssertionResult within(double allowed, const Row& expected, const Row& actual) {
  for (size_t i = 0; i < expected.size(); i++) {
    if (actual.at(i) == expected[i] || std::fabs(actual[i] - expected[i]) <= allowed) continue;
    if (std::isnan(actual[i]) && std::isnan(expected[i])) continue;
    return testing::AssertionFailure() << "channel " << i << " of " << expected.size() << " is " << actual[i]
                                       << ", more than " << allowed << " from " << expected[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace

Row random_row(size_t channels, double mean, double deviation) {
  Random random(channels);
  Row row(channels);
  for (double& value : row) value = static_cast<float>(mean + deviation * random.normal());
  return row;
}

std::shared_ptr<GuardedBuffer> guarded_row(lw_datatype type, const Row& row, Guard guard) {
  auto buffer = std::make_shared<GuardedBuffer>(bytes_of(type, row.size()), guard);
  for (size_t i = 0; i < row.size(); i++) store(type, buffer->data(), i, row[i]);
  return buffer;
}

Row results_of(const NcOperation& operation, const Row& rows, size_t batch_size) {
  const Bytes results = operation.run(encode_all(operation.input, rows), {batch_size});
  return decode_all(operation.output, results.data(), rows.size());
}

Row reference(const Softmax& softmax, const Row& row) {
  const bool logarithmic = (softmax.flags & LW_FLAG_LOG_SOFTMAX) != 0;
  Row results = row;
  const double max = *std::max_element(row.begin(), row.end());
  double sum = 0;
  for (double& value : results) {
    value = infinite_if_past_f32(infinite_if_past_f32(value - max) * softmax.multiplier);
    sum += std::exp(value);
  }
  const double log_sum = std::log(sum);
  for (double& value : results) value = logarithmic ? value - log_sum : std::exp(value) / sum;
  return results;
}

Statistics statistics_of(const Norm& norm, const Row& row) {
  const double mean = norm.kind == lw_norm_layer ? mean_of(row) : 0;
  Row squares = row;
  for (double& value : squares) value = (value - mean) * (value - mean);
  return {mean, std::sqrt(mean_of(squares) + norm.epsilon)};
}

Row reference(const Norm& norm, const Row& row) {
  const auto [mean, deviation] = statistics_of(norm, row);
  Row results = row;
  for (double& value : results) value = (value - mean) / deviation;
  return results;
}

testing::AssertionResult within_row_bound(const Row& expected, const Row& actual, double absolute) {
  double largest = 0;
  for (const double value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
  }
  return within(2e-6 * largest + absolute, expected, actual);
}

testing::AssertionResult equal_rows(const Row& expected, const Row& actual) { return within(0, expected, actual); }

std::vector<size_t> channel_counts() {
  if (light_effort()) return {1, 2, 7, 16, 35, 129, 1100};
  std::vector<size_t> counts(270);
  std::iota(counts.begin(), counts.end(), 1);
  counts.insert(counts.end(), {384, 511, 512, 513, 1023, 1024, 1025, 2047, 2049, 4096, 4097, 8193, 32003});
  return counts;
}

}  // namespace lanewise::test
