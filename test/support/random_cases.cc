#include "test/support/random_cases.h"

#include <cstdlib>
#include <stdexcept>

#include "test/support/effort.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

Dims dims_for_seed(Random& random, int seed) {
  if (seed % 200 == 199) return random_dims(random, 150000);
  if (seed % 8 == 7) return random_dims(random, 6000);
  Dims dims = random_dims(random, random.pick<size_t>({8, 60, 400}));
  while (!dims.empty() && random.one_in(20)) dims[random.below(dims.size())] = 0;
  return dims;
}

}  // namespace

testing::AssertionResult on_random_cases(int full, int light,
                                         const std::function<testing::AssertionResult(Random&, const Dims&)>& check) {
  const char* only = std::getenv("LANEWISE_TEST_SEED");
  const int first = only != nullptr ? std::atoi(only) : 0;
  const int end = only != nullptr ? first + 1 : seed_count(full, light);
  for (int seed = first; seed < end; seed++) {
    Random random(seed);
    const Dims dims = dims_for_seed(random, seed);
    try {
      if (auto result = check(random, dims); !result) return result << "\n  seed " << seed;
    } catch (const std::runtime_error& error) {
      return testing::AssertionFailure() << error.what() << "\n  shape " << describe(dims) << ", seed " << seed;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace lanewise::test
