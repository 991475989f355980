// rsub, b - alpha * a, as Ascend's aclnnRsub and torch.rsub define it. The golden test holds PyTorch's own outputs.
#include <gtest/gtest.h>
#include <lanewise.h>

#include "test/binary/checker.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

Binary rsub(lw_scalar alpha) { return {lw_binary_rsub, alpha}; }

TEST(Rsub, TakesEveryTypeAtEveryRank) {
  Random random(1);
  for (const lw_datatype type : kNumberTypes) {
    for (size_t rank = 0; rank <= LW_MAX_RANK; rank++) {
      Dims dims(rank, 2);
      if (rank != 0) dims.back() = 3;
      const Tensor a(random_format(random, type), dims);
      EXPECT_TRUE(matches_on_random_values(random, rsub(integer_alpha(2)), a, a.blank(), a));
    }
  }
}

TEST(Rsub, ScalesItsFirstOperand) {
  const StoredValues a{kF32, {10}};
  const StoredValues b{kF32, {3}};
  EXPECT_TRUE(gives_at_every_position({lw_binary_rsub}, a, b, {kF32, {-7}}));
  EXPECT_TRUE(gives_at_every_position(rsub(real_alpha(1)), a, b, {kF32, {-7}}));
  EXPECT_TRUE(gives_at_every_position(rsub(real_alpha(0.5)), a, b, {kF32, {-2}}));
  EXPECT_TRUE(gives_at_every_position(rsub(real_alpha(-1.2)), a, b, {kF32, {3 + 10 * double{1.2F}}}));
  EXPECT_TRUE(gives_at_every_position(rsub(integer_alpha(2)), a, b, {kF32, {-17}}));
  // -0.4, but for the rounding of 0.7 to F32.
  EXPECT_TRUE(gives_at_every_position(rsub(real_alpha(2)), {kF32, {0.7}}, {kF32, {1}}, {kF32, {1 - 2 * 0.7F}}));
}

TEST(Rsub, WrapsInEightBits) {
  const lw_format u8 = plain(lw_u8);
  const lw_format s8 = plain(lw_s8);
  EXPECT_TRUE(gives_at_every_position(rsub(integer_alpha(2)), {u8, {1, 200}}, {u8, {0, 10}}, {u8, {254, 122}}));
  EXPECT_TRUE(gives_at_every_position(rsub(integer_alpha(2)), {s8, {-128, 100}}, {s8, {1, -100}}, {s8, {1, -44}}));
  EXPECT_TRUE(gives_at_every_position(rsub(integer_alpha(257)), {u8, {3}}, {u8, {1}}, {u8, {254}}));
}

TEST(Rsub, TakesComplexOperandsWithARealAlpha) {
  for (const lw_datatype type : {lw_c64, lw_c128}) {
    const auto tensor = [&](Number value) {
      Tensor result(type, Dims{9});
      for (size_t i = 0; i < result.size(); i++) result.set_element(i, Narrowing(plain(type))(value));
      return result;
    };
    EXPECT_TRUE(gives(rsub(real_alpha(0.5)), tensor({2, -6}), tensor({5, 1}), tensor({4, 4})));
    EXPECT_TRUE(gives(rsub(complex_alpha(0, 1)), tensor({2, -6}), tensor({5, 1}), tensor({-1, -1})));
  }
}

TEST(Rsub, ComputesInF32ForAnF64Output) {
  EXPECT_TRUE(
      gives_at_every_position({lw_binary_rsub}, {kF32, {0x1p-30, 0.25}}, {kF32, {1}}, {plain(lw_f64), {1, 0.75}}));
}

TEST(Rsub, TakesAnEmptyOperandOnEitherSide) {
  const Tensor empty(lw_f32, Dims{2, 1, 0});
  const Tensor full(lw_f32, Dims{2, 1, 1});
  EXPECT_TRUE(gives(rsub(real_alpha(1)), empty, full, empty));
  EXPECT_TRUE(gives(rsub(real_alpha(1)), full, empty, empty));
}

TEST(Rsub, TakesTransposedTensors) {
  Random random(2);
  const Tensor dense(lw_f32, Dims{3, 5, 6});
  const Tensor strided(lw_f32, Layout({3, 5, 6}, {30, 1, 5}));
  for (const Tensor& a : {dense, strided}) {
    for (const Tensor& b : {dense, strided}) {
      for (const Tensor& output : {dense, strided}) {
        EXPECT_TRUE(matches_on_random_values(random, rsub(real_alpha(-1.2)), a.blank(), b.blank(), output));
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
