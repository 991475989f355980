// The kernel that the runtime calls in the place of a group of nodes.
#pragma once

#include "provider/kernel.h"

namespace lanewise_ep {

class GroupKernel : public OrtNodeComputeInfo {
 public:
  // The group is a graph of its own, and fused_node is what stands for it in the model.
  GroupKernel(const Ort::ConstGraph& group, const Ort::ConstNode& fused_node, uint32_t flags);

 private:
  Kernel kernel_;
};

}  // namespace lanewise_ep
