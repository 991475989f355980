// Runs a group of nodes on the tensors and the threads that the runtime provides.
#pragma once

#include <memory>
#include <vector>

#include "matching/graph.h"
#include "provider/cpu_fallback.h"
#include "provider/runtime.h"
#include "running/runner.h"

namespace lanewise_ep {

// Each run checks its tensors against what its Runner takes for granted, and goes to the CpuFallback if they differ.
class Kernel {
 public:
  // The names are those of the inputs and the outputs, in the order in which the runtime numbers them. The flags are
  // for its fused graphs.
  Kernel(Graph group, const std::vector<std::string>& input_names, const std::vector<std::string>& output_names,
         uint32_t flags);

  // Many threads may be in here at once, with different shapes.
  void compute(OrtKernelContext* context);

 private:
  const Graph group_;  // As the model has it, with no pattern folded.
  CpuFallback fallback_;
  std::unique_ptr<Runner> runner_;
  std::vector<Port> inputs_, outputs_;  // The runner's, in its order.
  std::vector<Port> parameters_;        // The constants whose values may be built into the runner.
};

}  // namespace lanewise_ep
