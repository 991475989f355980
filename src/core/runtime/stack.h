// The stack that a call runs on. On most targets it is the caller's.
//
// WebAssembly's linkers give a program 64 KB by default, which is less than a call may take, and an overflow there
// overwrites the program's data in silence. A library cannot ask them for more: the last size on the command line wins,
// so its request would be lost, or would shrink a larger one of the program's. So there each thread has a second stack,
// and calls run on that.
#pragma once

#include "lanewise.h"
#include "src/core/base/inline.h"

namespace lanewise {

#ifdef __wasm__

// A reference to something that can be called with no arguments.
struct Callback {
  template <class Work>
  explicit Callback(const Work& work)
      : function([](const void* self) { (*static_cast<const Work*>(self))(); }), context(&work) {}

  void (*function)(const void*);
  const void* context;
};

lw_status run_call(Callback call, const lw_status& result);
void run_task(Callback task);
void run_executor(Callback executor);

// For the body of a public call, which returns a status.
template <class Work>
lw_status call_on_large_stack(const Work& work) {
  lw_status result = lw_status_success;
  return run_call(Callback([&] { result = work(); }), result);
}

// For a task that an executor starts.
template <class Work>
void task_on_large_stack(const Work& work) {
  run_task(Callback(work));
}

// For a call of the program's own code, which may count on the size of the program's stack.
template <class Work>
void on_callers_stack(const Work& work) {
  run_executor(Callback(work));
}

#else

template <class Work>
LW_INLINE lw_status call_on_large_stack(const Work& work) {
  return work();
}

template <class Work>
LW_INLINE void task_on_large_stack(const Work& work) {
  work();
}

template <class Work>
LW_INLINE void on_callers_stack(const Work& work) {
  work();
}

#endif

}  // namespace lanewise
