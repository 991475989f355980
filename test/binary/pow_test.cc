// pow: a sampled sweep over its hard cases, against the C library's pow in F64, which is some 2^28 times as accurate.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <ios>
#include <vector>

#include "test/reference/codec.h"
#include "test/support/digest.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/operator.h"
#include "test/support/random.h"

namespace lanewise::test::power {
namespace {

struct Pairs {
  void add(double base, double exponent) {
    bases.push_back(base);
    exponents.push_back(exponent);
  }

  std::vector<double> bases, exponents;  // One exponent is a scalar.
};

// The operands are rounded to `input`.
std::vector<double> compute(const Pairs& pairs, lw_datatype input = lw_f32, lw_datatype output = lw_f32) {
  const size_t count = pairs.bases.size(), exponent_count = pairs.exponents.size();
  std::vector<uint8_t> a = encode_all(plain(input), pairs.bases), b = encode_all(plain(input), pairs.exponents);
  std::vector<uint8_t> y(bytes_of(output, count));
  const lw_tensor base = {plain(input), {1, &count, nullptr}, a.data()};
  const lw_tensor exponent = {plain(input), {1, &exponent_count, nullptr}, b.data()};
  const lw_tensor result = {plain(output), base.layout, y.data()};
  require(lw_run_binary_nd(lw_binary_pow, nullptr, &base, &exponent, &result, nullptr, 0, nullptr));
  return decode_all(plain(output), y.data(), count);
}

bool same_float(double a, double b) { return same_bits(lw_f32, encode(lw_f32, a), encode(lw_f32, b)); }

bool keeps_the_promise(double base, double exponent, double result) {
  const double exact = std::pow(base, exponent);
  // For the three exponents, F64 has enough bits that rounding its result again is rounding correctly.
  const bool is_rounded_correctly = exponent == 2 || exponent == -1 || exponent == 0.5;
  if (is_rounded_correctly || round_to(lw_f32, exact) == exact || !(std::fabs(exact) < 0x1p128)) {
    return same_float(result, exact);
  }
  return ulp_error(lw_f32, result, exact) < 1 && std::signbit(result) == std::signbit(exact);
}

testing::AssertionResult keep_the_promise(const Pairs& pairs) {
  const std::vector<double> results = compute(pairs);
  for (size_t i = 0; i < results.size(); i++) {
    const double base = round_to(lw_f32, pairs.bases[i]);
    const double exponent = round_to(lw_f32, pairs.exponents[i % pairs.exponents.size()]);
    if (keeps_the_promise(base, exponent, results[i])) continue;
    return testing::AssertionFailure(testing::Message()
                                     << std::hexfloat << "pow(" << base << ", " << exponent << ") is " << results[i]
                                     << ", not " << std::pow(base, exponent));
  }
  return testing::AssertionSuccess();
}

// To ten digits, by arithmetic alone: the digest needs the same inputs on every platform.
double portable_log2(double x) {
  int exponent = 0;
  const double mantissa = std::frexp(x * 0x1.6ap0, &exponent) * 2 / 0x1.6ap0;  // Near 1 if x is.
  const double s = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int odd = 15; odd > 0; odd -= 2) sum = sum * s * s + 1.0 / odd;
  return exponent - 1 + s * sum * 2.8853900817779268;
}

// Any float but a signalling NaN, for which C defines nothing.
double any_float(Random& random) {
  const double x = decode(lw_f32, static_cast<uint32_t>(random.bits()));
  return std::isnan(x) ? kNan : x;
}

// Each kind of base meets exponents that take it to each kind of result.
Pairs hard_pairs(size_t rounds) {
  Random random(1);
  Pairs pairs;
  pairs.add(0x1.7c1dfp-1, -0x1.1ba11p+8);  // The worst known.
  for (size_t round = 0; round < rounds; round++) {
    const double fraction = random.uniform(1, 2);
    const double bases[] = {std::ldexp(fraction, random.between(-126, 126)),
                            random.between(1, 1 << 23) * 0x1p-149,  // Subnormal.
                            1 + random.between(1, 1000) * 0x1p-23,  // Near 1, for huge exponents.
                            1 - random.between(1, 1000) * 0x1p-24,
                            random.uniform(0.5, 2),                         // The polynomial is the whole logarithm.
                            random.uniform(0.74, 0.76) * (1 + round % 2)};  // The ends of its range.
    for (const double unrounded : bases) {
      const double base = round_to(lw_f32, unrounded);
      if (base == 1) continue;
      const double edge = random.pick({128, -126, -149, -150});
      const double log2_results[] = {random.uniform(-152, 130), random.uniform(120, 128), random.uniform(-2, 2),
                                     edge + random.uniform(-1e-4, 1e-4)};
      for (const double log2_result : log2_results) pairs.add(base, log2_result / portable_log2(base));
      pairs.add(-base, std::round(log2_results[0] / portable_log2(base)));
    }
    const double base = any_float(random);
    pairs.add(base, any_float(random));
  }
  return pairs;
}

// Each with both signs: the specials of C, the short cuts, and integers around where all floats become even.
std::vector<double> special_values() {
  std::vector<double> values;
  for (const double size :
       {0.0, 0x1p-149, 0x1p-126,     0.25,       0.5,        1 - 0x1p-24, 1.0,    1 + 0x1p-23,     1.5,       2.0, 3.0,
        4.0, 149.0,    0x1p23 - 0.5, 0x1p23 + 1, 0x1p24 - 1, 0x1p24,      0x1p31, double{FLT_MAX}, kInfinity, kNan}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

using Pow = IsaTest;
LANEWISE_ON_EVERY_ISA(Pow);

TEST_P(Pow, IsWithinOneUlpOnHardCases) { EXPECT_TRUE(keep_the_promise(hard_pairs(by_effort(20000, 500)))); }

TEST_P(Pow, HasTheSameBitsEverywhere) {
  const std::vector<uint8_t> results = encode_all(plain(lw_f32), compute(hard_pairs(1000)));
  EXPECT_TRUE(matches_committed("pow/f32", Digest().add(lw_f32, results.data(), results.size() / sizeof(float))));
}

// A rare case is found for a whole vector, so each is also tried alone among ordinary pairs.
TEST_P(Pow, HasTheSpecialValuesOfC) {
  Pairs together, apart;
  for (const double base : special_values()) {
    EXPECT_TRUE(keep_the_promise({special_values(), {base}}));
    for (const double exponent : special_values()) {
      together.add(base, exponent);
      apart.add(base, exponent);
      for (int i = 0; i < by_effort(66, 16); i++) apart.add(1.7, 2.3);
    }
  }
  EXPECT_TRUE(keep_the_promise(together));
  EXPECT_TRUE(keep_the_promise(apart));
}

// (m^root)^(n / root) = m^n, from integer products, and scaled by powers of two.
TEST_P(Pow, IsExactWhereF32HoldsTheResult) {
  Pairs pairs;
  std::vector<double> expected;
  for (int m = 3; m < 4096; m += 2) {
    std::vector<double> powers = {1};
    while (powers.back() * m < 0x1p24) powers.push_back(powers.back() * m);
    for (int root = 1; root < static_cast<int>(powers.size()); root *= 2) {
      for (int n = 0; n < static_cast<int>(powers.size()); n++) {
        for (const int scale : {-9, 0, 6}) {
          pairs.add(std::ldexp(powers[root], scale * root), static_cast<double>(n) / root);
          expected.push_back(std::ldexp(powers[n], scale * n));
        }
      }
    }
  }
  for (int n = -149; n < 128; n++) {
    pairs.add(-2, n);
    expected.push_back(std::ldexp(n % 2 == 0 ? 1 : -1, n));
  }
  EXPECT_EQ(compute(pairs), expected);
}

TEST_P(Pow, RoundsCorrectlyForThreeExponentsAsScalarsOrNot) {
  Random random(2);
  Pairs mixed;
  for (int i = 0; i < by_effort(100000, 3000); i++) {
    const double base = any_float(random);
    mixed.add(base, random.pick({2.0, -1.0, 0.5, 0.3}));
  }
  EXPECT_TRUE(keep_the_promise(mixed));
  for (const double exponent : {2.0, -1.0, 0.5}) EXPECT_TRUE(keep_the_promise({mixed.bases, {exponent}}));
}

TEST_P(Pow, NarrowsItsF32ResultTo16Bits) {
  for (const lw_datatype type : {lw_f16, lw_bf16}) {
    Random random(3);
    Pairs pairs;
    for (uint32_t bits = 0; bits < 65536; bits += by_effort(1, 31)) {
      const double other = random.uniform(-4, 4);
      pairs.add(decode(type, bits), round_to(type, random.pick({other, other, 2.0, -1.0, 0.5, 3.0})));
    }
    const std::vector<double> wide = compute(pairs);
    for (const lw_datatype input : {type, lw_f32}) {
      const std::vector<double> narrow = compute(pairs, input, type);
      for (size_t i = 0; i < wide.size(); i++) {
        ASSERT_TRUE(same_float(narrow[i], round_to(type, wide[i]))) << pairs.bases[i] << ", " << pairs.exponents[i];
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test::power
