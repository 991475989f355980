// The command's threads. The library gets them as an lw_executor, so it may be built without pthreadpool.
#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "lanewise.h"

namespace lanewise::cli {

// The cores that this process may run on.
size_t usable_cores();

// Threads start when a job first has tasks for them, and sleep between jobs. If one cannot start, the others do its
// share.
class Workers {
 public:
  using Task = void (*)(void* context, size_t index);

  // `threads` counts the caller's. 0 means usable_cores().
  explicit Workers(size_t threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  size_t thread_limit() const { return thread_limit_; }
  const lw_executor& executor() const { return executor_; }

  // task(context, 0), ..., task(context, count - 1), in any order. Returns when all have ended.
  void parallel_for(size_t count, Task task, void* context);

 private:
  struct Job {
    Task task = nullptr;
    void* context = nullptr;
    size_t count = 0;  // 0 once no more helpers may join it.
    uint64_t number = 0;
  };

  void start_helpers(size_t count);
  void help();
  void take_tasks(const Job& job);

  size_t thread_limit_;
  lw_executor executor_;
  std::vector<pthread_t> helpers_;
  std::atomic<size_t> next_task_ = 0;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable job_posted_, helpers_idle_;
  Job job_;
  size_t busy_helpers_ = 0;
  bool stopping_ = false;
};

}  // namespace lanewise::cli
