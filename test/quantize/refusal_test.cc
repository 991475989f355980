// Each bad call gets its status, and a message that names the call and the cause.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <climits>
#include <cmath>
#include <cstdint>
#include <string>

#include "test/quantize/checker.h"

namespace lanewise::test {
namespace {

lw_status try_create(const Quantizer& quantizer, lw_datatype real, lw_datatype code) {
  Operator op;
  return quantizer.direction == Direction::kDequantize ? create(quantizer, code, real, op.out())
                                                       : create(quantizer, real, code, op.out());
}

class QuantizationRefusal : public testing::TestWithParam<Direction> {
 protected:
  static std::string call(const char* step) { return std::string("lw_") + step + "_" + name_of(GetParam()) + "_nd"; }
  static bool reads_codes() { return GetParam() == Direction::kDequantize; }

  static testing::AssertionResult create_refuses(const lw_scheme& scheme, const char* cause, lw_datatype code = lw_s8) {
    return invalid(try_create({GetParam(), scheme}, lw_f32, code), {call("create"), cause});
  }
  void make(const lw_scheme& scheme, lw_datatype code = lw_s8) {
    ASSERT_TRUE(succeeds(
        create({GetParam(), scheme}, reads_codes() ? code : lw_f32, reads_codes() ? lw_f32 : code, op_.out())));
  }
  lw_status shape(const Layout& input, const lw_layout* scales, const Layout& output) {
    return reshape(GetParam(), op_, input.get(), scales, output.get());
  }
  lw_status bind(const void* input, void* scales, void* zero_points, void* output) {
    return setup(GetParam(), op_, input, scales, zero_points, output);
  }

