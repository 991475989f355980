// lw_unary_convert between all byte-sized and wider types.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "test/support/effort.h"
#include "test/support/operator.h"
#include "test/support/random_tensor.h"
#include "test/unary/cast_checker.h"

namespace lanewise::test {
namespace {

constexpr double kInf = INFINITY;

Cast random_cast(Random& random, lw_datatype to) {
  const uint32_t flags = is_float(component_type(to)) && random.one_in(2) ? LW_FLAG_SATURATE : 0;
  return {flags, random_range(random, to)};
}

class CastFrom : public testing::TestWithParam<lw_datatype> {
 protected:
  testing::AssertionResult matches(const Cast& cast, lw_datatype to, const Dims& dims, bool strided) {
    const auto place = [&](lw_datatype type) {
      const ptrdiff_t stride = static_cast<ptrdiff_t>(dims[1] + (strided ? random_.below(5) : 0));
      const lw_format format = random_format(random_, type);
      return Tensor(format, {dims, {stride, 1}}, random_.pick(kGuards));
    };
    const Tensor input = place(GetParam());
    fill_near_boundaries(random_, input, to);
    return matches_reference(cast, input, place(to));
  }

  Random random_{static_cast<uint64_t>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, CastFrom, testing::ValuesIn(kUnpackedTypes),
                         [](const auto& type) { return std::string(lw_datatype_name(type.param)); });

TEST_P(CastFrom, ToEveryType) {
  for (const lw_datatype to : kUnpackedTypes) {
    if (!is_allowed(GetParam(), to)) continue;
    ASSERT_TRUE(matches({}, to, {1, by_effort<size_t>(2500, 150)}, false));
    for (int i = 0; i < by_effort(12, 1); i++) {
      const Dims dims{1 + random_.below(5), 1 + random_.below(65)};
      ASSERT_TRUE(matches(random_cast(random_, to), to, dims, true));
    }
  }
}

TEST_P(CastFrom, AcrossManyTasks) {
  if (light_effort() && GetParam() != lw_s64) GTEST_SKIP() << "needs full effort";
  lw_datatype to = lw_c64;
  if (!is_complex(GetParam())) to = random_.pick(kUnpackedTypes);
  const size_t channels = random_.pick<size_t>({3, 100, 70001});
  EXPECT_TRUE(matches(random_cast(random_, to), to, {150000 / channels, channels}, true));
}

TEST_P(CastFrom, InPlaceToATypeOfItsSize) {
  for (const lw_datatype to : kUnpackedTypes) {
    if (!is_allowed(GetParam(), to) || bits_of(to) != bits_of(GetParam())) continue;
    const Tensor data(random_format(random_, GetParam()), Dims{2, 700});
    const Tensor expected(random_format(random_, to), data.dims());
    fill_near_boundaries(random_, data, to);
    ASSERT_TRUE(matches_reference({}, data, expected));
    ASSERT_TRUE(succeeds(lw_run_unary_nc(lw_unary_convert, nullptr, data.format(), expected.format(), nullptr, 0, 2,
                                         700, 700, 700, data.data(), data.data(), nullptr)));
    const size_t parts = data.size() * (is_complex(to) ? 2 : 1);
    EXPECT_EQ(first_difference(component_type(to), data.data(), expected.data(), parts), parts) << lw_datatype_name(to);
  }
}

TEST(Cast, EveryByteToEveryType) {
  Random random(1);
  for (const lw_datatype from : kUnpackedTypes) {
    if (bits_of(from) != 8) continue;
    const Tensor input(random_format(random, from), Dims{1, 256});
    for (size_t i = 0; i < input.size(); i++) input.set_element(i, {i});
    for (const lw_datatype to : kUnpackedTypes)
      ASSERT_TRUE(matches_reference({}, input, {random_format(random, to), input.dims()}));
  }
}

TEST(Cast, EverySixteenBitFloatToFp8) {
  const size_t step = by_effort(1, 31);
  for (const lw_datatype from : {lw_f16, lw_bf16}) {
    const Tensor input(from, Dims{1, 65536 / step});
    for (size_t i = 0; i < input.size(); i++) input.set_element(i, {i * step});
    for (const lw_datatype to : {lw_f8e4m3fn, lw_f8e5m2}) {
      for (const uint32_t flags : {0U, LW_FLAG_SATURATE})
        ASSERT_TRUE(matches_reference({flags}, input, {to, input.dims()}));
    }
  }
}

// Each value meets each position of each length up to 65.
testing::AssertionResult maps(lw_format from, const std::vector<uint64_t>& bits, lw_datatype to,
                              const std::vector<double>& expected, const Cast& cast = {}) {
  for (size_t length = 1; length <= 65; length += by_effort(1, 16)) {
    const Tensor input(from, Dims{bits.size(), length});
    const Tensor output(to, input.dims());
    for (size_t i = 0; i < input.size(); i++) {
      const size_t which = (i / length + i % length) % bits.size();
      input.set_element(i, {bits[which]});
      output.set(i, expected[which]);
    }
    if (auto result = gives(cast, input, output); !result) return result;
    if (auto result = matches_reference(cast, input, output); !result) return result << " (against the reference)";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult maps(lw_datatype from, const std::vector<double>& values, lw_datatype to,
                              const std::vector<double>& expected, const Cast& cast = {}) {
  std::vector<uint64_t> bits(values.size());
  for (size_t i = 0; i < values.size(); i++) bits[i] = encode(from, values[i]);
  return maps(plain(from), bits, to, expected, cast);
}

TEST(Cast, FloatToIntegerTruncatesAndSaturates) {
  for (const lw_datatype to : kUnpackedTypes) {
    if (!is_integer(to)) continue;
    const double lowest = lowest_value(to);
    const double highest = highest_value(to);
    for (const lw_datatype from : {lw_f32, lw_f64}) {
      EXPECT_TRUE(maps(from, {2.9, -2.9, NAN, highest + 1, kInf, -1e30}, to,
                       {2, lowest < 0 ? -2.0 : 0.0, 0, highest, highest, lowest}));
    }
  }
}

TEST(Cast, IntegerToIntegerWraps) {
  EXPECT_TRUE(maps(lw_s32, {300, -1, 128}, lw_s8, {44, -1, -128}));
  EXPECT_TRUE(maps(lw_s8, {-1}, lw_u32, {4294967295}));
  EXPECT_TRUE(maps(plain(lw_u64), {UINT64_MAX}, lw_s16, {-1}));
}

TEST(Cast, BoolIsAnythingButZero) {
  EXPECT_TRUE(maps(lw_f64, {-0.0, 1e-300, NAN}, lw_bool, {0, 1, 1}));
  EXPECT_TRUE(maps(lw_s64, {0, 256, 0x1p32}, lw_bool, {0, 1, 1}));
  EXPECT_TRUE(maps({lw_qu8, 0.5F, 7}, {7, 0}, lw_bool, {0, 1}));
  EXPECT_TRUE(maps(plain(lw_bool), {0, 2, 255}, lw_f32, {0, 1, 1}));
}

TEST(Cast, RoundsOnce) {
  EXPECT_TRUE(maps(lw_s32, {16842753}, lw_bf16, {16908288}));
  EXPECT_TRUE(maps(lw_f64, {1 + 0x1p-11 + 0x1p-50}, lw_f16, {1 + 0x1p-10}));
  EXPECT_TRUE(maps(lw_f64, {0x1p-134 + 0x1p-180}, lw_bf16, {0x1p-133}));
  EXPECT_TRUE(maps(lw_f32, {1 + 0x1p-4 + 0x1p-20}, lw_f8e4m3fn, {1.125}));
  EXPECT_TRUE(maps(plain(lw_s64), {(uint64_t{1} << 62) + (uint64_t{1} << 38) + 1}, lw_f32, {0x1p62 + 0x1p39}));
  EXPECT_TRUE(maps(plain(lw_u64), {(uint64_t{1} << 63) + (uint64_t{1} << 55) + 1}, lw_bf16, {0x1p63 + 0x1p56}));
}

TEST(Cast, Bf16IsRoundedAndKeepsNan) {
  EXPECT_TRUE(maps(plain(lw_f32), {encode(lw_f32, 3.14), 0x7F800001}, lw_bf16, {3.140625, NAN}));
}

TEST(Cast, QuantizedTypesStandForTheirRealValues) {
  EXPECT_TRUE(maps({lw_qu8, 0.75F, 10}, {13, 7, 255}, lw_s8, {2, -2, 127}));
}

TEST(Cast, SaturatesFloatsOnlyWhenAsked) {
  for (const lw_datatype to : {lw_f32, lw_f16, lw_bf16, lw_f8e5m2, lw_f8e4m3fn}) {
    const double overflow = to == lw_f8e4m3fn ? NAN : kInf;
    const double largest = highest_value(to);
    EXPECT_TRUE(maps(lw_f64, {1e300, -kInf, NAN}, to, {overflow, -overflow, NAN}));
    EXPECT_TRUE(maps(lw_f64, {1e300, -kInf, NAN}, to, {largest, -largest, NAN}, {LW_FLAG_SATURATE}));
  }
  EXPECT_TRUE(maps(lw_f32, {1e9, -kInf}, lw_s8, {127, -128}, {LW_FLAG_SATURATE}));
}

TEST(Cast, RangeAppliesBeforeNarrowing) {
  EXPECT_TRUE(maps(lw_s32, {300, -300, 5}, lw_s8, {127, -2, 5}, {0, lw_range{-2.5, 1000}}));
  EXPECT_TRUE(maps(lw_f32, {NAN, 0, 99}, lw_u8, {3, 3, 9}, {0, lw_range{2.5, 9.5}}));
  EXPECT_TRUE(maps(lw_f64, {0, NAN, 1e300}, lw_f16, {0x1.99cp-4, NAN, 65504}, {0, lw_range{0.1, 1e6}}));
  EXPECT_TRUE(maps(plain(lw_s64), {(uint64_t{1} << 60) + 1}, lw_s64, {0x1p60}, {0, lw_range{0, 0x1p60}}));
}

TEST(Cast, RefusesWhatHasNoMeaning) {
  const auto create = [](lw_datatype from, lw_datatype to, const lw_range* range = nullptr) {
    const auto format = [](lw_datatype type) { return lw_format{type, is_quantized(type) ? 1.0F : 0.0F, 0}; };
    Operator op;
    return lw_create_unary_nc(lw_unary_convert, nullptr, format(from), format(to), range, 0, op.out());
  };
  for (const lw_datatype to : kUnpackedTypes) {
    if (is_allowed(lw_c64, to)) continue;
    EXPECT_TRUE(invalid(create(lw_c64, to), {"lw_create_unary_nc", "c64"}));
    EXPECT_TRUE(invalid(create(lw_c128, to), {"lw_create_unary_nc", "c128"}));
  }
  for (const lw_datatype type : {lw_s4, lw_u4, lw_datatype_undefined}) {
    EXPECT_TRUE(invalid(create(type, lw_f32), {"lw_create_unary_nc", "input"}));
    EXPECT_TRUE(invalid(create(lw_f32, type), {"lw_create_unary_nc", "output"}));
  }
  const lw_range unit{0, 1};
  const lw_range huge{0x1p64, kInf};
  for (const lw_datatype to : {lw_bool, lw_c64, lw_c128})
    EXPECT_TRUE(invalid(create(lw_f32, to, &unit), {"output_range"}));
  for (const lw_datatype to : {lw_u64, lw_s8, lw_f8e4m3fn})
    EXPECT_TRUE(invalid(create(lw_f32, to, &huge), {"output_range"}));
}

}  // namespace
}  // namespace lanewise::test
