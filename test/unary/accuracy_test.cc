// The bounds of docs/numerics.md. tools/sweep checks them on every F32 input.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "test/support/effort.h"
#include "test/unary/checks.h"
#include "test/unary/kind_test.h"

namespace lanewise::test {
namespace {

// Every 16-bit input, or some 260,000 of F32's; then the special values and more ordinary ones.
Bytes sweep_inputs(lw_format format) {
  const uint32_t stride = format.datatype == lw_f32 ? by_effort(16381, 4194301) : by_effort(1, 61);
  Bytes inputs = strided_inputs(format, stride);
  const Bytes sample = sample_inputs(format, format.datatype == lw_f32 ? by_effort(65536, 512) : 32);
  inputs.insert(inputs.end(), sample.begin(), sample.end());
  return inputs;
}

class UnaryAccuracy : public KindTest {
 protected:
  void expect_within_bounds(uint32_t flags) const {
    static const Bytes kInputs[] = {sweep_inputs(kFloatFormats[0]), sweep_inputs(kFloatFormats[1]),
                                    sweep_inputs(kFloatFormats[2])};
    for (size_t i = 0; i < std::size(kInputs); i++) {
      EXPECT_TRUE(within_bounds_on_every_isa({function_, kFloatFormats[i], kFloatFormats[i], flags}, kInputs[i]));
    }
  }
};
LANEWISE_FOR_EVERY_KIND(UnaryAccuracy);

TEST_P(UnaryAccuracy, IsWithinItsBounds) { expect_within_bounds(0); }

TEST_P(UnaryAccuracy, IsWithinTheLooserBoundsOfFastMath) { expect_within_bounds(LW_FLAG_FAST_MATH); }

// F16 rsqrt starts from the CPU's estimate. The premise of its same bits is that any estimate of 11 bits leads to the
// correctly rounded result, so this repeats its step from estimates that no CPU at hand need give.
TEST(HalfRsqrt, RoundsAlikeFromAnyEstimate) {
  for (uint64_t bits = encode(lw_f16, 1); bits < encode(lw_f16, 4); bits++) {  // The others differ by a power of 4.
    const auto x = static_cast<float>(decode(lw_f16, bits));
    const double exact = 1 / std::sqrt(double{x});
    for (int step = -64; step <= 64; step += by_effort(1, 32)) {
      const auto y = static_cast<float>(exact * (1 + std::ldexp(step, -17)));
      const auto twice_factor = static_cast<float>(3 + 0x1p-21 - double{x * y} * y);
      ASSERT_EQ(encode(lw_f16, y * 0.5F * twice_factor), encode(lw_f16, exact)) << x << " from " << y;
    }
  }
}

// Where a strided sweep is unlikely to land: overflow and underflow, kinks, zeros, and switches between formulas.
TEST_P(UnaryAccuracy, IsWithinItsBoundsAroundLandmarks) {
  std::vector<double> landmarks = {3,         6,         9,         1e4,   88.72284,  87.33655,
                                   103.97208, 80.590478, M_LN2 / 2, M_LN2, M_SQRT1_2, M_SQRT2};
  for (const int exponent : {-149, -126, -63, -24, -12, -1, 0, 1, 2, 3, 4, 22, 23, 24, 31, 64, 126, 127}) {
    landmarks.push_back(std::ldexp(1.0, exponent));
  }
  for (const int quarter_turns : {1, 2, 3, 4, 161, 710, 6366, 6367, 33215}) landmarks.push_back(quarter_turns * M_PI_2);

  std::vector<double> inputs;
  const int reach = by_effort(16, 1);
  for (const double landmark : landmarks) {
    for (int step = -reach; step <= reach; step++) {
      const double x = decode(lw_f32, encode(lw_f32, landmark) + step);
      inputs.insert(inputs.end(), {x, -x});
    }
  }
  const Bytes data = encode_all(kF32, inputs);
  EXPECT_TRUE(within_bounds_on_every_isa({function_, kF32, kF32}, data));
  EXPECT_TRUE(within_bounds_on_every_isa({function_, kF32, kF32, LW_FLAG_FAST_MATH}, data));
}

// Rounding errors could lift the peak above 1, so this tries every F32 on it.
TEST(Sin, StaysWithinItsRangeAtItsPeak) {
  std::vector<double> inputs;
  for (auto bits = encode(lw_f32, 1.57); bits < encode(lw_f32, 1.572); bits += by_effort(1, 97)) {
    inputs.push_back(decode(lw_f32, bits));
  }
  EXPECT_TRUE(within_bounds_on_every_isa({UnaryFunction(lw_unary_sin), kF32, kF32}, encode_all(kF32, inputs)));
}

// Only its limit keeps the fast form from passing 1, so a change to its coefficients must move that too.
TEST(FastTanh, StaysWithinItsBoundsWhereItSaturates) {
  std::vector<double> inputs;
  for (auto bits = encode(lw_f32, 7.5); bits < encode(lw_f32, 8.25); bits += by_effort(1, 997)) {
    inputs.push_back(decode(lw_f32, bits));
  }
  EXPECT_TRUE(within_bounds_on_every_isa({UnaryFunction(lw_unary_tanh), kF32, kF32, LW_FLAG_FAST_MATH},
                                         encode_all(kF32, inputs)));
}

// The forms in F16 lanes have bounds of their own, and no digest. So this tries every input, even under an emulator.
TEST(FastF16, KeepsEachFunctionsBoundOnEveryInput) {
  constexpr std::pair<lw_unary_kind, double> kUlps[] = {
      {lw_unary_exp, 2},  {lw_unary_expm1, 2},     {lw_unary_log, 2},     {lw_unary_log1p, 5},    {lw_unary_sin, 6},
      {lw_unary_cos, 6},  {lw_unary_erf, 3},       {lw_unary_sigmoid, 3}, {lw_unary_tanh, 4},     {lw_unary_elu, 2},
      {lw_unary_gelu, 2}, {lw_unary_gelu_tanh, 2}, {lw_unary_silu, 3},    {lw_unary_softplus, 3}, {lw_unary_mish, 4}};
  // In the order of their bits, neighbours have one sign and size, which would hide a lane that depends on another.
  const auto scattered = [](const Bytes& in_order) {
    Bytes bytes(in_order.size());
    for (size_t i = 0; i < 65536; i++)
      store_bits(lw_f16, bytes.data(), i, load_bits(lw_f16, in_order.data(), i * 40503 % 65536));
    return bytes;
  };
  const Bytes data = strided_inputs(kF16, 1), mixed = scattered(data);
  for (const auto& [kind, ulps] : kUlps) {
    const UnaryOperation operation(UnaryFunction(kind), kF16, kF16, LW_FLAG_FAST_MATH);
    Tolerance tolerance = operation.function.tolerance(lw_f16, LW_FLAG_FAST_MATH);
    tolerance.ulps = ulps;
    tolerance.absolute = std::min(tolerance.absolute, 1.5e-3);
    const Bytes results = operation.run(data);
    EXPECT_TRUE(within_bounds(operation, tolerance, data, results));
    EXPECT_TRUE(operation.same_outputs(mixed, scattered(results), operation.run(mixed)));
  }
}

TEST(UnaryParameters, AnyValueKeepsTheBounds) {
  constexpr auto kNoLimit = static_cast<float>(kInfinity);
  const UnaryFunction functions[] = {
      {lw_unary_clamp, clamp_params(0, 6)},
      {lw_unary_clamp, clamp_params(-0.0F, 0.0F)},
      {lw_unary_clamp, clamp_params(-5, -0.0F)},
      {lw_unary_clamp, clamp_params(0.1F, 0.1F)},
      {lw_unary_clamp, clamp_params(-kNoLimit, 1e-40F)},
      {lw_unary_clamp, clamp_params(1e5F, kNoLimit)},
      {lw_unary_clamp, clamp_params(-kNoLimit, kNoLimit)},
      {lw_unary_leaky_relu, leaky_relu_params(0)},
      {lw_unary_leaky_relu, leaky_relu_params(0.3F)},
      {lw_unary_leaky_relu, leaky_relu_params(2.5F)},
      {lw_unary_leaky_relu, leaky_relu_params(-0.7F)},
      {lw_unary_leaky_relu, leaky_relu_params(1e-9F)},
      {lw_unary_hardsigmoid, hardsigmoid_params(0.2F, 0.5F)},
      {lw_unary_hardsigmoid, hardsigmoid_params(-3.1F, 0)},
      {lw_unary_hardsigmoid, hardsigmoid_params(1e-6F, -0.01F)},
      {lw_unary_elu, elu_params(1.6732632F)},
      {lw_unary_elu, elu_params(0.1F)},
      {lw_unary_elu, elu_params(0)},
      {lw_unary_elu, elu_params(-2)},
      {lw_unary_elu, elu_params(1000)},
      {lw_unary_elu, elu_params(1e5F)},
  };
  for (const lw_format format : kFloatFormats) {
    const Bytes data = sample_inputs(format, by_effort(8192, 128));
    for (size_t i = 0; i < std::size(functions); i++) {
      for (const uint32_t flags : {0U, LW_FLAG_FAST_MATH}) {
        EXPECT_TRUE(within_bounds_on_every_isa({functions[i], format, format, flags}, data)) << "function " << i;
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
