// What other families may use of the unary operators.
#pragma once

#include "src/core/engine/program.h"
#include "src/unary/kinds.h"

namespace lanewise {

// Messages call the parameters `name`.
lw_status check_unary_params(const char* name, lw_unary_kind kind, const lw_unary_params* params);

inline bool takes_params(lw_unary_kind kind) {
  return kind == lw_unary_clamp || kind == lw_unary_leaky_relu || kind == lw_unary_hardsigmoid || kind == lw_unary_elu;
}

// The kind whose kernel computes the function.
inline lw_unary_kind kernel_kind(lw_unary_kind kind, const lw_unary_params& params) {
  // -inf * 0 would be NaN, where the function's limit is 0.
  return kind == lw_unary_leaky_relu && params.leaky_relu.negative_slope == 0 ? lw_unary_relu : kind;
}

// The other kinds are approximated, and have cheaper formulas for 16-bit results.
inline bool is_correctly_rounded(lw_unary_kind kind) { return kind <= lw_unary_sqrt && kind != lw_unary_hardswish; }

// From F32, F16 or BF16 to the same type. Its kernel is null if a trimmed build lacks it.
Operation unary_operation(Isa isa, lw_unary_kind kind, const lw_unary_params& params, lw_datatype type = lw_f32);

// Whether fast math has a form of an approximated function that computes in F16 itself; and that form.
bool has_half_lanes(Isa isa, lw_unary_kind kind);
Operation half_lane_operation(Isa isa, lw_unary_kind kind, const lw_unary_params& params);

}  // namespace lanewise
