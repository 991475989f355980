// The two ways to give an operator threads.
#pragma once

#include <lanewise.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <thread>
#include <vector>

#ifndef LANEWISE_WITHOUT_PTHREADPOOL
#include <pthreadpool.h>
#endif

namespace lanewise::test {

using ThreadPool = std::unique_ptr<pthreadpool, void (*)(pthreadpool*)>;
#ifdef LANEWISE_WITHOUT_PTHREADPOOL
inline ThreadPool make_pool(size_t /*threads*/) { return {nullptr, nullptr}; }
#else
inline ThreadPool make_pool(size_t threads) { return {pthreadpool_create(threads), pthreadpool_destroy}; }
#endif

// Runs the tasks in order on the calling thread, with no allocation and next to no stack.
inline constexpr lw_executor kSerialExecutor{[](void*, size_t count, void (*task)(void*, size_t), void* context) {
                                               for (size_t i = 0; i < count; i++) task(context, i);
                                             },
                                             nullptr};

// A host's executor at its least convenient: it runs the tasks last to first, on the calling thread and on
// threads - 1 new ones. Several operators may use it at once.
class Executor {
 public:
  explicit Executor(size_t threads) : threads_(threads) {}

  const lw_executor* get() const { return &executor_; }
  size_t tasks_run() const { return tasks_run_; }

 private:
  static void parallel_for(void* self, size_t count, void (*task)(void*, size_t), void* context) {
    auto& executor = *static_cast<Executor*>(self);
    std::atomic<size_t> taken{0};
    const auto work = [&] {
      for (size_t i = taken++; i < count; i = taken++) task(context, count - 1 - i);
    };
#ifdef __wasi__  // It has no threads.
    work();
#else
    std::vector<std::thread> workers;
    for (size_t i = 1; i < executor.threads_; i++) workers.emplace_back(work);
    work();
    for (std::thread& worker : workers) worker.join();
#endif
    executor.tasks_run_ += count;
  }

  [[maybe_unused]] size_t threads_;
  std::atomic<size_t> tasks_run_{0};
  lw_executor executor_{parallel_for, this};
};

}  // namespace lanewise::test
