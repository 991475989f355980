// Running work on the calling thread, a pthreadpool or the caller's executor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lanewise.h"
#include "src/base/float_mode.h"
#include "src/base/inline.h"
#include "src/runtime/loop_nest.h"

namespace lanewise {

// Work is priced in the time that it takes to copy one byte within the cache, about 15 ps. A task of this size takes
// some 10 us, several times what it costs to hand over.
inline constexpr size_t kTaskCost = size_t{5} << 17;

// Every call that is given a pool checks it first: a build without pthreadpool refuses any but NULL.
lw_status check_pool(const pthreadpool* pool);

class Threads {
 public:
  explicit Threads(pthreadpool* pool) : pool_(pool) {}
  explicit Threads(const lw_executor* executor) : executor_(executor) {}

  // task(0), ..., task(count - 1), in any order, each in the default floating-point mode.
  template <class Task>
  void for_each(size_t count, const Task& task) const {
    if (count > 1 && is_parallel()) {
      const auto trampoline = [](void* context, size_t index) {
        in_default_float_mode([&] { (*static_cast<const Task*>(context))(index); });
      };
      return dispatch(count, trampoline, const_cast<Task*>(&task));
    }
    in_default_float_mode([&] {
      for (size_t index = 0; index < count; ++index) task(index);
    });
  }

  static bool is_small(size_t count, size_t cost_each) {
    return count < kTaskCost && uint64_t{count} * cost_each < 2 * kTaskCost;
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

  template <class Work>
  void split(const LoopNest& nest, size_t cost_each, const Work& work) const {
    split(nest.count(), cost_each, nest.grain(), work);
  }

 private:
  bool is_parallel() const { return executor_ != nullptr || (pool_ != nullptr && pool_has_workers()); }
  bool pool_has_workers() const;
  static size_t share_of(size_t count, size_t cost_each, size_t grain);
  void dispatch(size_t count, void (*task)(void*, size_t), void* context) const;

  pthreadpool* pool_ = nullptr;
  const lw_executor* executor_ = nullptr;
};

}  // namespace lanewise
