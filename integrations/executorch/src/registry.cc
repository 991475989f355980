// Puts the tables' kernels in front of the stock ones.
#include "integrations/executorch/src/registry.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include <executorch/runtime/kernel/kernel_runtime_context.h>

#include "lanewise/executorch.h"

namespace lanewise::et {
namespace {

using executorch::runtime::Kernel;
using executorch::runtime::KernelRuntimeContext;
using executorch::runtime::OpFunction;

// ExecuTorch calls a kernel through a bare function pointer, with no argument that says which operator is meant. So
// each operator gets an entry point of its own, entry_point<i>, which finds its row and its stock kernel in
// bindings[i]. A binding never changes once its entry point is handed out, so the entry points need no lock.
struct Binding {
  Operator row;
  OpFunction stock;
};

constexpr size_t kMostOperators = 160;
// These two are constant-initialized, because autoregister.cc gets here during static initialization.
std::array<Binding, kMostOperators> bindings{};
std::mutex bindings_mutex;

template <size_t Index>
void entry_point(KernelRuntimeContext& context, Stack stack) {
  const Binding& binding = bindings[Index];
  if (!binding.row.run(stack, binding.row.threshold)) binding.stock(context, stack);
}

template <size_t... Index>
constexpr std::array<OpFunction, sizeof...(Index)> entry_points(std::index_sequence<Index...> /*indices*/) {
  return {entry_point<Index>...};
}

constexpr auto kEntryPoints = entry_points(std::make_index_sequence<kMostOperators>());

// Returns whether Lanewise serves the kernel now. A kernel that is registered with a key was written for certain types
// and dim orders, and is left alone.
bool take_over(Kernel& kernel) {
  const Operator* row = kernel.kernel_key_.is_fallback() ? find_operator(kernel.name_) : nullptr;
  if (row == nullptr) return false;
  for (size_t i = 0; i < kMostOperators; i++) {
    if (bindings[i].stock == nullptr) bindings[i] = {*row, kernel.op_};
    if (bindings[i].row.name == row->name) {
      kernel.op_ = kEntryPoints[i];
      return true;
    }
  }
  return false;
}

size_t take_over(executorch::runtime::Span<Kernel> kernels) {
  lw_isa_name();  // Choosing the ISA may allocate, which a kernel may not.
  const std::lock_guard lock(bindings_mutex);
  size_t served = 0;
  for (Kernel& kernel : kernels) served += take_over(kernel);
  return served;
}

// Stands in for the stock kernel of Lanewise's own operator, and so gets the calls that Lanewise does not take.
void refuse(KernelRuntimeContext& context, Stack /*stack*/) {
  ET_LOG(Error,
         "%s takes row-major tensors that are not empty, whose shapes and types fit together, and a positive scale. "
         "A causal call needs at least as many keys as queries.",
         kOwnOperator);
  context.fail(executorch::runtime::Error::InvalidArgument);
}

bool has_own_operator(executorch::runtime::Span<const Kernel> kernels) {
  return std::any_of(kernels.begin(), kernels.end(),
                     [](const Kernel& kernel) { return kernel.name_ == std::string_view(kOwnOperator); });
}

// ExecuTorch aborts on a kernel for which its registry has no slot, and does not say how many are free. A selective
// build has just enough for its own kernels. A full one has 2,000, and is known by holding over 200 kernels.
void add_own_operator_if_there_is_room() {
  constexpr size_t kMostSelectedKernels = 200;
  static std::atomic<bool> is_added = false;
  const auto registry = executorch::runtime::get_registered_kernels();
  if (registry.size() > kMostSelectedKernels && !has_own_operator(registry) && !is_added.exchange(true)) {
    static_cast<void>(executorch::runtime::register_kernel(Kernel(kOwnOperator, refuse)));
  }
}

}  // namespace

const Operator* find_operator(std::string_view name) {
  for (const Operators& family :
       {kUnary, kBinary, kSelect, kReduce, kNorm, kCopy, kAssemble, kIndex, kQuantize, kCache, kAttention}) {
    for (const Operator& row : family) {
      if (name == row.name) return &row;
    }
  }
  return nullptr;
}

}  // namespace lanewise::et

std::vector<executorch::runtime::Kernel> lw::executorch_kernels() {
  const auto registry = executorch::runtime::get_registered_kernels();
  std::vector<executorch::runtime::Kernel> kernels(registry.begin(), registry.end());
  if (!lanewise::et::has_own_operator(registry)) kernels.emplace_back(lanewise::et::kOwnOperator, lanewise::et::refuse);
  lanewise::et::take_over({kernels.data(), kernels.size()});
  return kernels;
}

// Lanewise cannot simply register its kernels: ExecuTorch aborts on a second kernel of one name, unless that has a key.
// A key spells out the type and dim order of every tensor, so it would take far more keys than the registry's 2,000
// slots. The entries are changed in place instead. That is sound because the array itself is not const, only this
// accessor's result is.
size_t lw_executorch_register() {
  lanewise::et::add_own_operator_if_there_is_room();
  const auto registry = executorch::runtime::get_registered_kernels();
  return lanewise::et::take_over({const_cast<executorch::runtime::Kernel*>(registry.data()), registry.size()});
}
