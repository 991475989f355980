// The values of each kind, in each mix of types.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <string>

#include "test/binary/checker.h"
#include "test/support/effort.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

using BinaryKind = testing::TestWithParam<lw_binary_kind>;
INSTANTIATE_TEST_SUITE_P(, BinaryKind, testing::ValuesIn(binary_kinds()),
                         [](const auto& kind) { return std::string(lw_binary_name(kind.param)); });

TEST_P(BinaryKind, TakesExactlyTheAllowedTypes) {
  for (const lw_datatype a : kBinaryTypes) {
    for (const lw_datatype b : kBinaryTypes) {
      for (const lw_datatype output : kBinaryTypes) {
        Operator op;
        const lw_status status = create({GetParam()}, unit_format(a), unit_format(b), unit_format(output), op);
        ASSERT_TRUE(is_valid({GetParam()}, a, b, output) ? succeeds(status) : invalid(status, {"lw_create_binary_nd"}))
            << lw_datatype_name(a) << " and " << lw_datatype_name(b) << " to " << lw_datatype_name(output);
      }
    }
  }
}

TEST_P(BinaryKind, MatchesTheReferenceForEveryPairOfTypes) {
  Random random(GetParam());
  for (const lw_datatype a : kBinaryTypes) {
    for (const lw_datatype b : kBinaryTypes) {
      for (const lw_datatype output : kBinaryTypes) {
        const bool usual = output == usual_output(GetParam(), promote(a, b));
        if (!is_valid({GetParam()}, a, b, output) || (!usual && !random.one_in(by_effort(3, 40)))) continue;
        const Dims dims{by_effort<size_t>(131, 37)};
        const Binary binary = random_parameters(random, GetParam(), promote(a, b), output);
        const Tensor first(random_format(random, a), dims);
        const Tensor second(random_format(random, b), dims);
        ASSERT_TRUE(matches_on_random_values(random, binary, first, second, {random_format(random, output), dims}));
      }
    }
  }
}

// Operands and output of one type are the cases most likely to have a kernel of their own.
TEST_P(BinaryKind, MatchesTheReferenceAtEveryLength) {
  Random random(100 + GetParam());
  for (const lw_datatype type : kBinaryTypes) {
    const lw_datatype output = usual_output(GetParam(), type);
    if (!is_valid({GetParam()}, type, type, output)) continue;
    for (size_t length = 1; length <= 130; length += by_effort(length < 66 ? 1 : 21, 16)) {
      const Guard guard = random.pick(kGuards);
      const size_t scalar_side = random.below(4);
      const Binary binary = random_parameters(random, GetParam(), promote(type, type), output);
      const Tensor a(random_format(random, type), Dims{scalar_side == 0 ? 1 : length}, guard);
      const Tensor b(random_format(random, type), Dims{scalar_side == 1 ? 1 : length}, guard);
      ASSERT_TRUE(matches_on_random_values(random, binary, a, b, {random_format(random, output), Dims{length}, guard}));
    }
  }
}

TEST_P(BinaryKind, MatchesTheReferenceOnAllPairsOfBytes) {
  Random random(200 + GetParam());
  for (const lw_datatype type : {lw_s8, lw_u8, lw_qs8, lw_qu8, lw_bool}) {
    const lw_datatype output = usual_output(GetParam(), type);
    if (!is_valid({GetParam()}, type, type, output)) continue;
    const Dims dims{by_effort<size_t>(65536, 1024)};
    const Tensor a(random_format(random, type), dims);
    const Tensor b(random_format(random, type), dims);
    for (size_t i = 0; i < a.size(); i++) {
      a.set_element(i, {i % 256});
      b.set_element(i, {(i / 256 * 85) % 256});
    }
    ASSERT_TRUE(matches_reference({GetParam()}, a, b, {random_format(random, output), dims}));
  }
}

