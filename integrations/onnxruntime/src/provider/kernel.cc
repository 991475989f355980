#include "provider/kernel.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <stdexcept>
#include <unordered_map>

#include "attention/attention_runner.h"
#include "matching/attention_groups.h"
#include "matching/folding.h"
#include "matching/lowering.h"
#include "provider/read_graph.h"
#include "provider/runtime_host.h"
#include "running/recipe_runner.h"

namespace lanewise_ep {
namespace {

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

std::vector<ValueId> values_of(const std::vector<Port>& ports) {
  std::vector<ValueId> values(ports.size());
  std::transform(ports.begin(), ports.end(), values.begin(), [](Port port) { return port.value; });
  return values;
}

// An initializer that the session's options replace may have any type, as nothing compares it with the model's.
Input read_input(const Ort::KernelContext& context, Port port, const Value& declared) {
  const Ort::ConstValue input = context.GetInput(port.index);
  ONNXTensorElementDataType type{};
  Input tensor{};
  Ort::ThrowOnError(Ort::GetApi().GetTensorElementTypeAndShapeDataReference(input, &type, &tensor.sizes, &tensor.rank));
  if (datatype_of(type) != declared.type) throw std::invalid_argument(declared.name + " has not the declared type");
  tensor.data = input.GetTensorRawData();
  return tensor;
}

// SessionOptions.add_initializer replaces a constant only after the provider has read it, and the memory stays the
// user's, who may change it between runs.
void check_parameter(const Input& tensor, const Value& declared) {
  if (tensor.has_shape(*declared.shape) &&
      (declared.bytes.empty() || std::memcmp(tensor.data, declared.bytes.data(), declared.bytes.size()) == 0)) {
    return;
  }
  throw std::invalid_argument("the constant " + declared.name + " is not the one in the model");
}

}  // namespace

Kernel::Kernel(Graph group, const std::vector<std::string>& input_names, const std::vector<std::string>& output_names,
               uint32_t flags)
    : group_(std::move(group)), fallback_(group_, ports_named(input_names, group_), ports_named(output_names, group_)) {
  Graph folded = group_;
  fold_patterns(folded);
  if (is_attention_group(folded)) {
    // What no folded node reads has been built into one.
    std::copy_if(fallback_.inputs().begin(), fallback_.inputs().end(), std::back_inserter(inputs_),
                 [&](Port port) { return !folded.values[port.value].consumers.empty(); });
    outputs_ = fallback_.outputs();
    runner_ = std::make_unique<AttentionRunner>(std::move(folded), values_of(inputs_), values_of(outputs_));
  } else {
    Lowered lowered = lower(folded, folded.live_nodes());
    inputs_ = ports_of(lowered.inputs, fallback_.inputs(), group_);
    outputs_ = ports_of(lowered.outputs, fallback_.outputs(), group_);
    lowered.recipe.flags = flags;
    runner_ = std::make_unique<RecipeRunner>(std::move(lowered.recipe));
  }
  for (const Port port : fallback_.inputs()) {
    const Value& value = group_.values[port.value];
    if (!value.elements.empty() || (value.is_constant && value.shape == Shape{0})) parameters_.push_back(port);
  }
}

void Kernel::compute(OrtKernelContext* raw_context) {
  const Ort::KernelContext context(raw_context);
  RuntimeHost host(raw_context, outputs_);
  try {
    for (const Port port : parameters_) {
      check_parameter(read_input(context, port, group_.values[port.value]), group_.values[port.value]);
    }
    std::vector<Input> inputs;
    inputs.reserve(inputs_.size());
    for (const Port port : inputs_) inputs.push_back(read_input(context, port, group_.values[port.value]));
    runner_->run(inputs, host);
  } catch (const std::invalid_argument& unsuitable) {
    return fallback_.compute(context, unsuitable.what());
  }
  host.throw_failure_of_threads();
}

}  // namespace lanewise_ep
