#pragma once

#include <cstdint>

// The wheel exports its thread pool, but leaves out the header.
namespace executorch::extension::threadpool {

class ThreadPool {
 public:
  bool _unsafe_reset_threadpool(uint32_t thread_count);
};

ThreadPool* get_threadpool();

}  // namespace executorch::extension::threadpool

namespace lanewise::et::bench {

// Call this before loading a model, whose delegates keep the pool.
inline void use_threads(uint32_t count) {
  executorch::extension::threadpool::get_threadpool()->_unsafe_reset_threadpool(count);
}

}  // namespace lanewise::et::bench
