// Checks that a bad N-d call is refused alike by its steps and by its one-shot.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstdint>
#include <string_view>

#include "test/support/nd_call.h"

namespace lanewise::test {

// kOneShot is for a fault in an argument that the steps do not take.
enum class Step : uint8_t { kCreate, kReshape, kSetup, kOneShot };

// The earlier steps succeed. This step and the one-shot return `status` and write nothing, and their messages name the
// call and `argument`.
testing::AssertionResult refuses(const NdCall& call, const Arguments& given, Step step, std::string_view argument,
                                 lw_status status = lw_status_invalid_parameter);
testing::AssertionResult refuses(const NdCall& call, Step step, std::string_view argument,
                                 lw_status status = lw_status_invalid_parameter);

// Spoils a valid call in each way that any family must refuse: unknown flags, an executor with no function, and for
// each tensor a bad format, layout or pointer. No tensor may be empty.
void expect_common_refusals(NdCall& call);

}  // namespace lanewise::test
