// Runs a recipe on the tensors and the threads that the runtime gives a node.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "provider/runtime.h"
#include "running/fitted_recipe.h"

namespace lanewise_ep {

class Kernel {
 public:
  // The indices say which of the node's inputs and outputs are the recipe's.
  Kernel(Recipe recipe, std::vector<size_t> input_indices, std::vector<size_t> output_indices)
      : recipe_(std::move(recipe)),
        input_indices_(std::move(input_indices)),
        output_indices_(std::move(output_indices)) {}

  // Many threads may be in here at once, with different shapes.
  void compute(OrtKernelContext* context);

 private:
  struct Dims {
    const int64_t* sizes;
    size_t rank;
  };

  std::unique_ptr<FittedRecipe> take_fitted(const std::vector<Dims>& inputs);

  const Recipe recipe_;
  const std::vector<size_t> input_indices_, output_indices_;

  // A FittedRecipe serves one run at a time, so each run takes one out of this list, and puts one back when it ends.
  // The list therefore grows only to the number of runs that have been under way at once.
  std::mutex mutex_;
  std::vector<std::unique_ptr<FittedRecipe>> idle_;
};

}  // namespace lanewise_ep
