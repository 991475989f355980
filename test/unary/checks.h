// Inputs to try a unary operator on, and checks of its outputs.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstdint>
#include <vector>

#include "test/support/unary_operation.h"

namespace lanewise::test {

// Every kind, with typical parameters.
std::vector<UnaryFunction> unary_functions();

// The same on every platform: special values first, then ordinary numbers, numbers of every size, and random bits.
// For an 8-bit format, every code in turn.
Bytes sample_inputs(lw_format format, size_t count);
// The bit patterns 0, stride, 2 * stride and so on.
Bytes strided_inputs(lw_format format, uint32_t stride);

// For a float type to itself: each result is within the tolerance.
testing::AssertionResult within_bounds(const UnaryOperation& operation, const Tolerance& tolerance, const Bytes& data,
                                       const Bytes& results);

// For a float type to itself: on every ISA each result is within the function's tolerance, and unless the operation
// has LW_FLAG_FAST_MATH, all ISAs give the same bits.
testing::AssertionResult within_bounds_on_every_isa(const UnaryOperation& operation, const Bytes& data);

// On every ISA the output is the library's F32 result for the widened input, limited to the range and narrowed by the
// tests' codec. A 16-bit type to itself may approximate in its own way, so there that result takes the F32 one's place.
testing::AssertionResult widens_applies_and_narrows(const UnaryOperation& operation, const Bytes& data);

// An input gives one result at every position of every length up to 65, among other numbers.
testing::AssertionResult gives_everywhere(const UnaryOperation& operation, double input, double expected);

}  // namespace lanewise::test
