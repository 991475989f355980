#include "provider/group_kernel.h"

#include <algorithm>
#include <stdexcept>

#include "matching/folding.h"
#include "matching/lowering.h"
#include "provider/read_graph.h"

namespace lanewise_ep {
namespace {

std::vector<size_t> indices_among(const std::vector<Ort::ConstValueInfo>& tensors, const Graph& graph,
                                  const std::vector<ValueId>& values) {
  std::vector<size_t> indices;
  for (const ValueId value : values) {
    const std::string& name = graph.values[value].name;
    const auto found = std::find_if(tensors.begin(), tensors.end(), [&](const Ort::ConstValueInfo& tensor) {
      return tensor && tensor.GetName() == name;
    });
    if (found == tensors.end()) throw std::logic_error("the fused node lacks the tensor " + name);
    indices.push_back(found - tensors.begin());
  }
  return indices;
}

Kernel compile(const Ort::ConstGraph& group, const Ort::ConstNode& fused_node) {
  Graph graph = read_graph(group);
  fold_patterns(graph);
  Lowered lowered = lower(graph, graph.live_nodes());
  return {std::move(lowered.recipe), indices_among(fused_node.GetInputs(), graph, lowered.inputs),
          indices_among(fused_node.GetOutputs(), graph, lowered.outputs)};
}

}  // namespace

GroupKernel::GroupKernel(const Ort::ConstGraph& group, const Ort::ConstNode& fused_node)
    : OrtNodeComputeInfo{}, kernel_(compile(group, fused_node)) {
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
