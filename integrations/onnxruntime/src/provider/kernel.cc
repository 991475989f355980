#include "provider/kernel.h"

#include <algorithm>

namespace lanewise_ep {
namespace {

// An lw_executor on the session's threads. It cannot return a status, so it keeps the first failure.
struct RuntimeThreads {
  static void parallel_for(void* self, size_t count, void (*task)(void*, size_t), void* task_context) {
    auto& threads = *static_cast<RuntimeThreads*>(self);
    if (threads.failure) return;
    threads.failure = Ort::GetApi().KernelContext_ParallelFor(threads.context, task, count, 0, task_context);
  }

  const OrtKernelContext* context;
  OrtStatus* failure = nullptr;
};

}  // namespace

void Kernel::compute(OrtKernelContext* raw_context) {
  const Ort::KernelContext context(raw_context);
  std::vector<Dims> dims(input_indices_.size());
  std::vector<std::byte*> tensors;
  tensors.reserve(input_indices_.size() + output_indices_.size());
  for (size_t i = 0; i < dims.size(); i++) {
    const Ort::ConstValue input = context.GetInput(input_indices_[i]);
    ONNXTensorElementDataType type{};
    Ort::ThrowOnError(
        Ort::GetApi().GetTensorElementTypeAndShapeDataReference(input, &type, &dims[i].sizes, &dims[i].rank));
    tensors.push_back(static_cast<std::byte*>(const_cast<void*>(input.GetTensorRawData())));
  }

  std::unique_ptr<Plan> plan = take_plan(dims);
  for (size_t i = 0; i < output_indices_.size(); i++) {
    Ort::UnownedValue output = context.GetOutput(output_indices_[i], plan->output_shapes()[i]);
    tensors.push_back(static_cast<std::byte*>(output.GetTensorMutableRawData()));
  }

  RuntimeThreads threads = {raw_context};
  const lw_executor executor = {RuntimeThreads::parallel_for, &threads};
  plan->run(std::move(tensors), &executor);
  Ort::ThrowOnError(threads.failure);

  const std::lock_guard lock(mutex_);
  idle_plans_.push_back(std::move(plan));
}

std::unique_ptr<Plan> Kernel::take_plan(const std::vector<Dims>& inputs) {
  const auto is_same = [](Dims dims, const Shape& shape) {
    return std::equal(dims.sizes, dims.sizes + dims.rank, shape.begin(), shape.end());
  };
  const auto fits = [&](const std::unique_ptr<Plan>& plan) {
    return std::equal(inputs.begin(), inputs.end(), plan->input_shapes().begin(), is_same);
  };
  if (const std::lock_guard lock(mutex_); !idle_plans_.empty()) {
    // The newest is taken unless an older one fits.
    const auto chosen = std::find_if(idle_plans_.begin(), idle_plans_.end() - 1, fits);
    std::unique_ptr<Plan> plan = std::move(*chosen);
    idle_plans_.erase(chosen);
    if (fits(plan)) return plan;
  }
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const Dims dims : inputs) shapes.emplace_back(dims.sizes, dims.sizes + dims.rank);
  return std::make_unique<Plan>(program_, std::move(shapes));
}

}  // namespace lanewise_ep
