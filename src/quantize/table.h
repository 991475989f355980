// The kernels of quantize, dequantize and dynamic quantize, of which each ISA has a table.
#pragma once

#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"

namespace lanewise {

inline constexpr OperatorName kQuantize("quantize"), kDequantize("dequantize"), kDynamicQuantize("dynamic_quantize");

inline constexpr size_t kConventionCount = lw_convention_multiplier + 1;

// The inputs are values, F32 scales, and zero points. The pytorch convention takes 1 / scale.
struct QuantizeKernels {
  // From F32 to the codes' storage type, or to F32 for FP8. Zero points are S32 values of that type, or F32 for the
  // multiplier convention.
  Forms quantize[kConventionCount][kUpToU16];
  // Where there is one of these, that kernel takes its two results as further inputs: see kernels/divisor.h.
  Kernel split_inverse[kConventionCount][kUpToU16];
  Forms quantize_wide[kConventionCount];  // From F32 to S32 codes, with any F32 zero points.
  Forms dequantize[kUpToU16];             // From F32 or codes to F32, with F32 zero points.
  Forms dequantize_wide;                  // From F64 to F32, with F64 zero points.
  Kernel reciprocal;
  Reduction bounds[kUpToBf16];  // The least and the greatest of zero and a row's finite values, as F32. May be null.
};

}  // namespace lanewise
