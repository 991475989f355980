// The attention of ExecuTorch's LLM flow, and Lanewise's own operator for the calls that those cannot express.
#include <algorithm>
#include <cmath>

#include "integrations/executorch/src/cache.h"
#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

using OptionalTensor = std::optional<StridedTensor>;

// These operators take [batch, tokens, heads, size], and Lanewise [batch, heads, tokens, size].
StridedTensor by_heads(const StridedTensor& by_tokens) { return by_tokens.transposed(1, 2); }
constexpr size_t kTokenAxis = 2;  // After by_heads.

bool have_rank_4(std::initializer_list<const Shape*> shapes) {
  return std::all_of(shapes.begin(), shapes.end(), [](const Shape* shape) { return shape->rank == 4; });
}

// One call, with every tensor by heads. Lanewise itself checks that the shapes and types fit together.
struct Attention {
  StridedTensor query, key, value;
  const OptionalTensor& mask;
  double scale;
  uint32_t flags;
  const lw_layout* scales = nullptr;
  lw_attention_extras extras = {};

  // A causal call takes its queries to be the last of the keys that remain.
  bool keep_first_keys(int64_t count) {
    if (count <= 0 || static_cast<size_t>(count) > std::min(key.dims[kTokenAxis], value.dims[kTokenAxis])) return false;
    key = key.sliced(kTokenAxis, 0, count), value = value.sliced(kTokenAxis, 0, count);
    return true;
  }

  bool run(const StridedTensor& out) const {
    const lw_attention_params params = {static_cast<float>(scale), 0, 0};
    const lw_tensor q = query.tensor(), k = key.tensor(), v = value.tensor(), result = out.tensor();
    const lw_tensor added = mask ? mask->tensor() : lw_tensor{};
    return succeeded(
        lw_run_attention_nd(&params, &q, &k, &v, mask ? &added : nullptr, scales, &extras, &result, flags, &kThreads));
  }
};

// The arguments that all of llama's kernels have. They ignore their dropout.
struct LlamaOptions {
  int64_t start;  // The first query's position. A mask replaces it.
  const OptionalTensor& mask;
  bool is_causal;
  std::optional<double> scale;

  // Nothing for what the stock kernels refuse, some of it by aborting, or read out of bounds.
  std::optional<Attention> call(const StridedTensor& query, const StridedTensor& key,
                                const StridedTensor& value) const {
    if (key != value || key.type != query.type || value.type != query.type) return std::nullopt;
    const size_t queries = query.dims[kTokenAxis], capacity = key.dims[kTokenAxis];
    const uint32_t flags = is_causal ? LW_FLAG_CAUSAL : 0;
    Attention call = {query, key, value, mask, scale.value_or(1 / std::sqrt(query.dims[3])), flags};
    if (mask) {
      const bool fits = !is_causal && mask->type == lw_f32 && *mask == Shape{2, {queries, capacity}};
      return fits ? std::optional(call) : std::nullopt;
    }
    // Causal or not, the cache holds the keys up to the last query's position.
    const bool fits = start >= 0 && start < static_cast<int64_t>(capacity) && call.keep_first_keys(start + queries);
    return fits ? std::optional(call) : std::nullopt;
  }
};

bool sdpa(const StridedTensor& query, const StridedTensor& key, const StridedTensor& value, int64_t start,
          const OptionalTensor& mask, double /*dropout*/, bool is_causal, std::optional<double> scale, Output out) {
  if (!have_rank_4({&query, &key, &value}) || !is_float(query.type) || out.type != query.type) return false;
  const auto call = LlamaOptions{start, mask, is_causal, scale}.call(by_heads(query), by_heads(key), by_heads(value));
  return call && out.resize(query) && call->run(by_heads(out));
}

// If Lanewise gives up after a cache is written, the stock kernel writes the same again.
bool sdpa_with_cache(const StridedTensor& query, const StridedTensor& key, const StridedTensor& value,
                     const InPlace& keys, const InPlace& values, int64_t start, int64_t tokens,
                     const OptionalTensor& mask, double dropout, bool is_causal, std::optional<double> scale,
                     Output out) {
  return key == value && keys == values && key.rank == 4 && tokens == static_cast<int64_t>(key.dims[1]) &&
         out.resize(query) && write_tokens(key, keys, start) && write_tokens(value, values, start) &&
         sdpa(query, keys, values, start, mask, dropout, is_causal, scale, out);
}

