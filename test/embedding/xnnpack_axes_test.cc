// xnnpack.h's transposes and reductions: that their lists of axes mean what they mean in XNNPACK.
#include <gtest/gtest.h>
#include <xnnpack.h>

#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

namespace {

using XnnOperator = std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)>;

template <class Element, class Create, class Reshape, class Setup, class OneShot>
void expect_transposes(Create create, Reshape reshape, Setup setup, OneShot one_shot) {
  // This order is not its own inverse, so it also tells which way round it is read.
  const size_t shape[] = {2, 3, 4}, order[] = {2, 0, 1};
  std::vector<Element> input(24), expected, stepwise(24), at_once(24);
  std::iota(input.rbegin(), input.rend(), static_cast<Element>(-30));  // Every byte of an element matters.
  for (size_t k = 0; k < 4; k++) {
    for (size_t ij = 0; ij < 6; ij++) expected.push_back(input[ij * 4 + k]);
  }
  xnn_operator_t op = nullptr;
  ASSERT_FALSE(create(0, &op) || reshape(op, 3, shape, order, nullptr) || setup(op, input.data(), stepwise.data()) ||
               xnn_run_operator(op, nullptr) || xnn_delete_operator(op) ||
               one_shot(input.data(), at_once.data(), 3, shape, order, 0, nullptr))
      << lw_last_error();
  EXPECT_EQ(stepwise, expected);
  EXPECT_EQ(at_once, expected);
}

TEST(XnnpackAxes, TransposesOfEachSize) {
  expect_transposes<uint8_t>(xnn_create_transpose_nd_x8, xnn_reshape_transpose_nd_x8, xnn_setup_transpose_nd_x8,
                             xnn_run_transpose_nd_x8);
  expect_transposes<uint16_t>(xnn_create_transpose_nd_x16, xnn_reshape_transpose_nd_x16, xnn_setup_transpose_nd_x16,
                              xnn_run_transpose_nd_x16);
  expect_transposes<uint32_t>(xnn_create_transpose_nd_x32, xnn_reshape_transpose_nd_x32, xnn_setup_transpose_nd_x32,
                              xnn_run_transpose_nd_x32);
  expect_transposes<uint64_t>(xnn_create_transpose_nd_x64, xnn_reshape_transpose_nd_x64, xnn_setup_transpose_nd_x64,
                              xnn_run_transpose_nd_x64);
}

TEST(XnnpackAxes, ABadPermutationIsRefusedAndRetiresThePlan) {
  const size_t shape[] = {1, 1}, swapped[] = {1, 0};
  const uint8_t input = 1;
  uint8_t output = 0;
  xnn_operator_t op = nullptr;
  ASSERT_FALSE(xnn_create_transpose_nd_x8(0, &op));
  const XnnOperator owner(op, xnn_delete_operator);
  for (const std::vector<size_t>& order :
       std::vector<std::vector<size_t>>{{0, 0}, {0, 2}, {}, {0, 1, 2, 3, 4, 5, 6, 7, 8}}) {
    ASSERT_FALSE(xnn_reshape_transpose_nd_x8(op, 2, shape, swapped, nullptr) ||
                 xnn_setup_transpose_nd_x8(op, &input, &output));
    EXPECT_EQ(xnn_reshape_transpose_nd_x8(op, order.size(), shape, order.data(), nullptr),
              xnn_status_invalid_parameter);
    EXPECT_EQ(xnn_run_operator(op, nullptr), xnn_status_invalid_state);
    EXPECT_EQ(xnn_run_transpose_nd_x8(&input, &output, order.size(), shape, order.data(), 0, nullptr),
              xnn_status_invalid_parameter);
  }
  EXPECT_EQ(output, 0);
}

