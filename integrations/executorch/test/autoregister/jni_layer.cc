// Stands for ExecuTorch's JNI layer, which knows nothing of Lanewise.
#include <cmath>

#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>

// Returns 0 if the registry's tanh computes one.
extern "C" int JNI_OnLoad(void* /*machine*/, void* /*reserved*/) {
  using namespace executorch::runtime;
  using namespace executorch::aten;
  float x[1024] = {0.5f}, y[1024] = {};
  SizesType size = 1024;
  DimOrderType order = 0;
  StridesType stride = 1;
  TensorImpl x_impl(ScalarType::Float, 1, &size, x, &order, &stride),
      y_impl(ScalarType::Float, 1, &size, y, &order, &stride);
  EValue in{Tensor(&x_impl)}, out{Tensor(&y_impl)};
  EValue* stack[] = {&in, &out, &out};
  KernelRuntimeContext context;
  get_op_function_from_registry("aten::tanh.out").get()(context, {stack, 3});
  return std::abs(y[0] - std::tanh(0.5)) < 1e-6 ? 0 : 1;
}
