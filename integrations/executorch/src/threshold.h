// Which calls Lanewise runs faster than the stock kernel. bench/race_kernels.cc measures that.
#pragma once

#include <cstddef>

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/span.h>
#include <executorch/runtime/kernel/thread_parallel_interface.h>

namespace lanewise::et {

using executorch::runtime::EValue;
using Stack = executorch::runtime::Span<EValue*>;

// Lanewise plans its loops on every call, which costs more than a stock kernel spends on a small tensor.
struct Threshold {
  // A dynamic output still has the size of the call before, so only exact kernels go by it: the results of the others
  // would depend on that call.
  enum Gauge { kLargestInput, kOutput };

  ptrdiff_t elements;
  Gauge gauge = kLargestInput;
  bool (*condition)(Stack) = nullptr;  // What must hold besides. The arguments' types are checked by then.

  constexpr Threshold of_output() const { return {elements, kOutput, condition}; }
  constexpr Threshold only_if(bool (*holds)(Stack)) const { return {elements, gauge, holds}; }
};

// These are named for what the stock kernel does.
constexpr Threshold kSlowLoop = {128};  // Of the C library, or to find the element's address.
constexpr Threshold kScalarLoop = {1024};
constexpr Threshold kVectorLoop = {8192};

// One thread cannot beat memcpy, and several do so only on a large tensor.
template <size_t Argument>
bool threads_pay_for(Stack stack) {
  constexpr size_t kLeastBytes = 1 << 20;
  return stack[Argument]->toTensor().nbytes() >= kLeastBytes && executorch::extension::get_thread_count() > 1;
}

// `Output` is the place of the output among the arguments.
template <size_t Output>
constexpr Threshold kMemcpy = {1 << 17, Threshold::kOutput, threads_pay_for<Output>};

inline bool is_last_axis(const EValue& dim, const EValue& tensor) {
  return dim.toInt() == -1 || dim.toInt() == tensor.toTensor().dim() - 1;
}

// Along the last axis, a stock kernel may come down to a memcpy for every few elements.
inline bool has_short_rows(const EValue& tensor) {
  const auto sizes = tensor.toTensor().sizes();
  return !sizes.empty() && sizes.back() <= 4;
}

}  // namespace lanewise::et
