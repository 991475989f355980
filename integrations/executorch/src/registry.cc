// Puts the tables' kernels in front of the stock ones.
#include "integrations/executorch/src/registry.h"

#include <array>
#include <mutex>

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

}  // namespace

const Operator* find_operator(std::string_view name) {
  for (const Operators& family : {kUnary, kBinary, kSelect, kReduce, kNorm, kCopy, kAssemble, kIndex, kQuantize}) {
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
  lanewise::et::take_over({kernels.data(), kernels.size()});
  return kernels;
}

// Lanewise cannot simply register its kernels: ExecuTorch aborts on a second kernel of one name, unless that has a key.
// A key spells out the type and dim order of every tensor, so it would take far more keys than the registry's 2,000
// slots. The entries are changed in place instead. That is sound because the array itself is not const, only this
// accessor's result is.
size_t lw_executorch_register() {
  const auto registry = executorch::runtime::get_registered_kernels();
  return lanewise::et::take_over({const_cast<executorch::runtime::Kernel*>(registry.data()), registry.size()});
}
