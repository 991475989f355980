// The outputs, the memory and the threads that the runtime provides for one run of a kernel.
#pragma once

#include <optional>
#include <vector>

#include "provider/cpu_fallback.h"
#include "provider/runtime.h"
#include "running/runner.h"

namespace lanewise_ep {

class RuntimeHost final : public Host {
 public:
  RuntimeHost(OrtKernelContext* context, const std::vector<Port>& outputs) : context_(context), outputs_(outputs) {}
  RuntimeHost(const RuntimeHost&) = delete;
  RuntimeHost& operator=(const RuntimeHost&) = delete;

  std::byte* output(size_t index, const Shape& shape) override;
  std::byte* scratch(size_t bytes) override;
  const lw_executor* executor() override { return &executor_; }

  // An lw_executor cannot return a status, so the first failure is kept until this call.
  void throw_failure_of_threads() const;

 private:
  static void parallel_for(void* self, size_t count, void (*task)(void*, size_t), void* task_context);

  OrtKernelContext* const context_;
  const std::vector<Port>& outputs_;
  const lw_executor executor_ = {parallel_for, this};
  Ort::Status failure_{nullptr};
  Ort::Allocator allocator_{nullptr};
  std::optional<Ort::MemoryAllocation> scratch_;
};

}  // namespace lanewise_ep
