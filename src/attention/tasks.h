// Cuts a run of attention into tasks. No choice made here changes a bit of the result.
#pragma once

#include "src/attention/table.h"
#include "src/core/runtime/threads.h"

namespace lanewise {

// The problem must have at least one row.
void run_attention(const AttentionKernels& kernels, const Problem& problem, const Threads& threads);

}  // namespace lanewise
