#include "test/support/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "test/support/effort.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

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

int random_axis(Random& random, const Dims& dims) {
  const int rank = std::max(static_cast<int>(dims.size()), 1);
  return random.between(-rank, rank - 1);
}

ptrdiff_t from_the_front(int axis, const Dims& dims) {
  return axis < 0 && !dims.empty() ? axis + static_cast<ptrdiff_t>(dims.size()) : std::max(axis, 0);
}

std::pair<Tensor, Tensor> random_input_and_output(Random& random, const Dims& dims) {
  const auto draw_format = [&] {
    return random_finite_format(random, random.one_in(3) ? lw_f32 : random.pick(kActivationTypes));
  };
  const bool in_place = random.one_in(5);
  const Tensor input = random_placement(random, draw_format(), dims, in_place ? Role::kOutput : Role::kInput);
  fill_ordinary(random, input);
  if (in_place) return {input, input};
  return {input, random_placement(random, random.one_in(2) ? input.format() : draw_format(), dims, Role::kOutput)};
}

void plant(Random& random, const Tensor& input, size_t count, std::initializer_list<double> values) {
  for (size_t i = 0; i < count && input.size() != 0; i++) {
    const size_t position = random.below(input.size());
    input.set(position, random.pick(values));
  }
}

size_t long_row_length(Random& random, int seed) {
  return by_effort(seed % 8 == 7 ? 70001 : 9001, 4201) + random.below(40);
}

}  // namespace lanewise::test
