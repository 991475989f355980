// What lw_create_unary_nc and lw_run_unary_nc refuse. The later steps are in test/runtime/nc_arguments_test.cc.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

#include "test/unary/checks.h"

namespace lanewise::test {
namespace {

constexpr auto kInfinityF = static_cast<float>(kInfinity);
constexpr auto kNanF = static_cast<float>(kNan);

UnaryOperation exp_of(lw_format input, lw_format output, uint32_t flags = 0) {
  return {UnaryFunction(lw_unary_exp), input, output, flags};
}

// Both calls refuse with these words; create clears op_out, and the one-shot call writes nothing, also when empty.
testing::AssertionResult both_refuse(const UnaryOperation& operation, Words words,
                                     lw_status expected = lw_status_invalid_parameter) {
  const Operator earlier = exp_of(kF32, kF32).make();
  lw_operator_t op = earlier;
  const lw_status created = operation.create(&op);
  if (created == lw_status_success) lw_delete_operator(op);
  if (auto result = refused(created, expected, words); !result) return result;
  if (auto result = refused(created, expected, {"lw_create_unary_nc"}); !result) return result;
  if (op != nullptr) return testing::AssertionFailure() << "op_out was not cleared";

  const GuardedBuffer input(64);
  const GuardedBuffer output(64);
  for (const size_t batch_size : {1, 0}) {
    const lw_status ran = operation.one_shot()({batch_size, 4, 4, 4}, input.data(), output.data());
    if (auto result = refused(ran, expected, words); !result) return result;
    if (auto result = refused(ran, expected, {"lw_run_unary_nc"}); !result) return result;
  }
  return output.untouched() ? testing::AssertionSuccess() : testing::AssertionFailure() << "the output was written";
}

testing::AssertionResult both_refuse(const UnaryFunction& function, Words words) {
  return both_refuse({function, kF32, kF32}, words);
}

testing::AssertionResult both_refuse(lw_format output, lw_range range) {
  UnaryOperation operation(UnaryFunction(lw_unary_convert), kF32, output);
  operation.range = range;
  return both_refuse(operation, {"output_range"});
}

TEST(UnaryRefuses, AnUnknownKind) {
  for (const int kind : {-1, static_cast<int>(unary_kinds().size()), INT32_MAX}) {
    EXPECT_TRUE(both_refuse(UnaryFunction(static_cast<lw_unary_kind>(kind)), {"kind", std::to_string(kind)}));
  }
}

TEST(UnaryRefuses, MissingParametersAndParametersThatDoNotApply) {
  for (UnaryFunction function : unary_functions()) {
    const bool takes_params = function.params.has_value();
    function.params = takes_params ? std::nullopt : std::optional(lw_unary_params{});
    EXPECT_TRUE(both_refuse({function, kF32, kF32}, {"params"},
                            takes_params ? lw_status_null_pointer : lw_status_invalid_parameter))
        << function.name();
  }
}

TEST(UnaryRefuses, ClampLimitsThatAreNanOrOutOfOrder) {
  EXPECT_TRUE(both_refuse({lw_unary_clamp, clamp_params(2, 1)}, {"min", "max"}));
  EXPECT_TRUE(both_refuse({lw_unary_clamp, clamp_params(kNanF, 1)}, {"clamp"}));
  EXPECT_TRUE(both_refuse({lw_unary_clamp, clamp_params(0, kNanF)}, {"clamp"}));
}

TEST(UnaryRefuses, ParametersThatAreNotFinite) {
  for (const float value : {kNanF, kInfinityF, -kInfinityF}) {
    EXPECT_TRUE(both_refuse({lw_unary_leaky_relu, leaky_relu_params(value)}, {"negative_slope"}));
    EXPECT_TRUE(both_refuse({lw_unary_hardsigmoid, hardsigmoid_params(value, 0.5F)}, {"alpha"}));
    EXPECT_TRUE(both_refuse({lw_unary_hardsigmoid, hardsigmoid_params(0.2F, value)}, {"beta"}));
    EXPECT_TRUE(both_refuse({lw_unary_elu, elu_params(value)}, {"alpha"}));
  }
}

TEST(UnaryRefuses, InTheOneShotCallTheFormatsThatCreateDoes) {
  EXPECT_TRUE(both_refuse(exp_of(plain(lw_s32), kF32), {"input", "s32"}));
  EXPECT_TRUE(both_refuse(exp_of(kF32, {lw_qs8, 0, 0}), {"output", "scale"}));
  EXPECT_TRUE(both_refuse(exp_of({lw_qu8, 1, -1}, kF32), {"input", "zero_point"}));
}

TEST(UnaryRefuses, U8WrittenForQu8) {
  EXPECT_TRUE(both_refuse({UnaryFunction(lw_unary_convert), {lw_u8, 1 / 255.F, 0}, kF32}, {"input", "scale"}));
}

TEST(UnaryRefuses, FlagsThatDoNotApply) {
  for (int bit = 0; bit < 32; bit++) {
    const uint32_t flag = 1U << bit;
    if (flag == LW_FLAG_FAST_MATH) continue;
    EXPECT_TRUE(both_refuse(exp_of(kF32, kF32, flag), {"flags"})) << flag;
    if (flag == LW_FLAG_SATURATE) continue;
    EXPECT_TRUE(both_refuse({UnaryFunction(lw_unary_convert), kF32, kF16, flag}, {"flags"})) << flag;
  }
}

TEST(UnaryRefuses, ARangeThatIsNanOrOutOfOrder) {
  for (const lw_format output : kNcFormats) {
    for (const lw_range range : {lw_range{2, 1}, lw_range{kNan, 1}, lw_range{0, kNan}}) {
      EXPECT_TRUE(both_refuse(output, range)) << describe(output);
    }
  }
}

TEST(UnaryRefuses, ARangeThatHoldsNoStoredValue) {
  EXPECT_TRUE(both_refuse(kF32, {0.1, 0.1}));
  EXPECT_TRUE(both_refuse(kF32, {1e-50, 1e-46}));
  EXPECT_TRUE(both_refuse(kF16, {2049, 2049.5}));
  EXPECT_TRUE(both_refuse(kF16, {70000, 80000}));
  EXPECT_TRUE(both_refuse(kBf16, {1.001, 1.007}));
  EXPECT_TRUE(both_refuse({lw_qs8, 1, 0}, {0.2, 0.8}));
  EXPECT_TRUE(both_refuse({lw_qs8, 1, 0}, {128, 255}));
  EXPECT_TRUE(both_refuse({lw_qu8, 1, 0}, {-128, -1}));
}

TEST(UnaryRefuses, InTheOneShotCallWhatReshapeAndSetupDo) {
  const Compute run = exp_of(kF32, kF32).one_shot();
  const GuardedBuffer input(64);
  const GuardedBuffer output(64);
  EXPECT_TRUE(invalid(run({2, 4, 3, 4}, input.data(), output.data()), {"lw_run_unary_nc", "input_stride"}));
  EXPECT_TRUE(invalid(run({2, 4, 4, 3}, input.data(), output.data()), {"lw_run_unary_nc", "output_stride"}));
  EXPECT_TRUE(invalid(run({SIZE_MAX / 2, 4, 4, 4}, input.data(), output.data()), {"lw_run_unary_nc", "overflow"}));
  EXPECT_TRUE(missing(run({2, 4, 4, 4}, nullptr, output.data()), {"lw_run_unary_nc", "input"}));
  EXPECT_TRUE(missing(run({2, 4, 4, 4}, input.data(), nullptr), {"lw_run_unary_nc", "output"}));
  EXPECT_TRUE(invalid(run({2, 4, 4, 4}, output.data(), output.data() + 4), {"lw_run_unary_nc", "overlap"}));
  EXPECT_TRUE(output.untouched());
  EXPECT_TRUE(succeeds(run({0, 4, 4, 4}, nullptr, nullptr)));
}

}  // namespace
}  // namespace lanewise::test
