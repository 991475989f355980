// XNNPACK's side of each race, set up on the buffers of Lanewise's job. A Run is empty where XNNPACK lacks the
// operator. The files in xnnpack/ implement this, and no_peer.cc stands in when the build names no XNNPACK.
#pragma once

#include <lanewise.h>

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "bench/race.h"
#include "bench/tensor.h"

namespace lanewise::bench {

struct Chain;

struct Rows {
  size_t count, channels, stride;

  static Rows dense(size_t count, size_t channels) { return {count, channels, channels}; }
  [[nodiscard]] size_t elements() const { return count * channels; }
};

// Axis i of the dense output is axis order[i] of the dense input.
struct Transpose {
  Shape input;
  std::vector<size_t> order;
};

struct Reduction {
  Shape input;
  size_t axis;
};

struct Attention {
  size_t heads, key_heads, queries, keys, size;
  uint32_t flags;

  [[nodiscard]] size_t keys_seen_by(size_t query) const {
    return (flags & LW_FLAG_CAUSAL) != 0 ? keys - queries + query + 1 : keys;
  }
  [[nodiscard]] float scale() const { return 1 / std::sqrt(static_cast<float>(size)); }
};

// What a turn times: the run of an operator that is set up, or all four steps in one call.
enum class Form { kOperator, kOneShot };

namespace peer {

// Limits operators created later to the instructions of a CPU on which Lanewise chooses `isa`.
void hold_to_isa(const char* isa);

Run unary(lw_unary_kind kind, const lw_unary_params* params, Rows rows, const Tensor& input, const Tensor& output);
Run unary_one_shot(lw_unary_kind kind, const Job& job);
Run binary(lw_binary_kind kind, const Shape& a_shape, const Shape& b_shape, const Job& job, Form form);
Run transpose(const Transpose& transpose, const Job& job, Form form);
Run reduce(lw_reduce_kind kind, const Reduction& reduction, const Job& job);
Run softmax(Rows rows, const Job& job);
Run dynamic_quantize_per_token(Rows rows, const Job& job);
// The job's first three inputs are the query, the key and the value.
Run attention(const Attention& sizes, const Job& job);
// The work of `fused` through the subgraph API.
std::optional<Job> subgraph(const Chain& chain, const Job& fused);

}  // namespace peer
}  // namespace lanewise::bench
