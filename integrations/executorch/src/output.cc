#include "integrations/executorch/src/output.h"

#include <limits>

#include <executorch/runtime/core/exec_aten/util/tensor_util.h>

namespace lanewise::et {
namespace {

// ExecuTorch's tensors have no gaps, in any dim order.
bool share_memory(const Tensor& a, const Tensor& b) {
  const auto start_of = [](const Tensor& tensor) { return reinterpret_cast<uintptr_t>(tensor.const_data_ptr()); };
  return std::max(start_of(a), start_of(b)) < std::min(start_of(a) + a.nbytes(), start_of(b) + b.nbytes());
}

}  // namespace

bool Output::resize(const Shape& shape) {
  using executorch::aten::SizesType;
  SizesType sizes[LW_MAX_RANK];
  for (size_t i = 0; i < shape.rank; i++) {
    if (shape.dims[i] == 0 || shape.dims[i] > size_t{std::numeric_limits<SizesType>::max()}) return false;
    sizes[i] = shape.dims[i];
  }
  const executorch::aten::ArrayRef<SizesType> wanted(sizes, shape.rank);
  if (!tensor_.sizes().equals(wanted) &&
      executorch::runtime::resize_tensor(tensor_, wanted) != executorch::runtime::Error::Ok) {
    return false;
  }
  static_cast<StridedTensor&>(*this) = StridedTensor(tensor_);
  return !any_tensor(earlier_, [this](const Tensor& other) { return share_memory(tensor_, other); });
}

bool InPlace::takes(Stack arguments, size_t index) {
  if (!arguments[index]->isTensor()) return false;
  const Tensor& tensor = arguments[index]->toTensor();
  const auto shares_it = [&](const Tensor& other) { return share_memory(tensor, other); };
  for (size_t i = 0; i < arguments.size(); i++) {
    if (i != index && any_tensor(*arguments[i], shares_it)) return false;
  }
  return StridedTensor::takes(tensor);
}

}  // namespace lanewise::et
