// Runs a recipe on whatever shapes come.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "running/fitted_recipe.h"
#include "running/runner.h"

namespace lanewise_ep {

class RecipeRunner : public Runner {
 public:
  explicit RecipeRunner(Recipe recipe) : recipe_(std::move(recipe)) {}

  void run(const std::vector<Input>& inputs, Host& host) override;

 private:
  std::unique_ptr<FittedRecipe> take_fitted(const std::vector<Input>& inputs);

  const Recipe recipe_;

  // A FittedRecipe serves one run at a time, so each run takes one out of this list, and puts it back when it ends.
  std::mutex mutex_;
  std::vector<std::unique_ptr<FittedRecipe>> idle_;
};

}  // namespace lanewise_ep
