#include "test/norm/reference.h"

#include <cmath>
#include <numeric>

namespace lanewise::test {
namespace {

double mean_of(const Row& row) {
  return std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
}

}  // namespace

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

}  // namespace lanewise::test
