// The kernels of the norms, of which each ISA has a table, and their parameters.
#pragma once

#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"

namespace lanewise {

// In the order of lw_norm_kind.
inline constexpr OperatorName kNormNames[] = {OperatorName("layer_norm"), OperatorName("rms_norm")};
inline constexpr size_t kNormKindCount = sizeof(kNormNames) / sizeof(kNormNames[0]);

// The kernels always get a weight and a bias, and with has_statistics both statistics. They touch only those in use.
struct NormParams {
  float epsilon;
  bool has_statistics;  // Whether the mean and the inverse deviation are among the outputs.
  bool uses_weight, uses_bias, uses_mean, uses_inverse_deviation;

  // For a sum that the norm takes over.
  bool has_narrow_sum = false;  // Whether it also has its result in the addends' type.
  bool prefetches_output = false;
};

// A norm can take over the sum before it, if that has at most this many addends, and its rows a multiple of this
// length.
inline constexpr size_t kMostAddends = 3, kGrainOfSums = 16;

// The inputs are x, an F32 weight and an F32 bias.
struct NormKernels {
  // By kind, then by the type of x and of the output. The scalar backend has only F32, as separate casts are no slower
  // there.
  RowFunction norm[kNormKindCount][kUpToBf16];

  // For fused graphs, which have an F32 x. By kind, by the output's type, and by the number of addends less one: with
  // two or more, x is a sum of values of the output's type, and the norm can take that over. The scalar backend has
  // none.
  RowFunction from_f32[kNormKindCount][kUpToBf16][kMostAddends];
};

}  // namespace lanewise
