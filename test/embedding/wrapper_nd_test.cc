// lanewise.hpp's N-d steps and one-shots: that each hands its arguments to the right place.
#include <gtest/gtest.h>
#include <pthreadpool.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include "lanewise.hpp"

namespace {

using Floats = std::vector<float>;
using Codes = std::vector<int8_t>;

static_assert(std::is_convertible_v<lw::Tensor, lw::ConstTensor> &&
              !std::is_convertible_v<lw::ConstTensor, lw::Tensor>);

TEST(WrapperNd, APermutedLayoutTransposes) {
  const Floats input = {1, 2, 3, 4, 5, 6, 7, 8};
  Floats output(6);
  lw::Unary copy(lw_unary_convert, lw_f32, lw_f32);
  ASSERT_FALSE(copy.reshape_nd(lw::Layout{2, 1, 3}.permuted({2, 0, 1}), {3, 2, 1}) ||
               copy.setup(input.data(), output.data()) || copy.run());
  EXPECT_EQ(output, (Floats{1, 4, 2, 5, 3, 6}));
  ASSERT_FALSE(copy.reshape_nd(lw::Layout{2, 3}.strided({4, 1}).permuted({1, 0}), {3, 2}) ||
               copy.setup(input.data(), output.data()) || copy.run());
  EXPECT_EQ(output, (Floats{1, 5, 2, 6, 3, 7}));

  for (const std::vector<int>& order : std::vector<std::vector<int>>{{0, 0}, {0, 2}, {0, -1}, {0}, {0, 1, 2}}) {
    EXPECT_EQ(copy.reshape_nd(lw::Layout{2, 2}.permuted(order), {2, 2}), lw_status_invalid_parameter);
    EXPECT_NE(std::strstr(lw_last_error(), "rank"), nullptr) << lw_last_error();
  }
}

TEST(WrapperNd, SoftmaxAlongAnAxis) {
  const Floats input = {0, 5, 1, 5};
  Floats stepwise(4), at_once(4);
  lw::Softmax softmax(lw_f32, lw_f32, std::log(3.0f));
  ASSERT_FALSE(
      softmax.reshape_nd({2, 2}, 0, {2, 2}) || softmax.setup(input.data(), stepwise.data()) || softmax.run() ||
      lw::run_softmax({lw_f32, {2, 2}, input.data()}, 0, {lw_f32, {2, 2}, at_once.data()}, {}, std::log(3.0f)));
  EXPECT_NEAR(stepwise[0], 0.25, 2e-6);
  EXPECT_NEAR(stepwise[1], 0.5, 2e-6);
  EXPECT_EQ(at_once, stepwise);
}

TEST(WrapperNd, NormOverTrailingAxesGivesItsStatistics) {
  const Floats input = {1, 5, 1, 5}, weight = {1, 2, 3, 4}, bias = {10, 20, 30, 40};
  const lw::Layout shape = {1, 2, 2};
  Floats stepwise(6), at_once(6);  // The output, the mean and the inverse deviation.
  lw::Norm norm(lw_norm_layer, lw_f32, lw_f32, lw_f32, 12);
  ASSERT_FALSE(norm.reshape_nd(shape, -2, shape) ||
               norm.setup(input.data(), weight.data(), bias.data(), &stepwise[0], &stepwise[4], &stepwise[5]) ||
               norm.run() ||
               lw::run_norm(lw_norm_layer, {lw_f32, shape, input.data()}, -2, {lw_f32, weight.data(), bias.data()},
                            {lw_f32, shape, &at_once[0]}, 12, {}, &at_once[4], &at_once[5]));
  const Floats expected = {9.5f, 21, 28.5f, 42, 3, 0.25f};
  for (size_t i = 0; i < expected.size(); i++) EXPECT_NEAR(stepwise[i], expected[i], 1e-5) << i;
  EXPECT_EQ(at_once, stepwise);
}

TEST(WrapperNd, ComparisonAndSelect) {
  const Floats a = {1, 5, 2, 7}, b = {-1, -2};
  const float limit = 3;
  uint8_t is_small[4] = {};
  const lw::Tensor condition = {lw_bool, {2, 2}, is_small};
  Floats stepwise(4), at_once(4);
  lw::Select select(lw_f32);
  ASSERT_FALSE(lw::run_binary(lw_binary_less, {lw_f32, {2, 2}, a.data()}, {lw_f32, {}, &limit}, condition) ||
               select.reshape({2, 2}, {2, 2}, {2, 1}, {2, 2}) ||
               select.setup(is_small, a.data(), b.data(), stepwise.data()) || select.run() ||
               lw::run_select(condition, {lw_f32, {2, 2}, a.data()}, {lw_f32, {2, 1}, b.data()},
                              {lw_f32, {2, 2}, at_once.data()}));
  EXPECT_EQ(stepwise, (Floats{1, -1, 2, -2}));
  EXPECT_EQ(at_once, stepwise);
}

TEST(WrapperNd, Reduce) {
  const Floats input = {1, 9, 2, 7, 3, 4};
  Floats sums(3);
  std::vector<int64_t> winners(2);
  lw::Reduce sum(lw_reduce_sum, lw_f32, lw_f32);
  ASSERT_FALSE(sum.reshape({2, 3}, {1, 3}) || sum.setup(input.data(), sums.data()) || sum.run() ||
               lw::run_reduce(lw_reduce_argmax, {lw_f32, {2, 3}, input.data()}, {lw_s64, {2, 1}, winners.data()}));
  EXPECT_EQ(sums, (Floats{8, 12, 6}));
  EXPECT_EQ(winners, (std::vector<int64_t>{1, 0}));
}

TEST(WrapperNd, OneShotsTakeParametersAlphaAndRange) {
  Floats values = {-8, 1, 9};
  const lw::Tensor tensor = {lw_f32, {3}, values.data()};
  ASSERT_FALSE(lw::run_unary(lw::leaky_relu(0.25f), tensor, tensor, {}, lw_range{-5, 5}));
  EXPECT_EQ(values, (Floats{-2, 1, 5}));
  const float one = 1;
  ASSERT_FALSE(
      lw::run_binary(lw_binary_subtract, tensor, {lw_f32, {}, &one}, tensor, {}, lw::real(3), lw_range{-4, 4}));
  EXPECT_EQ(values, (Floats{-4, -2, 2}));
  EXPECT_EQ(lw::run_unary(lw_unary_abs, tensor, tensor, {}, {}, LW_FLAG_LOG_SOFTMAX), lw_status_invalid_parameter);
}

TEST(WrapperNd, OneShotsRunOnAnExecutorOrAPool) {
  Floats values(1 << 20, 2);
  const lw::Tensor tensor = {lw_f32, {values.size()}, values.data()};
  size_t tasks = 0;
  const lw_executor counting = {[](void* self, size_t count, void (*task)(void*, size_t), void* context) {
                                  *static_cast<size_t*>(self) += count;
                                  for (size_t i = 0; i < count; i++) task(context, i);
                                },
                                &tasks};
  const std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool(pthreadpool_create(2), pthreadpool_destroy);
  ASSERT_FALSE(lw::run_unary(lw_unary_square, tensor, tensor, counting) ||
               lw::run_unary(lw_unary_square, tensor, tensor, pool.get()));
  EXPECT_GT(tasks, 1u);
  EXPECT_TRUE(values == Floats(values.size(), 16));
}

TEST(WrapperNd, OneShotQuantizersRoundTrip) {
  const lw_scheme per_token = {lw_per_token, -1, 0, lw_f32, lw_s8};
  const Floats input = {0, 255, -10, 500};
  const lw::ConstTensor reals = {lw_f32, {2, 2}, input.data()};
  const lw::Layout apart = lw::Layout{2}.strided({2});
  Floats scales(3), restored(4);
  Codes zero_points(3), found(4), given(4);
  ASSERT_FALSE(lw::run_dynamic_quantize(per_token, lw_convention_onnx, reals,
                                        {scales.data(), zero_points.data(), apart}, {lw_s8, {2, 2}, found.data()}) ||
               lw::run_quantize(per_token, lw_convention_onnx, reals, {scales.data(), zero_points.data(), apart},
                                {lw_s8, {2, 2}, given.data()}, {}, lw_range{-100, 100}) ||
               lw::run_dequantize(per_token, {lw_s8, {2, 2}, found.data()}, {scales.data(), zero_points.data(), apart},
                                  {lw_f32, {2, 2}, restored.data()}))
      << lw_last_error();
  EXPECT_EQ(scales, (Floats{1, 0, 2}));
  EXPECT_EQ(zero_points, (Codes{-128, 0, -123}));
  EXPECT_EQ(found, (Codes{-128, 127, -128, 127}));
  EXPECT_EQ(given, (Codes{-100, 100, -100, 100}));
  EXPECT_EQ(restored, input);
}

// The keys are equal, so each of the three queries gives the mean of the values that it sees.
class WrapperAttention : public testing::Test {
 protected:
  const lw_attention_params params_ = {1, 0, 0};
  const lw::Layout queries_ = {1, 1, 3, 2}, keys_ = {1, 1, 4, 2}, values_ = {1, 1, 4, 1}, rows_ = {1, 1, 3, 1};
  const Floats query_ = Floats(6, 1), key_ = Floats(8, 0), value_ = {2, 4, 12, 22};
  const Codes key_codes_ = Codes(8, 0), value_codes_ = {1, 2, 6, 11};
  const bool ends_[4] = {true, false, false, true};
  const float two_ = 2;
  Floats output_ = Floats(3);
};

TEST_F(WrapperAttention, Steps) {
  lw::Attention causal({1, 0, 2}, lw_f32, lw_f32, lw_datatype_undefined, lw_f32, LW_FLAG_CAUSAL);
  ASSERT_FALSE(causal.reshape(queries_, keys_, values_, rows_) ||
               causal.setup(query_.data(), key_.data(), value_.data(), nullptr, output_.data()) || causal.run())
      << lw_last_error();
  EXPECT_EQ(output_, (Floats{3, 8, 17}));

  lw::Attention masked(params_, lw_f32, lw_f32, lw_bool, lw_f32);
  ASSERT_FALSE(masked.reshape(queries_, keys_, values_, {4}, rows_) ||
               masked.setup(query_.data(), key_.data(), value_.data(), ends_, output_.data()) || masked.run());
  EXPECT_EQ(output_, Floats(3, 12));

  lw_attention_extras extras = {};
  extras.key_scales = extras.value_scales = &two_;
  lw::Attention quantized(params_, lw_f32, lw_s8, lw_datatype_undefined, lw_f32);
  ASSERT_FALSE(
      quantized.reshape(queries_, keys_, values_, std::nullopt, {1}, rows_) ||
      quantized.setup(query_.data(), key_codes_.data(), value_codes_.data(), nullptr, output_.data(), extras) ||
      quantized.run());
  EXPECT_EQ(output_, Floats(3, 10));
  EXPECT_EQ(quantized.reshape(queries_, keys_, values_, lw::Layout{4}, {1}, rows_), lw_status_invalid_parameter);
  EXPECT_NE(std::strstr(lw_last_error(), "mask is given"), nullptr) << lw_last_error();
}

TEST_F(WrapperAttention, OneShot) {
  const lw::ConstTensor query = {lw_f32, queries_, query_.data()};
  const lw::Tensor output = {lw_f32, rows_, output_.data()};
  ASSERT_FALSE(
      lw::run_attention(params_, query, {lw_f32, keys_, key_.data()}, {lw_f32, values_, value_.data()}, output));
  EXPECT_EQ(output_, Floats(3, 10));

  lw_attention_extras extras = {};
  extras.key_scales = extras.value_scales = &two_;
  ASSERT_FALSE(lw::run_attention(params_, query, {lw_s8, keys_, key_codes_.data()},
                                 {lw_s8, values_, value_codes_.data()}, output, {}, LW_FLAG_CAUSAL,
                                 lw::ConstTensor{lw_bool, {4}, ends_}, extras, lw::Layout{1}))
      << lw_last_error();
  EXPECT_EQ(output_, (Floats{2, 2, 12}));
}

}  // namespace
