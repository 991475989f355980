// A kernel is a function whose parameters follow its operator's schema, and which returns false to leave the call to
// the stock kernel. This header turns such a function into a row of a table.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "integrations/executorch/src/dim_order.h"
#include "integrations/executorch/src/output.h"
#include "integrations/executorch/src/threshold.h"

namespace lanewise::et {

struct Operator {
  const char* name;
  bool (*unbox_and_run)(Stack, const Threshold&, DimOrderRule);
  Threshold threshold;
  DimOrderRule dim_orders;

  // False leaves the call to the stock kernel. Tests and races give a threshold of their own.
  bool run(Stack stack, const Threshold& least) const { return unbox_and_run(stack, least, dim_orders); }
};

using Operators = executorch::runtime::Span<const Operator>;

// Each family's table is in the file of that name.
extern const Operators kUnary, kBinary, kSelect, kReduce, kNorm, kCopy, kAssemble, kIndex, kQuantize, kCache,
    kAttention;

// The one operator that ExecuTorch does not have. The export call of the Python package emits it.
constexpr const char* kOwnOperator = "lanewise::attention.out";

// How a parameter of type T is taken from the stack.
template <typename T>
struct Parameter;

template <auto Holds, auto Read>
struct PlainParameter {
  static bool accepts(const EValue& value) { return (value.*Holds)(); }
  static auto read(const EValue& value) { return (value.*Read)(); }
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
// clang-format on

template <>
struct Parameter<StridedTensor> {
  static bool accepts(const EValue& value) { return value.isTensor() && StridedTensor::takes(value.toTensor()); }
  static StridedTensor read(const EValue& value) { return StridedTensor(value.toTensor()); }
};

template <>
struct Parameter<Output> {
  static bool accepts(const EValue& value) { return value.isTensor() && Output::takes(value.toTensor()); }
};

template <>
struct Parameter<OutputList> {
  static bool accepts(const EValue& value) {
    return value.isTensorList() && !any_tensor(value, std::not_fn(Output::takes));
  }
};

template <typename T>
struct Parameter<std::optional<T>> {
  static bool accepts(const EValue& value) { return value.isNone() || Parameter<T>::accepts(value); }
  static std::optional<T> read(const EValue& value) {
    return value.isNone() ? std::nullopt : std::optional<T>(Parameter<T>::read(value));
  }
};

template <typename T>
bool accepts_argument(Stack arguments, size_t index) {
  if constexpr (std::is_same_v<T, InPlace>) {
    return InPlace::takes(arguments, index);
  } else {
    return Parameter<T>::accepts(*arguments[index]);
  }
}

template <typename T>
T read_argument(Stack stack, size_t index) {
  const Stack earlier(stack.data(), index);
  if constexpr (std::is_same_v<T, Output>) {
    return {stack[index]->toTensor(), earlier};
  } else if constexpr (std::is_same_v<T, OutputList>) {
    return {stack[index]->toTensorList(), earlier};
  } else if constexpr (std::is_same_v<T, InPlace>) {
    return InPlace(stack[index]->toTensor());
  } else {
    return Parameter<T>::read(*stack[index]);
  }
}

// What the tensors of a call say about who should run it.
struct Survey {
  bool is_large = false;
  bool is_any_permuted = false;

  template <typename T>
  void add(const EValue& value, const Threshold& threshold) {
    constexpr bool kIsOutput = std::is_same_v<T, Output>;
    if constexpr (std::is_base_of_v<StridedTensor, T> || std::is_same_v<T, std::optional<StridedTensor>>) {
      if (!value.isTensor()) return;
      const bool is_gauge = kIsOutput == (threshold.gauge == Threshold::kOutput);
      is_large |= is_gauge && value.toTensor().numel() >= threshold.elements;
      is_any_permuted |= is_permuted(value.toTensor());
    } else if constexpr (std::is_same_v<T, Tensors> || std::is_same_v<T, OptionalTensors> ||
                         std::is_same_v<T, OutputList>) {
      is_any_permuted |= any_tensor(value, is_permuted);
    }
  }
};

template <typename T>
constexpr bool kIsOutputOrList = std::is_same_v<T, Output> || std::is_same_v<T, OutputList>;

template <auto Function, typename = decltype(Function)>
struct Unboxed;

template <auto Function, typename... Parameters>
struct Unboxed<Function, bool (*)(Parameters...)> {
  static bool run(Stack stack, const Threshold& threshold, DimOrderRule dim_orders) {
    constexpr size_t kResult = sizeof...(Parameters);
    if (stack.size() != kResult + 1 ||
        !run_if_wanted(stack, threshold, dim_orders, std::index_sequence_for<Parameters...>())) {
      return false;
    }
    // The result's slot already repeats the outputs. An operator that has none returns its first argument.
    if constexpr (!(kIsOutputOrList<std::decay_t<Parameters>> || ...)) *stack[kResult] = *stack[0];
    return true;
  }

  template <size_t... Index>
  static bool run_if_wanted(Stack stack, const Threshold& threshold, DimOrderRule dim_orders,
                            std::index_sequence<Index...> indices) {
    Survey survey;
    (survey.add<std::decay_t<Parameters>>(*stack[Index], threshold), ...);
    // Some stock kernels accept a permuted tensor and then read it as row-major. So the size does not count here, or
    // small tensors would get that wrong result.
    if (survey.is_any_permuted) return dim_orders(stack) && unbox(stack, nullptr, indices);
    return (survey.is_large || threshold.elements == 0) && unbox(stack, threshold.condition, indices);
  }

  // Kept out of line, so that a small call does not pay for this frame on its way to the stock kernel.
  template <size_t... Index>
  [[gnu::noinline]] static bool unbox(Stack stack, bool (*condition)(Stack),
                                      std::index_sequence<Index...> /*indices*/) {
    const Stack arguments(stack.data(), sizeof...(Index));
    return (accepts_argument<std::decay_t<Parameters>>(arguments, Index) && ...) && (!condition || condition(stack)) &&
           Function(read_argument<std::decay_t<Parameters>>(stack, Index)...);
  }
};

template <auto Function>
constexpr Operator row(const char* name, Threshold threshold, DimOrderRule dim_orders = row_major_only) {
  return {name, Unboxed<Function>::run, threshold, dim_orders};
}

// The stock kernels of all elementwise operators accept tensors that are all channels-last.
template <auto Function>
constexpr Operator elementwise(const char* name, Threshold threshold) {
  return row<Function>(name, threshold, all_channels_last);
}

}  // namespace lanewise::et
