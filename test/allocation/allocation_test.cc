// What a host that budgets its memory relies on.
#include <gtest/gtest.h>

#include <string>

#include "test/allocation/heap.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/jobs.h"
#include "test/support/low_thresholds.h"
#include "test/support/sample_calls.h"
#include "test/support/threads.h"
#include "test/support/unary_operation.h"

namespace lanewise::test {
namespace {

class Heap : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_watch_heap()) GTEST_SKIP() << "malloc cannot be replaced here";
    lw_isa_name();  // On Arm, cpuinfo allocates once, when the CPU is first examined.
  }
};

class Allocation : public Heap, public testing::WithParamInterface<Job> {
 protected:
  const Job& job_ = GetParam();
  const Tensors tensors_{by_effort<size_t>(517, 131), 1021};
};
LANEWISE_FOR_EVERY_JOB(Allocation);

TEST_P(Allocation, SetupAndRunNeverAllocate) {
  const ThreadPool pool = make_pool(2);
  Operator op;
  ASSERT_TRUE(succeeds(job_.create(op.out())));
  ASSERT_TRUE(succeeds(job_.reshape(op, tensors_.rows, tensors_.channels)));
  EXPECT_TRUE(need_no_memory([&] {
    return job_.bind(op, tensors_) == lw_status_success && lw_run_operator(op, nullptr) == lw_status_success &&
           lw_run_operator(op, pool.get()) == lw_status_success &&
           lw_run_operator_on(op, &kSerialExecutor) == lw_status_success;
  }));
}

TEST_P(Allocation, ReshapeAllocatesOnlyToGrow) {
  const Operator op = job_.prepare(tensors_);
  EXPECT_TRUE(need_no_memory([&] {
    return job_.reshape(op, 2, 3) == lw_status_success &&
           job_.reshape(op, tensors_.rows, tensors_.channels) == lw_status_success;
  }));
}

TEST_P(Allocation, EachFailedAllocationIsReportedAndLeaksNothing) {
  for (size_t budget = 0;; budget++) {
    lw_status status = lw_status_success;
    bool created = false;
    bool cleared = false;
    const HeapUse use = watch_heap(
        [&] {
          auto* op = reinterpret_cast<lw_operator_t>(&status);
          status = job_.create(&op);
          created = status == lw_status_success;
          cleared = op == nullptr;
          // Each shape needs more scratch than the one before.
          for (size_t size = 1; size <= 4096 && status == lw_status_success; size *= 16)
            status = job_.reshape(op, size, size);
          if (created) lw_delete_operator(op);
        },
        budget);
    EXPECT_EQ(use.frees, use.allocations) << "with a budget of " << budget;
    if (use.attempts == use.allocations) {
      EXPECT_TRUE(succeeds(status));
      EXPECT_GT(budget, 0U) << "the watch missed the operator's own allocation";
      break;
    }
    ASSERT_TRUE(refused(status, lw_status_out_of_memory, {created ? "lw_reshape_" : "lw_create_", job_.family}));
    EXPECT_NE(created, cleared);
  }
}

// Not every job needs scratch, so this takes all of them and expects some to fail.
TEST_F(Heap, AnOperatorRecoversFromAReshapeThatRanOutOfMemory) {
  const Tensors tensors(3, 37);
  size_t failures = 0;
  for (const Job& job : jobs()) {
    SCOPED_TRACE(job.name);
    const Bytes expected = job.expected_results(tensors);
    const Operator op = job.prepare(tensors);
    lw_status status = lw_status_success;
    watch_heap([&] { status = job.reshape(op, 4096, 4096); }, 0);
    if (status == lw_status_success) continue;
    failures++;
    EXPECT_TRUE(refused(status, lw_status_out_of_memory, {job.family}));
    EXPECT_TRUE(out_of_order(lw_run_operator(op, nullptr), {"lw_run_operator"}));
    ASSERT_TRUE(succeeds(job.reshape(op, tensors.rows, tensors.channels)));
    ASSERT_TRUE(succeeds(job.bind(op, tensors)));
    ASSERT_TRUE(succeeds(lw_run_operator(op, nullptr)));
    EXPECT_EQ(tensors.results(), expected);
    tensors.clear_results();
  }
  EXPECT_GT(failures, 0U);
}

TEST_F(Heap, TheOneShotCallNeverAllocates) {
  const ThreadPool pool = make_pool(2);
  const Tensors tensors(by_effort(517, 3), 1021);
  const Shape shape{tensors.rows, tensors.channels - 1, tensors.channels, tensors.channels};
  for (const lw_format input : kNcFormats) {
    for (const lw_format output : kNcFormats) {
      const Compute run = UnaryOperation(UnaryFunction(lw_unary_tanh), input, output).one_shot(pool.get());
      EXPECT_TRUE(need_no_memory([&] {
        return run(shape, tensors.input.data(), tensors.output.data()) == lw_status_success;
      })) << describe(input)
          << " to " << describe(output);
    }
  }
}

TEST_F(Heap, NoFamilysOneShotAllocates) {
  const ThreadPool pool = make_pool(2);
  const auto calls = sample_calls(by_effort(259, 35), 131);
  for (const std::string& name : available_isas()) {
    const ScopedIsa isa(name);
    for (const auto& call : calls) {
      const Arguments given = call->arguments();
      EXPECT_TRUE(need_no_memory([&] {
        if (call->one_shot(given, nullptr) != lw_status_success) return false;
        const ScopedLowThresholds low;
        const lw_executor on_pool = lw_pthreadpool_executor(pool.get());
        return call->one_shot(given, name == "scalar" ? &kSerialExecutor : &on_pool) == lw_status_success;
      })) << name
          << describe(*call);
    }
  }
}

TEST_F(Heap, ARefusedCreateLeaksNothing) {
  const lw_range no_codes{0.2, 0.8};
  lw_operator_t op = nullptr;
  lw_status status = lw_status_success;
  const HeapUse use =
      watch_heap([&] { status = lw_create_unary_nc(lw_unary_exp, nullptr, kF32, {lw_qs8, 1, 0}, &no_codes, 0, &op); });
  EXPECT_TRUE(invalid(status, {"output_range"}));
  EXPECT_EQ(use.frees, use.allocations);
}

}  // namespace
}  // namespace lanewise::test
