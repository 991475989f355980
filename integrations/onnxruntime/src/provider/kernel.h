// Runs a program on the tensors and the threads that the runtime gives a node.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "provider/runtime.h"
#include "running/fitted_recipe.h"

namespace lanewise_ep {

class Kernel {
 public:
  // The indices say which of the node's inputs and outputs are the program's.
  Kernel(Program program, std::vector<size_t> input_indices, std::vector<size_t> output_indices)
      : program_(std::move(program)),
        input_indices_(std::move(input_indices)),
        output_indices_(std::move(output_indices)) {}

  // Many threads may be in here at once, with different shapes.
  void compute(OrtKernelContext* context);

 private:
  struct Dims {
    const int64_t* sizes;
    size_t rank;
  };

  std::unique_ptr<Plan> take_plan(const std::vector<Dims>& inputs);

  const Program program_;
  const std::vector<size_t> input_indices_, output_indices_;

  // A run takes a plan from here and puts one back, so there are never more than there have been runs at once.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Plan>> idle_plans_;
};

}  // namespace lanewise_ep
