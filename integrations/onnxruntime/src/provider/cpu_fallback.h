// A provider must claim nodes when the model loads, and cannot give them back when a run brings tensors that it did not
// expect. So that such a run still gets the CPU provider's result, or its error, this runs the group's original nodes
// in a small session of their own, which has only that provider.
#pragma once

#include <mutex>
#include <vector>

#include "matching/graph.h"
#include "provider/runtime.h"

namespace lanewise_ep {

// A value of a group, and its number among the inputs, or among the outputs, that the runtime gives the kernel.
struct Port {
  ValueId value;
  size_t index;
};

class CpuFallback {
 public:
  // Keeps a reference to the group. Nothing else is made until the first run.
  CpuFallback(const Graph& group, std::vector<Port> inputs, std::vector<Port> outputs);

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

  // The first run logs the reason as a warning. Many threads may be in here at once.
  void compute(const Ort::KernelContext& context, const char* reason);

 private:
  Ort::Session& session(const Ort::KernelContext& context, const char* reason);

  const Graph& group_;
  const std::vector<Port> inputs_, outputs_;
  std::vector<Port> fetched_;  // What the session is asked for.
  std::mutex mutex_;
  Ort::Session session_{nullptr};
};

}  // namespace lanewise_ep
