// The fused operators that compute a recipe for given shapes of its inputs. Like them, it serves one run at a time.
#pragma once

#include <vector>

#include "running/fused_loop.h"
#include "running/recipe.h"

namespace lanewise_ep {

class FittedRecipe {
 public:
  // Throws std::invalid_argument if the shapes do not suit the recipe.
  FittedRecipe(const Recipe& recipe, std::vector<Shape> input_shapes);

  const std::vector<Shape>& input_shapes() const { return input_shapes_; }
  const std::vector<Shape>& output_shapes() const { return output_shapes_; }
  size_t loop_count() const { return loops_.size(); }

  // The tensors are the inputs and then the outputs, all dense.
  void run(std::vector<std::byte*> tensors, const lw_executor* executor);

 private:
  std::vector<Shape> input_shapes_, output_shapes_;
  std::vector<FusedLoop> loops_;
  size_t scratch_bytes_ = 0;  // For results that go from one loop to another.
};

}  // namespace lanewise_ep
