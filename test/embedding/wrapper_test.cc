// lanewise.hpp: ownership, shapes, and that each owner hands its arguments to the right place.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "lanewise.hpp"

namespace {

using Floats = std::vector<float>;
using Codes = std::vector<int8_t>;

static_assert(!std::is_copy_constructible_v<lw::Unary> && !std::is_copy_assignable_v<lw::Unary>);
static_assert(std::is_nothrow_move_constructible_v<lw::Binary> && std::is_nothrow_move_assignable_v<lw::Binary>);

Floats computed(lw::Unary op, Floats values) {
  EXPECT_FALSE(op.reshape(1, values.size()) || op.setup(values.data(), values.data()) || op.run()) << lw_last_error();
  return values;
}

TEST(Wrapper, UnaryFunctionsCarryTheirParameters) {
  const Floats input = {-4, 1, 8};
  EXPECT_EQ(computed({lw_unary_abs, lw_f32, lw_f32}, input), (Floats{4, 1, 8}));
  EXPECT_EQ(computed({lw_unary_abs, lw_f32, lw_f32, lw_range{2, 5}}, input), (Floats{4, 2, 5}));
  EXPECT_EQ(computed({lw::clamp(0, 6), lw_f32, lw_f32}, input), (Floats{0, 1, 6}));
  EXPECT_EQ(computed({lw::leaky_relu(0.25f), lw_f32, lw_f32}, input), (Floats{-1, 1, 8}));
  EXPECT_EQ(computed({lw::hardsigmoid(0.25f, 0.5f), lw_f32, lw_f32}, input), (Floats{0, 0.75f, 1}));
  EXPECT_NEAR(computed({lw::elu(2), lw_f32, lw_f32}, input)[0], 2 * std::expm1(-4.0), 1e-6);
}

TEST(Wrapper, UnaryTakesStridesQuantizedFormatsAndAnExecutor) {
  const Floats input = {1, 2, 99, 3, 4};
  Codes output(6, 7);
  const lw_executor backwards = {[](void*, size_t count, void (*task)(void*, size_t), void* context) {
                                   while (count != 0) task(context, --count);
                                 },
                                 nullptr};
  lw::Unary negate(lw_unary_negate, lw_f32, {lw_qs8, 0.5f, 10});
  ASSERT_FALSE(negate.reshape(2, 2, 3, 4) || negate.setup(input.data(), output.data()) || negate.run(backwards));
  EXPECT_EQ(output, (Codes{8, 6, 7, 7, 4, 2}));
}

TEST(Wrapper, MovingTransfersTheOperator) {
  float value = 3;
  lw::Unary square(lw_unary_square, lw_f32, lw_f32);
  ASSERT_FALSE(square.reshape(1, 1) || square.setup(&value, &value));
  const lw_operator_t handle = square.get();

  lw::Operator owner = lw::Unary(lw_unary_abs, lw_f32, lw_f32);
  owner = std::move(square);
  EXPECT_EQ(owner.get(), handle);
  EXPECT_EQ(owner.run(), lw_status_success);
  EXPECT_EQ(value, 9);
  EXPECT_EQ(square.run(), lw_status_null_pointer);  // NOLINT(bugprone-use-after-move): the state under test.
  EXPECT_FALSE(lw::Unary());
}

TEST(Wrapper, EveryStepRepeatsAFailedCreate) {
  lw::Binary add(lw_binary_add, lw_u32, lw_f32, lw_f32);
  const std::string message = lw_last_error();
  EXPECT_FALSE(add);
  EXPECT_EQ(add.create_status(), lw_status_invalid_parameter);
  EXPECT_EQ(add.reshape({2}, {3}), lw_status_invalid_parameter);
  EXPECT_EQ(add.setup(nullptr, nullptr, nullptr), lw_status_invalid_parameter);
  EXPECT_EQ(add.run(), lw_status_invalid_parameter);
  EXPECT_EQ(lw_last_error(), message);
}

TEST(Wrapper, LayoutsComeFromBracesAndContainers) {
  for (const lw::Layout& layout : {lw::Layout{2, 3}, lw::Layout(std::vector<int64_t>{2, 3}),
                                   lw::Layout(std::array<int, 2>{2, 3}), *lw::Layout::broadcast({2, 1}, {3})}) {
    ASSERT_EQ(layout.rank(), 2u);
    EXPECT_EQ(layout[0], 2u);
    EXPECT_EQ(layout.elements(), 6u);
    EXPECT_EQ(layout.get().strides, nullptr);
  }
  EXPECT_EQ(lw::Layout{}.elements(), 1u);
  EXPECT_EQ(lw::Layout{0}.elements(), 0u);
  EXPECT_FALSE(lw::Layout::broadcast({2}, {3}));
  EXPECT_EQ(lw::Layout::of_scales({lw_per_group, -1, 4, lw_f32, lw_datatype_undefined}, {2, 9})->elements(), 6u);
}

TEST(Wrapper, BadLayoutsAreRefused) {
  lw::Binary add(lw_binary_add, lw_f32, lw_f32, lw_f32);
  EXPECT_EQ(add.reshape(std::vector<int>(9, 1), {}), lw_status_invalid_parameter);
  EXPECT_NE(std::strstr(lw_last_error(), "rank"), nullptr) << lw_last_error();
  EXPECT_EQ(add.reshape(lw::Layout{2, 3}.strided({1}), {}), lw_status_invalid_parameter);

  // A failed reshape must not leave the previous plan runnable.
  float value = 1;
  ASSERT_FALSE(add.reshape({}, {}) || add.setup(&value, &value, &value));
  EXPECT_EQ(add.reshape({2}, {3}), lw_status_invalid_parameter);
  EXPECT_EQ(add.run(), lw_status_invalid_state);
}

TEST(Wrapper, BinaryBroadcastsAStridedOperandWithAlpha) {
  const Floats a = {1, 2, 3, 4, 5, 6}, b = {10, 20};
  Floats output(6);
  lw::Binary rsub(lw_binary_rsub, lw::real(2), lw_f32, lw_f32, lw_f32);
  ASSERT_FALSE(rsub.reshape(lw::Layout{3, 2}.strided({1, 3}), {2}) || rsub.setup(a.data(), b.data(), output.data()) ||
               rsub.run());
  EXPECT_EQ(output, (Floats{8, 12, 6, 10, 4, 8}));

  EXPECT_TRUE(lw::Binary(lw_binary_add, lw::integer(2), lw_s32, lw_s32, lw_s32));
  EXPECT_FALSE(lw::Binary(lw_binary_add, lw::real(2), lw_s32, lw_s32, lw_s32));
  EXPECT_TRUE(lw::Binary(lw_binary_add, lw::complex(0, 1), lw_c64, lw_c64, lw_c64));
}

TEST(Wrapper, QuantizersRoundTrip) {
  const lw_scheme per_token = {lw_per_token, -1, 0, lw_f32, lw_datatype_undefined};
  const Floats input = {127, -3, 254, 10};
  Floats scales(2), restored(4);
  Codes found(4), given(4);

  lw::DynamicQuantize dynamic(lw_f32, lw_s8, per_token, lw_convention_onnx);
  ASSERT_FALSE(dynamic.reshape({2, 2}) || dynamic.setup(input.data(), scales.data(), nullptr, found.data()) ||
               dynamic.run());
  EXPECT_EQ(scales, (Floats{1, 2}));
  EXPECT_EQ(found, (Codes{127, -3, 127, 5}));

  lw::Quantize quantize(lw_f32, lw_s8, per_token, lw_convention_onnx, lw_range{-2, 100});
  ASSERT_FALSE(quantize.reshape({2, 2}, {2}, {2, 2}) ||
               quantize.setup(input.data(), scales.data(), nullptr, given.data()) || quantize.run());
  EXPECT_EQ(given, (Codes{100, -2, 100, 5}));

  lw::Dequantize dequantize(lw_s8, lw_f32, per_token);
  ASSERT_FALSE(dequantize.reshape({2, 2}) || dequantize.setup(found.data(), scales.data(), nullptr, restored.data()) ||
               dequantize.run());
  EXPECT_EQ(restored, input);
}

TEST(Wrapper, SoftmaxAndNorm) {
  Floats row = {0, 1};
  lw::Softmax softmax(lw_f32, lw_f32, std::log(3.0f));
  ASSERT_FALSE(softmax.reshape(1, 2) || softmax.setup(row.data(), row.data()) || softmax.run());
  EXPECT_NEAR(row[1], 0.75, 2e-6);

  const Floats weight = {2, 3}, bias = {10, 20};
  lw::Norm norm(lw_norm_layer, lw_f32, lw_f32, lw_f32, 0);
  ASSERT_FALSE(norm.reshape(1, 2) || norm.setup(row.data(), weight.data(), bias.data(), row.data()) || norm.run());
  EXPECT_NEAR(row[0], 8, 1e-5);
  EXPECT_NEAR(row[1], 23, 1e-5);
}

TEST(Wrapper, PrecisionCompare) {
  const Floats golden = {1, 2, 3}, actual = {1, 2.25f, 4};
  uint32_t verdict = LW_COMPARE_MATCH;
  lw_compare_report report{};
  lw::PrecisionCompare compare(lw_f32, lw_f32, lw_tolerance{0.5, 0, 0});
  ASSERT_FALSE(compare.reshape({3}, {3}) || compare.setup(golden.data(), actual.data(), &verdict, &report) ||
               compare.run());
  EXPECT_EQ(verdict, LW_COMPARE_MISMATCH);
  EXPECT_EQ(report.first_mismatch, 2u);
}

}  // namespace
