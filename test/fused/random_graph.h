// Random graphs with their tensors. They are the same on every platform, as some are in the digests.
#pragma once

#include <cstddef>

#include "test/support/graph.h"
#include "test/support/random.h"

namespace lanewise::test {

// A valid call of exactly `node_count` nodes, whose first input has the shape `dims`. Its other inputs broadcast to
// that, all tensors have any real type and layout, and outputs may lie on inputs.
FusedCall random_call(Random& random, const Dims& dims, size_t node_count);

}  // namespace lanewise::test
