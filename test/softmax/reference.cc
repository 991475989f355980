#include "test/softmax/reference.h"

#include <algorithm>
#include <cmath>

namespace lanewise::test {
namespace {

double infinite_if_past_f32(double value) {
  const double rounded = round_to(lw_f32, value);
  return std::isinf(rounded) ? rounded : value;
}

}  // namespace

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

}  // namespace lanewise::test
