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

  std::unique_ptr<FittedRecipe> fitted = take_fitted(dims);
  for (size_t i = 0; i < output_indices_.size(); i++) {
    Ort::UnownedValue output = context.GetOutput(output_indices_[i], fitted->output_shapes()[i]);
    tensors.push_back(static_cast<std::byte*>(output.GetTensorMutableRawData()));
  }

  RuntimeThreads threads = {raw_context};
  const lw_executor executor = {RuntimeThreads::parallel_for, &threads};
  fitted->run(std::move(tensors), &executor);
  Ort::ThrowOnError(threads.failure);

  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(fitted));
}

std::unique_ptr<FittedRecipe> Kernel::take_fitted(const std::vector<Dims>& inputs) {
  const auto is_same = [](Dims dims, const Shape& shape) {
    return std::equal(dims.sizes, dims.sizes + dims.rank, shape.begin(), shape.end());
  };
  const auto fits = [&](const std::unique_ptr<FittedRecipe>& fitted) {
    return std::equal(inputs.begin(), inputs.end(), fitted->input_shapes().begin(), is_same);
  };
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    // The newest is taken unless an older one fits.
    const auto chosen = std::find_if(idle_.begin(), idle_.end() - 1, fits);
    std::unique_ptr<FittedRecipe> fitted = std::move(*chosen);
    idle_.erase(chosen);
    if (fits(fitted)) return fitted;
  }
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const Dims dims : inputs) shapes.emplace_back(dims.sizes, dims.sizes + dims.rank);
  return std::make_unique<FittedRecipe>(recipe_, std::move(shapes));
}

}  // namespace lanewise_ep
