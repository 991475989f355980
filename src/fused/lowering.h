// Builds the program of a fused graph, for one grid.
//
// A chain of nodes that change with every element becomes one call of the interpreter. The other nodes are added just
// as their own operators add them: those that work along rows, those that change only by row or by column and so are
// computed far less often, and those that have no elementwise neighbour to fuse with.
#pragma once

#include "src/core/engine/grid.h"
#include "src/fused/graph.h"
#include "src/fused/instructions.h"

namespace lanewise {

// Bit i of `spans_rows` says whether node i has the graph's last dimension, and not 1.
void lower(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code);

}  // namespace lanewise
