// The loop of a seeded random test.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "test/support/random.h"
#include "test/support/tensor.h"

namespace lanewise::test {

// Calls `check` with a random shape for each of seed_count(full, light) seeds. Most shapes are small and a few are
// empty. Each 8th takes many tiles, and each 200th many tasks. Stops at the first failure and names its seed, which
// LANEWISE_TEST_SEED then runs alone.
testing::AssertionResult on_random_cases(int full, int light,
                                         const std::function<testing::AssertionResult(Random&, const Dims&)>& check);

}  // namespace lanewise::test
