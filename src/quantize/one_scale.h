// With one scale for a whole tensor, the calls that would convert it and its zero point cost more than a small job's
// kernel. So one operation does their work, and then calls that kernel.
#pragma once

#include "lanewise.h"
#include "src/core/engine/operation.h"

namespace lanewise {

struct OneScale {
  Kernel kernel;                // The form that takes a scale and a zero point for each row.
  Kernel split_inverse;         // May be null.
  lw_datatype zero_point_type;  // As stored: undefined, S8, U8 or S32.
  bool inverts_scale, wants_real_zero_point;
};

void with_one_scale(const Tile& tile, const Operand* operands, const Params& params);

inline constexpr Forms kWithOneScale = {with_one_scale, nullptr, with_one_scale};

}  // namespace lanewise
