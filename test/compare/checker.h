// Runs precision compare on every path and judges its verdicts and reports.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <optional>

#include "test/support/random.h"
#include "test/support/tensor.h"

namespace lanewise::test {

using Tolerance = std::optional<lw_tolerance>;

inline constexpr Tolerance kBitForBit = std::nullopt;
inline constexpr Tolerance kByValue = lw_tolerance{0, 0, 0};
inline constexpr lw_datatype kRealTypes[] = {lw_f32, lw_f16, lw_bf16, lw_f64,      lw_bool,  lw_s8,  lw_u8,
                                             lw_s16, lw_u16, lw_s32,  lw_u32,      lw_s64,   lw_u64, lw_qs8,
                                             lw_qu8, lw_s4,  lw_u4,   lw_f8e4m3fn, lw_f8e5m2};

// Every path gives a report with the bits of `expected`, and the verdict that goes with it, also with no report.
testing::AssertionResult reports(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance,
                                 const lw_compare_report& expected);

// The report, from the calling thread on the best ISA. The test fails if any other path disagrees.
lw_compare_report report_of(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance);

// The report is the reference's, to 1e-6, and has the same bits on every path and for dense copies of the tensors.
testing::AssertionResult matches_reference(const Tensor& golden, const Tensor& actual, const Tolerance& tolerance);

// Draws the layouts, values and tolerance. The actual values are the golden ones, rounded and now and then spoilt.
testing::AssertionResult random_case_matches(Random& random, lw_datatype golden, lw_datatype actual, const Dims& dims);

}  // namespace lanewise::test
