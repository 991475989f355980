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
    {lw_unary_hardswish, 0x1.fde802p-10F},
    {lw_unary_rsqrt, 0x1.0197fp-128F},
    {lw_unary_exp, 0x1.2e92e4p+5F},
    {lw_unary_expm1, 0x1.0fb9d8p+4F},
    {lw_unary_expm1, 0x1.0fbaa4p+4F},
    {lw_unary_log, 0x1.7a71b2p-1F},
    {lw_unary_log1p, -0x1.f81522p-6F},
    {lw_unary_sin, 0x1.4f6f52p+34F},
    {lw_unary_sin, 0x1.d701bp+22F},
    {lw_unary_cos, 0x1.4ba028p+35F},
    {lw_unary_cos, 0x1.e78de2p+36F},
    {lw_unary_erf, 0x1.c3a7fp-5F},
    {lw_unary_sigmoid, -0x1.bbceaep+3F},
    {lw_unary_tanh, 0x1.6cbf52p-3F},
    {lw_unary_elu, -0x1.904b78p-2F},
    {lw_unary_gelu, 0x1.de19dcp-1F},
    {lw_unary_gelu_tanh, 0x1.085d62p+0F},
    {lw_unary_silu, -0x1.9f1f3p+3F},
    {lw_unary_softplus, 0x1.c2396p-6F},
    {lw_unary_mish, -0x1.b9b01p+3F},
    // With --fast-math.
    {lw_unary_sqrt, 0x1.df2d3cp-125F},
    {lw_unary_rsqrt, 0x1.391f8ap-125F},
    {lw_unary_tanh, 0x1.c62be2p+2F},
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
