#include "src/core/runtime/threads.h"

#include "src/core/runtime/errors.h"

#ifdef LW_WITH_PTHREADPOOL
#include <pthreadpool.h>
#endif

#if defined(__SANITIZE_THREAD__)
#define LW_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define LW_THREAD_SANITIZER
#endif
#endif

#ifdef LW_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace lanewise {
namespace {

#ifdef LW_WITH_PTHREADPOOL

void parallelize(pthreadpool* pool, size_t count, void (*task)(void*, size_t), void* context) {
#ifdef LW_THREAD_SANITIZER
  // The sanitizer cannot see pthreadpool's futexes and fences. So it is told that the tasks come after this call's
  // start and before its end, and nothing of their order among themselves.
  struct Job {
    void (*task)(void*, size_t);
    void* context;
    char start, end;
  } job = {task, context, 0, 0};
  const auto announced = [](void* address, size_t index) {
    Job* shared = static_cast<Job*>(address);
    __tsan_acquire(&shared->start);
    shared->task(shared->context, index);
    __tsan_release(&shared->end);
  };
  __tsan_release(&job.start);
  pthreadpool_parallelize_1d(pool, announced, &job, count, /*flags=*/0);
  __tsan_acquire(&job.end);
#else
  pthreadpool_parallelize_1d(pool, task, context, count, /*flags=*/0);
#endif
}

size_t thread_count(pthreadpool* pool) { return pthreadpool_get_threads_count(pool); }

#else

// Threads::check lets no pool get this far.
void parallelize(pthreadpool*, size_t, void (*)(void*, size_t), void*) { __builtin_unreachable(); }
size_t thread_count(pthreadpool*) { __builtin_unreachable(); }

#endif

}  // namespace

void run_on_pool(void* pool, size_t count, void (*task)(void*, size_t), void* context) {
  if (pool != nullptr) return parallelize(static_cast<pthreadpool*>(pool), count, task, context);
  for (size_t index = 0; index < count; ++index) task(context, index);
}

lw_status Threads::check_executor() const {
  if (executor_->parallel_for == nullptr) return missing("executor.parallel_for");
#ifndef LW_WITH_PTHREADPOOL
  if (executor_->parallel_for == run_on_pool && executor_->self != nullptr) {
    return refuse(
        "threadpool is not NULL: this build has no pthreadpool (LANEWISE_WITH_PTHREADPOOL is off), so pass "
        "NULL or use an lw_executor");
  }
#endif
  return kOk;
}

// Only a pool can be asked how many threads it has.
bool Threads::has_workers() const {
  if (executor_->parallel_for != run_on_pool) return true;
  return executor_->self != nullptr && thread_count(static_cast<pthreadpool*>(executor_->self)) > 1;
}

size_t Threads::share_of(size_t count, size_t cost_each, size_t grain) {
  // Enough to balance big and little cores; more would only add overhead.
  constexpr size_t kMostTasks = 256;
  const size_t least_share = larger<size_t>(thresholds.task_cost / larger<size_t>(cost_each, 1), 1);
  const size_t tasks = smaller(count / least_share, kMostTasks);
  // An even number keeps two threads equally busy.
  return round_up(divide_round_up(count, larger<size_t>(tasks & ~size_t{1}, 2)), grain);
}

}  // namespace lanewise

lw_executor lw_pthreadpool_executor(struct pthreadpool* threadpool) { return {lanewise::run_on_pool, threadpool}; }
