// The checks of N-d calls must reach the library's tasks, and must be able to fail.
#include <gtest/gtest.h>
#include <lanewise.h>

#include "test/support/family_calls.h"
#include "test/support/isa.h"
#include "test/support/low_thresholds.h"
#include "test/support/nd_refusals.h"

namespace lanewise::test {
namespace {

// Its one-shot also writes to the gap after its first element.
class StrayingCall : public UnaryCall {
 public:
  using UnaryCall::UnaryCall;
  lw_status one_shot(const Arguments& given, const lw_executor* executor) const override {
    static_cast<float*>(given.data(1))[1] = 0;
    return UnaryCall::one_shot(given, executor);
  }
};

TEST(EveryPath, SplitsEvenASmallCaseIntoTasks) {
  if (!can_lower_thresholds()) GTEST_SKIP() << "needs the static library";
  const Tensor input = Tensor(lw_f32, Dims{3000}).fill({-1, 2});
  const size_t before = tasks_run_on_every_path();
  EXPECT_TRUE(writes(UnaryCall(lw_unary_abs, input, input.blank()), {input.blank().fill({1, 2})}));
  EXPECT_GE(tasks_run_on_every_path() - before, 2 * (available_isas().size() + 1));
}

TEST(Writes, NoticesAWrongElementAndAWrittenGap) {
  const Tensor input = Tensor(lw_f32, Layout({3}, {2})).fill({-1, 0, 2});
  const Tensor right = input.blank().fill({1, 0, 2});
  EXPECT_TRUE(writes(UnaryCall(lw_unary_abs, input, input.blank()), {right}));
  EXPECT_FALSE(writes(UnaryCall(lw_unary_abs, input, input.blank()), {input.blank().fill({1, -0.0, 2})}));
  EXPECT_FALSE(writes(StrayingCall(lw_unary_abs, input, input.blank()), {right}));
}

TEST(Writes, TellsNansApartOnlyIfAsked) {
  const Tensor input(lw_f32, Dims{1});
  const Tensor other = input.blank();
  input.set_element(0, {0x7FC00001});
  other.set_element(0, {0x7FC00002});
  const UnaryCall copy(lw_unary_convert, input, input.blank());
  EXPECT_TRUE(writes(copy, {other}));
  EXPECT_FALSE(writes(copy, {other}, Nans::kByBits));
}

TEST(Refuses, NoticesSuccessAndTheWrongStepOrArgument) {
  const Tensor floats(lw_f32, Dims{3});
  EXPECT_FALSE(refuses(UnaryCall(lw_unary_abs, floats, floats), Step::kSetup, ""));
  const UnaryCall bad_input(lw_unary_abs, {lw_s32, Dims{3}}, floats);
  EXPECT_TRUE(refuses(bad_input, Step::kCreate, "input"));
  EXPECT_FALSE(refuses(bad_input, Step::kReshape, "input"));
  EXPECT_FALSE(refuses(bad_input, Step::kCreate, "flags"));
}

}  // namespace
}  // namespace lanewise::test
