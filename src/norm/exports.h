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

// A node that adds its inputs from left to right, in F32. They have one type, and vary along the row. Its outputs are
// the result, and perhaps the result in that type too.
struct Summation {
  lw_datatype type = lw_datatype_undefined;
  size_t addends = 1;
  bool has_narrow_result = false;
};

// Whether norm_from_f32() may be used. It needs vectors, and rows of whole registers that are longer than one block of
// a sum. Shorter rows share their folds, which norm_operation() does better.
bool has_norm_from_f32(Isa isa, size_t columns);

// Turns an F32 norm_operation() into one that gives `type`. If x is the result of `sum`, the node just before, the norm
// takes that over where it can. `prefetches` says that the tensors do not fit the cache.
Operation norm_from_f32(const Operation& norm, Isa isa, lw_norm_kind kind, lw_datatype type, Summation sum,
                        bool prefetches);

}  // namespace lanewise
