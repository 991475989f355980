#include "bench/operator.h"

#include <pthreadpool.h>

#include <stdexcept>
#include <string>

namespace lanewise::bench {

void throw_last_error() { throw std::runtime_error(in_use(lw_last_error)()); }

void Operator::use_threads(size_t threads) {
  // A pool's idle workers spin. If each contender had a pool, the one that waits would take a core from the other.
  static std::weak_ptr<pthreadpool> shared;
  pool_ = shared.lock();
  if (pool_ && pthreadpool_get_threads_count(pool_.get()) == threads) return;
  pool_.reset(pthreadpool_create(threads), pthreadpool_destroy);
  if (!pool_) throw std::runtime_error("cannot create a pool of " + std::to_string(threads) + " threads");
  shared = pool_;
}

}  // namespace lanewise::bench
