// Results as an app gets them, against values worked out here: above all where they differ from stock's on purpose.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "integrations/executorch/test/frame.h"
#include "integrations/executorch/test/stock.h"

namespace lanewise::et::test {
namespace {

using Type = ScalarType;
using Values = std::vector<long double>;

constexpr int64_t kLong = 32768;  // Lanewise takes every operator that is used here at this size.
constexpr int64_t kOne = 1;

TensorSpec input(Type type, const std::vector<double>& values, const List& sizes = {kLong}) {
  return {type, sizes, values};
}
TensorSpec output(Type type, const List& sizes = {kLong}) { return {type, sizes, {}}; }

Values result_of(const std::string& name, const Arguments& arguments) {
  Frame frame(arguments);
  EXPECT_EQ(frame.call(lanewise_kernel(name)), Error::Ok) << name;
  return frame.results()[0].values;
}

TEST(Cast, WrapsAtEverySize) {
  for (const char* name : {"dim_order_ops::_to_dim_order_copy.out", "aten::_to_copy.out"}) {
    for (const int64_t size : {1, 1023, 1024, 8192, 300000}) {
      for (const Type from : {Type::Float, Type::Half, Type::BFloat16, Type::Double}) {
        const auto cast = [&](double value, Type to) {
          return result_of(name, {input(from, {value}, {size}), false, None(), output(to, {size})});
        };
        EXPECT_EQ(cast(32768, Type::Short), Values(size, -32768));
#ifdef __x86_64__  // Arm's cast to an unsigned type stops at 0.
        EXPECT_EQ(cast(-1, Type::Byte), Values(size, 255));
#endif
      }
    }
  }
}

// Half the distance between neighbours of the type at that value, and a little for the F32 arithmetic before.
double one_rounding(Type type, double value) {
  const int fraction_bits = type == Type::Half ? 10 : 7, least_exponent = type == Type::Half ? -14 : -126;
  return std::ldexp(0.501, std::max(std::ilogb(value), least_exponent) - fraction_bits);
}

// Multiples of 1/32 in [-4, 4), which both F16 and BF16 hold.
std::vector<double> exact_values(size_t count) {
  std::vector<double> values(count);
  for (size_t i = 0; i < count; i++) values[i] = static_cast<double>(i * i * 7919 % 1009 % 256) / 32 - 4;
  return values;
}

TEST(OneRounding, GroupNorm) {
  // More groups in all than go through the stack at once.
  const int64_t batch = 300, channels = 4, pixels = 24, groups = 2, width = channels / groups * pixels;
  const List shape = {batch, channels, pixels};
  const std::vector<double> x = exact_values(count_of(shape)), weights = {8, 8, -3, 0.5}, biases = {-8, 8, 3, 1};
  for (const Type type : {Type::Half, Type::BFloat16}) {
    const Values y = result_of(
        "aten::native_group_norm.out",
        {input(type, x, shape), input(type, weights, {channels}), input(type, biases, {channels}), batch, channels,
         pixels, groups, 1e-5, output(type, shape), output(type, {batch, groups}), output(type, {batch, groups})});
    for (size_t start = 0; start < x.size(); start += width) {
      const double mean = std::accumulate(&x[start], &x[start] + width, 0.0) / width;
      const double variance = std::inner_product(&x[start], &x[start] + width, &x[start], 0.0) / width - mean * mean;
      for (size_t i = start; i < start + width; i++) {
        const size_t channel = i / pixels % channels;
        const double want = (x[i] - mean) / std::sqrt(variance + 1e-5) * weights[channel] + biases[channel];
        ASSERT_NEAR(y[i], want, one_rounding(type, want) + 4e-6) << i;  // The bias may cancel 8 down to F32's error.
      }
    }
  }
}

TEST(OneRounding, Glu) {
  std::vector<double> x = exact_values(2 * kLong);
  x[0] = 32768, x[kLong] = -20;  // The sigmoid alone is 0 in F16.
  for (const Type type : {Type::Half, Type::BFloat16}) {
    const Values y = result_of("aten::glu.out", {input(type, x, {2 * kLong}), int64_t{0}, output(type)});
    for (size_t i = 0; i < y.size(); i++) {
      const double want = x[i] / (1 + std::exp(-x[kLong + i]));
      ASSERT_NEAR(y[i], want, one_rounding(type, want)) << i;
    }
  }
}

TEST(FastMath, ComputesF16InF16OnlyWhenAsked) {
  const std::vector<double> x = exact_values(kLong);
  const auto tanh_in = [&](Type type) { return result_of("aten::tanh.out", {input(type, x), output(type)}); };
  const Values usual = tanh_in(Type::Half), usual_f32 = tanh_in(Type::Float);
  lw_executorch_set_fast_math(1);
  const Values fast = tanh_in(Type::Half), fast_f32 = tanh_in(Type::Float);
  lw_executorch_set_fast_math(0);
  for (size_t i = 0; i < x.size(); i++) {
    ASSERT_NEAR(fast[i], std::tanh(x[i]), 8 * one_rounding(Type::Half, std::tanh(x[i]))) << x[i];
  }
  EXPECT_EQ(fast != usual, std::string(lw_isa_name()) == "neonfp16");
  EXPECT_EQ(fast_f32, usual_f32);
  EXPECT_EQ(tanh_in(Type::Half), usual);
}

TEST(GroupNorm, GivesNaNForAGroupThatIsNotFinite) {
  for (const Type type : {Type::Float, Type::Half, Type::BFloat16}) {
    for (const double spoiler : {HUGE_VAL, -HUGE_VAL, double{NAN}}) {
      const List shape = {1, 1, kLong};
      const Values y = result_of("aten::native_group_norm.out",
                                 {input(type, {1, 2, spoiler}, shape), input(type, {2}, {1}), None(), kOne, kOne, kLong,
                                  kOne, 1e-5, output(type, shape), output(type, {1, 1}), output(type, {1, 1})});
      EXPECT_TRUE(std::all_of(y.begin(), y.end(), [](long double value) { return std::isnan(value); }));
    }
  }
}

TEST(Differences, NothingOverflowsOnTheWay) {
  const auto f32 = Type::Float;
  EXPECT_EQ(result_of("aten::add.out", {input(f32, {-0x1p127}), input(f32, {0x1p127}), int64_t{2}, output(f32)})[0],
            0x1p127);
  EXPECT_EQ(result_of("aten::sub.Scalar_out", {input(f32, {0x1p127}), 0x1p127, int64_t{2}, output(f32)})[0], -0x1p127);
  EXPECT_EQ(result_of("aten::div.Scalar_out", {input(f32, {0x1p-100}), 0x1p-140, output(f32)})[0], 0x1p40);
  EXPECT_EQ(result_of("aten::leaky_relu.out", {input(Type::Half, {-32768}), 0x1p-30, output(Type::Half)})[0], -0x1p-15);
  const Values normalized = result_of(
      "aten::native_layer_norm.out",
      {input(f32, {1e30, -1e30}), List{kLong}, None(), None(), 1e-5, output(f32), output(f32, {1}), output(f32, {1})});
  EXPECT_NEAR(normalized[0], 1, 2e-6);
}

TEST(Differences, MinusInfinityGivesTheLimit) {
  const TensorSpec x = input(Type::Float, {-HUGE_VAL}), y = output(Type::Float);
  EXPECT_EQ(result_of("aten::gelu.out", {x, std::string("none"), y})[0], 0);
  EXPECT_EQ(result_of("aten::gelu.out", {x, std::string("tanh"), y})[0], 0);
  EXPECT_EQ(result_of("aten::leaky_relu.out", {x, 0.0, y})[0], 0);
}

TEST(Differences, F64IsComparedInF64) {
  EXPECT_EQ(result_of("aten::eq.Tensor_out",
                      {input(Type::Double, {16777217}), input(Type::Float, {16777216}), output(Type::Bool)})[0],
            0);
}

TEST(Differences, ABroadcastNeverSwapsTheInputs) {
  EXPECT_EQ(result_of("aten::add.out",
                      {input(Type::Float, {1}, {1}), input(Type::Float, {10}), int64_t{3}, output(Type::Float)})[0],
            31);
  const List matrix = {2, kLong};
  EXPECT_EQ(result_of("aten::le.Tensor_out",
                      {input(Type::Bool, {1}), input(Type::Bool, {0}, matrix), output(Type::Bool, matrix)})[0],
            0);
}

TEST(Differences, ChannelsLastIsReadRightlyAtAnySize) {
  const List shape = {1, 2, 1, 2}, channels_last = {0, 2, 3, 1};
  const TensorSpec x = {Type::Float, shape, {0, 1, 2, 3}, channels_last}, y = {Type::Float, shape, {}, channels_last};
  EXPECT_EQ(result_of("aten::flip.out", {x, List{1}, y}), (Values{2, 3, 0, 1}));
}

TEST(DimOrderCopy, GoesBothWaysBetweenRowMajorAndChannelsLast) {
  const List shape = {1, 2, 1, 2}, row_major = {0, 1, 2, 3}, channels_last = {0, 2, 3, 1};
  for (const char* name : {"dim_order_ops::_to_dim_order_copy.out", "dim_order_ops::_clone_dim_order.out"}) {
    for (const auto& [from, to] : {std::pair(row_major, channels_last), std::pair(channels_last, row_major)}) {
      const TensorSpec x = {Type::Float, shape, {0, 1, 2, 3}, from}, y = {Type::Float, shape, {}, to};
      EXPECT_EQ(result_of(name, {x, false, to, y}), (Values{0, 1, 2, 3}));
    }
  }
}

}  // namespace
}  // namespace lanewise::et::test
