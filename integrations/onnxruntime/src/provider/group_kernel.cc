#include "provider/group_kernel.h"

#include "provider/read_graph.h"

namespace lanewise_ep {
namespace {

std::vector<std::string> names_of(const std::vector<Ort::ConstValueInfo>& tensors) {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const Ort::ConstValueInfo& tensor : tensors) names.push_back(tensor ? tensor.GetName() : "");
  return names;
}

}  // namespace

GroupKernel::GroupKernel(const Ort::ConstGraph& group, const Ort::ConstNode& fused_node, uint32_t flags)
    : OrtNodeComputeInfo{},
      kernel_(read_graph(group), names_of(fused_node.GetInputs()), names_of(fused_node.GetOutputs()), flags) {
  ort_version_supported = kApiVersion;
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) {
    return guarded([&] { *state = nullptr; });
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return guarded([&] { static_cast<GroupKernel*>(self)->kernel_.compute(context); });
  };
}

}  // namespace lanewise_ep
