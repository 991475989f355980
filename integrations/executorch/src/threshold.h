// Which calls Lanewise runs faster than the stock kernel. bench/race_kernels.cc measures that.
#pragma once

#include <cstddef>

#include <executorch/runtime/kernel/thread_parallel_interface.h>

#include "integrations/executorch/src/arguments.h"

namespace lanewise::et {

// Lanewise plans its loops on every call, which costs more than a stock kernel spends on a small tensor.
struct Threshold {
  // Whose elements are counted. With dynamic shapes, an output still has the size of the call before, so that call
  // would decide who runs this one. Only operators that give the stock kernel's very bits may thus go by their output.
  enum Gauge { kLargestInput, kOutput };

  ptrdiff_t elements;
  Gauge gauge = kLargestInput;
  bool (*condition)(Stack) = nullptr;  // A further test, which may assume that each argument is of its kind.

  constexpr Threshold of_output() const { return {elements, kOutput, condition}; }
  constexpr Threshold only_if(bool (*holds)(Stack)) const { return {elements, gauge, holds}; }
};

constexpr Threshold kAnySize = {0};

// These are named for the stock kernel's loop: the slower that is, the sooner Lanewise wins.
constexpr Threshold kSlowLoop = {128};  // It calls a function for each element, for its value or its address.
constexpr Threshold kScalarLoop = {1024};
constexpr Threshold kVectorLoop = {8192};

// One thread cannot beat memcpy, and several do so only on a large tensor.
template <size_t Argument>
bool threads_pay_for(Stack stack) {
  constexpr size_t kLeastBytes = 1 << 20;
  return stack[Argument]->toTensor().nbytes() >= kLeastBytes && executorch::extension::get_thread_count() > 1;
}

template <size_t OutputArgument>
constexpr Threshold kMemcpy = {1 << 17, Threshold::kOutput, threads_pay_for<OutputArgument>};

inline bool is_last_axis(const EValue& dim, const EValue& tensor) {
  return dim.toInt() == -1 || dim.toInt() == tensor.toTensor().dim() - 1;
}

// A stock kernel that slices or joins along the last axis calls memcpy for each row, which is slow for short ones.
inline bool has_short_rows(const EValue& tensor) {
  const auto sizes = tensor.toTensor().sizes();
  return !sizes.empty() && sizes.back() <= 4;
}

}  // namespace lanewise::et