// For scales such as calibration gives, most of these run in fixed point. The round ratios have ties, and cannot.
TEST(BinaryValues, SumsAndProductsOfCodesAreExactAtEveryPair) {
  Random random(1);
  for (int round = 0; round < by_effort(32, 8); round++) {
    const lw_datatype type = round / 4 % 2 == 0 ? lw_qs8 : lw_qu8;
    const auto draw_format = [&] {
      const double scale = round % 6 == 5 ? 1 << random.below(3) : random.uniform(0.02, 0.1);
      return lw_format{type, static_cast<float>(scale), random.between(0, 255) - (type == lw_qs8 ? 128 : 0)};
    };
    const Tensor a(draw_format(), Dims{256});
    const Tensor b(draw_format(), Dims{by_effort<size_t>(256, 16), 1});
    for (size_t i = 0; i < a.size(); i++) a.set_element(i, {i});
    for (size_t i = 0; i < b.size(); i++) b.set_element(i, {i * 85 % 256});
    constexpr lw_binary_kind kKinds[] = {lw_binary_add, lw_binary_subtract, lw_binary_rsub, lw_binary_multiply};
    const lw_binary_kind kind = kKinds[round % 4];
    ASSERT_TRUE(matches_reference({kind}, a, b, {draw_format(), Dims{b.size(), 256}})) << "round " << round;
  }
}

TEST(BinaryPromotion, IsThatOfPyTorch) {
  for (const lw_datatype a : kBinaryTypes) {
    for (const lw_datatype b : kBinaryTypes) {
      lw_datatype promoted = lw_datatype_undefined;
      ASSERT_TRUE(succeeds(lw_promote_types(a, b, &promoted)));
      EXPECT_EQ(promoted, promote(a, b)) << lw_datatype_name(a) << " with " << lw_datatype_name(b);
    }
  }
}

TEST(BinaryPromotion, IgnoresTheOutputAndTheRank) {
  const StoredValues hundred{plain(lw_s8), {100}};
  EXPECT_TRUE(gives_at_every_position({lw_binary_add}, hundred, hundred, {kS32, {-56}}));
  EXPECT_TRUE(gives_at_every_position({lw_binary_divide}, {kS32, {7}}, {kS32, {2}}, {kF32, {3}}));
  EXPECT_TRUE(gives({lw_binary_add}, Tensor(lw_s8, Dims{3}).fill({100}), Tensor(lw_s32, Dims{}).fill({100}),
                    Tensor(lw_s32, Dims{3}).fill({200})));
}

TEST(BinaryPromotion, SkipsTheSixteenBitType) {
  // Neither 2049 nor the sum is an F16 value.
  EXPECT_TRUE(gives_at_every_position({lw_binary_add}, {kS32, {2049}}, {plain(lw_f16), {0.25}}, {kF32, {2049.25}}));
}

TEST(BinaryValues, MinimumAndMaximumPassNanOn) {
  for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16, lw_f64}) {
    const StoredValues values{plain(type), {NAN, 1, 20}};
    const StoredValues ten{plain(type), {10}};
    EXPECT_TRUE(gives_at_every_position({lw_binary_minimum}, values, ten, {plain(type), {NAN, 1, 10}}));
    EXPECT_TRUE(gives_at_every_position({lw_binary_minimum}, ten, values, {plain(type), {NAN, 1, 10}}));
    EXPECT_TRUE(gives_at_every_position({lw_binary_maximum}, values, ten, {plain(type), {NAN, 10, 20}}));
    EXPECT_TRUE(gives_at_every_position({lw_binary_maximum}, ten, values, {plain(type), {NAN, 10, 20}}));
  }
}

TEST(BinaryValues, MinimumAndMaximumOrderTheZeros) {
  const StoredValues a{kF32, {0.0, -0.0}};
  const StoredValues b{kF32, {-0.0, 0.0}};
  EXPECT_TRUE(gives_at_every_position({lw_binary_minimum}, a, b, {kF32, {-0.0, -0.0}}));
  EXPECT_TRUE(gives_at_every_position({lw_binary_maximum}, a, b, {kF32, {0.0, 0.0}}));
}

TEST(BinaryValues, AlphaFormsAreFused) {
  // (1 + e)^2 - (1 + 2e) is e^2, and 0 if the product is rounded first.
  for (const auto& [type, e] : {std::pair{lw_f32, 0x1p-20}, std::pair{lw_f64, 0x1p-50}}) {
    const StoredValues factor{plain(type), {1 + e}};
    const StoredValues term{plain(type), {1 + 2 * e}};
    const StoredValues result{plain(type), {-e * e}};
    EXPECT_TRUE(gives_at_every_position({lw_binary_add, real_alpha(-1 - e)}, term, factor, result));
    EXPECT_TRUE(gives_at_every_position({lw_binary_subtract, real_alpha(1 + e)}, term, factor, result));
    EXPECT_TRUE(gives_at_every_position({lw_binary_rsub, real_alpha(1 + e)}, factor, term, result));
  }
}

