// The fused operators that compute a recipe for given shapes of its inputs, and for all shapes of the same pattern.
// Like them, it serves one run at a time.
#pragma once

#include <vector>

#include "running/fused_loop.h"
#include "running/recipe.h"
#include "running/resizing.h"
#include "running/schedule.h"

namespace lanewise_ep {

class FittedRecipe {
 public:
  // Keeps a reference to the recipe. Throws std::invalid_argument if the shapes do not suit it.
  FittedRecipe(const Recipe& recipe, std::vector<Shape> input_shapes);

  size_t loop_count() const { return loops_.size(); }
  size_t scratch_bytes() const { return scratch_bytes_; }

  bool fits(const std::vector<Input>& inputs) const { return can_resize_to(inputs) && resizing_.is_current(inputs); }

  // resize_to() reshapes the operators. If it throws, as the constructor may, this object is of no more use.
  bool can_resize_to(const std::vector<Input>& inputs) const { return resizing_.admits(inputs); }
  void resize_to(const std::vector<Input>& inputs);

  // The tensors may overlap in any way: the result is as if all inputs were read first, and the outputs then written in
  // their order.
  void run(const std::vector<Input>& inputs, Host& host);

 private:
  struct Extent {
    uintptr_t begin, end;
    size_t tensor;
  };

  void place_results(const std::vector<LoopOutline>& outlines);
  void resize();
  bool has_harmful_overlap();

  const Recipe& recipe_;
  Resizing resizing_;
  const std::vector<FormulaShapes> shapes_;   // The original ones.
  std::vector<std::optional<Place>> places_;  // Of each formula whose result is in memory.
  std::vector<FusedLoop> loops_;

  // The buffers of a run are the inputs, the outputs, and then the regions of scratch memory.
  const size_t first_output_, first_region_;
  std::vector<size_t> buffer_bytes_;
  size_t scratch_bytes_ = 0;
  std::vector<Shape> output_shapes_;

  // These are members only to spare each run their allocation.
  std::vector<std::byte*> buffers_;
  std::vector<Extent> extents_;
  Shape first_shape_, second_shape_;
};

}  // namespace lanewise_ep
