#include "provider/in_place_kernels.h"

#include "matching/lowering.h"
#include "provider/kernel.h"
#include "provider/read_graph.h"

namespace lanewise_ep {
namespace {

// Each has one input and one output, whose type its schema calls T. Whatever the shape, it takes one FusedLoop, which
// can write over its input.
constexpr struct {
  const char *domain, *op;
} kOperators[] = {{"", "Softmax"}, {"", "LogSoftmax"}, {"", "Gelu"}, {"com.microsoft", "Gelu"}};

class InPlaceKernel : public OrtKernelImpl {
 public:
  InPlaceKernel(const Ort::ConstKernelInfo& node, uint32_t graph_flags)
      : OrtKernelImpl{}, kernel_(read_single_node(node), {node.GetInputName(0)}, {node.GetOutputName(0)}, graph_flags) {
    ort_version_supported = kApiVersion;
    Compute = [](OrtKernelImpl* self, OrtKernelContext* context) noexcept {
      return guarded([&] { static_cast<InPlaceKernel*>(self)->kernel_.compute(context); });
    };
    Release = [](OrtKernelImpl* self) noexcept { delete static_cast<InPlaceKernel*>(self); };
  }

 private:
  Kernel kernel_;
};

OrtStatus* create_kernel(void* flags, const OrtKernelInfo* node, OrtKernelImpl** kernel) {
  return guarded([&] { *kernel = new InPlaceKernel(Ort::ConstKernelInfo(node), *static_cast<uint32_t*>(flags)); });
}

const OrtDataType* tensor_of(ONNXTensorElementDataType element) {
  const OrtDataType* type = nullptr;
  Ort::ThrowOnError(Ort::GetEpApi().GetTensorDataType(element, &type));
  return type;
}

}  // namespace

Ort::KernelRegistry in_place_kernels(uint32_t* flags) {
  const std::vector<const OrtDataType*> floats = {tensor_of(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT),
                                                  tensor_of(ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16)};
  Ort::KernelRegistry registry;
  for (const auto& [domain, op] : kOperators) {
    const Ort::KernelDef definition = Ort::KernelDefBuilder()
                                          .SetExecutionProvider(kProviderName)
                                          .SetDomain(domain)
                                          .SetOperatorType(op)
                                          .SetSinceVersion(1, kNewestOpset)
                                          .AddTypeConstraint("T", floats)
                                          .AddInputOutputMutableAlias(0, 0)
                                          .Build();
    Ort::ThrowOnError(registry.AddKernel(definition, create_kernel, flags));
  }
  return registry;
}

}  // namespace lanewise_ep
