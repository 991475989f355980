// One call to the precision compare operator.
#pragma once

#include <lanewise.h>

#include <cstdint>
#include <optional>

#include "test/support/every_path.h"
#include "test/support/tensor.h"

namespace lanewise::test {

// No tolerance compares the stored bits. `report` may be NULL.
lw_status run_comparison(const Tensor& golden, const Tensor& actual, const std::optional<lw_tolerance>& tolerance,
                         uint32_t* verdict, lw_compare_report* report, const Runner& run = run_here);

}  // namespace lanewise::test
