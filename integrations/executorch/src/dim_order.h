// Which calls Lanewise takes when a tensor is permuted: when its dim order is not row-major.
//
// Lanewise could follow any strides, but a row-major dim order may be false. The exporter turns `view` into an alias
// that it labels row-major, whatever the order of the memory behind it. A stock kernel's refusal may be all that stops
// such a model from giving a wrong result. So Lanewise takes only dim orders that the stock kernel accepts, and of
// those none that pairs a row-major input with a permuted output, unless changing the order is the operator's job.
#pragma once

#include <executorch/runtime/core/exec_aten/util/dim_order_util.h>

#include "integrations/executorch/src/arguments.h"

namespace lanewise::et {

inline bool is_permuted(const Tensor& tensor) {
  return !executorch::runtime::is_contiguous_dim_order(tensor.dim_order().data(), tensor.dim_order().size());
}

inline bool is_channels_last(const Tensor& tensor) {
  return executorch::runtime::is_channels_last_dim_order(tensor.dim_order().data(), tensor.dim_order().size());
}

// Each operator names a rule, which is asked only about calls that have a permuted tensor.
using DimOrderRule = bool (*)(Stack);

inline bool row_major_only(Stack /*stack*/) { return false; }

inline bool all_channels_last(Stack stack) {
  return !any_tensor(stack, [](const Tensor& tensor) { return !is_channels_last(tensor); });
}

inline bool input_is_channels_last(Stack stack) { return any_tensor(*stack[0], is_channels_last); }
inline bool input_is_permuted(Stack stack) { return any_tensor(*stack[0], is_permuted); }

// For operators that read no tensor.
inline bool any_dim_order(Stack /*stack*/) { return true; }

}  // namespace lanewise::et
