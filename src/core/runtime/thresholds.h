// The sizes at which an operator changes its way of working. None of them changes a result.
#pragma once

#include <atomic>
#include <cstddef>

namespace lanewise {

// A size that one thread may change while others read it. Either value serves them, so no order is needed.
class AdjustableSize {
 public:
  constexpr AdjustableSize(size_t value) : value_(value) {}
  operator size_t() const { return value_.load(std::memory_order_relaxed); }
  void set(size_t value) { value_.store(value, std::memory_order_relaxed); }

 private:
  std::atomic<size_t> value_;
};

#if defined(__aarch64__) || defined(__arm__)
inline constexpr bool kIsLikelyAPhone = true;
#else
inline constexpr bool kIsLikelyAPhone = false;
#endif

// Work is priced in the time that it takes to copy one byte within the cache, about 15 ps on a server. There a task
// takes some 10 us, several times what it costs to hand over. A little core takes several times as long, and the big
// ones wait for its last task, so a chip with both gets smaller tasks.
constexpr size_t task_cost_for(bool has_little_cores) { return size_t{5} << (has_little_cores ? 16 : 17); }

// These are guesses from the architecture, until fit_thresholds_to_chip knows better.
struct Thresholds {
  AdjustableSize task_cost = task_cost_for(kIsLikelyAPhone);

  // A job of this cost is worth two tasks, however small they then are: it takes about as long as a handover and half
  // of the job.
  AdjustableSize shared_cost = size_t{1} << 18;

  // An output this large would not be in the cache for its reader anyway, so it is stored past the cache. Only x86 has
  // kernels for that, as Arm's cores do it by themselves when they see whole cache lines written in a row.
  AdjustableSize streamed_bytes = size_t{16} << 20;

  // A fused graph whose tensors add up to this gains from prefetching, and a smaller one would lose. On x86 that is the
  // size of L2. On Arm it is that of the last cache, since the prefetches take a little core a third of a cheap chain.
  AdjustableSize prefetched_bytes = size_t{kIsLikelyAPhone ? 1 : 2} << 20;
};

// Tests lower them, to reach those ways with small tensors.
extern Thresholds thresholds;

// Replaces the guesses by what is known of this chip, which without cpuinfo is nothing.
void fit_thresholds_to_chip();

}  // namespace lanewise
