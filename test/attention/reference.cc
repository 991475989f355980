#include "test/attention/reference.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "test/attention/calls.h"
#include "test/support/memory_image.h"

namespace lanewise::test {
namespace {

using Reals = std::vector<double>;

// A tensor's stored values, broadcast to a shape. An absent one is all `fallback`.
Reals broadcast_values(const Call& call, Call::Index i, const Dims& dims, double fallback = 0) {
  Reals values(element_count(dims), fallback);
  if (!call.has(i)) return values;
  const std::vector<size_t> indices = broadcast_indices(call[i].dims(), dims);
  for (size_t n = 0; n < values.size(); n++) values[n] = decode(call[i].type(), call[i].element(indices[n])[0]);
  return values;
}

Reals dequantized(const Call& call, Call::Index cache, Call::Index scales, Call::Index zero_points) {
  const Dims& dims = call[cache].dims();
  const Dims tokens(dims.begin(), dims.end() - 1);
  const Reals scale = broadcast_values(call, scales, tokens, 1), zero = broadcast_values(call, zero_points, tokens);
  Reals values = broadcast_values(call, cache, dims);
  for (size_t n = 0; n < values.size(); n++) values[n] = (values[n] - zero[n / dims[3]]) * scale[n / dims[3]];
  return values;
}

struct Term {
  double score, mask;
  const double* value;
};

ExpectedRow weighted_mean(std::vector<Term> terms, double sink, size_t value_size, bool zeroes_masked_rows) {
  if (std::any_of(terms.begin(), terms.end(), [](const Term& term) { return term.score > -1e20; })) {
    terms.erase(std::remove_if(terms.begin(), terms.end(), [](const Term& term) { return term.mask < -1e30; }),
                terms.end());
  }
  double top = -kInfinity;
  for (const Term& term : terms) top = std::isnan(term.score) ? term.score : std::max(top, term.score);
  const bool is_large = std::fabs(top) > 1000 && std::fabs(top) < 1e20;  // Further out, F64 absorbs the score as well.
  ExpectedRow row{Reals(value_size), -kInfinity, 0, is_large ? ulp(lw_f32, top) : 0};
  top = std::max(top, sink);
  if (top == -kInfinity) {
    row.output.assign(value_size, zeroes_masked_rows ? 0 : kNan);
    return row;
  }
  double sum = std::exp(sink - top);
  for (const Term& term : terms) {
    const double weight = std::exp(term.score - top);
    sum += weight;
    for (size_t c = 0; c < value_size; c++) {
      row.output[c] += weight * term.value[c];
      row.largest_value = std::max(row.largest_value, std::fabs(term.value[c]));
    }
  }
  for (double& element : row.output) element /= sum;
  row.log_sum = top + std::log(sum);
  return row;
}

double excess(double actual, double expected, double allowed, double unit) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  const double error = std::fabs(actual - expected);
  if (!std::isfinite(error)) return kInfinity;
  return error <= allowed ? 0 : (error - allowed) / unit;
}

}  // namespace

std::vector<ExpectedRow> expected_rows(const Call& call) {
  const Dims& dims = call[Call::kQuery].dims();
  const size_t batch = dims[0], heads = dims[1], queries = dims[2], size = dims[3];
  const Dims& of_value = call[Call::kValue].dims();
  const size_t key_heads = of_value[1], keys = of_value[2], value_size = of_value[3];
  const Reals query = broadcast_values(call, Call::kQuery, dims);
  const Reals key = dequantized(call, Call::kKey, Call::kKeyScales, Call::kKeyZeroPoints);
  const Reals value = dequantized(call, Call::kValue, Call::kValueScales, Call::kValueZeroPoints);
  const Reals counts = broadcast_values(call, Call::kKeyCounts, {batch}, static_cast<double>(keys));
  const Reals positions = broadcast_values(call, Call::kPositions, {batch});
  const Reals sinks = broadcast_values(call, Call::kSinks, {heads}, -kInfinity);
  Reals mask = broadcast_values(call, Call::kMask, {batch, heads, queries, keys});
  if (call[Call::kMask].type() == lw_bool) {
    for (double& entry : mask) entry = entry != 0 ? 0 : -kInfinity;
  }
  const double softcap = call.params.softcap;
  const double window = call.params.window != 0 ? static_cast<double>(call.params.window) : kInfinity;

  std::vector<ExpectedRow> rows;
  for (size_t row = 0; row < batch * heads * queries; row++) {
    const size_t b = row / queries / heads, h = row / queries % heads, i = row % queries;
    const size_t first_key = (b * key_heads + h / (heads / key_heads)) * keys;
    const double position = call.has(Call::kPositions) ? positions[b] : counts[b] - static_cast<double>(queries);
    std::vector<Term> terms;
    for (size_t j = 0; j < static_cast<size_t>(counts[b]); j++) {
      const double distance = position + static_cast<double>(i) - static_cast<double>(j), entry = mask[row * keys + j];
      if ((call.flags & LW_FLAG_CAUSAL) != 0 && (distance < 0 || distance >= window)) continue;
      if (entry == -kInfinity) continue;
      double score = 0;
      for (size_t c = 0; c < size; c++) score += query[row * size + c] * key[(first_key + j) * size + c];
      score *= call.params.scale;
      if (softcap != 0) score = softcap * std::tanh(score / softcap);
      terms.push_back({score + entry, entry, value.data() + (first_key + j) * value_size});
    }
    rows.push_back(weighted_mean(terms, sinks[h], value_size, (call.flags & LW_FLAG_ZERO_MASKED_ROWS) != 0));
  }
  return rows;
}

AttentionErrors errors_of(const std::vector<Tensor>& outputs, const std::vector<ExpectedRow>& expected) {
  const Tensor &output = outputs[0], &log_sums = outputs[1];
  AttentionErrors worst;
  const auto note = [&](double& kind, double error, size_t row) {
    if (error > std::max(worst.output, worst.log_sum)) worst.worst_row = row;
    kind = std::max(kind, error);
  };
  for (size_t n = 0; n < expected.size(); n++) {
    const ExpectedRow& row = expected[n];
    for (size_t c = 0; c < row.output.size(); c++) {
      const double actual = output.value(n * row.output.size() + c);
      const double rounding = output.type() == lw_f32 || std::isnan(actual) ? 0 : ulp(output.type(), actual) / 2;
      note(worst.output,
           excess(actual, row.output[c], rounding + row.score_step * row.largest_value, row.largest_value), n);
    }
    if (log_sums.size() == 0) continue;
    note(worst.log_sum, excess(log_sums.value(n), row.log_sum, 0, std::max(1.0, std::fabs(row.log_sum))), n);
  }
  return worst;
}

testing::AssertionResult within_bound(const std::vector<Tensor>& outputs, const std::vector<ExpectedRow>& expected) {
  const AttentionErrors errors = errors_of(outputs, expected);
  if (std::max(errors.output, errors.log_sum) < kAttentionBound) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the output's error is " << errors.output << " and the log sums' "
                                     << errors.log_sum << ", at worst in row " << errors.worst_row;
}

testing::AssertionResult attends_rightly(const Call& call) {
  const std::vector<ExpectedRow> expected = expected_rows(call);
  const MemoryImage before(call);
  const std::vector<Tensor> outputs = outputs_of(call);
  before.restore();
  if (auto result = within_bound(outputs, expected); !result) return result << describe(call);
  return writes(call, outputs);
}

}  // namespace lanewise::test
