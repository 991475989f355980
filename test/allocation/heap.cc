#include "test/allocation/heap.h"

#include <lanewise.h>

#include <cstdlib>

namespace {

// A sanitizer's runtime calls malloc before it can run instrumented code, so that path uses no std::atomic member.
bool watching = false;
size_t allowed = 0;
lanewise::test::HeapUse counted{};

}  // namespace

#ifdef __GLIBC__

#ifdef __clang__
#define LANEWISE_UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation, no_sanitize("address", "undefined")))
#else
#define LANEWISE_UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))
#endif

extern "C" {

// The real allocator is a sanitizer's if there is one, and otherwise glibc's.
__attribute__((weak)) void* __interceptor_malloc(size_t size);
__attribute__((weak)) void __interceptor_free(void* pointer);
void* __libc_malloc(size_t size);
void __libc_free(void* pointer);

LANEWISE_UNINSTRUMENTED void* malloc(size_t size) noexcept {
  if (__atomic_load_n(&watching, __ATOMIC_ACQUIRE)) {
    if (__atomic_fetch_add(&counted.attempts, 1, __ATOMIC_RELAXED) >= allowed) return nullptr;
    __atomic_fetch_add(&counted.allocations, 1, __ATOMIC_RELAXED);
  }
  return __interceptor_malloc != nullptr ? __interceptor_malloc(size) : __libc_malloc(size);
}

LANEWISE_UNINSTRUMENTED void free(void* pointer) noexcept {
  if (pointer != nullptr && __atomic_load_n(&watching, __ATOMIC_ACQUIRE)) {
    __atomic_fetch_add(&counted.frees, 1, __ATOMIC_RELAXED);
  }
  __interceptor_free != nullptr ? __interceptor_free(pointer) : __libc_free(pointer);
}

}  // extern "C"

#endif

namespace lanewise::test {

bool can_watch_heap() {
#ifdef __GLIBC__
  return true;
#else
  return false;
#endif
}

HeapUse watch_heap(const std::function<void()>& steps, size_t budget) {
  allowed = budget;
  counted = {};
  __atomic_store_n(&watching, true, __ATOMIC_RELEASE);
  steps();
  __atomic_store_n(&watching, false, __ATOMIC_RELEASE);
  return counted;
}

testing::AssertionResult need_no_memory(const std::function<bool()>& steps) {
  bool succeeded = false;
  const HeapUse use = watch_heap([&] { succeeded = steps(); });
  if (!succeeded) return testing::AssertionFailure() << lw_last_error();
  if (use.attempts != 0) return testing::AssertionFailure() << use.attempts << " allocations";
  return testing::AssertionSuccess();
}

}  // namespace lanewise::test
