// A kernel is a function whose parameters follow its operator's schema, and which returns false to leave the call to
// the stock kernel. This header turns such a function into a row of a table.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "integrations/executorch/src/strided_tensor.h"
#include "integrations/executorch/src/threshold.h"

namespace lanewise::et {

struct Operator {
  const char* name;
  bool (*run)(Stack stack, const Threshold& threshold);  // False leaves the call to the stock kernel.
  Threshold threshold;
};

using Operators = executorch::runtime::Span<const Operator>;

// Each family's table is in the file of that name.
extern const Operators kUnary, kBinary, kSelect, kReduce, kNorm, kCopy, kAssemble, kIndex, kQuantize;

// How a parameter of type T is taken from the stack.
template <typename T>
struct Parameter;

template <auto Holds, auto Read>
struct PlainParameter {
  static bool accepts(const EValue& value) { return (value.*Holds)(); }
  static auto read(const EValue& value) { return (value.*Read)(); }
};

template <typename T>
struct TensorParameter {
  static bool accepts(const EValue& value) { return value.isTensor() && T::takes(value.toTensor()); }
  static T read(const EValue& value) { return T(value.toTensor()); }
};

// clang-format off
template <> struct Parameter<bool> : PlainParameter<&EValue::isBool, &EValue::toBool> {};
template <> struct Parameter<int64_t> : PlainParameter<&EValue::isInt, &EValue::toInt> {};
template <> struct Parameter<double> : PlainParameter<&EValue::isDouble, &EValue::toDouble> {};
template <> struct Parameter<Scalar> : PlainParameter<&EValue::isScalar, &EValue::toScalar> {};
template <> struct Parameter<ScalarType> : PlainParameter<&EValue::isInt, &EValue::toScalarType> {};
template <> struct Parameter<std::string_view> : PlainParameter<&EValue::isString, &EValue::toString> {};
template <> struct Parameter<Integers> : PlainParameter<&EValue::isIntList, &EValue::toIntList> {};
template <> struct Parameter<Tensors> : PlainParameter<&EValue::isTensorList, &EValue::toTensorList> {};
template <> struct Parameter<OptionalTensors>
    : PlainParameter<&EValue::isListOptionalTensor, &EValue::toListOptionalTensor> {};
template <> struct Parameter<StridedTensor> : TensorParameter<StridedTensor> {};
template <> struct Parameter<Output> : TensorParameter<Output> {};
// clang-format on

template <typename T>
struct Parameter<std::optional<T>> {
  static bool accepts(const EValue& value) { return value.isNone() || Parameter<T>::accepts(value); }
  static std::optional<T> read(const EValue& value) {
    return value.isNone() ? std::nullopt : std::optional<T>(Parameter<T>::read(value));
  }
};

inline bool is_permuted(const Tensor& tensor) {
  const auto order = tensor.dim_order();
  for (size_t i = 1; i < order.size(); i++) {
    if (order[i] != i) return true;
  }
  return false;
}

// What the arguments say about who should run a call.
struct Survey {
  bool is_large = false;
  // Many stock kernels refuse or misread a permuted dim order. Small tensors must not behave differently from large
  // ones, so Lanewise takes such calls at any size.
  bool is_any_permuted = false;

  template <typename T>
  void add(const EValue& value, const Threshold& threshold) {
    constexpr bool kIsOutput = std::is_same_v<T, Output>;
    if constexpr (kIsOutput || std::is_same_v<T, StridedTensor> || std::is_same_v<T, std::optional<StridedTensor>>) {
      if (!value.isTensor()) return;
      const bool is_gauge = kIsOutput == (threshold.gauge == Threshold::kOutput);
      is_large |= is_gauge && value.toTensor().numel() >= threshold.elements;
      is_any_permuted |= is_permuted(value.toTensor());
    } else if constexpr (std::is_same_v<T, Tensors>) {
      const Tensors list = value.isTensorList() ? value.toTensorList() : Tensors();
      is_any_permuted |= std::any_of(list.begin(), list.end(), is_permuted);
    }
  }
};

template <auto Function, typename = decltype(Function)>
struct Unboxed;

template <auto Function, typename... Parameters>
struct Unboxed<Function, bool (*)(Parameters...)> {
  static bool run(Stack stack, const Threshold& threshold) {
    // The last slot is for the result, which in an out variant is the output again.
    return stack.size() == sizeof...(Parameters) + 1 &&
           run_if_large(stack, threshold, std::index_sequence_for<Parameters...>());
  }

  template <size_t... Index>
  static bool run_if_large(Stack stack, const Threshold& threshold, std::index_sequence<Index...> indices) {
    Survey survey;
    (survey.add<std::decay_t<Parameters>>(*stack[Index], threshold), ...);
    if (survey.is_any_permuted || threshold.elements == 0) return call(stack, nullptr, indices);
    return survey.is_large && call(stack, threshold.condition, indices);
  }

  // Kept out of line, so that a small call does not pay for this frame on its way to the stock kernel.
  template <size_t... Index>
  [[gnu::noinline]] static bool call(Stack stack, bool (*condition)(Stack), std::index_sequence<Index...> /*indices*/) {
    return (Parameter<std::decay_t<Parameters>>::accepts(*stack[Index]) && ...) && (!condition || condition(stack)) &&
           Function(Parameter<std::decay_t<Parameters>>::read(*stack[Index])...);
  }
};

template <auto Function>
constexpr Operator row(const char* name, Threshold threshold) {
  return {name, Unboxed<Function>::run, threshold};
}

}  // namespace lanewise::et
