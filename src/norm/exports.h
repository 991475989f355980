// What other families may use of the norms.
#pragma once

#include "src/core/engine/program.h"

namespace lanewise {

lw_status check_norm_kept(lw_norm_kind kind);
lw_status check_epsilon(const char* name, float epsilon);

// Whether there is a kernel from this type to itself. There always is for F32.
bool has_norm_kernel(Isa isa, lw_norm_kind kind, lw_datatype type);

// Its inputs are x, an F32 weight and an F32 bias. All three must be given, but an unused one is never read, so x can
// stand in for it.
Operation norm_operation(Isa isa, lw_norm_kind kind, lw_datatype type, float epsilon, bool uses_weight, bool uses_bias);

}  // namespace lanewise
