// What a fused graph must give: the results of the separate public operators, with F32 tensors between them.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <vector>

#include "test/support/graph.h"

namespace lanewise::test {

// The shape with a last dimension of 1. Rank 0 stays as it is.
Dims one_per_row(Dims dims);

// F64, and the integers of 32 and 64 bits.
bool is_wider_than_f32(lw_datatype type);

// Given the values of a graph's first nodes, that of the next, as a dense F32 tensor of the node's own shape.
Tensor evaluate(const Graph& graph, const std::vector<Tensor>& values, const std::vector<Tensor>& inputs);

// On every path and as a one-shot, the call gives those bits, and writes nothing else.
testing::AssertionResult matches_separate_operators(const FusedCall& call);

}  // namespace lanewise::test
