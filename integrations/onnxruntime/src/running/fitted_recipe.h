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

  // The tensors are the inputs and then the outputs, all dense. They may overlap in any way: the result is as if all
  // inputs were read first, and the outputs then written in their order.
  void run(std::vector<std::byte*> tensors, const lw_executor* executor);

 private:
  struct Extent {
    uintptr_t begin, end;
    size_t tensor;
  };

  bool has_harmful_overlap(const std::vector<std::byte*>& tensors);
  void run_loops(std::vector<std::byte*> tensors, const lw_executor* executor);

  std::vector<Shape> input_shapes_, output_shapes_;
  std::vector<size_t> tensor_bytes_;
  std::vector<Extent> extents_;  // Only has_harmful_overlap uses it. It is a member to spare each run an allocation.
  std::vector<FusedLoop> loops_;
  size_t scratch_bytes_ = 0;  // For results that go from one loop to another.
};

}  // namespace lanewise_ep
