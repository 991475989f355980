// Graphs as models have them, and one that is as heavy as a graph can be. All come with filled inputs.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "test/support/graph.h"

namespace lanewise::test {

struct Chain {
  const char* name;
  // Activations and weights have this float type. `dims` is [heads, rows, columns], with an even number of columns.
  FusedCall (*call)(lw_datatype type, const Dims& dims);
};
const std::vector<Chain>& model_chains();

// Rotates pairs of elements of `x` in place. They are the two halves of each row, or else neighbours.
FusedCall rotary_in_place(const Tensor& x, bool pairs_are_neighbours);

// As many nodes and tensors as may be, all transposed and none F32, with many values live across several row nodes.
FusedCall heaviest_call(size_t rows, size_t columns);

// Ordinary values, which depend on `seed`.
Tensor ordinary_tensor(lw_format format, const Layout& layout, uint64_t seed);

}  // namespace lanewise::test
