// What precision compare reports, one pair at a time.
#pragma once

#include <lanewise.h>

#include <optional>

#include "test/support/tensor.h"

namespace lanewise::test {

// For real formats. No tolerance compares the stored bits.
lw_compare_report reference_report(const Tensor& golden, const Tensor& actual,
                                   const std::optional<lw_tolerance>& tolerance);

}  // namespace lanewise::test
