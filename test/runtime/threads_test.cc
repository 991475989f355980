// Operators under a host's threads. These are the tests to run under ThreadSanitizer.
#include <gtest/gtest.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "test/support/effort.h"
#include "test/support/float_mode.h"
#include "test/support/isa.h"
#include "test/support/jobs.h"
#include "test/support/low_thresholds.h"
#include "test/support/sample_calls.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

// Large enough that even the cheapest job is worth splitting. Odd sizes make tasks end inside a byte of 4-bit codes.
Tensors large_tensors() { return {by_effort<size_t>(1031, 659), 1021}; }

class Threads : public testing::TestWithParam<Job> {
 protected:
  const Job& job_ = GetParam();
};
LANEWISE_FOR_EVERY_JOB(Threads);

// Workers inherit their creator's floating-point mode, and the executor's first one is the caller.
TEST_P(Threads, ALargeJobIsSplitAndIgnoresTheWorkersFloatMode) {
  const Tensors tensors = large_tensors();
  const Bytes expected = job_.expected_results(tensors);
  const Operator op = job_.prepare(tensors);
  const ScopedFloatMode scope({"upward, flush to zero", FE_UPWARD, true});

  const Executor executor(3);
  ASSERT_TRUE(succeeds(lw_run_operator_on(op, executor.get())));
  EXPECT_GT(executor.tasks_run(), 1U);
  EXPECT_TRUE(tensors.results() == expected);

  for (const size_t threads : by_effort<std::vector<size_t>>({1, 2, 3, 7}, {})) {
    tensors.clear_results();
    ASSERT_TRUE(succeeds(lw_run_operator(op, make_pool(threads).get())));
    EXPECT_TRUE(tensors.results() == expected) << threads << " threads";
  }
  EXPECT_TRUE(scope.intact());
}

// Many small tasks meet at many boundaries, which is where two of them might write the same byte.
TEST_P(Threads, LowThresholdsSplitAModestJob) {
  if (!can_lower_thresholds()) GTEST_SKIP() << "needs the static library";
  const Tensors tensors(131, 509);
  const Bytes expected = job_.expected_results(tensors);
  const ScopedLowThresholds low;
  const Executor executor(3);
  ASSERT_TRUE(succeeds(lw_run_operator_on(job_.prepare(tensors), executor.get())));
  EXPECT_GT(executor.tasks_run(), 1U);
  EXPECT_TRUE(tensors.results() == expected);
}

TEST_P(Threads, ASmallJobStaysOnTheCallingThread) {
  const Tensors tensors(2, 32);
  const Bytes expected = job_.expected_results(tensors);
  const Executor executor(2);
  ASSERT_TRUE(succeeds(lw_run_operator_on(job_.prepare(tensors), executor.get())));
  EXPECT_EQ(executor.tasks_run(), 0U);
  EXPECT_EQ(tensors.results(), expected);
}

TEST(Tasks, LeaveTheFloatModeOfAHostsWorkerAsTheyFoundIt) {
  const auto on_an_unusual_worker = [](void* tasks_run, size_t count, void (*task)(void*, size_t), void* context) {
    std::thread([&] {
      const ScopedFloatMode scope({"downward, flush to zero", FE_DOWNWARD, true});
      for (size_t i = 0; i < count; i++) {
        task(context, i);
        EXPECT_TRUE(scope.intact());
      }
    }).join();
    *static_cast<size_t*>(tasks_run) += count;
  };
  size_t tasks_run = 0;
  const lw_executor executor{on_an_unusual_worker, &tasks_run};
  const Tensors tensors = large_tensors();
  ASSERT_TRUE(succeeds(lw_run_operator_on(jobs().front().prepare(tensors), &executor)));
  EXPECT_GT(tasks_run, 0U);
}

// Each job has a thread of its own, on which it goes through the whole lifecycle, and a refusal, again and again.
void run_all_jobs_at_once(const Runner& runner, size_t rows) {
  std::vector<std::thread> hosts;
  for (const Job& job : jobs()) {
    hosts.emplace_back([&job, &runner, rows] {
      const Tensors tensors(rows, 1021);
      const Bytes expected = job.expected_results(tensors);
      for (int round = 0; round < by_effort(4, 1); round++) {
        EXPECT_TRUE(missing(job.create(nullptr), {job.family}));
        EXPECT_TRUE(succeeds(runner(job.prepare(tensors))));
        EXPECT_TRUE(tensors.results() == expected) << job.name;
        tensors.clear_results();
      }
    });
  }
  for (std::thread& host : hosts) host.join();
}

TEST(ManyOperators, ShareOnePool) {
  const ThreadPool pool = make_pool(3);
  run_all_jobs_at_once([&](lw_operator_t op) { return lw_run_operator(op, pool.get()); }, by_effort(517, 259));
}

TEST(ManyOperators, ShareOneExecutor) {
  const Executor executor(3);
  run_all_jobs_at_once([&](lw_operator_t op) { return lw_run_operator_on(op, executor.get()); }, by_effort(517, 259));
  EXPECT_GT(executor.tasks_run(), jobs().size());
}

// Each host goes through all the one-shots, with a refusal before each, so the same call is entered many times at once.
TEST(ManyOperators, AreOneShotsOnOneExecutor) {
  const ScopedLowThresholds low;
  const Executor executor(2);
  const auto host = [&](size_t rows) {
    for (const auto& call : sample_calls(rows, 67)) {
      const std::vector<Tensor> expected = outputs_of(*call);
      Arguments no_input = call->arguments();
      no_input.omitted = 0;
      for (Tensor& output : call->outputs) output = output.blank();
      EXPECT_TRUE(missing(call->one_shot(no_input, executor.get()), {"lw_run_", call->family}));
      EXPECT_TRUE(succeeds(call->one_shot(call->arguments(), executor.get())));
      for (size_t n = 0; n < expected.size(); n++) {
        EXPECT_TRUE(same_elements(call->outputs[n], expected[n])) << describe(*call);
      }
    }
  };
  std::vector<std::thread> hosts(by_effort(8, 4));
  for (size_t i = 0; i < hosts.size(); i++) hosts[i] = std::thread(host, by_effort(200, 20) + i);
  for (std::thread& thread : hosts) thread.join();
}

TEST(ManyOperators, RunWhileAnotherThreadSelectsIsas) {
  std::atomic<bool> done{false};
  std::thread selector([&] {
    do {
      for (const std::string& isa : available_isas()) {
        EXPECT_TRUE(succeeds(lw_select_isa(isa.c_str())));
        std::this_thread::yield();
      }
    } while (!done);
  });
  run_all_jobs_at_once(on_this_thread, 2);
  done = true;
  selector.join();
}

}  // namespace
}  // namespace lanewise::test
