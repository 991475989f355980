// The regions of a tensor that ATen's slice and select describe. Each is nothing if its arguments are invalid or it is
// empty.
#pragma once

#include <algorithm>

#include "integrations/executorch/src/strided_tensor.h"

namespace lanewise::et {

inline std::optional<StridedTensor> slice_of(const StridedTensor& whole, int64_t dim, std::optional<int64_t> start,
                                             std::optional<int64_t> end, int64_t step) {
  const auto axis = whole.axis(dim);
  if (!axis || step <= 0) return std::nullopt;
  const auto size = static_cast<int64_t>(whole.dims[*axis]);
  const auto position = [&](int64_t index) { return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size); };
  const int64_t first = position(start.value_or(0)), limit = position(end.value_or(size));
  if (first >= limit) return std::nullopt;
  return whole.sliced(*axis, first, (limit - first - 1) / step + 1, step);
}

inline std::optional<StridedTensor> selection_of(const StridedTensor& whole, int64_t dim, int64_t index) {
  const auto axis = whole.axis(dim);
  if (!axis) return std::nullopt;
  const auto size = static_cast<int64_t>(whole.dims[*axis]);
  if (index < -size || index >= size) return std::nullopt;
  return whole.sliced(*axis, index < 0 ? index + size : index, 1).without_axis(*axis);
}

}  // namespace lanewise::et
