// Runs a chain by precompiled loops, where that is faster than the interpreter. The bits are the same either way.
#pragma once

#include "src/fused/chain.h"
#include "src/norm/exports.h"

namespace lanewise {

// The sum that the chain is, if it is nothing else. Its pairs must not have been merged.
Summation as_summation(const Chain& chain);

// Each of these adds nodes for the whole chain and returns true, or adds nothing.

// One loop, if the chain is a rotary embedding. Its pairs must not have been merged.
bool add_rotation(const Chain& chain, Program& program);

// A loop for each link, if that pays. `is_cached` says that the graph's tensors fit the cache.
bool add_separate_links(const Chain& chain, bool is_cached, Program& program);

}  // namespace lanewise
