// The fused multiply-add of CPUs that lack one. Values that are worked out here come first, since some C libraries get
// exactly those wrong; the random cases trust the C library, which is right on the platforms that CI tests.
#include "src/core/base/software_fma.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <ios>
#include <limits>
#include <vector>

#include "test/reference/fma.h"
#include "test/support/effort.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

template <class T>
testing::AssertionResult fma_is(T a, T b, T c, T expected) {
  const T actual = software_fma(a, b, c);
  const bool is_same = actual == expected && std::signbit(actual) == std::signbit(expected);
  if (is_same || (std::isnan(actual) && std::isnan(expected))) return testing::AssertionSuccess();
  return testing::AssertionFailure() << (testing::Message() << std::hexfloat << a << " * " << b << " + " << c << " is "
                                                            << actual << ", not " << expected);
}

template <class T>
void expect_with_both_signs(T a, T b, T c, T expected) {
  EXPECT_TRUE(fma_is(a, b, c, expected));
  EXPECT_TRUE(fma_is(-a, b, -c, -expected));
}

// Each exact result lies just beside the midpoint of two floats, on the odd one's side. As a double it would be the
// midpoint itself, and then round to the even one.
TEST(SoftwareFma, DoesNotRoundAFloatTwice) {
  // (1 + 2^-23)(1 - 2^-23) is 1 - 2^-46.
  expect_with_both_signs(0x1.000002p0F, 0x1.fffffcp-25F, 0x1.000002p0F, 0x1.000002p0F);
  expect_with_both_signs(0x1.000002p0F, -0x1.fffffcp-25F, 0x1.000002p0F, 0x1.000002p0F);
  // The product (1 + 2^-12)^2 is a midpoint, and only the addend breaks the tie.
  expect_with_both_signs(0x1.001p0F, 0x1.001p0F, 0x1p-100F, 0x1.002002p0F);
  // Just short of the midpoint between FLT_MAX and 2^128.
  expect_with_both_signs(0x1.000002p0F, 0x1.fffffcp102F, FLT_MAX, FLT_MAX);
}

// The product is 2^-150 - 2^-196, just short of half a step.
TEST(SoftwareFma, DoesNotRoundASubnormalFloatTwice) {
  expect_with_both_signs(0x1.000002p-75F, 0x1.fffffcp-76F, 0x1.000004p-127F, 0x1.000004p-127F);
  expect_with_both_signs(0x1.000002p-75F, 0x1.fffffcp-76F, 0x1.fffffcp-127F, 0x1.fffffcp-127F);
  expect_with_both_signs(0x1.000002p-75F, -0x1.fffffcp-76F, 0x1.0002p-134F, 0x1.0002p-134F);
}

TEST(SoftwareFma, DoesNotRoundADoubleTwice) {
  constexpr double kAbove1 = 1 + DBL_EPSILON, kBelow1 = 1 - DBL_EPSILON;  // Their product is 1 - 2^-104.
  expect_with_both_signs(kAbove1, kBelow1, -1.0, -0x1p-104);
  expect_with_both_signs(kAbove1, kBelow1 * 0x1p-53, kAbove1, kAbove1);
  expect_with_both_signs(kAbove1, kBelow1 * 0x1p970, DBL_MAX, DBL_MAX);
  expect_with_both_signs(kAbove1 * 0x1p-500, kBelow1 * 0x1p-575, 0x1p-1074, 0x1p-1074);
  expect_with_both_signs(1 + 0x1p-26, 1 + 0x1p-27, 0x1p-1000, 1 + 0x1p-26 + 0x1p-27 + 0x1p-52);
}

TEST(SoftwareFma, TakesTrueTiesToEven) {
  expect_with_both_signs(1.0F, 0x1p-24F, 1.0F, 1.0F);
  expect_with_both_signs(1.0F, 0x1p-24F, 0x1.000002p0F, 0x1.000004p0F);
  expect_with_both_signs(0x1p-75F, 0x1p-75F, 0x1p-149F, 0x1p-148F);
  expect_with_both_signs(0x1p-500, 0x1p-575, 0x1p-1074, 0x1p-1073);
}

TEST(SoftwareFma, HasAProductThatNeitherOverflowsNorUnderflows) {
  expect_with_both_signs(DBL_MAX, 2.0, -DBL_MAX, DBL_MAX);
  expect_with_both_signs(DBL_MAX, 2.0, -HUGE_VAL, -HUGE_VAL);
  expect_with_both_signs(DBL_MIN, -DBL_MIN, 0.0, -0.0);
}

template <class T>
class SoftwareFmaOf : public testing::Test {};
using FloatAndDouble = testing::Types<float, double>;
TYPED_TEST_SUITE(SoftwareFmaOf, FloatAndDouble);

TYPED_TEST(SoftwareFmaOf, SpecialValues) {
  using T = TypeParam;
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T size : {T{0}, Limits::denorm_min(), Limits::min(), T{0.5}, T{1}, 1 + Limits::epsilon(), Limits::max(),
                       Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {size, -size});
  }
  for (const T a : values) {
    for (const T b : values) {
      for (const T c : values) ASSERT_TRUE(fma_is(a, b, c, exact_fma(a, b, c)));
    }
  }
}

// Sparse digits, or their complement, make the ties and long carries that even ones almost never do.
template <class T>
T random_number(Random& random, int exponent) {
  constexpr int kDigits = std::numeric_limits<T>::digits;
  const uint64_t sparse = uint64_t{1} << random.between(0, 63) | uint64_t{1} << random.between(0, 63);
  const uint64_t digits = random.pick({random.bits(), sparse, ~sparse}) | uint64_t{1} << 63;
  return std::ldexp(static_cast<T>(digits >> (64 - kDigits)), exponent - kDigits) * random.pick({T{1}, T{-1}});
}

TYPED_TEST(SoftwareFmaOf, RandomValuesAtEveryAlignment) {
  using T = TypeParam;
  using Limits = std::numeric_limits<T>;
  Random random(1);
  const auto near = [&](int center, int reach) { return center + random.between(-reach, reach); };
  for (size_t i = 0; i < by_effort<size_t>(500000, 20000); i++) {
    const int exponent = near(random.pick({0, Limits::min_exponent, Limits::max_exponent}), Limits::digits + 2);
    const int share = near(exponent / 2, random.pick({2, Limits::max_exponent / 2}));
    const T a = random_number<T>(random, share);
    const T b = random_number<T>(random, exponent - share);
    const T c = random.pick({random_number<T>(random, near(exponent, 3 * Limits::digits)),
                             random_number<T>(random, near(exponent, 2)), -a * b});
    ASSERT_TRUE(fma_is(a, b, c, exact_fma(a, b, c)));
  }
}

}  // namespace
}  // namespace lanewise::test
