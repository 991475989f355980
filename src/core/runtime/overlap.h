// Whether two tensors share memory.
#pragma once

#include "src/core/runtime/tensor.h"

namespace lanewise {

// Whether some byte belongs to an element of both. Neither may be empty. Deciding that for any two sets of strides is a
// knapsack problem, so the search gives up after some thousands of steps, with false. Views of one array take a few.
bool share_a_byte(const Tensor& a, const void* a_data, const Tensor& b, const void* b_data);

}  // namespace lanewise
