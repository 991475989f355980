// An output may be any input that has its layout and element size: also a scale, a zero point or a weight.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <vector>

#include "test/support/effort.h"
#include "test/support/family_calls.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

class InPlace : public testing::TestWithParam<size_t> {
 protected:
  Tensor filled(lw_datatype type, const Dims& dims = {GetParam()}) {
    Tensor tensor(unit_format(type), dims);
    fill_ordinary(random_, tensor);
    return tensor;
  }

  // Puts an output on each input that can take it, and expects what the call gives with all its tensors apart.
  template <typename Call>
  static void expect_same_on_each_input(Call call, size_t output_index = 0) {
    const std::vector<Tensor> expected = outputs_of(call);
    for (Tensor& output : call.outputs) output = output.blank();
    Tensor& output = call.outputs[output_index];
    size_t tried = 0;
    for (const Tensor& input : call.inputs) {
      if (input.dims() != output.dims() || bits_of(input.type()) != bits_of(output.type())) continue;
      output = input.reinterpreted(output.format());
      EXPECT_TRUE(writes(call, expected));
      tried++;
    }
    EXPECT_GT(tried, 0U) << describe(call);
  }

  Random random_{GetParam()};
};
// Less than a vector, a ragged few, and more than any buffer. Even sizes fill whole bytes with 4-bit codes.
INSTANTIATE_TEST_SUITE_P(, InPlace, testing::ValuesIn(by_effort<Dims>({4, 70, 9002}, {4, 2150})),
                         testing::PrintToStringParamName());

TEST_P(InPlace, Unary) {
  expect_same_on_each_input(UnaryCall(lw_unary_convert, filled(lw_f32), filled(lw_f32)));
  expect_same_on_each_input(UnaryCall(lw_unary_convert, filled(lw_s32), filled(lw_f32)));
  expect_same_on_each_input(UnaryCall(lw_unary_tanh, filled(lw_f16), filled(lw_bf16)));
  expect_same_on_each_input(UnaryCall(lw_unary_negate, filled(lw_qs8), filled(lw_qs8)));
}

TEST_P(InPlace, Binary) {
  for (const lw_binary_kind kind : {lw_binary_subtract, lw_binary_pow, lw_binary_swiglu}) {
    expect_same_on_each_input(BinaryCall(kind, filled(lw_f32), filled(lw_f32), filled(lw_f32)));
    expect_same_on_each_input(BinaryCall(kind, filled(lw_f16), filled(lw_bf16), filled(lw_f16)));
  }
  expect_same_on_each_input(BinaryCall(lw_binary_divide, filled(lw_c64), filled(lw_s64), filled(lw_c64)));
  expect_same_on_each_input(BinaryCall(lw_binary_less, filled(lw_s8), filled(lw_s8), filled(lw_bool)));
  expect_same_on_each_input(BinaryCall(lw_binary_logical_xor, filled(lw_bool), filled(lw_bool), filled(lw_bool)));
}

TEST_P(InPlace, Select) {
  for (const lw_datatype type : {lw_u8, lw_f16, lw_f32, lw_c128}) {
    expect_same_on_each_input(SelectCall(filled(lw_bool), filled(type), filled(type), filled(type)));
  }
}

TEST_P(InPlace, SoftmaxAndNorms) {
  for (const lw_datatype type : {lw_f32, lw_f16}) {
    expect_same_on_each_input(SoftmaxCall(filled(type), 0, filled(type)));
    for (const lw_norm_kind kind : {lw_norm_layer, lw_norm_rms}) {
      NormCall call(kind, filled(type), 0, filled(type));
      for (const size_t i : {NormCall::kWeight, NormCall::kBias}) call.inputs[i] = filled(type);
      expect_same_on_each_input(call);
    }
  }
}

// Only on the query: a key or a value serves many rows. The smallest size has a single query.
TEST_P(InPlace, Attention) {
  for (const lw_datatype type : {lw_f32, lw_f16}) {
    const Dims queries{1, 2, GetParam() / 32 + 1, 16}, cache{1, 1, 5, 16};
    expect_same_on_each_input(
        AttentionCall(filled(type, queries), filled(type, cache), filled(type, cache), filled(type, queries)));
  }
}

// Each of these schemes gives every element a scale and a zero point of its own.
TEST_P(InPlace, QuantizeAndDequantize) {
  struct Types {
    Direction direction;
    lw_datatype input, scales, zero_points, output;
  };
  constexpr Types kTypes[] = {{Direction::kDequantize, lw_s32, lw_f32, lw_s32, lw_f32},
                              {Direction::kDequantize, lw_s8, lw_f32, lw_s32, lw_f32},
                              {Direction::kDequantize, lw_f32, lw_f32, lw_f32, lw_f32},
                              {Direction::kDequantize, lw_s16, lw_f16, lw_s16, lw_bf16},
                              {Direction::kQuantize, lw_f16, lw_bf16, lw_s16, lw_s16},
                              {Direction::kQuantize, lw_f16, lw_f16, lw_s32, lw_u16},
                              {Direction::kQuantize, lw_f32, lw_f32, lw_s8, lw_s8},
                              {Direction::kQuantize, lw_f32, lw_f32, lw_s4, lw_s4}};
  for (const auto& [direction, input, scales, zero_points, output] : kTypes) {
    for (const lw_policy policy : {lw_per_channel, lw_per_group}) {
      const lw_scheme scheme{policy, 0, policy == lw_per_group ? 1U : 0U, scales, zero_points};
      expect_same_on_each_input(
          QuantizerCall({direction, scheme}, {filled(input), filled(scales), filled(zero_points), filled(output)}));
    }
  }
}

TEST_P(InPlace, DynamicQuantize) {
  const Dims dims{3, GetParam()};
  for (const lw_scheme& scheme : {lw_scheme{lw_per_tensor, 0, 0, lw_f32, lw_s16},
                                  {lw_per_channel, 1, 0, lw_f32, lw_s16},
                                  {lw_per_token, 1, 0, lw_f32, lw_s16},
                                  {lw_per_group, 1, 32, lw_f32, lw_s16}}) {
    const Dims scales = scale_dims(scheme, dims);
    const Operands operands{filled(lw_f16, dims), {lw_f32, scales}, Tensor(lw_s16, scales), {lw_s16, dims}};
    expect_same_on_each_input(QuantizerCall({Direction::kDynamic, scheme}, operands), /*output_index=*/2);
  }
}

TEST(DequantizeOnItsScales, ReadsEachScaleBeforeItIsOverwritten) {
  const Tensor codes = Tensor(lw_s32, Dims{4}).fill({10, 20, 30, 40});
  const Tensor scales = Tensor(lw_f32, Dims{4}).fill({0.5});
  const QuantizerCall call({Direction::kDequantize, {lw_per_channel, 0, 0, lw_f32, lw_s32}},
                           {codes, scales, codes.blank().fill({1}), scales});
  EXPECT_TRUE(writes(call, {scales.blank().fill({4.5, 9.5, 14.5, 19.5})}));
}

}  // namespace
}  // namespace lanewise::test
