// A graph computes in F32, which holds neither every F64 nor every integer past 2^24. This finds the graphs in which
// that would show.
#pragma once

#include "src/fused/graph.h"

namespace lanewise {

// For a comparison that reads its operands straight from their tensors: the wide type that holds both. It is made in
// that type, and so is exact. For any other node, lw_datatype_undefined.
lw_datatype wide_comparison_type(const FusedGraph& graph, const lw_node& node);

// Refuses a graph in which a value that F32 has rounded decides a truth value, or reaches an output that could show the
// lost digits. Sums grow with the row, so this is called at create for rows of one element, and again at reshape.
lw_status check_narrowing(const FusedGraph& graph, size_t row_length);

}  // namespace lanewise
