// Attention, against XNNPACK's products and softmax. bench/attention races it against the frameworks.
#include <cmath>
#include <string>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

struct AttentionCell : Attention {
  const char* name;
  lw_datatype cache;
};

// MiniLM's encoder, and SmolLM2's prefill and decode.
constexpr Attention kStep = {9, 3, 1, 1024, 64, LW_FLAG_CAUSAL};
constexpr AttentionCell kAttentionCells[] = {{{12, 12, 128, 128, 32, 0}, "encoder", lw_f32},
                                             {{9, 3, 256, 256, 64, LW_FLAG_CAUSAL}, "causal", lw_f32},
                                             {kStep, "decode", lw_f32},
                                             {kStep, "decode", lw_f16},
                                             {kStep, "decode", lw_s8}};

// Checks only the last query of the last head, since a row in double is slow, above all under an emulator.
Expected expect_last_row(const AttentionCell& cell, const Tensor& query, const Tensor& key, const Tensor& value) {
  const size_t row_start = query.size() - cell.size, head_start = key.size() - cell.keys * cell.size;
  std::vector<double> sums(cell.size);
  double total = 0;
  for (size_t start = head_start; start < key.size(); start += cell.size) {
    double score = 0;
    for (size_t i = 0; i < cell.size; ++i) score += query[row_start + i] * key[start + i];
    const double weight = std::exp(score * cell.scale());
    total += weight;
    for (size_t i = 0; i < cell.size; ++i) sums[i] += weight * value[start + i];
  }
  return [=](size_t index) { return index >= row_start ? sums[index - row_start] / total : NAN; };
}

Job attention_job(const AttentionCell& cell) {
  const Shape rows = {{1, cell.heads, cell.queries, cell.size}}, cache = {{1, cell.key_heads, cell.keys, cell.size}};
  const Shape tokens = {{cell.key_heads, cell.keys}};
  const bool is_quantized = cell.cache == lw_s8;
  // As QS8, the codes read back as the values that they stand for.
  const lw_format format = is_quantized ? lw_format{lw_qs8, 0.05F, 0} : format_of(cell.cache);
  const Tensor query = random_tensor(format_of(lw_f32), rows.elements(), [](double u) { return u - 0.5; });
  const Tensor key = random_tensor(format, cache.elements(), signed_values, 2);
  const Tensor value = random_tensor(format, cache.elements(), signed_values, 3);
  const Tensor scales(query.format(), tokens.elements()), output(query.format(), query.size());
  for (size_t i = 0; i < scales.size(); ++i) scales.set(i, format.scale);

  const lw_attention_params params = {cell.scale(), 0, 0};
  const lw_layout scales_layout = tokens.layout();
  lw_attention_extras extras = {};
  if (is_quantized) extras.key_scales = extras.value_scales = scales.data<float>();
  const Operator op(lw_create_attention_nd, &params, lw_f32, cell.cache, lw_datatype_undefined, lw_f32, cell.flags);
  op.step(lw_reshape_attention_nd, rows, cache, cache, nullptr, is_quantized ? &scales_layout : nullptr, rows);
  op.step(lw_setup_attention_nd, query, key, value, nullptr, &extras, output);

  size_t pairs = 0;
  for (size_t i = 0; i < cell.queries; ++i) pairs += cell.heads * cell.keys_seen_by(i);
  return {op, pairs, {query, key, value, scales}, output, expect_last_row(cell, query, key, value)};
}

}  // namespace

void add_attention_cells(std::vector<Cell>& cells) {
  for (const AttentionCell& cell : kAttentionCells) {
    const Shape sizes = {{cell.heads, cell.key_heads, cell.queries, cell.keys, cell.size}};
    cells.push_back({{"attention", lw_datatype_name(cell.cache), cell.name, sizes.name()}, [cell] {
                       const Job job = attention_job(cell);
                       return Race{job, job.done_by(peer::attention(cell, job)), "XNNPACK's products"};
                     }});
  }
}

}  // namespace lanewise::bench
