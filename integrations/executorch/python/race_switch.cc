// Lets the package's command switch a method that is already loaded between the stock kernels and Lanewise's, and watch
// them. Both sides of a race then have the same weights and caches at the same addresses. _switch.py mirrors the types.
#include <array>
#include <chrono>
#include <utility>

#include "integrations/executorch/src/registry.h"
#include "lanewise/executorch.h"

namespace lanewise::et {
namespace {

using executorch::runtime::Kernel;
using executorch::runtime::KernelRuntimeContext;
using executorch::runtime::OpFunction;

enum Mode : int32_t { kStock, kLanewise, kCount, kTime };

struct Tally {
  const char* name;
  uint64_t claimed, too_small, not_taken;  // Calls in mode kCount, of an operator that Lanewise has.
  double seconds;                          // In mode kTime.
};

struct Sides {
  OpFunction stock, ours;
  const Operator* row;
};

constexpr size_t kMostKernels = 1024;
std::array<Tally, kMostKernels> tallies;
std::array<Sides, kMostKernels> sides;
Mode mode = kStock;

void count(size_t index, KernelRuntimeContext& context, Stack stack) {
  const Operator* row = sides[index].row;
  Tally& tally = tallies[index];
  if (row != nullptr && row->run(stack, row->threshold)) {
    tally.claimed++;
  } else if (row != nullptr && row->run(stack, kAnySize)) {
    tally.too_small++;
  } else {
    tally.not_taken += row != nullptr;
    sides[index].stock(context, stack);
  }
}

[[gnu::noinline]] void dispatch(size_t index, KernelRuntimeContext& context, Stack stack) {
  if (mode == kStock) return sides[index].stock(context, stack);
  if (mode == kLanewise) return sides[index].ours(context, stack);
  if (mode == kCount) return count(index, context, stack);
  const auto start = std::chrono::steady_clock::now();
  sides[index].ours(context, stack);
  tallies[index].seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// As in registry.cc, a kernel is a bare function, so only an entry point of its own can tell it its index.
template <size_t... Index>
constexpr std::array<OpFunction, sizeof...(Index)> switches(std::index_sequence<Index...> /*indices*/) {
  return {[](KernelRuntimeContext& context, Stack stack) { dispatch(Index, context, stack); }...};
}

}  // namespace

// Puts a switch in front of each kernel of a registry that Lanewise has not yet taken over. Returns how many tallies
// there are, or 0 if there would be too many.
extern "C" LW_API size_t lanewise_install_switches() {
  static constexpr auto kSwitches = switches(std::make_index_sequence<kMostKernels>());
  const auto stock = executorch::runtime::get_registered_kernels();
  if (stock.size() >= kMostKernels) return 0;
  for (size_t i = 0; i < stock.size(); i++) sides[i].stock = stock[i].op_;
  lw_executorch_register();
  const auto registry = executorch::runtime::get_registered_kernels();
  for (size_t i = 0; i < registry.size(); i++) {
    auto& kernel = const_cast<Kernel&>(registry[i]);
    if (i >= stock.size()) sides[i].stock = kernel.op_;  // Lanewise's own operator has no other kernel.
    sides[i].ours = std::exchange(kernel.op_, kSwitches[i]);
    sides[i].row = kernel.kernel_key_.is_fallback() ? find_operator(kernel.name_) : nullptr;
    tallies[i].name = kernel.name_;
  }
  return registry.size();
}

extern "C" LW_API void lanewise_switch_to(Mode next) { mode = next; }
extern "C" LW_API Tally* lanewise_tallies() { return tallies.data(); }

}  // namespace lanewise::et
