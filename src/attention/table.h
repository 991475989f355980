// The kernels of attention, of which each ISA has a table, and the sizes that they share with the scheduler.
//
// Attention does not run on the engine, whose grid has no axis to contract. A kernel here takes some Rows through all
// their keys, a block at a time, with an online softmax.
#pragma once

#include "src/attention/problem.h"
#include "src/core/base/isa_list.h"
#include "src/core/base/trimming.h"

namespace lanewise {

inline constexpr OperatorName kAttention("attention");

// Keys are taken in blocks. Each block's terms are summed from zero and then added to the row's total.
// That keeps the error of a long row small, and fixes the order of the additions on every ISA.
inline constexpr size_t kKeyBlock = 64;

// Decode's dot products and sums have this many lanes on every ISA. Rows in buffers are padded to a multiple of it.
inline constexpr size_t kFixedLanes = 16;
LW_INLINE size_t padded_size(size_t size) { return round_up(size, kFixedLanes); }

// One query has too few rows to give each thread some, so decode cuts its keys into parts, and merges their results in
// order. A single thread does the same, and the parts depend only on the number of keys, so no bit depends on threads.
inline constexpr size_t kMostKeyParts = 8;
LW_INLINE size_t key_part_length(size_t key_count) {
  constexpr size_t kShortest = 4 * kKeyBlock;
  return larger(kShortest, round_up(divide_round_up(key_count, kMostKeyParts), kKeyBlock));
}

// The limits of one decode call: its rows, its rows for one key head, and the floats of all its queries or results.
inline constexpr size_t kMostDecodeRows = 32, kMostRowsOfKeyHead = 8, kMostDecodeFloats = 2048;

// The size of what decode finds for one part: each row's maximum, its sum, and its weighted values.
LW_INLINE size_t part_floats(size_t rows, size_t value_size) {
  return 2 * kMostDecodeRows + rows * padded_size(value_size);
}

struct AttentionKernels {
  // For several queries. It is fastest on a multiple of panel_rows, and takes at most tile_rows(problem).
  void (*prefill)(const Problem&, const Rows&);
  size_t (*tile_rows)(const Problem&);
  size_t panel_rows, register_rows;

  // For one query. Here Rows may also span several whole key heads. If `parts` is null, decode does all the work.
  // Otherwise it holds the results of decode_part for all the parts in order, and decode merges them.
  void (*decode)(const Problem&, const Rows&, const float* parts);
  void (*decode_part)(const Problem&, const Rows&, size_t part, float* result);
};

}  // namespace lanewise
