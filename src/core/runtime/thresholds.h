// The sizes at which an operator changes its way of working. None of them changes a result.
#pragma once

#include <cstddef>

namespace lanewise {

struct Thresholds {
  // Work is priced in the time that it takes to copy one byte within the cache, about 15 ps. A task of this cost takes
  // some 10 us, several times what it costs to hand over.
  size_t task_cost = size_t{5} << 17;

  // A job of this cost is worth two tasks, however small they then are: it takes about as long as a handover and half
  // of the job.
  size_t shared_cost = size_t{1} << 18;

  // An output this large would not be in the cache for its reader anyway, so it is stored past the cache.
  size_t streamed_bytes = size_t{16} << 20;

  // A fused graph whose tensors add up to this has left L2, and gains from prefetching. Within L2 it would lose.
  size_t prefetched_bytes = size_t{2} << 20;
};

// Not constant, so that tests can lower them, and reach those ways with small tensors. The library only reads them.
extern Thresholds thresholds;

}  // namespace lanewise
