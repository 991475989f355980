// The F32 input at which each approximation is furthest from the truth, as `lanewise_sweep --worst-inputs` lists them.
// Rows stay when an approximation changes: an input that was once hard may be so again.
#include <gtest/gtest.h>

#include "test/unary/checks.h"

namespace lanewise::test {
namespace {

struct WorstInput {
  lw_unary_kind kind;
  float input;
};

// clang-format off
constexpr WorstInput kWorstInputs[] = {
    {lw_unary_exp, 0x1.62e42ep+6F},
};
// clang-format on

TEST(UnaryWorstInputs, AreWithinTheBounds) {
  for (const auto& [kind, input] : kWorstInputs) {
    const Bytes data = encode_all(kF32, {input, -input});
    EXPECT_TRUE(within_bounds_on_every_isa({UnaryFunction(kind), kF32, kF32}, data));
    EXPECT_TRUE(within_bounds_on_every_isa({UnaryFunction(kind), kF32, kF32, LW_FLAG_FAST_MATH}, data));
  }
}

}  // namespace
}  // namespace lanewise::test
