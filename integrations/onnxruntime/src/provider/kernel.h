// Runs a group of nodes on the tensors and the threads that the runtime provides.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "matching/graph.h"
#include "provider/cpu_fallback.h"
#include "provider/runtime.h"
#include "running/fitted_recipe.h"

namespace lanewise_ep {

// A tensor's shape, in the runtime's own memory.
struct Dims {
  const int64_t* sizes;
  size_t rank;

  bool operator==(const Shape& shape) const { return std::equal(sizes, sizes + rank, shape.begin(), shape.end()); }
};

// Each run checks its tensors against what the recipe takes for granted, and goes to the CpuFallback if they differ.
class Kernel {
 public:
  // The names are those of the inputs and the outputs, in the order in which the runtime numbers them.
  Kernel(Graph group, const std::vector<std::string>& input_names, const std::vector<std::string>& output_names);

  // Many threads may be in here at once, with different shapes.
  void compute(OrtKernelContext* context);

 private:
  std::unique_ptr<FittedRecipe> take_fitted(const std::vector<Dims>& inputs);

  const Graph group_;  // As the model has it, with no pattern folded.
  Recipe recipe_;
  std::vector<Port> inputs_, outputs_;  // The recipe's, in its order.
  std::vector<Port> parameters_;        // The constants whose values may be built into the recipe.
  CpuFallback fallback_;

  // A FittedRecipe serves one run at a time, so each run takes one out of this list, and puts one back when it ends.
  // The list therefore grows only to the number of runs that have been under way at once.
  std::mutex mutex_;
  std::vector<std::unique_ptr<FittedRecipe>> idle_;
};

}  // namespace lanewise_ep
