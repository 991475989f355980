// Measures how much stack a call takes, by running it on a thread whose stack has been painted.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <functional>

#include "test/support/nd_call.h"

namespace lanewise::test {

// What the header states.
inline constexpr size_t kStackBound = size_t{100} * 1024;

// False under a sanitizer, which enlarges frames or moves them off the stack.
bool can_measure_stack();

size_t stack_bytes_of(const std::function<void()>& work);

// On every ISA, as four steps and as a one-shot, whole and in tasks, the call takes no more than the header states.
testing::AssertionResult keeps_stack_bound(const NdCall& call);

}  // namespace lanewise::test