  Operator op_;
  const Layout matrix_{Dims{4, 6}};
  float input_[48] = {};
  float scales_[24] = {};
  float zero_points_[24] = {};
  float output_[48] = {};
};
INSTANTIATE_TEST_SUITE_P(, QuantizationRefusal, testing::ValuesIn(kDirections),
                         [](const auto& direction) { return std::string(name_of(direction.param)); });

TEST_P(QuantizationRefusal, TypesOnEitherSide) {
  for (int value = -1; value <= lw_f8e5m2 + 1; value++) {
    const auto type = static_cast<lw_datatype>(value);
    const bool real = type == lw_f32 || type == lw_f16 || type == lw_bf16;
    const lw_status as_real = try_create({GetParam(), per_tensor()}, type, lw_s8);
    EXPECT_TRUE(real ? succeeds(as_real) : invalid(as_real, {call("create"), reads_codes() ? "output" : "input"}))
        << value;

    const lw_status as_scale = try_create({GetParam(), per_tensor(kSymmetric, type)}, lw_f32, lw_s8);
    EXPECT_TRUE(real ? succeeds(as_scale) : invalid(as_scale, {call("create"), "scale_type"})) << value;

    const bool fp8 = type == lw_f8e4m3fn || type == lw_f8e5m2;
    const bool code = fp8 || is_quantized(type) || (is_integer(type) && bits_of(type) <= 16) ||
                      (reads_codes() && (type == lw_s32 || type == lw_f32));
    const lw_status as_code = try_create({GetParam(), per_tensor(fp8 ? kSymmetric : lw_s32)}, lw_f32, type);
    EXPECT_TRUE(code ? succeeds(as_code) : invalid(as_code, {call("create"), reads_codes() ? "input" : "output"}))
        << value;
  }
}

TEST_P(QuantizationRefusal, BadSchemes) {
  EXPECT_TRUE(create_refuses({static_cast<lw_policy>(4), 0, 0, lw_f32, kSymmetric}, "policy"));
  EXPECT_TRUE(create_refuses({lw_per_tensor, -1, 0, lw_f32, kSymmetric}, "axis"));
  EXPECT_TRUE(create_refuses(per_group(0, 0), "group_size"));
  for (const lw_policy policy : {lw_per_tensor, lw_per_channel, lw_per_token}) {
    EXPECT_TRUE(create_refuses({policy, 0, 32, lw_f32, kSymmetric}, "group_size"));
  }
  for (const lw_datatype type : {lw_u8, lw_s16, lw_s4, lw_s64, lw_f16, static_cast<lw_datatype>(99)}) {
    EXPECT_TRUE(create_refuses(per_tensor(type), "zero_point_type"));
  }
  for (const lw_datatype type : {lw_f8e4m3fn, lw_s32, lw_f32}) {
    EXPECT_TRUE(create_refuses(per_tensor(type), "zero_point_type", lw_f8e4m3fn));
  }
  if (!reads_codes()) {
    EXPECT_TRUE(create_refuses(per_tensor(lw_f32), "zero_point_type"));
  }
}

TEST_P(QuantizationRefusal, UnknownFlags) {
  for (const uint32_t flags : {LW_FLAG_FAST_MATH, LW_FLAG_LOG_SOFTMAX, 1U << 31}) {
    const Quantizer quantizer{GetParam(), per_tensor(), lw_convention_onnx, std::nullopt, flags};
    EXPECT_TRUE(invalid(try_create(quantizer, lw_f32, lw_s8), {call("create"), "flags"}));
  }
}

TEST_P(QuantizationRefusal, AnAxisThatTheTensorLacks) {
  for (const lw_scheme& scheme : {per_channel(2), per_token(-3), per_group(7, 2), per_token(INT_MIN)}) {
    // An axis that no rank has may be refused as early as create.
    lw_status status =
        create({GetParam(), scheme}, reads_codes() ? lw_s8 : lw_f32, reads_codes() ? lw_f32 : lw_s8, op_.out());
    if (status == lw_status_success) status = shape(matrix_, nullptr, matrix_);
    EXPECT_TRUE(invalid(status, {"axis"}));
  }
  make(per_channel(0));
  EXPECT_TRUE(invalid(shape(Dims{}, nullptr, Dims{}), {call("reshape"), "axis"}));
}

TEST_P(QuantizationRefusal, BadShapes) {
  make(per_group(-1, 2));
  for (const Dims& dims : {Dims{6, 4}, Dims{24}, Dims{1, 4, 6}, Dims{4, 0}}) {
    EXPECT_TRUE(invalid(shape(matrix_, nullptr, dims), {call("reshape"), "output"}));
  }
  EXPECT_TRUE(invalid(shape(Dims{1, 6}, nullptr, matrix_), {call("reshape"), "output"}));
  for (const Dims& dims : {Dims{}, Dims{12}, Dims{3, 4}, Dims{4, 1}, Dims{4, 6}, Dims{4, 3, 2}}) {
    EXPECT_TRUE(invalid(shape(matrix_, Layout(dims).get(), matrix_), {call("reshape"), "scales"}));
  }
  EXPECT_TRUE(invalid(shape(Dims{0, 6}, Layout({0, 4}).get(), Dims{0, 6}), {call("reshape"), "scales"}));

  const Layout nine(Dims(9, 1));
  EXPECT_TRUE(invalid(shape(nine, nullptr, nine), {call("reshape"), "rank", "9"}));
  EXPECT_TRUE(invalid(shape(Dims{1}, nine.get(), Dims{1}), {call("reshape"), "scales.rank", "9"}));
  const Layout overflowing({SIZE_MAX / 2, 3});
  EXPECT_TRUE(invalid(shape(overflowing, nullptr, overflowing), {call("reshape"), "overflow"}));
}

TEST_P(QuantizationRefusal, OutputStridesThatShareElements) {
  make(per_token(-1));
  EXPECT_TRUE(invalid(shape(matrix_, nullptr, {{4, 6}, {5, 1}}), {call("reshape"), "output", "stride"}));
  const lw_status one_scale_for_all = shape(matrix_, Layout({4}, {0}).get(), matrix_);
  EXPECT_TRUE(GetParam() == Direction::kDynamic ? invalid(one_scale_for_all, {"scales", "stride"})
                                                : succeeds(one_scale_for_all));
}

TEST_P(QuantizationRefusal, StridesOnPackedTensors) {
  make(per_token(-1, lw_u4), lw_u4);
  for (const Layout& strided : {Layout({4, 6}, {8, 1}), Layout({4, 6}, {1, 4}), Layout({4, 6}, {-6, 1})}) {
    const lw_status status = reads_codes() ? shape(strided, nullptr, matrix_) : shape(matrix_, nullptr, strided);
    EXPECT_TRUE(invalid(status, {call("reshape"), "dense"}));
  }
  EXPECT_TRUE(invalid(shape(matrix_, Layout({4}, {2}).get(), matrix_), {call("reshape"), "dense"}));
  const Layout spelled_out({4, 1, 6}, {6, 99, 1});
  EXPECT_TRUE(succeeds(shape(spelled_out, Layout({4}, {1}).get(), spelled_out)));
}

TEST_P(QuantizationRefusal, NullPointers) {
  make(per_token(-1, lw_s8));
  const lw_layout no_dims{2, nullptr, nullptr};
  EXPECT_TRUE(missing(reshape(GetParam(), nullptr, matrix_.get(), nullptr, matrix_.get()), {call("reshape"), "op"}));
  EXPECT_TRUE(missing(reshape(GetParam(), op_, nullptr, nullptr, matrix_.get()), {call("reshape"), "input"}));
  EXPECT_TRUE(missing(reshape(GetParam(), op_, matrix_.get(), nullptr, nullptr), {call("reshape"), "output"}));
  EXPECT_TRUE(missing(shape(matrix_, &no_dims, matrix_), {call("reshape"), "dims"}));

  ASSERT_TRUE(succeeds(shape(matrix_, nullptr, matrix_)));
  EXPECT_TRUE(missing(setup(GetParam(), nullptr, input_, scales_, zero_points_, output_), {call("setup"), "op"}));
  EXPECT_TRUE(missing(bind(nullptr, scales_, zero_points_, output_), {call("setup"), "input"}));
  EXPECT_TRUE(missing(bind(input_, nullptr, zero_points_, output_), {call("setup"), "scales"}));
  EXPECT_TRUE(missing(bind(input_, scales_, nullptr, output_), {call("setup"), "zero_points"}));
  EXPECT_TRUE(missing(bind(input_, scales_, zero_points_, nullptr), {call("setup"), "output"}));
}

TEST_P(QuantizationRefusal, ZeroPointsForASymmetricScheme) {
  make(per_tensor());
  ASSERT_TRUE(succeeds(shape(matrix_, nullptr, matrix_)));
  EXPECT_TRUE(invalid(bind(input_, scales_, zero_points_, output_), {call("setup"), "zero_points"}));
}

TEST_P(QuantizationRefusal, OverlapWithAnOutput) {
  make(per_token(-1, lw_s8));
  ASSERT_TRUE(succeeds(shape(matrix_, nullptr, matrix_)));
  EXPECT_TRUE(invalid(bind(output_, scales_, zero_points_, output_), {call("setup"), "overlap"}));
  EXPECT_TRUE(invalid(bind(input_, output_ + 5, zero_points_, output_), {call("setup"), "overlap"}));
  EXPECT_TRUE(invalid(bind(input_, scales_, output_ + 5, output_), {call("setup"), "overlap"}));
  // Dynamic quantize writes these, and the others only read them.
  const auto refused_if_written = [](lw_status status) {
    return GetParam() == Direction::kDynamic ? invalid(status, {"overlap"}) : succeeds(status);
  };
  EXPECT_TRUE(refused_if_written(bind(input_, input_ + 1, zero_points_, output_)));
  EXPECT_TRUE(refused_if_written(bind(input_, scales_, input_ + 1, output_)));
  EXPECT_TRUE(refused_if_written(bind(input_, scales_, scales_ + 1, output_)));
}

TEST_P(QuantizationRefusal, StepsOutOfOrder) {
  make(per_tensor());
  EXPECT_TRUE(out_of_order(bind(input_, scales_, nullptr, output_), {call("setup"), "reshape"}));
  ASSERT_TRUE(succeeds(shape(matrix_, nullptr, matrix_)));
  EXPECT_TRUE(out_of_order(run_here(op_), {"lw_run_operator", "setup"}));
  ASSERT_TRUE(succeeds(bind(input_, scales_, nullptr, output_)));
  ASSERT_NE(bind(nullptr, scales_, nullptr, output_), lw_status_success);
  EXPECT_TRUE(out_of_order(run_here(op_), {"lw_run_operator"}));
  ASSERT_TRUE(succeeds(bind(input_, scales_, nullptr, output_)));
  ASSERT_NE(shape(matrix_, nullptr, Dims{1}), lw_status_success);
  EXPECT_TRUE(out_of_order(run_here(op_), {"lw_run_operator"}));
}

TEST_P(QuantizationRefusal, AnOperatorOfAnotherDirection) {
  make(per_tensor());
  for (const Direction other : kDirections) {
    if (other == GetParam()) continue;
    EXPECT_TRUE(invalid(reshape(other, op_, matrix_.get(), nullptr, matrix_.get()), {"lw_reshape_", "op"}));
    EXPECT_TRUE(invalid(setup(other, op_, input_, scales_, nullptr, output_), {"lw_setup_", "op"}));
  }
}

TEST(QuantizationCreate, RefusesNullPointers) {
  const lw_scheme scheme = per_tensor();
  Operator op;
  for (const auto call : {lw_create_quantize_nd, lw_create_dynamic_quantize_nd}) {
    EXPECT_TRUE(missing(call(lw_f32, lw_s8, nullptr, lw_convention_onnx, nullptr, 0, op.out()), {"scheme"}));
    EXPECT_TRUE(missing(call(lw_f32, lw_s8, &scheme, lw_convention_onnx, nullptr, 0, nullptr), {"op_out"}));
  }
  EXPECT_TRUE(missing(lw_create_dequantize_nd(lw_s8, lw_f32, nullptr, 0, op.out()), {"scheme"}));
  EXPECT_TRUE(missing(lw_create_dequantize_nd(lw_s8, lw_f32, &scheme, 0, nullptr), {"op_out"}));
}

TEST(QuantizationCreate, RefusesBadConventionsAndRanges) {
  for (const Direction direction : {Direction::kQuantize, Direction::kDynamic}) {
    EXPECT_TRUE(
        invalid(try_create({direction, per_tensor(), static_cast<lw_convention>(4)}, lw_f32, lw_s8), {"convention"}));
    for (const lw_range range : {lw_range{1, -1}, lw_range{NAN, 1}, lw_range{0.25, 0.75}, lw_range{8, 100}}) {
      const Quantizer quantizer{direction, per_tensor(lw_s4), lw_convention_onnx, range};
      EXPECT_TRUE(invalid(try_create(quantizer, lw_f32, lw_s4), {"output_range"}));
    }
  }
}

TEST(QuantizationCreate, RefusesWhatDynamicQuantizeCannotDo) {
  const Quantizer multiplier{Direction::kDynamic, per_tensor(), lw_convention_multiplier};
  EXPECT_TRUE(invalid(try_create(multiplier, lw_f32, lw_s8), {"lw_create_dynamic_quantize_nd", "multiplier"}));
  for (const lw_datatype code : {lw_u8, lw_u4, lw_u16}) {
    EXPECT_TRUE(invalid(try_create({Direction::kDynamic, per_tensor()}, lw_f32, code), {"symmetric"}));
  }
  for (const lw_range range : {lw_range{0, 100}, lw_range{-100, 0.5}}) {
    const Quantizer one_sided{Direction::kDynamic, per_tensor(), lw_convention_onnx, range};
    EXPECT_TRUE(invalid(try_create(one_sided, lw_f32, lw_s8), {"symmetric"}));
  }
}

TEST(ScaleShape, RefusesBadArgumentsAndWritesNothing) {
  const lw_scheme scheme = per_token(-1);
  const Layout tensor({4, 6});
  size_t rank = 77;
  size_t dims[LW_MAX_RANK] = {77};
  EXPECT_TRUE(missing(lw_scale_shape(nullptr, tensor.get(), &rank, dims), {"lw_scale_shape", "scheme"}));
  EXPECT_TRUE(missing(lw_scale_shape(&scheme, nullptr, &rank, dims), {"lw_scale_shape", "tensor"}));
  EXPECT_TRUE(missing(lw_scale_shape(&scheme, tensor.get(), nullptr, dims), {"lw_scale_shape", "rank_out"}));
  EXPECT_TRUE(missing(lw_scale_shape(&scheme, tensor.get(), &rank, nullptr), {"lw_scale_shape", "dims_out"}));
  EXPECT_TRUE(invalid(lw_scale_shape(&scheme, Layout(Dims(9, 1)).get(), &rank, dims), {"lw_scale_shape", "rank"}));
  for (const lw_scheme& bad : {per_channel(2), per_group(0, 0)}) {
    EXPECT_TRUE(invalid(lw_scale_shape(&bad, tensor.get(), &rank, dims), {"lw_scale_shape", "scheme"}));
  }
  EXPECT_EQ(rank, 77U);
  EXPECT_EQ(dims[0], 77U);
}

}  // namespace
}  // namespace lanewise::test
