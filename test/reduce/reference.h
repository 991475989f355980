// What a reduction gives, found one output at a time.
#pragma once

#include <lanewise.h>

#include "test/support/family_calls.h"
#include "test/support/tensor.h"

namespace lanewise::test {

bool is_valid(lw_reduce_kind kind, lw_datatype input, lw_datatype output);

// False for the kinds that refuse to reduce no elements.
bool reduces_nothing(lw_reduce_kind kind);

// The expected output, dense. A sum or mean of reals is only bounded, so it is the library's F32 result for those
// values alone in a dense row, with 16-bit floats widened first. That result is checked here, and a miss throws.
Tensor reference(const ReduceCall& call);

}  // namespace lanewise::test
