// What all one-shots share. Each family's own tests also run their cases as one-shots.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <atomic>
#include <vector>

#include "test/support/effort.h"
#include "test/support/family_calls.h"
#include "test/support/low_thresholds.h"
#include "test/support/nd_refusals.h"
#include "test/support/sample_calls.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

TEST(OneShot, EqualsTheFourSteps) {
  // An even size fills whole bytes with 4-bit codes.
  for (const auto& call : sample_calls(by_effort(130, 18), 67)) {
    const std::vector<Tensor> expected = outputs_of(*call);
    for (Tensor& output : call->outputs) output = output.blank();
    EXPECT_TRUE(writes(*call, expected));
  }
}

TEST(OneShot, AndItsStepsRefuseBadTensors) {
  for (const auto& call : sample_calls(5, 3)) expect_common_refusals(*call);
}

TEST(OneShot, SharesOneLongReductionAmongThreads) {
  if (!can_lower_thresholds()) GTEST_SKIP() << "needs the static library";
  const Tensor ones = Tensor(lw_f32, Dims{by_effort<size_t>(1 << 20, 1 << 17)}).fill({1});
  const ReduceCall call(lw_reduce_sum, ones, {lw_f32, Dims{1}});
  const ScopedLowThresholds low;
  const Executor executor(3);
  ASSERT_TRUE(succeeds(call.one_shot(call.arguments(), executor.get())));
  EXPECT_TRUE(holds(call.outputs[0], {static_cast<double>(ones.size())}));
  EXPECT_GT(executor.tasks_run(), 1U);
  EXPECT_LE(executor.tasks_run(), 256U);
}

TEST(OneShot, OfQuantizationRefusesAFormatsOwnScaleAndAMissingScheme) {
  const Tensor reals(lw_f32, Dims{4}), scale(lw_f32, Dims{});
  const lw_scheme scheme{lw_per_tensor, 0, 0, lw_f32, lw_datatype_undefined};
  for (const Direction direction : {Direction::kQuantize, Direction::kDynamic, Direction::kDequantize}) {
    const bool reads_codes = direction == Direction::kDequantize;
    const auto call_with = [&](lw_format format) {
      const Tensor codes(format, Dims{4});
      return QuantizerCall({direction, scheme}, {reads_codes ? codes : reals, scale, {}, reads_codes ? reals : codes});
    };
    for (const lw_format format : {lw_format{lw_qs8, 0.5F, 0}, {lw_qs8, 0, 1}}) {
      EXPECT_TRUE(refuses(call_with(format), Step::kOneShot, reads_codes ? "input" : "output"));
    }
    // QS8 means S8 here, and NULL for the scales' layout means dense.
    const QuantizerCall call = call_with(plain(lw_qs8));
    Arguments given = call.arguments();
    given.omitted = 1;
    EXPECT_TRUE(succeeds(call.one_shot(given, nullptr)));
    given.tensors[1].data = nullptr;
    EXPECT_TRUE(refuses(call, given, Step::kSetup, "scales", lw_status_null_pointer));
  }

  const lw_tensor tensor{reals.format(), *reals.layout().get(), reals.data()};
  const Tensor bytes(lw_s8, Dims{4});
  const lw_tensor codes{bytes.format(), tensor.layout, bytes.data()};
  EXPECT_TRUE(missing(lw_run_quantize_nd(nullptr, lw_convention_onnx, &tensor, nullptr, scale.data(), nullptr, &codes,
                                         nullptr, 0, nullptr),
                      {"lw_run_quantize_nd", "scheme"}));
  EXPECT_TRUE(missing(lw_run_dynamic_quantize_nd(nullptr, lw_convention_onnx, &tensor, nullptr, scale.data(), nullptr,
                                                 &codes, nullptr, 0, nullptr),
                      {"lw_run_dynamic_quantize_nd", "scheme"}));
  EXPECT_TRUE(missing(lw_run_dequantize_nd(nullptr, &codes, nullptr, scale.data(), nullptr, &tensor, 0, nullptr),
                      {"lw_run_dequantize_nd", "scheme"}));
}

TEST(PthreadpoolExecutor, RunsEachTaskOnce) {
  const ThreadPool pool = make_pool(3);
  for (pthreadpool* threads : {pool.get(), static_cast<pthreadpool*>(nullptr)}) {
    const lw_executor executor = lw_pthreadpool_executor(threads);
    ASSERT_NE(executor.parallel_for, nullptr);
    for (const size_t count : {0, 1, 100}) {
      std::vector<std::atomic<int>> runs(count + 1);
      const auto task = [](void* counters, size_t i) { static_cast<std::atomic<int>*>(counters)[i]++; };
      executor.parallel_for(executor.self, count, task, runs.data());
      for (size_t i = 0; i <= count; i++) ASSERT_EQ(runs[i], i < count ? 1 : 0) << i << " of " << count;
    }
  }
}

TEST(PthreadpoolExecutor, ServesOneShots) {
  const ThreadPool pool = make_pool(2);
  const ScopedLowThresholds low;
  const Tensor input = Tensor(lw_f32, Dims{5000}).fill({-1, 2, -3});
  for (const lw_executor& executor : {lw_pthreadpool_executor(pool.get()), lw_pthreadpool_executor(nullptr)}) {
    const UnaryCall call(lw_unary_negate, input, input.blank());
    ASSERT_TRUE(succeeds(call.one_shot(call.arguments(), &executor)));
    EXPECT_TRUE(holds(call.outputs[0], {1, -2, 3}));
  }
}

}  // namespace
}  // namespace lanewise::test
