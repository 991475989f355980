#include "provider/kernel.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <unordered_map>

#include "matching/folding.h"
#include "matching/lowering.h"
#include "provider/read_graph.h"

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

// The values that the runtime exchanges with the group under these names.
std::vector<Port> ports_named(const std::vector<std::string>& names, const Graph& group) {
  std::unordered_map<std::string_view, size_t> index_of;
  for (size_t i = 0; i < names.size(); i++) index_of[names[i]] = i;
  std::vector<Port> ports;
  for (size_t id = 0; id < group.values.size(); id++) {
    const auto found = index_of.find(group.values[id].name);
    if (found != index_of.end()) ports.push_back({static_cast<ValueId>(id), found->second});
  }
  return ports;
}

// The ports of these values, in their order. ports_named() has sorted `all` by value.
std::vector<Port> ports_of(const std::vector<ValueId>& values, const std::vector<Port>& all, const Graph& group) {
  std::vector<Port> ports;
  for (const ValueId value : values) {
    const auto found = std::partition_point(all.begin(), all.end(), [&](Port port) { return port.value < value; });
    if (found == all.end() || found->value != value) {
      throw std::logic_error("the fused node lacks the tensor " + group.values[value].name);
    }
    ports.push_back(*found);
  }
  return ports;
}

struct Tensor {
  Dims dims;
  const void* data;
};

// An initializer that the session's options replace may have any type, as nothing compares it with the model's.
Tensor read_input(const Ort::KernelContext& context, Port port, const Value& declared) {
  const Ort::ConstValue input = context.GetInput(port.index);
  ONNXTensorElementDataType type{};
  Dims dims{};
  Ort::ThrowOnError(Ort::GetApi().GetTensorElementTypeAndShapeDataReference(input, &type, &dims.sizes, &dims.rank));
  if (datatype_of(type) != declared.type) throw std::invalid_argument(declared.name + " has not the declared type");
  return {dims, input.GetTensorRawData()};
}

// SessionOptions.add_initializer replaces a constant only after the provider has read it, and the memory stays the
// user's, who may change it between runs.
void check_parameter(const Tensor& tensor, const Value& declared) {
  if (tensor.dims == *declared.shape &&
      (declared.bytes.empty() || std::memcmp(tensor.data, declared.bytes.data(), declared.bytes.size()) == 0)) {
    return;
  }
  throw std::invalid_argument("the constant " + declared.name + " is not the one in the model");
}

}  // namespace

Kernel::Kernel(Graph group, const std::vector<std::string>& input_names, const std::vector<std::string>& output_names)
    : group_(std::move(group)), fallback_(group_, ports_named(input_names, group_), ports_named(output_names, group_)) {
  Graph folded = group_;
  fold_patterns(folded);
  Lowered lowered = lower(folded, folded.live_nodes());
  recipe_ = std::move(lowered.recipe);
  inputs_ = ports_of(lowered.inputs, fallback_.inputs(), group_);
  outputs_ = ports_of(lowered.outputs, fallback_.outputs(), group_);
  for (const Port port : fallback_.inputs()) {
    const Value& value = group_.values[port.value];
    if (!value.elements.empty() || (value.is_constant && value.shape == Shape{0})) parameters_.push_back(port);
  }
}

void Kernel::compute(OrtKernelContext* raw_context) {
  const Ort::KernelContext context(raw_context);
  std::vector<std::byte*> tensors;
  tensors.reserve(inputs_.size() + outputs_.size());
  std::unique_ptr<FittedRecipe> fitted;
  try {
    for (const Port port : parameters_) {
      check_parameter(read_input(context, port, group_.values[port.value]), group_.values[port.value]);
    }
    std::vector<Dims> dims;
    dims.reserve(inputs_.size());
    for (const Port port : inputs_) {
      const Tensor input = read_input(context, port, group_.values[port.value]);
      dims.push_back(input.dims);
      tensors.push_back(static_cast<std::byte*>(const_cast<void*>(input.data)));
    }
    fitted = take_fitted(dims);
  } catch (const std::invalid_argument& unsuitable) {
    return fallback_.compute(context, unsuitable.what());
  }

  for (size_t i = 0; i < outputs_.size(); i++) {
    Ort::UnownedValue output = context.GetOutput(outputs_[i].index, fitted->output_shapes()[i]);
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
  const auto fits = [&](const std::unique_ptr<FittedRecipe>& fitted) {
    return std::equal(inputs.begin(), inputs.end(), fitted->input_shapes().begin());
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
