// The comparisons, the logical kinds and bool operands, on values worked out by hand.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "test/binary/checker.h"

namespace lanewise::test {
namespace {

// Repeats the values through more than one vector of bytes.
testing::AssertionResult answers(lw_binary_kind kind, const StoredValues& a, const StoredValues& b,
                                 const std::vector<double>& expected) {
  const Dims dims{71};
  return gives({kind}, Tensor(a.format, dims).fill(a.values), Tensor(b.format, dims).fill(b.values),
               Tensor(lw_bool, dims).fill(expected));
}

TEST(Comparisons, FindNanUnequalAndTheZerosEqual) {
  const std::pair<lw_binary_kind, std::vector<double>> kAnswers[] = {
      {lw_binary_equal, {0, 1, 0, 0, 0, 1, 1}},   {lw_binary_not_equal, {1, 0, 1, 1, 1, 0, 0}},
      {lw_binary_less, {1, 0, 0, 0, 0, 0, 0}},    {lw_binary_less_equal, {1, 1, 0, 0, 0, 1, 1}},
      {lw_binary_greater, {0, 0, 1, 0, 0, 0, 0}}, {lw_binary_greater_equal, {0, 1, 1, 0, 0, 1, 1}}};
  for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16, lw_f64}) {
    const StoredValues a{plain(type), {-3, 2, 3, NAN, NAN, -0.0, INFINITY}};
    const StoredValues b{plain(type), {-2, 2, 2, 1, NAN, 0.0, INFINITY}};
    for (const auto& [kind, expected] : kAnswers) EXPECT_TRUE(answers(kind, a, b, expected));
  }
}

TEST(Comparisons, ConvertTheirOperandsAsAddDoes) {
  EXPECT_TRUE(answers(lw_binary_equal, {kS32, {2049, 2048}}, {plain(lw_f16), {2048}}, {0, 1}));
  EXPECT_TRUE(answers(lw_binary_equal, {kS32, {0x1p24 + 1, 0x1p24 + 2}}, {kF32, {0x1p24}}, {1, 0}));
  EXPECT_TRUE(answers(lw_binary_equal, {kS32, {0x1p24 + 1}}, {kS32, {0x1p24}}, {0}));
  EXPECT_TRUE(answers(lw_binary_less, {plain(lw_s8), {-1}}, {plain(lw_u8), {255}}, {1}));
  EXPECT_TRUE(answers(lw_binary_greater, {plain(lw_u8), {200, 100}}, {plain(lw_u8), {100, 200}}, {1, 0}));
  EXPECT_TRUE(answers(lw_binary_equal, {{lw_qs8, 0.5F, 3}, {7, 2}}, {{lw_qs8, 1, 0}, {2}}, {1, 0}));
}

TEST(Comparisons, SeeEveryBitOfAnS64) {
  const Tensor a(lw_s64, Dims{3});
  const Tensor b = a.blank().fill({0x1p62});
  for (size_t i = 0; i < a.size(); i++) a.set_element(i, {(uint64_t{1} << 62) - 1 + i});
  EXPECT_TRUE(gives({lw_binary_equal}, a, b, Tensor(lw_bool, Dims{3}).fill({0, 1, 0})));
  EXPECT_TRUE(gives({lw_binary_less}, a, b, Tensor(lw_bool, Dims{3}).fill({1, 0, 0})));
}

TEST(LogicalKinds, TestEachOperandInItsOwnType) {
  const StoredValues truth{plain(lw_bool), {1}};
  EXPECT_TRUE(answers(lw_binary_logical_and, {kF32, {NAN, -0.0, 0x1p-149, 0.5}}, truth, {1, 0, 1, 1}));
  EXPECT_TRUE(answers(lw_binary_logical_and, {plain(lw_f64), {1e-300, 0}}, {kF32, {1}}, {1, 0}));
  EXPECT_TRUE(answers(lw_binary_logical_xor, {plain(lw_s64), {0x1p32, 0}}, {plain(lw_s16), {256}}, {0, 1}));
  EXPECT_TRUE(answers(lw_binary_logical_or, {{lw_qu8, 0x1p-126F, 9}, {9, 0, 10}}, {kS32, {0}}, {0, 1, 1}));
}

TEST(BoolOperands, StandForOneWhateverTheirByte) {
  const Dims dims{256};
  const Tensor bytes(lw_bool, dims);
  for (size_t i = 0; i < bytes.size(); i++) bytes.set_element(i, {i});
  const auto first_and_rest = [&](lw_datatype type, double first, double rest) {
    Tensor tensor = Tensor(type, dims).fill({rest});
    tensor.set(0, first);
    return tensor;
  };
  const Tensor truth = Tensor(lw_bool, Dims{}).fill({1});
  EXPECT_TRUE(gives({lw_binary_equal}, bytes, truth, first_and_rest(lw_bool, 0, 1)));
  EXPECT_TRUE(gives({lw_binary_logical_xor}, bytes, truth, first_and_rest(lw_bool, 1, 0)));
  for (const lw_datatype type : {lw_u8, lw_s8, lw_s64, lw_f16, lw_f32, lw_c64}) {
    EXPECT_TRUE(gives({lw_binary_add}, Tensor(type, Dims{}).fill({5}), bytes, first_and_rest(type, 5, 6)));
  }
}

}  // namespace
}  // namespace lanewise::test
