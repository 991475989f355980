// What other families may use of softmax.
#pragma once

#include "src/core/engine/program.h"

namespace lanewise {

inline constexpr uint32_t kSoftmaxFlags = LW_FLAG_LOG_SOFTMAX | LW_FLAG_ZERO_MASKED_ROWS;

lw_status check_softmax_kept();
lw_status check_softmax_multiplier(const char* name, float multiplier);

// From F32 to F32. Its first input is x. The second is only prefetched: it is the tensor that x is computed from, or
// else x again.
Operation softmax_operation(Isa isa, float multiplier, uint32_t flags);

}  // namespace lanewise
