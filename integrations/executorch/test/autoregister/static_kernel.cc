// Registers a tanh as ExecuTorch's generated code does, from a static initializer. It writes nothing, so any result
// comes from Lanewise.
#include <executorch/runtime/kernel/operator_registry.h>

namespace {

using namespace executorch::runtime;

void write_nothing(KernelRuntimeContext& /*context*/, Span<EValue*> /*stack*/) {}

[[maybe_unused]] const Error registered = register_kernel(Kernel("aten::tanh.out", write_nothing));

}  // namespace
