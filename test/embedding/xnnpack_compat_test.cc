// xnnpack.h: each call maps to the right function, with XNNPACK's argument orders and status codes.
// The library's accuracy is tested elsewhere; tolerances here only need to tell functions and arguments apart.
#include <gtest/gtest.h>
#include <xnnpack.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "test/reference/codec.h"

namespace lanewise::test {
namespace {

using Floats = std::vector<float>;
using Signed = std::vector<int8_t>;
using Unsigned = std::vector<uint8_t>;

// Runs and deletes an operator on the input as one row.
template <typename Output, typename Input, typename Reshape, typename Setup>
std::vector<Output> run_row(xnn_operator_t op, Reshape reshape, Setup setup, const std::vector<Input>& input) {
  const size_t n = input.size();
  std::vector<Output> output(n);
  EXPECT_FALSE(reshape(op, 1, n, n, n, nullptr) || setup(op, input.data(), output.data()) ||
               xnn_run_operator(op, nullptr))
      << lw_last_error();
  EXPECT_EQ(xnn_delete_operator(op), xnn_status_success);
  return output;
}

// Takes a typed operator through its life. The last arguments are those of its create call, up to the flags.
#define TYPED(name, Output, input, ...)                                      \
  [&] {                                                                      \
    xnn_operator_t op = nullptr;                                             \
    EXPECT_EQ(xnn_create_##name(__VA_ARGS__, &op), xnn_status_success);      \
    return run_row<Output>(op, xnn_reshape_##name, xnn_setup_##name, input); \
  }()

struct PlainFunction {
  const char* name;
  xnn_unary_operator today;
  decltype(&xnn_run_abs_nc_f32) run_f32;
  decltype(&xnn_create_abs_nc_f16) create_f16;
  double (*reference)(double);
};

#define PLAIN(op, expression) \
  {#op, xnn_unary_##op, xnn_run_##op##_nc_f32, xnn_create_##op##_nc_f16, [](double x) { return expression; }}
#define TODAY_ONLY(op, expression) {#op, xnn_unary_##op, nullptr, nullptr, [](double x) { return expression; }}

const PlainFunction kPlainFunctions[] = {
    PLAIN(abs, std::abs(x)),
    PLAIN(bankers_rounding, std::nearbyint(x)),
    PLAIN(ceiling, std::ceil(x)),
    PLAIN(exp, std::exp(x)),
    PLAIN(floor, std::floor(x)),
    PLAIN(gelu, std::erfc(-x / std::sqrt(2)) * x / 2),
    PLAIN(hardswish, std::fmin(std::fmax(x + 3, 0), 6) * x / 6),
    PLAIN(log, std::log(x)),
    PLAIN(negate, -x),
    PLAIN(reciprocal_square_root, 1 / std::sqrt(x)),
    PLAIN(sigmoid, 1 / (1 + std::exp(-x))),
    PLAIN(square, std::pow(x, 2)),
    PLAIN(square_root, std::sqrt(x)),
    PLAIN(tanh, std::tanh(x)),
    {"truncation", xnn_unary_invalid, xnn_run_truncation_nc_f32, xnn_create_truncation_nc_f16,
     [](double x) { return std::trunc(x); }},
    TODAY_ONLY(approxgelu, (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) * x / 2),
    TODAY_ONLY(cosine, std::cos(x)),
    TODAY_ONLY(sine, std::sin(x)),
    TODAY_ONLY(sign, std::copysign(1.0, x)),
};

void expect_function(const PlainFunction& function, const Floats& input, lw_datatype type, const void* output) {
  for (size_t i = 0; i < input.size(); i++) {
    EXPECT_LE(ulp_error(type, load(type, output, i), function.reference(input[i])), type == lw_f32 ? 64 : 1)
        << function.name << " of " << input[i] << " in " << lw_datatype_name(type);
  }
}

TEST(XnnpackCompat, EveryNameMeansItsFunction) {
  ASSERT_EQ(xnn_initialize(nullptr), xnn_status_success);
  const Floats input = {-1.25f, -0.75f, 0.5f, 1.75f, 2.5f};
  const size_t n = input.size();
  const Unsigned halves = encode_all(plain(lw_f16), {input.begin(), input.end()});
  for (const PlainFunction& function : kPlainFunctions) {
    if (function.today != xnn_unary_invalid) {
      Floats output(n);
      ASSERT_FALSE(xnn_run_unary_elementwise_nc(function.today, xnn_datatype_fp32, xnn_datatype_fp32, nullptr, nullptr,
                                                nullptr, 0, 1, n, n, n, nullptr, input.data(), output.data()));
      expect_function(function, input, lw_f32, output.data());
    }
    if (function.run_f32 != nullptr) {
      Floats output(n);
      ASSERT_FALSE(function.run_f32(n, n, n, 1, input.data(), output.data(), 0, nullptr));
      expect_function(function, input, lw_f32, output.data());

      Unsigned in_place = halves;
      xnn_operator_t op = nullptr;
      ASSERT_FALSE(function.create_f16(0, &op) || xnn_reshape_unary_elementwise_nc(op, 1, n, n, n, nullptr) ||
                   xnn_setup_unary_elementwise_nc(op, in_place.data(), in_place.data()) ||
                   xnn_run_operator(op, nullptr) || xnn_delete_operator(op));
      expect_function(function, input, lw_f16, in_place.data());
    }
  }
  EXPECT_EQ(xnn_deinitialize(), xnn_status_success);
}

TEST(XnnpackCompat, ReshapeTakesTheBatchFirstAndTheOneShotLast) {
  const Floats input = {1, 2, 9, 3, 4, 9, 5, 6}, expected = {-1, -2, 0, 0, -3, -4, 0, 0, -5, -6};
  Floats stepped(10), one_shot(10);
  xnn_operator_t op = nullptr;
  ASSERT_FALSE(xnn_create_negate_nc_f32(XNN_FLAG_YIELD_WORKERS, &op) ||
               xnn_reshape_negate_nc_f32(op, 3, 2, 3, 4, nullptr) ||
               xnn_setup_negate_nc_f32(op, input.data(), stepped.data()) || xnn_run_operator(op, nullptr) ||
               xnn_delete_operator(op));
  ASSERT_FALSE(xnn_run_negate_nc_f32(2, 3, 4, 3, input.data(), one_shot.data(), 0, nullptr));
  EXPECT_EQ(stepped, expected);
  EXPECT_EQ(one_shot, expected);
}

TEST(XnnpackCompat, TypedFloatParameters) {
  const Floats input = {-4, 1, 8};
  EXPECT_EQ(TYPED(clamp_nc_f32, float, input, 0, 6, 0), (Floats{0, 1, 6}));
  EXPECT_EQ(TYPED(leaky_relu_nc_f32, float, input, 0.25f, 0), (Floats{-1, 1, 8}));
  EXPECT_NEAR(TYPED(elu_nc_f32, float, input, 2, 0)[0], 2 * std::expm1(-4.0), 1e-6);
}

TEST(XnnpackCompat, TypedQuantizedParameters) {
  const Signed codes = {-12, 4, 12};  // -4, 0 and 2, at zero point 4 and scale 0.25.
  const Unsigned unsigned_codes = {84, 100, 108};
  EXPECT_EQ(TYPED(sigmoid_nc_qs8, int8_t, codes, 4, 0.25f, -128, 0x1p-8f, -120, 127, 0), (Signed{-120, 0, 97}));
  EXPECT_EQ(TYPED(tanh_nc_qu8, uint8_t, unsigned_codes, 100, 0.25f, 128, 0x1p-7f, 0, 240, 0), (Unsigned{0, 128, 240}));
  EXPECT_EQ(TYPED(elu_nc_qs8, int8_t, codes, 2, 4, 0.25f, 1, 0.125f, -128, 127, 0), (Signed{-15, 1, 17}));
  EXPECT_EQ(TYPED(leaky_relu_nc_qs8, int8_t, codes, 0.5f, 4, 0.25f, 1, 0.125f, 0), (Signed{-15, 1, 17}));
  EXPECT_EQ(TYPED(clamp_nc_s8, int8_t, codes, -5, 10, 0), (Signed{-5, 4, 10}));
  EXPECT_EQ(TYPED(clamp_nc_u8, uint8_t, unsigned_codes, 90, 200, 0), (Unsigned{90, 100, 108}));
}

TEST(XnnpackCompat, TypedConversions) {
  const Floats reals = {-4, 0, 2};
  const Signed codes = {-12, 4, 12};
  const std::vector<uint16_t> halves = {0xC400, 0, 0x4000};
  EXPECT_EQ(TYPED(convert_nc_f32_f16, uint16_t, reals, 0), halves);
  EXPECT_EQ(TYPED(convert_nc_f16_f32, float, halves, 0), reals);
  EXPECT_EQ(TYPED(convert_nc_f32_qs8, int8_t, reals, 0.25f, 4, -128, 10, 0), (Signed{-12, 4, 10}));
  EXPECT_EQ(TYPED(convert_nc_qs8_f32, float, codes, 0.25f, 4, 0), reals);
  EXPECT_EQ(TYPED(convert_nc_qs8_f16, uint16_t, codes, 0.25f, 4, 0), halves);
  EXPECT_EQ(TYPED(convert_nc_qs8, int8_t, codes, 0.25f, 4, 0.5f, -1, 0), (Signed{-9, -1, 3}));
  EXPECT_EQ(TYPED(copy_nc_x16, uint16_t, halves, 0), halves);

  Unsigned one_shot(3);
  ASSERT_FALSE(xnn_run_convert_nc_f32_qu8(3, 3, 3, 1, reals.data(), one_shot.data(), 0.25f, 100, 0, nullptr));
  EXPECT_EQ(one_shot, (Unsigned{84, 100, 108}));
}

TEST(XnnpackCompat, DynamicQuantizationFillsOnePairARow) {
  const Floats input = {0, 255, 9999, -10, 500};
  Signed codes(4);
  xnn_dynamic_quantization_params rows[2] = {};
  xnn_operator_t op = nullptr;
  ASSERT_FALSE(xnn_create_convert_nc_f32_qd8(0, &op) || xnn_reshape_convert_nc_f32_qd8(op, 2, 2, 3, 2, nullptr) ||
               xnn_setup_convert_nc_f32_qd8(op, input.data(), codes.data(), rows) || xnn_run_operator(op, nullptr) ||
               xnn_delete_operator(op))
      << lw_last_error();
  EXPECT_EQ(codes, (Signed{-128, 127, -128, 127}));
  EXPECT_EQ((Floats{rows[0].scale, rows[1].scale}), (Floats{1, 2}));
  EXPECT_EQ(rows[0].zero_point, -128);
  EXPECT_EQ(rows[1].zero_point, -123);
}

TEST(XnnpackCompat, SoftmaxTakesTheBatchLast) {
  const Unsigned input = {10, 11, 99, 7, 7, 99, 201, 200};
  Unsigned output(6);
  xnn_operator_t op = nullptr;
  ASSERT_FALSE(xnn_create_softmax_nc_qu8(std::log(3.0f), 0, 0x1p-8f, 0, &op) ||
               xnn_reshape_softmax_nc_qu8(op, 2, 3, 2, 3, nullptr) ||
               xnn_setup_softmax_nc_qu8(op, input.data(), output.data()) || xnn_run_operator(op, nullptr) ||
               xnn_delete_operator(op));
  EXPECT_EQ(output, (Unsigned{64, 192, 128, 128, 192, 64}));
}

TEST(XnnpackCompat, TodaysUnaryIgnoresArgumentsThatDoNotApply) {
  const xnn_quantization_params quantization = {4, 0.25f};
  const auto computed = [&](xnn_unary_operator kind, const xnn_unary_params& params) {
    xnn_operator_t op = nullptr;
    EXPECT_FALSE(xnn_create_unary_elementwise_nc(kind, xnn_datatype_qint8, xnn_datatype_fp32, &params, nullptr,
                                                 &quantization, &quantization, 0, &op));
    return run_row<float>(op, xnn_reshape_unary_elementwise_nc, xnn_setup_unary_elementwise_nc, Signed{-12, 12});
  };
  xnn_unary_params params = {{-1, 1}};
  EXPECT_EQ(computed(xnn_unary_clamp, params), (Floats{-1, 1}));
  EXPECT_EQ(computed(xnn_unary_abs, params), (Floats{4, 2}));
  params.leaky_relu = {0.5f};
  EXPECT_EQ(computed(xnn_unary_leaky_relu, params), (Floats{-2, 2}));
}

TEST(XnnpackCompat, TodaysBinaryBroadcasts) {
  const size_t column[] = {2, 1}, row[] = {2};
  const Floats a = {-6, 3}, b = {2, -4};
  const std::pair<xnn_binary_operator, Floats> cases[] = {
      {xnn_binary_add, {-4, -10, 5, -1}},       {xnn_binary_subtract, {-8, -2, 1, 7}},
      {xnn_binary_multiply, {-12, 24, 6, -12}}, {xnn_binary_divide, {-3, 1.5f, 1.5f, -0.75f}},
      {xnn_binary_maximum, {2, -4, 3, 3}},      {xnn_binary_minimum, {-6, -6, 2, -4}},
      {xnn_binary_copysign, {6, -6, 3, -3}},    {xnn_binary_squared_difference, {64, 4, 1, 49}},
      {xnn_binary_prelu, {-12, 24, 3, 3}}};
  for (const auto& [kind, expected] : cases) {
    Floats output(4);
    ASSERT_FALSE(xnn_run_binary_elementwise_nd(kind, xnn_datatype_fp32, nullptr, nullptr, nullptr, 0, 2, column, 1, row,
                                               a.data(), b.data(), output.data(), nullptr));
    EXPECT_EQ(output, expected) << "kind " << kind;
  }

  const xnn_quantization_params of_a = {1, 0.5f}, of_b = {2, 2}, of_output = {3, 0.25f};
  const uint8_t five = 5;
  uint8_t sum = 0;
  ASSERT_FALSE(xnn_run_binary_elementwise_nd(xnn_binary_subtract, xnn_datatype_quint8, &of_b, &of_a, &of_output, 0, 0,
                                             nullptr, 0, nullptr, &five, &five, &sum, nullptr));
  EXPECT_EQ(sum, 19);  // (6 - 2) / 0.25 + 3
}

TEST(XnnpackCompat, PowTakesTheBaseFirst) {
  const size_t column[] = {2, 1}, row[] = {2};
  const Floats bases = {-2, 4}, exponents = {3, -1};
  Floats powers(4);
  ASSERT_FALSE(xnn_run_binary_elementwise_nd(xnn_binary_pow, xnn_datatype_fp32, nullptr, nullptr, nullptr, 0, 2, column,
                                             1, row, bases.data(), exponents.data(), powers.data(), nullptr));
  EXPECT_EQ(powers, (Floats{-8, -0.5f, 64, 0.25f}));
}

TEST(XnnpackCompat, StatusCodes) {
  xnn_operator_t op = nullptr;
  EXPECT_EQ(xnn_create_clamp_nc_f32(1, 0, 0, &op), xnn_status_invalid_parameter);
  EXPECT_EQ(xnn_create_convert_nc_qs8_f32(0, 0, 0, &op), xnn_status_invalid_parameter);
  EXPECT_EQ(xnn_delete_operator(op), xnn_status_invalid_parameter);

  ASSERT_FALSE(xnn_create_abs_nc_f32(0, &op));
  EXPECT_EQ(xnn_run_operator(op, nullptr), xnn_status_invalid_state);
  EXPECT_EQ(xnn_reshape_abs_nc_f32(op, 2, 4, 3, 4, nullptr), xnn_status_invalid_parameter);
  EXPECT_EQ(xnn_reshape_abs_nc_f32(op, 0, 4, 3, 4, nullptr), xnn_status_success);
  EXPECT_EQ(xnn_delete_operator(op), xnn_status_success);

  const size_t two = 2, three = 3, ones[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
  ASSERT_FALSE(xnn_create_binary_elementwise_nd(xnn_binary_add, xnn_datatype_int32, nullptr, nullptr, nullptr, 0, &op));
  EXPECT_EQ(xnn_reshape_binary_elementwise_nd(op, 1, &two, 1, &three, nullptr), xnn_status_invalid_parameter);
  EXPECT_EQ(xnn_reshape_binary_elementwise_nd(op, 9, ones, 1, &two, nullptr), xnn_status_unsupported_parameter);
  EXPECT_EQ(xnn_delete_operator(op), xnn_status_success);
}

TEST(XnnpackCompat, WhatLanewiseLacksOrComputesOtherwiseIsUnsupported) {
  xnn_operator_t op = nullptr;
  const auto unary = [&](xnn_unary_operator kind, xnn_datatype input, xnn_datatype output, const void* lut = nullptr) {
    return xnn_create_unary_elementwise_nc(kind, input, output, nullptr, lut, nullptr, nullptr, 0, &op);
  };
  const auto binary = [&](xnn_binary_operator kind, xnn_datatype type) {
    return xnn_create_binary_elementwise_nd(kind, type, nullptr, nullptr, nullptr, 0, &op);
  };
  const uint8_t table[256] = {};
  for (const xnn_status status :
       {unary(xnn_unary_cube_root, xnn_datatype_fp32, xnn_datatype_fp32),
        unary(xnn_unary_abs, xnn_datatype_int32, xnn_datatype_int32),
        unary(xnn_unary_convert, xnn_datatype_fp32, xnn_datatype_int32),
        unary(xnn_unary_convert, xnn_datatype_fp32, xnn_datatype_qpint8),
        unary(xnn_unary_abs, xnn_datatype_qint8, xnn_datatype_qint8, table),
        binary(xnn_binary_atan2, xnn_datatype_fp32), binary(xnn_binary_pow, xnn_datatype_int32),
        binary(xnn_binary_divide, xnn_datatype_int32)}) {
    EXPECT_EQ(status, xnn_status_unsupported_parameter);
  }
  EXPECT_EQ(op, nullptr);
}

}  // namespace
}  // namespace lanewise::test