// S8 codes, with a zero point and a scale for each token of each head.
bool is_quantized_by_rows(const StridedTensor& codes, const StridedTensor& zero_points, const StridedTensor& scales) {
  Shape rows = codes;
  rows.dims[3] = 1;
  return codes.rank == 4 && codes.type == lw_s8 && zero_points == rows && zero_points.type == lw_s8 && scales == rows &&
         scales.type == lw_f32;
}

bool quantized_sdpa(const StridedTensor& query, const StridedTensor& key, const StridedTensor& value, int64_t start,
                    const OptionalTensor& mask, double /*dropout*/, bool is_causal, std::optional<double> scale,
                    const StridedTensor& query_zero_points, const StridedTensor& query_scales,
                    const StridedTensor& key_zero_points, const StridedTensor& key_scales,
                    const StridedTensor& value_zero_points, const StridedTensor& value_scales, bool is_by_heads,
                    Output out) {
  if (!is_quantized_by_rows(query, query_zero_points, query_scales) ||
      !is_quantized_by_rows(key, key_zero_points, key_scales) ||
      !is_quantized_by_rows(value, value_zero_points, value_scales) || out.type != lw_f32) {
    return false;
  }
  const auto arranged = [=](const StridedTensor& tensor) { return is_by_heads ? tensor : by_heads(tensor); };
  auto call = LlamaOptions{start, mask, is_causal, scale}.call(arranged(query), arranged(key), arranged(value));
  if (!call || !out.resize(query)) return false;

  // Lanewise wants float queries, and lets them lie in the output. So they need no memory of their own.
  constexpr lw_node kDequantize[] = {input_node(0),
                                     input_node(1),
                                     input_node(2),
                                     {lw_node_binary, lw_binary_subtract, 0, 1, 0, {}},
                                     {lw_node_binary, lw_binary_multiply, 3, 2, 0, {}}};
  if (!run_fused(kDequantize, out, query, query_zero_points, query_scales)) return false;
  call->query = arranged(out);

  const StridedTensor of_keys = arranged(key_scales).sliced(kTokenAxis, 0, call->key.dims[kTokenAxis]).without_axis(3);
  const lw_layout layout = of_keys.tensor().layout;
  call->scales = &layout;
  call->extras.key_scales = key_scales.elements<float>();
  call->extras.value_scales = value_scales.elements<float>();
  call->extras.key_zero_points = key_zero_points.elements<int8_t>();
  call->extras.value_zero_points = value_zero_points.elements<int8_t>();
  return call->run(call->query);
}

// PyTorch's scaled_dot_product_attention, by tokens. There, a causal query i sees the keys up to i, and a row that sees
// no key gives zeros.
bool attention(const StridedTensor& query, const StridedTensor& key, const StridedTensor& value,
               const OptionalTensor& mask, bool is_causal, double scale, Output out) {
  if (!have_rank_4({&query, &key, &value})) return false;
  const uint32_t flags = LW_FLAG_ZERO_MASKED_ROWS | (is_causal ? LW_FLAG_CAUSAL : 0);
  Attention call = {by_heads(query), by_heads(key), by_heads(value), mask, scale, flags};
  Shape shape = query;
  shape.dims[3] = value.dims[3];
  return (!is_causal || call.keep_first_keys(query.dims[1])) && out.resize(shape) && call.run(by_heads(out));
}

constexpr Operator kAttentionRows[] = {
    row<sdpa>("llama::custom_sdpa.out", kAnySize),
    row<sdpa_with_cache>("llama::sdpa_with_kv_cache.out", kAnySize),
    row<quantized_sdpa>("llama::custom_quantized_sdpa.out", kAnySize),
    row<attention>(kOwnOperator, kAnySize),
};

}  // namespace

constexpr Operators kAttention = kAttentionRows;

}  // namespace lanewise::et
