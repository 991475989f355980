#include "provider/runtime_host.h"

namespace lanewise_ep {

std::byte* RuntimeHost::output(size_t index, const Shape& shape) {
  Ort::UnownedValue tensor = Ort::KernelContext(context_).GetOutput(outputs_[index].index, shape);
  return static_cast<std::byte*>(tensor.GetTensorMutableRawData());
}

// From the session's arena, so that all kernels and all runs use the same pages again.
std::byte* RuntimeHost::scratch(size_t bytes) {
  if (bytes == 0) return nullptr;
  const Ort::MemoryInfo cpu = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  OrtAllocator* allocator = nullptr;
  Ort::ThrowOnError(Ort::GetApi().KernelContext_GetAllocator(context_, cpu, &allocator));
  allocator_ = Ort::Allocator(allocator);
  return static_cast<std::byte*>(scratch_.emplace(allocator_.GetAllocation(bytes)).get());
}

void RuntimeHost::parallel_for(void* self, size_t count, void (*task)(void*, size_t), void* task_context) {
  auto& host = *static_cast<RuntimeHost*>(self);
  if (!host.failure_.IsOK()) return;
  host.failure_ = Ort::Status(Ort::GetApi().KernelContext_ParallelFor(host.context_, task, count, 0, task_context));
}

void RuntimeHost::throw_failure_of_threads() const {
  if (!failure_.IsOK()) throw Ort::Exception(failure_.GetErrorMessage(), failure_.GetErrorCode());
}

}  // namespace lanewise_ep
