#include "provider/cpu_fallback.h"

#include <algorithm>
#include <map>

#include "provider/read_graph.h"

namespace lanewise_ep {
namespace {

std::vector<Ort::OpAttr> attributes_of(const OnnxNode& node) {
  std::vector<Ort::OpAttr> attributes;
  for (const auto& [name, numbers] : node.numbers) {
    const NumberType type = node.number_types.at(name);
    if (type == NumberType::kFloat) {
      const auto number = static_cast<float>(numbers[0]);
      attributes.emplace_back(name.c_str(), &number, 1, ORT_OP_ATTR_FLOAT);
    } else if (!numbers.empty()) {
      std::vector<int64_t> integers(numbers.size());
      std::transform(numbers.begin(), numbers.end(), integers.begin(), to_integer);
      attributes.emplace_back(name.c_str(), integers.data(), static_cast<int>(integers.size()),
                              type == NumberType::kInteger ? ORT_OP_ATTR_INT : ORT_OP_ATTR_INTS);
    }
  }
  for (const auto& [name, text] : node.strings) {
    attributes.emplace_back(name.c_str(), text.c_str(), static_cast<int>(text.size()), ORT_OP_ATTR_STRING);
  }
  return attributes;
}

std::vector<std::string> names_of(const Graph& group, const std::vector<ValueId>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const ValueId value : values) names.push_back(value == kNone ? "" : group.values[value].name);
  return names;
}

// With a type but no shape, so that one session serves every run.
std::vector<Ort::ValueInfo> declare(const Graph& group, const std::vector<Port>& ports) {
  std::vector<Ort::ValueInfo> declared;
  for (const Port port : ports) {
    const Value& value = group.values[port.value];
    OrtTensorTypeAndShapeInfo* raw_tensor = nullptr;
    Ort::ThrowOnError(Ort::GetApi().CreateTensorTypeAndShapeInfo(&raw_tensor));
    const Ort::TensorTypeAndShapeInfo tensor(raw_tensor);
    Ort::ThrowOnError(Ort::GetApi().SetTensorElementType(raw_tensor, onnx_type_of(value.type)));
    declared.emplace_back(value.name, Ort::TypeInfo::CreateTensorInfo(tensor.GetConst()).GetConst());
  }
  return declared;
}

// Constants are inputs of this model like any others, so it reads them as they are in each run.
Ort::Model model_of(const Graph& group, const std::vector<Port>& inputs, const std::vector<Port>& outputs) {
  Ort::Graph graph;
  std::vector<Ort::ValueInfo> declared_inputs = declare(group, inputs), declared_outputs = declare(group, outputs);
  graph.SetInputs(declared_inputs);
  graph.SetOutputs(declared_outputs);

  // The newest version among the nodes is no newer than the model's opset, so each node keeps its meaning.
  std::map<std::string, int> opsets = {{"", 1}};
  for (const OnnxNode& node : group.nodes) {
    const size_t dot = node.op.rfind('.');
    const std::string domain = dot == std::string::npos ? "" : node.op.substr(0, dot);
    opsets[domain] = std::max(opsets[domain], node.opset);
    std::vector<Ort::OpAttr> attributes = attributes_of(node);
    Ort::Node copy(domain.empty() ? node.op : node.op.substr(dot + 1), domain, "", names_of(group, node.inputs),
                   names_of(group, node.outputs), attributes);
    graph.AddNode(copy);
  }
  Ort::Model model(std::vector<Ort::Model::DomainOpsetPair>(opsets.begin(), opsets.end()));
  model.AddGraph(graph);
  return model;
}

Ort::Session start_session(const Ort::Model& model) {
  // A process has one environment, which this only borrows: the user's session keeps it alive, with its settings.
  OrtEnv* raw_environment = nullptr;
  Ort::ThrowOnError(Ort::GetApi().CreateEnv(ORT_LOGGING_LEVEL_WARNING, "lanewise", &raw_environment));
  const Ort::Env environment(raw_environment);

  Ort::SessionOptions options;
  options.SetGraphOptimizationLevel(ORT_DISABLE_ALL).SetIntraOpNumThreads(1).DisableCpuMemArena().DisableMemPattern();
  options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);  // The user's session logs an error when it gets it.
  return {environment, model, options};
}

}  // namespace

CpuFallback::CpuFallback(const Graph& group, std::vector<Port> inputs, std::vector<Port> outputs)
    : group_(group), inputs_(std::move(inputs)), outputs_(std::move(outputs)), fetched_(outputs_) {
  // Nodes that nothing reads still report their errors, but a session needs an output.
  if (fetched_.empty()) fetched_.push_back({group.nodes.back().output(0), 0});
}

Ort::Session& CpuFallback::session(const Ort::KernelContext& context, const char* reason) {
  const std::lock_guard lock(mutex_);
  if (!session_) {
    const std::string message = "Lanewise hands the nodes up to " + group_.values[fetched_.back().value].name +
                                " to the CPU provider, on one thread: " + reason;
    ORT_CXX_LOG(context.GetLogger(), ORT_LOGGING_LEVEL_WARNING, message.c_str());
    session_ = start_session(model_of(group_, inputs_, fetched_));
  }
  return session_;
}

void CpuFallback::compute(const Ort::KernelContext& context, const char* reason) {
  std::vector<const char*> input_names, output_names;
  std::vector<const OrtValue*> tensors;
  for (const Port port : inputs_) {
    input_names.push_back(group_.values[port.value].name.c_str());
    tensors.push_back(context.GetInput(port.index));
  }
  output_names.reserve(fetched_.size());
  for (const Port port : fetched_) output_names.push_back(group_.values[port.value].name.c_str());

  std::vector<OrtValue*> raw_results(fetched_.size());
  Ort::ThrowOnError(Ort::GetApi().Run(session(context, reason), nullptr, input_names.data(), tensors.data(),
                                      tensors.size(), output_names.data(), output_names.size(), raw_results.data()));
  const std::vector<Ort::Value> results(raw_results.begin(), raw_results.end());
  for (size_t i = 0; i < outputs_.size(); i++) {
    Ort::UnownedValue output = context.GetOutput(outputs_[i].index, results[i].GetTensorTypeAndShapeInfo().GetShape());
    std::copy_n(static_cast<const char*>(results[i].GetTensorRawData()), results[i].GetTensorSizeInBytes(),
                static_cast<char*>(output.GetTensorMutableRawData()));
  }
}

}  // namespace lanewise_ep
