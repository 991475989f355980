#include "src/core/runtime/stack.h"

#ifdef __wasm__

#include <cstdlib>

#include "src/core/runtime/errors.h"

#ifdef __EMSCRIPTEN__
#include <emscripten/stack.h>
#endif

// The stack is ordinary memory, which grows downward from the address in this global.
#ifdef __wasm64__
asm(".globaltype __stack_pointer, i64");
#else
asm(".globaltype __stack_pointer, i32");
#endif

namespace lanewise {
namespace {

constexpr size_t kCallBytes = size_t{100} << 10;  // The bound in lanewise.h.

// Room for a call that waits in an executor, and below it for a task, which may be that of another thread's call.
struct alignas(16) Stack {
  char* top() { return bytes + sizeof(bytes); }
  char bytes[2 * kCallBytes];
};

thread_local Stack own_stack;
thread_local char* other_pointer;  // Where the stack that is not running left off. Null between calls.
thread_local bool is_on_own_stack;

// Emscripten knows how much of a thread's stack is left. Staying there keeps its checks of the stack's limits working.
bool has_room_here() {
#ifdef __EMSCRIPTEN__
  if (!is_on_own_stack) return emscripten_stack_get_free() >= kCallBytes;
#endif
  return is_on_own_stack;
}

[[gnu::noinline]] void run_at(char* stack_pointer, Callback work) {
  char* const earlier = other_pointer;
  char* here = nullptr;
  asm volatile("global.get __stack_pointer\n local.set %0" : "=r"(here));
  other_pointer = here;
  is_on_own_stack = !is_on_own_stack;
  // The function passes through this too, or it might be inlined, which would put its frame on the stack being left.
  asm volatile("local.get %1\n global.set __stack_pointer" : "+r"(work.function) : "r"(stack_pointer) : "memory");
  work.function(work.context);
  asm volatile("local.get %0\n global.set __stack_pointer" : : "r"(here) : "memory");
  is_on_own_stack = !is_on_own_stack;
  other_pointer = earlier;
}

}  // namespace

lw_status run_call(Callback call, const lw_status& result) {
  if (other_pointer == nullptr || has_room_here()) {
    run_task(call);
    return result;
  }
  // An executor has made this call while an earlier one waits on the thread's stack. That can nest to any depth.
  auto* const stack = static_cast<Stack*>(std::aligned_alloc(alignof(Stack), sizeof(Stack)));
  if (stack == nullptr) return fail(lw_status_out_of_memory, "out of memory for the stack of a nested call");
  run_at(stack->top(), call);
  std::free(stack);
  return result;
}

void run_task(Callback task) {
  if (has_room_here()) return task.function(task.context);
  run_at(other_pointer != nullptr ? other_pointer : own_stack.top(), task);
}

void run_executor(Callback executor) {
  is_on_own_stack ? run_at(other_pointer, executor) : executor.function(executor.context);
}

}  // namespace lanewise

#endif
