// With one scale for a whole tensor, the calls that would convert it and its zero point cost more than a small job's
// kernel. So one operation does their work, and then calls that kernel.
#pragma once

#include "lanewise.h"
#include "src/core/engine/operation.h"
#include "src/quantize/table.h"

namespace lanewise {

struct OneScale {
  Kernel kernel;                // The form that takes a scale and a zero point for each row.
  Kernel split_inverse;         // May be null.
  lw_datatype zero_point_type;  // As stored: undefined, S8, U8 or S32.
  bool inverts_scale, wants_real_zero_point;
};

// For quantizing to S8 or U8.
LW_INLINE OneScale one_scale_of(const QuantizeKernels& kernels, lw_convention convention, lw_datatype codes,
                                lw_datatype zero_point_type) {
  return {kernels.quantize[convention][codes].rest_per_row, kernels.split_inverse[convention][codes], zero_point_type,
          convention == lw_convention_pytorch, convention == lw_convention_multiplier};
}

void with_one_scale(const Tile& tile, const Operand* operands, const Params& params);

inline constexpr Forms kWithOneScale = {with_one_scale, nullptr, with_one_scale};

}  // namespace lanewise