TEST(BinaryValues, IntegerDivisionNeverTraps) {
  for (const lw_datatype type : {lw_s8, lw_s16, lw_s32, lw_s64}) {
    const double lowest = lowest_value(type);
    EXPECT_TRUE(gives_at_every_position({lw_binary_divide}, {plain(type), {lowest, 1, -7}}, {plain(type), {-1, 0, 2}},
                                        {plain(type), {lowest, 0, -3}}));
  }
}

TEST(BinaryValues, QuantizedOperandsTakeAnyRatioOfScales) {
  const lw_format unit{lw_qs8, 1, 0};
  EXPECT_TRUE(gives_at_every_position({lw_binary_add}, {{lw_qs8, 8.125e-6F, 0}, {100}}, {unit, {5}}, {unit, {5}}));
  EXPECT_TRUE(gives_at_every_position({lw_binary_add}, {{lw_qs8, 0x1p126F, 0}, {1, -1, 0}},
                                      {{lw_qs8, 0x1p-126F, 0}, {5}}, {{lw_qs8, 0x1p-126F, 0}, {127, -128, 5}}));
}

TEST(BinaryValues, RangeRoundsInwardAndPassesNanOn) {
  const lw_format f16 = plain(lw_f16);
  EXPECT_TRUE(gives_at_every_position({lw_binary_multiply, {}, lw_range{0.1, 1e6}}, {f16, {-1, 60000, NAN}}, {f16, {2}},
                                      {f16, {0x1.99cp-4, 65504, NAN}}));
  EXPECT_TRUE(gives_at_every_position({lw_binary_add, {}, lw_range{-2.5, 1000}}, {kS32, {-9, 300}}, {kS32, {0}},
                                      {plain(lw_s8), {-2, 127}}));
}

TEST(BinaryValues, RangeOfAQuantizedOutputCountsCodes) {
  EXPECT_TRUE(gives_at_every_position({lw_binary_add, {}, lw_range{0, 6}}, {kF32, {-9, 2, 9}}, {kF32, {0}},
                                      {{lw_qs8, 0.5F, -1}, {0, 3, 6}}));
}

TEST(BinaryValues, ComplexDivisionNeitherOverflowsNorUnderflowsEarly) {
  for (const lw_datatype type : {lw_c64, lw_c128}) {
    const Narrowing narrow(plain(type));
    const int top = type == lw_c64 ? 125 : 1021;
    for (const int exponent : {top, top / 2 + 5, -top / 2 - 20, -top, -top - 12}) {
      // (7 + i) / (4 + 4i) = 1 - 0.75i at any scale. At the top, even 7 + 1 and 4 + 4 overflow.
      const double scale = std::ldexp(1.0, exponent);
      const Tensor a(type, Dims{1});
      const Tensor b = a.blank();
      const Tensor quotient = a.blank();
      a.set_element(0, narrow({7 * scale, scale}));
      b.set_element(0, narrow({4 * scale, 4 * scale}));
      quotient.set_element(0, narrow({1, -0.75}));
      EXPECT_TRUE(gives({lw_binary_divide}, a, b, quotient));
    }
  }
}

TEST(BinaryValues, GatedKindsTakeTheTwoHalvesOfOneBuffer) {
  Random random(1);
  for (const lw_binary_kind kind : binary_kinds()) {
    if (!is_gated(kind)) continue;
    for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16, lw_qs8}) {
      for (const size_t n : {3, 64, 1100}) {
        const Dims half{5, n};
        const Tensor buffer(random_format(random, type), Dims{5, 2 * n});
        const Tensor gate = buffer.slice({0, 0}, half);
        const Tensor up = buffer.slice({0, n}, half);
        ASSERT_TRUE(matches_on_random_values(random, {kind}, gate, up, {buffer.format(), half}));

        const Tensor expected(buffer.format(), half);
        const Tensor up_before = up.copy_as(half);
        compute_reference({kind}, gate, up, expected);
        ASSERT_TRUE(succeeds(run_binary({kind}, gate, up, gate)));
        EXPECT_TRUE(same_elements(gate, expected));
        EXPECT_TRUE(same_elements(up, up_before));
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
