// Every other test trusts the codec, so it is held to the formats' published landmarks and to its own order.
#include "test/reference/codec.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "test/support/effort.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

TEST(Codec, KnowsEachTypesLandmarks) {
  struct Landmark {
    lw_datatype type;
    uint64_t bits;
    double value;
  };
  const Landmark landmarks[] = {{lw_f16, 0x3C00, 1},
                                {lw_f16, 0x7BFF, 65504},
                                {lw_f16, 0x0001, 0x1p-24},
                                {lw_f16, 0xFC00, -kInfinity},
                                {lw_bf16, 0x4049, 3.140625},
                                {lw_bf16, 0x0001, 0x1p-133},
                                {lw_f8e4m3fn, 0x7E, 448},
                                {lw_f8e4m3fn, 0x81, -0x1p-9},
                                {lw_f8e5m2, 0x7B, 57344},
                                {lw_f8e5m2, 0x01, 0x1p-16},
                                {lw_f8e5m2, 0x7C, kInfinity},
                                {lw_s4, 0x8, -8},
                                {lw_u4, 0xF, 15},
                                {lw_qs8, 0xFF, -1},
                                {lw_s32, 0x80000000, -0x1p31},
                                {lw_u64, 1ULL << 63, 0x1p63},
                                {lw_s64, 1ULL << 63, -0x1p63}};
  for (const auto& [type, bits, value] : landmarks) {
    EXPECT_EQ(decode(type, bits), value) << lw_datatype_name(type);
    EXPECT_EQ(encode(type, value), bits) << lw_datatype_name(type);
  }
}

TEST(Codec, RoundsToNearestWithTiesToEven) {
  for (const lw_datatype type : {lw_f16, lw_bf16, lw_f8e4m3fn, lw_f8e5m2}) {
    const uint64_t highest = encode(type, highest_value(type));
    for (uint64_t bits = 0; bits <= highest; bits += bits_of(type) == 8 ? 1 : by_effort(1, 17)) {
      const double value = decode(type, bits);
      const double tie = value + ulp(type, value) / 2;
      ASSERT_EQ(encode(type, std::nextafter(tie, 0.0)), bits);
      ASSERT_EQ(encode(type, tie), bits + bits % 2);
      ASSERT_EQ(encode(type, std::nextafter(tie, kInfinity)), bits + 1);
    }
  }
}

TEST(Codec, RoundsToF32AsTheHardwareDoes) {
  Random random(1);
  for (int i = 0; i < 10000; i++) {
    const int exponent = random.between(-155, 130);
    const double value = std::ldexp(random.normal(), exponent);
    ASSERT_EQ(encode(lw_f32, value), bit_cast<uint32_t>(static_cast<float>(value))) << value;
  }
}

TEST(Codec, SaturatesIntegersAndQuantizesByMultiplying) {
  EXPECT_EQ(round_to(lw_s8, -1e9), -128);
  EXPECT_EQ(round_to(lw_u16, 2.5), 2);
  EXPECT_EQ(encode(lw_s64, kInfinity), uint64_t{INT64_MAX});
  EXPECT_EQ(encode(lw_format{lw_qs8, 0.1F, 0}, 1.55), 16U);
  EXPECT_EQ(encode(lw_format{lw_qu8, 0.5F, 7}, kNan), 7U);
}

TEST(Codec, PacksTheLowNibbleFirst) {
  EXPECT_EQ(encode_all(plain(lw_s4), {1, -2, 7}), (std::vector<uint8_t>{0xE1, 0x07}));
}

TEST(Codec, MeasuresUlpsAtTheExactValueWithInfinityAsTheNextPowerOfTwo) {
  EXPECT_EQ(ulp_error(lw_f32, 1 - 0x1p-24, 1), 0.5);
  EXPECT_EQ(ulp_error(lw_f32, 1, 1 - 0x1p-24), 1);
  EXPECT_EQ(ulp_error(lw_f32, 0, 0x1p-148), 2);
  EXPECT_EQ(ulp_error(lw_f16, kInfinity, 65504), 1);
  EXPECT_EQ(ulp_error(lw_f16, kInfinity, 1e9), 0);
  EXPECT_EQ(ulp_error(lw_f16, kNan, 1), kInfinity);
}

}  // namespace
}  // namespace lanewise::test
