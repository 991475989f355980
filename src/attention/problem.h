// One run of attention, as its tasks and kernels see it: everything checked, bound and broadcast.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lanewise.h"
#include "src/core/base/kernel.h"
#include "src/core/engine/table.h"

namespace lanewise {

// A tensor of [batch, heads, rows, columns]. Strides count bytes, and are 0 along an axis that broadcasts.
struct HeadTensor {
  char* data;  // Null if the tensor is absent.
  ptrdiff_t batch_stride, head_stride, row_stride, column_stride;
  lw_datatype type;

  LW_INLINE char* at(size_t batch, size_t head, size_t row, size_t column = 0) const {
    return data + (static_cast<ptrdiff_t>(batch) * batch_stride + static_cast<ptrdiff_t>(head) * head_stride +
                   static_cast<ptrdiff_t>(row) * row_stride + static_cast<ptrdiff_t>(column) * column_stride);
  }
};

// The keys or the values. Only an S8 cache has scales, and only an asymmetric one zero points.
struct Cache {
  HeadTensor elements, scales, zero_points;
  size_t size;  // Of a key or a value.
};

struct KeyRange {
  size_t begin, end;

  LW_INLINE bool is_empty() const { return begin >= end; }
  LW_INLINE size_t size() const { return is_empty() ? 0 : end - begin; }
  LW_INLINE KeyRange operator&(KeyRange other) const { return {larger(begin, other.begin), smaller(end, other.end)}; }
};

// A range of the rows of one key head. A row is one query of one of the `group` heads that share that key head: row r
// is query r / group of head r % group. Neighbouring rows thus see nearly the same keys, and share each read of them.
struct Rows {
  size_t batch, key_head, first, count;
};

struct Problem {
  size_t batch_size, key_heads, group, queries, key_capacity;
  HeadTensor query, mask, output;
  Cache keys, values;
  lw_attention_params params;
  bool is_causal, zeroes_masked_rows;
  const int32_t *key_counts, *positions;
  const float* sinks;
  float* log_sums;
  const CastKernels* casts;

  // The keys that a query sees, before any mask. Neither end decreases from one query to the next.
  LW_INLINE KeyRange keys_of(size_t batch, size_t query_index) const {
    const auto count = key_counts != nullptr ? int64_t{key_counts[batch]} : static_cast<int64_t>(key_capacity);
    if (!is_causal) return {0, static_cast<size_t>(count)};
    const int64_t first = positions != nullptr ? positions[batch] : count - static_cast<int64_t>(queries);
    const auto past = static_cast<uint64_t>(larger<int64_t>(first + static_cast<int64_t>(query_index) + 1, 0));
    const uint64_t begin = params.window != 0 && past > params.window ? past - params.window : 0;
    const auto within_count = [count](uint64_t key) LW_INLINE_LAMBDA {
      return static_cast<size_t>(smaller(key, static_cast<uint64_t>(count)));
    };
    return {within_count(begin), within_count(past)};
  }

  LW_INLINE size_t head_of(const Rows& rows, size_t row) const {
    return rows.key_head * group + (rows.first + row) % group;
  }
  LW_INLINE size_t query_of(const Rows& rows, size_t row) const { return (rows.first + row) / group; }

  LW_INLINE float& log_sum(size_t batch, size_t head, size_t query_index) const {
    return log_sums[(batch * key_heads * group + head) * queries + query_index];
  }
};

}  // namespace lanewise
