#include "src/runtime/threads.h"

#include <pthreadpool.h>

namespace lanewise {

bool Threads::pool_has_workers() const { return pthreadpool_get_threads_count(pool_) > 1; }

size_t Threads::share_of(size_t count, size_t cost_each, size_t grain) {
  // Enough to balance big and little cores; more would only add overhead.
  constexpr size_t kMostTasks = 256;
  const size_t tasks = smaller(count / larger<size_t>(kTaskCost / larger<size_t>(cost_each, 1), 1), kMostTasks);
  // An even number keeps two threads equally busy.
  return tasks < 2 ? count : round_up(divide_round_up(count, tasks & ~size_t{1}), grain);
}

void Threads::dispatch(size_t count, void (*task)(void*, size_t), void* context) const {
  if (executor_ != nullptr) return executor_->parallel_for(executor_->self, count, task, context);
  pthreadpool_parallelize_1d(pool_, task, context, count, /*flags=*/0);
}

}  // namespace lanewise
