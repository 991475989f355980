// Makes valid random calls of each operator, for the tests and for the race against the stock kernels.
#pragma once

#include <random>

#include "integrations/executorch/test/frame.h"

namespace lanewise::et::test {

const std::vector<ScalarType>& every_type();

// The choices of one call.
struct Draw {
  std::mt19937_64 random;
  List shape;  // Of the main input, with a rank of at least 1.
  ScalarType type;
  bool has_special_values;  // NaN, infinities and zeros.

  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(random() % (high - low + 1)); }
  bool one_in(int64_t n) { return between(1, n) == 1; }
  template <typename Item>
  Item among(const std::vector<Item>& items) {
    return items[random() % items.size()];
  }
  List permutation(size_t size);
};

// Floats lie in [-4, 4], and one in eight is a multiple of 0.5, so that there are ties.
TensorSpec input(Draw& d, ScalarType type, const List& sizes);

struct Case {
  std::string name;
  std::vector<ScalarType> types;
  Arguments (*make)(Draw&);
  // The stock kernel and Lanewise may differ by this many epsilons of the output's type, times the result's magnitude
  // plus `cancellation`. That stands for the terms of a sum, which may be larger than the sum.
  double epsilons = 0, cancellation = 0;
};

const std::vector<Case>& cases();
std::vector<Case> cache_cases();  // The part of those that writes caches and attends to them.

}  // namespace lanewise::et::test
