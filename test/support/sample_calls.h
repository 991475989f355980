// Calls of every family with a one-shot, for the rules that all must keep.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "test/support/nd_call.h"

namespace lanewise::test {

// Most work on rows x columns elements. Their mixed types and transposed layouts ask for as many buffers as can be.
// The calls share their inputs, and each has outputs of its own.
std::vector<std::unique_ptr<NdCall>> sample_calls(size_t rows, size_t columns);

}  // namespace lanewise::test
