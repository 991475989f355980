// Makes quantization cases, runs them on every path and judges their outputs.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <vector>

#include "test/support/quantizer.h"
#include "test/support/random.h"
#include "test/support/tensor.h"

namespace lanewise::test {

inline constexpr lw_datatype kSymmetric = lw_datatype_undefined;
inline constexpr lw_datatype kRealTypes[] = {lw_f32, lw_f16, lw_bf16};
inline constexpr lw_datatype kCodeTypes[] = {lw_s8, lw_u8, lw_s16, lw_u16, lw_s4, lw_u4, lw_f8e4m3fn, lw_f8e5m2};
inline constexpr lw_convention kConventions[] = {lw_convention_onnx, lw_convention_pytorch, lw_convention_tflite,
                                                 lw_convention_multiplier};
inline constexpr Direction kDirections[] = {Direction::kQuantize, Direction::kDynamic, Direction::kDequantize};

constexpr lw_scheme per_tensor(lw_datatype zero_points = kSymmetric, lw_datatype scales = lw_f32) {
  return {lw_per_tensor, 0, 0, scales, zero_points};
}
constexpr lw_scheme per_channel(int axis, lw_datatype zero_points = kSymmetric) {
  return {lw_per_channel, axis, 0, lw_f32, zero_points};
}
constexpr lw_scheme per_token(int axis, lw_datatype zero_points = kSymmetric) {
  return {lw_per_token, axis, 0, lw_f32, zero_points};
}
constexpr lw_scheme per_group(int axis, size_t size, lw_datatype zero_points = kSymmetric) {
  return {lw_per_group, axis, size, lw_f32, zero_points};
}

// Each policy on each of the last two axes.
std::vector<lw_scheme> matrix_schemes(size_t group_size, lw_datatype zero_points);

// Dense, unwritten tensors. `real` is the type on the side that is not `code`.
Operands make_operands(const Quantizer& quantizer, lw_datatype real, lw_datatype code, const Dims& dims,
                       Guard guard = Guard::kAfter);

// Fills what the operator reads. Inputs lie near ties and past the ends of the codes. Now and then they, the scales
// and the zero points are special values.
void fill_inputs(Random& random, const Quantizer& quantizer, const Operands& operands);

// The operator writes exactly what `expected` holds in its outputs, and leaves the gaps alone.
testing::AssertionResult gives(const Quantizer& quantizer, const Operands& expected, const Dims& tile = {});

// Writes the reference's results to the outputs of `operands`, and expects them.
testing::AssertionResult matches_reference(const Quantizer& quantizer, const Operands& operands, const Dims& tile = {});

// Dense operands with fill_inputs.
testing::AssertionResult matches_on_random_values(Random& random, const Quantizer& quantizer, lw_datatype real,
                                                  lw_datatype code, const Dims& dims, const Dims& tile = {});

// Draws everything but the direction and the rough size: policy, axis, shape, strides, convention, types and range.
testing::AssertionResult random_case_matches(Random& random, Direction direction, size_t elements);

}  // namespace lanewise::test
