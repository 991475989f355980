// Running work on the calling thread, a pthreadpool or the caller's executor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lanewise.h"
#include "src/core/base/float_mode.h"
#include "src/core/base/inline.h"
#include "src/core/runtime/stack.h"
#include "src/core/runtime/thresholds.h"

namespace lanewise {

// The parallel_for of lw_pthreadpool_executor.
void run_on_pool(void* pool, size_t count, void (*task)(void*, size_t), void* context);

class Threads {
 public:
  // NULL stands for the calling thread.
  explicit Threads(const lw_executor* executor) : executor_(executor) {}

  // Every call that is given an executor or a pool checks it first.
  lw_status check() const { return executor_ == nullptr ? lw_status_success : check_executor(); }

  bool is_parallel() const { return executor_ != nullptr && has_workers(); }

  // task(0), ..., task(count - 1), in any order, each in the default floating-point mode.
  template <class Task>
  void for_each(size_t count, const Task& task) const {
    if (count > 1 && is_parallel()) {
      const auto trampoline = [](void* context, size_t index) {
        task_on_large_stack([&] { in_default_float_mode([&] { (*static_cast<const Task*>(context))(index); }); });
      };
      return on_callers_stack(
          [&] { executor_->parallel_for(executor_->self, count, trampoline, const_cast<Task*>(&task)); });
    }
    in_default_float_mode([&] {
      for (size_t index = 0; index < count; ++index) task(index);
    });
  }

  // Whether a job is not worth sharing.
  static bool is_small(size_t count, size_t cost_each) {
    return count < thresholds.shared_cost && uint64_t{count} * cost_each < thresholds.shared_cost;
  }

  // Covers [0, count) with calls of work(begin, end), cut at multiples of grain. A small job is one call.
  template <class Work>
  void split(size_t count, size_t cost_each, size_t grain, const Work& work) const {
    if (count == 0) return;
    const size_t share = !is_small(count, cost_each) && is_parallel() ? share_of(count, cost_each, grain) : count;
    if (share >= count) return in_default_float_mode([&] { work(size_t{0}, count); });
    for_each(divide_round_up(count, share),
             [&](size_t index) { work(index * share, index * share + smaller(share, count - index * share)); });
  }

 private:
  lw_status check_executor() const;
  bool has_workers() const;
  static size_t share_of(size_t count, size_t cost_each, size_t grain);

  const lw_executor* executor_;
};

// A pool as an executor, for the length of one call.
class PoolExecutor {
 public:
  explicit PoolExecutor(pthreadpool* pool) : executor_{run_on_pool, pool} {}
  const lw_executor* get() const { return executor_.self != nullptr ? &executor_ : nullptr; }

 private:
  lw_executor executor_;
};

}  // namespace lanewise
