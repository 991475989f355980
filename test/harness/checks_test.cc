// The shared checks must be able to fail.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cfenv>
#include <cstdint>

#include "test/reference/unary.h"
#include "test/support/digest.h"
#include "test/support/float_mode.h"
#include "test/support/guarded_buffer.h"

namespace lanewise::test {
namespace {

Fault fault_of(lw_unary_kind kind, double input, double output, lw_datatype type = lw_f32, uint32_t flags = 0) {
  const UnaryFunction function(kind);
  return judge(function.reference(), function.tolerance(type, flags), type, input, output).fault;
}

TEST(Judge, DrawsTheLineAtTheBound) {
  EXPECT_EQ(fault_of(lw_unary_rsqrt, 0.25, 2 + 2 * 0x1p-22), Fault::kNone);
  EXPECT_EQ(fault_of(lw_unary_rsqrt, 0.25, 2 + 3 * 0x1p-22), Fault::kBound);
  EXPECT_EQ(fault_of(lw_unary_rsqrt, 0.25, 2 + 0x1p-9, lw_f16), Fault::kBound);
  EXPECT_EQ(fault_of(lw_unary_sqrt, 4, 2 + 0x1p-22), Fault::kBound);
  EXPECT_EQ(fault_of(lw_unary_sqrt, 1, 1 + 6 * 0x1p-23, lw_f32, LW_FLAG_FAST_MATH), Fault::kNone);
  EXPECT_EQ(fault_of(lw_unary_sqrt, 1, 1 + 7 * 0x1p-23, lw_f32, LW_FLAG_FAST_MATH), Fault::kBound);
  EXPECT_EQ(fault_of(lw_unary_gelu, -20, -2.4e-7), Fault::kNone);
  EXPECT_EQ(fault_of(lw_unary_gelu, -20, -2.6e-7), Fault::kBound);
}

TEST(Judge, ExcusesAZeroOnlyWhereTheContractDoes) {
  EXPECT_EQ(fault_of(lw_unary_exp, -81, 0), Fault::kNone);
  EXPECT_EQ(fault_of(lw_unary_exp, -80, 0), Fault::kBound);
  EXPECT_EQ(fault_of(lw_unary_silu, -0x1p-130, -0.0), Fault::kBound);
  EXPECT_EQ(fault_of(lw_unary_silu, -0x1p-130, -0.0, lw_f32, LW_FLAG_FAST_MATH), Fault::kNone);
}

TEST(Judge, HoldsRangesSignsAndSpecialValuesExactly) {
  EXPECT_EQ(fault_of(lw_unary_tanh, 20, 1 + 0x1p-23), Fault::kRange);
  EXPECT_EQ(fault_of(lw_unary_gelu, -20, 1e-30), Fault::kSign);
  EXPECT_EQ(fault_of(lw_unary_ceil, -0.5, 0), Fault::kSign);
  EXPECT_EQ(fault_of(lw_unary_silu, -0x1p-130, 0), Fault::kSign);
  EXPECT_EQ(fault_of(lw_unary_rsqrt, 1, 1 + 0x1p-23), Fault::kSpecialValue);
  EXPECT_EQ(fault_of(lw_unary_relu, kNan, 0), Fault::kSpecialValue);
  EXPECT_EQ(fault_of(lw_unary_exp, kInfinity, highest_value(lw_f32)), Fault::kSpecialValue);
}

TEST(GuardedBuffer, TouchesAPageThatCannotBeRead) {
  // The kernel reports a bad address where a load would fault.
  int pipe_ends[2];
  ASSERT_EQ(pipe(pipe_ends), 0);
  const auto readable = [&](const uint8_t* byte) { return write(pipe_ends[1], byte, 1) == 1; };
  const GuardedBuffer before(10, Guard::kBefore);
  const GuardedBuffer after(10, Guard::kAfter);
  EXPECT_TRUE(readable(before.data()) && readable(after.data() + 9));
  EXPECT_FALSE(readable(before.data() - 1));
  EXPECT_FALSE(readable(after.data() + 10));
  for (const int end : pipe_ends) close(end);
}

TEST(Digest, SeesEveryBitAndTheOrderButNotANansPayload) {
  const auto digest_of = [](uint16_t first, uint16_t second) {
    const uint16_t halves[] = {first, second};
    return Digest().add(lw_f16, halves, 2).value();
  };
  EXPECT_NE(digest_of(0x0000, 1), digest_of(0x8000, 1));
  EXPECT_NE(digest_of(1, 2), digest_of(2, 1));
  EXPECT_EQ(digest_of(0x7E00, 1), digest_of(0xFC01, 1));
}

TEST(ScopedFloatMode, ChangesArithmeticAndNoticesAChange) {
  const volatile float tiny = 0x1p-126F;
  volatile float sum = 0;
  volatile float half = 0;
  {
    const ScopedFloatMode scope({"upward, flush to zero", FE_UPWARD, true});
    sum = 1 + tiny;
    half = tiny / 2;
    EXPECT_TRUE(scope.intact());
    std::fesetround(FE_TONEAREST);
    EXPECT_FALSE(scope.intact());
  }
  EXPECT_TRUE(sum > 1 && half == 0);
  EXPECT_TRUE(tiny / 2 > 0);
}

}  // namespace
}  // namespace lanewise::test
