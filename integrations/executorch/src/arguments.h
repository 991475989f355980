// A kernel's arguments, as ExecuTorch's interpreter passes them.
#pragma once

#include <algorithm>
#include <optional>

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/span.h>

namespace lanewise::et {

using executorch::aten::Scalar;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::runtime::EValue;
using Integers = executorch::aten::ArrayRef<int64_t>;
using Tensors = executorch::aten::ArrayRef<Tensor>;
using OptionalTensors = executorch::aten::ArrayRef<std::optional<Tensor>>;

// The arguments in the order of the operator's schema, with the outputs last, and then one slot for the result.
using Stack = executorch::runtime::Span<EValue*>;

// Whether `holds` is true of any tensor in the argument, which may be a tensor, a list of them, or neither.
template <typename Predicate>
bool any_tensor(const EValue& argument, Predicate holds) {
  if (argument.isTensor()) return holds(argument.toTensor());
  if (argument.isTensorList()) {
    const Tensors list = argument.toTensorList();
    return std::any_of(list.begin(), list.end(), holds);
  }
  const OptionalTensors list = argument.isListOptionalTensor() ? argument.toListOptionalTensor() : OptionalTensors();
  return std::any_of(list.begin(), list.end(), [&](const auto& tensor) { return tensor && holds(*tensor); });
}

template <typename Predicate>
bool any_tensor(Stack arguments, Predicate holds) {
  return std::any_of(arguments.begin(), arguments.end(), [&](EValue* value) { return any_tensor(*value, holds); });
}

}  // namespace lanewise::et