// Of the numbers 1 to 8, as [2,2,2].
std::vector<float> reduced(xnn_reduce_operator kind, const std::vector<int64_t>& axes, size_t results) {
  const size_t shape[] = {2, 2, 2};
  const float input[] = {1, 2, 3, 4, 5, 6, 7, 8};
  std::vector<float> output(results);
  size_t workspace_size = 99;
  xnn_operator_t op = nullptr;
  EXPECT_FALSE(xnn_create_reduce_nd(kind, xnn_datatype_fp32, nullptr, nullptr, XNN_FLAG_KEEP_DIMS, &op) ||
               xnn_reshape_reduce_nd(op, axes.size(), axes.data(), 3, shape, &workspace_size, nullptr) ||
               xnn_setup_reduce_nd(op, nullptr, input, output.data()) || xnn_run_operator(op, nullptr) ||
               xnn_delete_operator(op))
      << lw_last_error();
  EXPECT_EQ(workspace_size, 0u);
  return output;
}

TEST(XnnpackAxes, ReductionsTakeNegativeRepeatedAndSurplusAxes) {
  EXPECT_EQ(reduced(xnn_reduce_sum, {0}, 4), (std::vector<float>{6, 8, 10, 12}));
  EXPECT_EQ(reduced(xnn_reduce_mean, {-1, 0}, 2), (std::vector<float>{3.5f, 5.5f}));
  EXPECT_EQ(reduced(xnn_reduce_max, {1, -2}, 4), (std::vector<float>{3, 4, 7, 8}));
  EXPECT_EQ(reduced(xnn_reduce_min, {3, 2, -4}, 4), (std::vector<float>{1, 3, 5, 7}));
}

TEST(XnnpackAxes, AQuantizedSumHasTwoQuantizations) {
  const xnn_quantization_params from = {1, 0.5f}, to = {-10, 2};
  const int8_t input[] = {5, 9, 13};
  const size_t length = 3;
  const int64_t axis = 0;
  int8_t sum = 0;
  xnn_operator_t op = nullptr;
  ASSERT_FALSE(xnn_create_reduce_nd(xnn_reduce_sum, xnn_datatype_qint8, &from, &to, 0, &op) ||
               xnn_reshape_reduce_nd(op, 1, &axis, 1, &length, nullptr, nullptr) ||
               xnn_setup_reduce_nd(op, nullptr, input, &sum) || xnn_run_operator(op, nullptr) ||
               xnn_delete_operator(op));
  EXPECT_EQ(sum, -4);  // (2 + 4 + 6) / 2 - 10
}

TEST(XnnpackAxes, ReduceStatusCodes) {
  xnn_operator_t op = nullptr;
  const auto create = [&op](xnn_reduce_operator kind, xnn_datatype type) {
    return xnn_create_reduce_nd(kind, type, nullptr, nullptr, 0, &op);
  };
  EXPECT_EQ(create(xnn_reduce_sum_squared, xnn_datatype_fp32), xnn_status_unsupported_parameter);
  EXPECT_EQ(create(xnn_reduce_sum, xnn_datatype_int32), xnn_status_unsupported_parameter);
  ASSERT_FALSE(create(xnn_reduce_sum, xnn_datatype_fp32));
  const XnnOperator owner(op, xnn_delete_operator);

  const std::vector<size_t> ones(9, 1);
  const int64_t axis = 1;
  float input = 1, output = 0;
  ASSERT_FALSE(xnn_reshape_reduce_nd(op, 1, &axis, 2, ones.data(), nullptr, nullptr) ||
               xnn_setup_reduce_nd(op, nullptr, &input, &output));
  EXPECT_EQ(xnn_reshape_reduce_nd(op, 1, &axis, 1, ones.data(), nullptr, nullptr), xnn_status_invalid_parameter);
  EXPECT_EQ(xnn_run_operator(op, nullptr), xnn_status_invalid_state);
  EXPECT_EQ(xnn_reshape_reduce_nd(op, 0, &axis, 2, ones.data(), nullptr, nullptr), xnn_status_invalid_parameter);
  EXPECT_EQ(xnn_reshape_reduce_nd(op, 1, &axis, 9, ones.data(), nullptr, nullptr), xnn_status_unsupported_parameter);
}

}  // namespace
