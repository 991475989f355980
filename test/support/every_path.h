// Repeats one computation in each setting that must not change its result, so that its reference is computed once.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <functional>

namespace lanewise::test {

// Stands in for lw_run_operator.
using Runner = std::function<lw_status(lw_operator_t)>;

inline lw_status run_here(lw_operator_t op) { return lw_run_operator(op, nullptr); }

// Calls `compute`, which creates an operator and runs it with its argument, and then `check`. On each ISA it does so
// on the calling thread and on a pool. The best ISA also runs on a host's executor, in an unusual floating-point mode.
// Stops at the first failure, and names its setting.
testing::AssertionResult on_every_path(const std::function<lw_status(const Runner&)>& compute,
                                       const std::function<testing::AssertionResult()>& check);

}  // namespace lanewise::test
