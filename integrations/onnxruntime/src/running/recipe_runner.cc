#include "running/recipe_runner.h"

#include <algorithm>

namespace lanewise_ep {

void RecipeRunner::run(const std::vector<Input>& inputs, Host& host) {
  std::unique_ptr<FittedRecipe> fitted = take_fitted(inputs);
  fitted->run(inputs, host);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(fitted));
}

// A few sets of shapes, which may come in turn, each keep their operators. For any further ones, those are reshaped.
std::unique_ptr<FittedRecipe> RecipeRunner::take_fitted(const std::vector<Input>& inputs) {
  constexpr size_t kMostKept = 4;
  const auto take_newest = [&](bool (FittedRecipe::*suits)(const std::vector<Input>&) const) {
    std::unique_ptr<FittedRecipe> taken;
    const auto found =
        std::find_if(idle_.rbegin(), idle_.rend(), [&](const auto& idle) { return (*idle.*suits)(inputs); });
    if (found == idle_.rend()) return taken;
    taken = std::move(*found);
    idle_.erase(std::next(found).base());
    return taken;
  };
  std::unique_ptr<FittedRecipe> fitted;
  {
    const std::lock_guard lock(mutex_);
    fitted = take_newest(&FittedRecipe::fits);
    if (fitted) return fitted;
    if (idle_.size() >= kMostKept) {
      fitted = take_newest(&FittedRecipe::can_resize_to);
      if (!fitted) idle_.erase(idle_.begin());
    }
  }
  if (fitted) {
    fitted->resize_to(inputs);
    return fitted;
  }
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const Input& input : inputs) shapes.push_back(input.shape());
  return std::make_unique<FittedRecipe>(recipe_, std::move(shapes));
}

}  // namespace lanewise_ep
