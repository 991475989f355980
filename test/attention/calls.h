// Calls of attention on seeded data.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <vector>

#include "test/support/family_calls.h"
#include "test/support/random.h"

namespace lanewise::test {

using Call = AttentionCall;

inline constexpr lw_datatype kCacheTypes[] = {lw_f32, lw_f16, lw_bf16, lw_s8};

// A single query takes other kernels than several do, so most tests try both.
inline constexpr size_t kOneAndSeveral[] = {1, 5};

struct Sizes {
  size_t batch, heads, key_heads, queries, keys, size, value_size = size;
};

// Dense tensors of unit normal data, with the usual scale and with log sums. An S8 cache has a scale and a zero point
// for each token.
Call normal_call(const Sizes& sizes, lw_datatype cache = lw_f32, uint32_t flags = 0);

// Anything that the contract allows, small enough for the scalar backend. It is the same on every platform.
Call random_call(Random& random);

// The same elements in new memory, with random strides wherever the contract leaves them free.
Call with_random_strides(Random& random, Call call);

// The call on only some batch entries, queries or keys. It shares the inputs' memory, and has outputs of its own.
// Counts and positions are not adjusted.
struct Stretch {
  size_t first, count;
};
Call only_batch_entries(Call call, Stretch entries);
Call only_queries(Call call, Stretch queries);
Call only_keys(Call call, Stretch keys);

// Part of a tensor along one axis.
Tensor stretch_of(const Tensor& tensor, size_t axis, Stretch stretch);

// Of [batch, heads, tokens, size], with the heads of each token side by side in memory.
Tensor token_major(lw_datatype type, const Dims& dims, Guard guard = Guard::kAfter);

// For key counts and positions.
Tensor integers(const std::vector<double>& values);

Tensor normal_tensor(lw_datatype type, const Dims& dims, uint64_t seed = 1);

}  // namespace lanewise::test
