// Repeats one computation in each setting that must not change its result, so that its reference is computed once.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <functional>

namespace lanewise::test {

// Stands in for lw_run_operator.
using Runner = std::function<lw_status(lw_operator_t)>;

inline lw_status run_here(lw_operator_t op) { return lw_run_operator(op, nullptr); }

using OneShot = std::function<lw_status(const lw_executor*)>;

// Calls `compute`, which creates an operator and runs it with its argument, and then `check`. On each ISA it does so
// on the calling thread, on a pool, and with low thresholds on a host's executor. The best ISA also runs in an unusual
// floating-point mode, and through `one_shot` if there is one. Stops at the first failure, and names its setting.
testing::AssertionResult on_every_path(const std::function<lw_status(const Runner&)>& compute,
                                       const std::function<testing::AssertionResult()>& check,
                                       const OneShot& one_shot = nullptr);

// How many tasks on_every_path's executor has run so far.
size_t tasks_run_on_every_path();

}  // namespace lanewise::test
