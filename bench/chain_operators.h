// Lanewise's two ways to run a chain: as one fused operator, and as an operator for each node.
#pragma once

#include <lanewise.h>

#include <functional>
#include <vector>

#include "bench/chain.h"
#include "bench/operator.h"

namespace lanewise::bench {

// An operator's steps with their arguments bound, so that they can be timed as well as taken.
struct Recipe {
  std::function<lw_status(lw_operator_t* op_out)> create;
  std::function<lw_status(lw_operator_t op)> reshape, setup;
};

std::vector<Recipe> fused_recipe(const Chain& chain);

// As a careful runtime would run the nodes: in place or in an output's buffer where that is free, with a norm's weight
// and bias in the norm, and with one dynamic quantize for Chain::output_quantized.
std::vector<Recipe> separate_recipes(const Chain& chain);

// Runs the operators in turn.
Run run_of(const std::vector<Recipe>& recipes);
// Creates, reshapes and deletes them.
Run planning_of(const std::vector<Recipe>& recipes);

}  // namespace lanewise::bench
