#include "tools/cli/workers.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <thread>

namespace lanewise::cli {
namespace {

// Stacks count against `ulimit -d`, and the usual one has 8 MB. The library needs 100 KB, and more under a sanitizer.
constexpr size_t kStackSize = size_t{1} << 20U;

// Address space that is held back while threads start, so that their stacks cannot take the last of a memory limit.
constexpr size_t kHeapReserve = size_t{8} << 20U;

}  // namespace

size_t usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return static_cast<size_t>(CPU_COUNT(&cores));
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

Workers::Workers(size_t threads)
    : thread_limit_(threads == 0 ? usable_cores() : threads),
      executor_{[](void* self, size_t count, Task task, void* context) {
                  static_cast<Workers*>(self)->parallel_for(count, task, context);
                },
                this} {
  helpers_.reserve(thread_limit_);  // Nothing may throw later, as parallel_for is called from C.
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  job_posted_.notify_all();
  for (const pthread_t helper : helpers_) pthread_join(helper, nullptr);
}

void Workers::parallel_for(size_t count, Task task, void* context) {
  if (count == 0) return;
  start_helpers(std::min(count, thread_limit_) - 1);

  std::unique_lock lock(mutex_);
  const Job job = job_ = {task, context, count, job_.number + 1};
  next_task_ = 0;
  lock.unlock();
  job_posted_.notify_all();
  take_tasks(job);

  lock.lock();
  job_.count = 0;
  helpers_idle_.wait(lock, [&] { return busy_helpers_ == 0; });
}

// Starts threads until there are `count` besides the caller's, or the system refuses one.
void Workers::start_helpers(size_t count) {
  if (helpers_.size() >= count) return;
  void* reserve = mmap(nullptr, kHeapReserve, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserve != MAP_FAILED) {
    const auto entry = [](void* self) -> void* {
      static_cast<Workers*>(self)->help();
      return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackSize);
    pthread_t helper = {};
    while (helpers_.size() < count && pthread_create(&helper, &attributes, entry, this) == 0)
      helpers_.push_back(helper);
    pthread_attr_destroy(&attributes);
    munmap(reserve, kHeapReserve);
  }
  if (helpers_.size() < count) thread_limit_ = helpers_.size() + 1;
}

void Workers::help() {
  std::unique_lock lock(mutex_);
  for (Job job;;) {
    job_posted_.wait(lock, [&] { return stopping_ || (job_.count != 0 && job_.number != job.number); });
    if (stopping_) return;
    job = job_;
    ++busy_helpers_;
    lock.unlock();
    take_tasks(job);
    lock.lock();
    if (--busy_helpers_ == 0) helpers_idle_.notify_one();
  }
}

void Workers::take_tasks(const Job& job) {
  for (size_t index = next_task_++; index < job.count; index = next_task_++) job.task(job.context, index);
}

}  // namespace lanewise::cli
