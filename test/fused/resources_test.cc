// What a fused operator keeps, and what it asks of the heap, the stack and the threads.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "test/allocation/heap.h"
#include "test/fused/chains.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/low_thresholds.h"
#include "test/support/operator.h"
#include "test/support/stack.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

// The kernel for this has a large frame, since it keeps the sums of hundreds of rows.
FusedCall sum_of_rows_side_by_side() {
  const Dims dims{600, 300};
  Graph graph = graph_of_inputs(1);
  graph.outputs = {graph.reduce(lw_reduce_sum, graph.unary(lw_unary_square, 0))};
  const Tensor rows = ordinary_tensor(plain(lw_f32), dims, 0).copy_as(Layout(dims, {1, 600}));
  return {graph, {rows}, {ordinary_tensor(plain(lw_f32), one_per_row(dims), 1)}};
}

// Rows that fit the stack, and rows that do not.
std::vector<FusedCall> demanding_calls() {
  std::vector<FusedCall> calls{heaviest_call(by_effort(70, 5), 35), heaviest_call(2, by_effort(9001, 1100))};
  for (const Chain& chain : model_chains()) calls.push_back(chain.call(lw_f16, {1, 2, by_effort<size_t>(9000, 2100)}));
  calls.push_back(sum_of_rows_side_by_side());
  return calls;
}

void expect_outputs(const FusedCall& call, const std::vector<Tensor>& expected) {
  for (size_t n = 0; n < expected.size(); n++) {
    EXPECT_TRUE(same_elements(call.outputs[n], expected[n])) << describe(call);
  }
}

TEST(FusedResources, SetupRunAndTheOneShotNeverAllocate) {
  if (!can_watch_heap()) GTEST_SKIP() << "malloc cannot be replaced here";
  const std::vector<FusedCall> calls = demanding_calls();
  const ScopedLowThresholds low;
  for (const std::string& name : available_isas()) {
    const ScopedIsa isa(name);
    for (const FusedCall& call : calls) {
      const Arguments given = call.arguments();
      Operator op;
      require(call.create(given, op.out()));
      require(call.reshape(given, op));
      EXPECT_TRUE(need_no_memory([&] {
        return call.setup(given, op) == lw_status_success && run_here(op) == lw_status_success &&
               call.one_shot(given, &kSerialExecutor) == lw_status_success;
      })) << name
          << describe(call);
    }
  }
}

TEST(FusedResources, NoGraphPassesTheStackBound) {
  if (!can_measure_stack()) GTEST_SKIP() << "a sanitizer changes the frames";
  for (const FusedCall& call : demanding_calls()) EXPECT_TRUE(keeps_stack_bound(call));
}

TEST(FusedResources, OnlyALargeJobIsSplitIntoTasks) {
  for (const Chain& chain : model_chains()) {
    const Executor executor(2);
    const FusedCall small = chain.call(lw_f32, {1, 2, 32});
    ASSERT_TRUE(succeeds(small.one_shot(small.arguments(), executor.get())));
    EXPECT_EQ(executor.tasks_run(), 0U) << chain.name;
    if (light_effort()) continue;
    const FusedCall large = chain.call(lw_f32, {4, 128, 1024});
    ASSERT_TRUE(succeeds(large.one_shot(large.arguments(), executor.get())));
    EXPECT_GT(executor.tasks_run(), 1U) << chain.name;
  }
}

TEST(FusedResources, ManyThreadsEnterTheOneShotAtOnce) {
  const ScopedLowThresholds low;
  const Executor executor(2);
  const auto host = [&](size_t rows) {
    for (const Chain& chain : model_chains()) {
      const Dims dims{2, rows, 70};
      const FusedCall call = chain.call(lw_bf16, dims);
      EXPECT_TRUE(succeeds(call.one_shot(call.arguments(), executor.get())));
      expect_outputs(call, outputs_of(chain.call(lw_bf16, dims)));
    }
  };
  std::vector<std::thread> hosts(4);
  for (size_t i = 0; i < hosts.size(); i++) hosts[i] = std::thread(host, by_effort(50, 5) + i);
  for (std::thread& thread : hosts) thread.join();
}

TEST(FusedLifecycle, KeepsNoPointerToItsArguments) {
  const Tensor x = Tensor(lw_f32, Dims{3}).fill({-3, 1, 3});
  Graph graph = graph_of_inputs(1);
  graph.outputs = {graph.add(graph.unary({lw_unary_clamp, clamp_params(-1, 2)}, 0), graph.constant(10))};
  FusedCall call(graph, {x}, {x.blank()});
  Operator op;
  require(call.create(call.arguments(), op.out()));
  std::fill(call.graph.nodes.begin(), call.graph.nodes.end(), lw_node{});
  call.graph.outputs[0] = 0;

  size_t size = 3;
  const lw_layout layout{1, &size, nullptr};
  require(lw_reshape_fused_nd(op, &layout, &layout));
  size = 0;
  void* pointers[] = {x.data(), call.outputs[0].data()};
  require(lw_setup_fused_nd(op, pointers, pointers + 1));
  pointers[0] = pointers[1] = nullptr;
  require(run_here(op));
  EXPECT_TRUE(holds(call.outputs[0], {9, 11, 12}));
}

TEST(FusedLifecycle, AReshapedOperatorIsAsGoodAsANewOne) {
  for (const Chain& chain : model_chains()) {
    Operator op;
    for (const Dims& dims : {Dims{2, 3, 70}, Dims{1, 1, 2}, Dims{1, 1, 4200}, Dims{0, 4, 6}, Dims{3, 40, 4}}) {
      const FusedCall call = chain.call(lw_f32, dims);
      const Arguments given = call.arguments();
      if (op.get() == nullptr) {
        require(call.create(given, op.out()));
        EXPECT_TRUE(out_of_order(call.setup(given, op), {"lw_setup_fused_nd"}));
      }
      require(call.reshape(given, op));
      EXPECT_TRUE(out_of_order(run_here(op), {"lw_run_operator"}));
      require(call.setup(given, op));
      require(run_here(op));
      expect_outputs(call, outputs_of(chain.call(lw_f32, dims)));
    }
  }
}

TEST(FusedLifecycle, RefusesAnOperatorOfAnotherFamily) {
  const FusedCall call = model_chains()[0].call(lw_f32, {1, 1, 2});
  Operator op;
  require(lw_create_select_nd(lw_f32, 0, op.out()));
  EXPECT_TRUE(invalid(call.reshape(call.arguments(), op), {"lw_reshape_fused_nd", "op"}));
  EXPECT_TRUE(invalid(call.setup(call.arguments(), op), {"lw_setup_fused_nd", "op"}));
}

}  // namespace
}  // namespace lanewise::test
