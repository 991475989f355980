#include "test/support/stack.h"

#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "test/support/guarded_buffer.h"
#include "test/support/isa.h"
#include "test/support/low_thresholds.h"
#include "test/support/operator.h"
#include "test/support/threads.h"

namespace lanewise::test {

bool can_measure_stack() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(_WIN32)
  return false;
#elif defined(__has_feature)
  return !(__has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer));
#else
  return true;
#endif
}

size_t stack_bytes_of(const std::function<void()>& work) {
  // The C library keeps a thread's own data at the top of its stack, so the depth counts from the first frame.
  struct Measurement {
    const std::function<void()>& work;
    const uint8_t* first_frame;
  } measurement{work, nullptr};
  const auto start = [](void* context) -> void* {
    auto& self = *static_cast<Measurement*>(context);
    self.first_frame = static_cast<const uint8_t*>(__builtin_frame_address(0));
    self.work();
    return nullptr;
  };

  const GuardedBuffer stack(size_t{512} * 1024);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  const bool started = pthread_attr_setstack(&attributes, stack.data(), stack.size()) == 0 &&
                       pthread_create(&thread, &attributes, start, &measurement) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) throw std::runtime_error("cannot start a thread on a painted stack");
  pthread_join(thread, nullptr);

  const uint8_t* bottom = stack.data();
  const auto is_written = [](uint8_t byte) { return byte != GuardedBuffer::kFill; };
  return static_cast<size_t>(measurement.first_frame - std::find_if(bottom, measurement.first_frame, is_written));
}

testing::AssertionResult keeps_stack_bound(const NdCall& call) {
  const Arguments given = call.arguments();
  for (const std::string& name : available_isas()) {
    const ScopedIsa isa(name);
    // A task on the calling thread lies on top of the call's own frames, so no worker can need more than that thread.
    for (const lw_executor* executor : {static_cast<const lw_executor*>(nullptr), &kSerialExecutor}) {
      std::optional<ScopedLowThresholds> low;
      if (executor != nullptr) low.emplace();
      testing::AssertionResult result = testing::AssertionSuccess();
      const size_t bytes = stack_bytes_of([&] {
        result = succeeds(call.run([&](lw_operator_t op) { return lw_run_operator_on(op, executor); }));
        if (result) result = succeeds(call.one_shot(given, executor));
      });
      if (result && bytes > kStackBound) result = testing::AssertionFailure() << bytes << " bytes of stack";
      if (!result) return result << " on " << name << (executor != nullptr ? ", in tasks" : "") << describe(call);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace lanewise::test
