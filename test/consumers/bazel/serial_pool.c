/* The host's own pthreadpool, which has no threads. */
#include <pthreadpool.h>

static char only_pool;

pthreadpool_t pthreadpool_create(size_t threads) { return (pthreadpool_t)&only_pool; }
void pthreadpool_destroy(pthreadpool_t pool) {}
size_t pthreadpool_get_threads_count(pthreadpool_t pool) { return 2; }

void pthreadpool_parallelize_1d(pthreadpool_t pool, pthreadpool_task_1d_t task, void* context, size_t count,
                                uint32_t flags) {
  for (size_t i = 0; i < count; ++i) task(context, i);
}
