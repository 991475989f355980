// Create, reshape, setup, run and delete, for every family.
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <string>

#include "test/support/float_mode.h"
#include "test/support/isa.h"
#include "test/support/jobs.h"
#include "test/support/threads.h"
#include "test/support/unary_operation.h"

namespace lanewise::test {
namespace {

class Lifecycle : public testing::TestWithParam<Job> {
 protected:
  std::string call(const std::string& step) const { return "lw_" + step + '_' + job_.family; }
  lw_status reshape(lw_operator_t op) const { return job_.reshape(op, tensors_.rows, tensors_.channels); }

  void expect_no_run(lw_operator_t op) const {
    EXPECT_TRUE(out_of_order(lw_run_operator(op, nullptr), {"lw_run_operator"}));
    EXPECT_TRUE(out_of_order(lw_run_operator_on(op, Executor(1).get()), {"lw_run_operator_on"}));
    EXPECT_TRUE(tensors_.output.untouched() && tensors_.side_output.untouched());
  }

  void expect_run(lw_operator_t op) const {
    EXPECT_TRUE(succeeds(lw_run_operator(op, nullptr)));
    EXPECT_EQ(tensors_.results(), expected_);
    tensors_.clear_results();
  }

  const Job& job_ = GetParam();
  const Tensors tensors_{3, 37};
  const Bytes expected_ = job_.expected_results(tensors_);
};
LANEWISE_FOR_EVERY_JOB(Lifecycle);

TEST_P(Lifecycle, AMissingOperatorIsRefused) {
  EXPECT_TRUE(missing(job_.create(nullptr), {call("create"), "op_out"}));
  EXPECT_TRUE(missing(reshape(nullptr), {call("reshape"), "op"}));
  EXPECT_TRUE(missing(job_.bind(nullptr, tensors_), {call("setup"), "op"}));
}

TEST_P(Lifecycle, StepsMustComeInOrder) {
  Operator op;
  ASSERT_TRUE(succeeds(job_.create(op.out())));
  expect_no_run(op);
  EXPECT_TRUE(out_of_order(job_.bind(op, tensors_), {call("setup"), "reshape"}));
  expect_no_run(op);
  ASSERT_TRUE(succeeds(reshape(op)));
  expect_no_run(op);
  ASSERT_TRUE(succeeds(job_.bind(op, tensors_)));
  expect_run(op);
}

TEST(OutOfOrder, TheMessageNamesTheFormThatTheCallerUses) {
  const lw_format f32 = plain(lw_f32);
  const lw_layout scalar = {};
  float x = 0;
  Operator op;
  ASSERT_TRUE(succeeds(lw_create_unary_nd(lw_unary_abs, nullptr, f32, f32, nullptr, 0, op.out())));
  EXPECT_TRUE(out_of_order(lw_run_operator(op, nullptr), {"lw_reshape_unary_nd"}));
  EXPECT_TRUE(out_of_order(lw_setup_unary_nc(op, &x, &x), {"lw_reshape_unary_nc"}));
  EXPECT_TRUE(out_of_order(lw_setup_unary_nd(op, &x, &x), {"lw_reshape_unary_nd"}));
  ASSERT_TRUE(succeeds(lw_reshape_unary_nd(op, &scalar, &scalar)));
  EXPECT_TRUE(out_of_order(lw_run_operator(op, nullptr), {"lw_setup_unary_nd"}));
  EXPECT_TRUE(invalid(lw_reshape_softmax_nd(op, &scalar, 0, &scalar), {"lw_create_unary_nd", "lw_create_softmax_nd"}));

  Operator norm;
  ASSERT_TRUE(succeeds(lw_create_norm_nd(lw_norm_rms, f32, lw_f32, f32, 0, 0, norm.out())));
  EXPECT_TRUE(out_of_order(lw_run_operator(norm, nullptr), {"lw_reshape_norm_nd"}));
  ASSERT_TRUE(succeeds(lw_reshape_norm_nc(norm, 1, 1, 1, 1)));
  EXPECT_TRUE(out_of_order(lw_run_operator(norm, nullptr), {"lw_setup_norm_nc"}));
}

TEST_P(Lifecycle, AReshapeNeedsANewSetup) {
  const Operator op = job_.prepare(tensors_);
  ASSERT_TRUE(succeeds(reshape(op)));
  expect_no_run(op);
  ASSERT_TRUE(succeeds(job_.bind(op, tensors_)));
  expect_run(op);
}

TEST_P(Lifecycle, NothingRunsAfterAFailedReshapeUntilOneSucceeds) {
  const Operator op = job_.prepare(tensors_);
  EXPECT_TRUE(invalid(job_.reshape(op, SIZE_MAX / 8, 64), {call("reshape"), "overflow"}));
  expect_no_run(op);
  EXPECT_TRUE(out_of_order(job_.bind(op, tensors_), {call("setup")}));
  expect_no_run(op);
  ASSERT_TRUE(succeeds(reshape(op)));
  ASSERT_TRUE(succeeds(job_.bind(op, tensors_)));
  expect_run(op);
}

TEST_P(Lifecycle, NothingRunsAfterAFailedSetupUntilOneSucceeds) {
  const Operator op = job_.prepare(tensors_);
  EXPECT_TRUE(missing(job_.setup(op, nullptr, tensors_.output.data(), tensors_.side_output.data()), {call("setup")}));
  expect_no_run(op);
  ASSERT_TRUE(succeeds(job_.bind(op, tensors_)));
  expect_run(op);
}

TEST_P(Lifecycle, AnotherFamilysCallsRefuseTheOperator) {
  for (const Job& other : jobs()) {
    // The last letter tells only the _nc form of a family from its _nd form.
    if (std::strncmp(other.family, job_.family, std::strlen(job_.family) - 1) == 0) continue;
    EXPECT_TRUE(invalid(reshape(other.prepare(tensors_)), {call("reshape"), "op"})) << other.name;
    EXPECT_TRUE(invalid(job_.bind(other.prepare(tensors_), tensors_), {call("setup"), "op"})) << other.name;
  }
}

TEST_P(Lifecycle, SetupReadsNoDataAndEachRunReadsItAfresh) {
  const Tensors changing(tensors_.rows, tensors_.channels, /*seed=*/1);
  const Operator op = job_.prepare(changing);
  EXPECT_TRUE(changing.output.untouched() && changing.side_output.untouched());
  ASSERT_TRUE(succeeds(lw_run_operator(op, nullptr)));
  std::memcpy(changing.input.data(), tensors_.input.data(), tensors_.input.size());
  ASSERT_TRUE(succeeds(lw_run_operator_on(op, nullptr)));
  EXPECT_EQ(changing.results(), expected_);
}

TEST_P(Lifecycle, ASecondSetupReplacesTheFirst) {
  const Tensors first(tensors_.rows, tensors_.channels, /*seed=*/1);
  const Operator op = job_.prepare(first);
  ASSERT_TRUE(succeeds(job_.bind(op, tensors_)));
  expect_run(op);
  EXPECT_TRUE(first.output.untouched());
}

TEST_P(Lifecycle, AReshapedOperatorIsAsGoodAsANewOne) {
  const Operator op = job_.prepare(tensors_);
  for (const Tensors& tensors : {Tensors(70, 130), Tensors(1, 1), Tensors(2, 3000), Tensors(50, 2)}) {
    const Bytes expected = job_.expected_results(tensors);
    ASSERT_TRUE(succeeds(job_.reshape(op, tensors.rows, tensors.channels)));
    ASSERT_TRUE(succeeds(job_.bind(op, tensors)));
    ASSERT_TRUE(succeeds(lw_run_operator(op, nullptr)));
    EXPECT_EQ(tensors.results(), expected) << tensors.rows << " x " << tensors.channels;
  }
}

TEST_P(Lifecycle, AnOperatorOutlivesTheChoiceOfItsIsa) {
  for (const std::string& isa : available_isas()) {
    Operator op;
    {
      const ScopedIsa scope(isa);
      ASSERT_TRUE(succeeds(job_.create(op.out())));
    }
    ASSERT_TRUE(succeeds(reshape(op)));
    ASSERT_TRUE(succeeds(job_.bind(op, tensors_)));
    expect_run(op);
  }
}

TEST_P(Lifecycle, EveryStepIgnoresAndKeepsTheFloatMode) {
  for (const FloatMode& mode : kUnusualFloatModes) {
    SCOPED_TRACE(mode.name);
    const ScopedFloatMode scope(mode);
    Operator op;
    EXPECT_TRUE(job_.create(nullptr) != lw_status_success && scope.intact());
    EXPECT_TRUE(job_.create(op.out()) == lw_status_success && scope.intact());
    EXPECT_TRUE(reshape(op) == lw_status_success && scope.intact());
    EXPECT_TRUE(job_.bind(op, tensors_) == lw_status_success && scope.intact());
    expect_run(op);
    EXPECT_TRUE(scope.intact());
  }
}

TEST(Run, RefusesAMissingOperatorOrParallelFor) {
  EXPECT_TRUE(missing(lw_run_operator(nullptr, nullptr), {"lw_run_operator", "op"}));
  EXPECT_TRUE(missing(lw_run_operator_on(nullptr, nullptr), {"lw_run_operator_on", "op"}));
  const Tensors tensors(1, 4);
  const lw_executor empty{};
  EXPECT_TRUE(
      missing(lw_run_operator_on(jobs().front().prepare(tensors), &empty), {"lw_run_operator_on", "parallel_for"}));
  EXPECT_TRUE(tensors.output.untouched());
}

TEST(Create, KeepsNoPointerToItsArguments) {
  UnaryOperation operation({lw_unary_clamp, clamp_params(-1, 5)}, kF32, kF32);
  operation.range = {-9, 2};
  const Operator op = operation.make();
  *operation.function.params = clamp_params(0, 0);
  *operation.range = {0, 0};
  EXPECT_EQ(operation.run(op, encode_all(kF32, {-3, 3})), encode_all(kF32, {-1, 2}));
}

}  // namespace
}  // namespace lanewise::test
