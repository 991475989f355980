#include "provider/read_graph.h"

#include <unordered_map>

#include "running/shapes.h"

namespace lanewise_ep {
namespace {

constexpr std::pair<ONNXTensorElementDataType, lw_datatype> kTypes[] = {
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, lw_f32},  {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, lw_f16},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL, lw_bool},  {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8, lw_s8},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, lw_u8},   {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16, lw_s16},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16, lw_u16}, {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32, lw_s32},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, lw_s64},  {ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, lw_f64},
};

// A parameter is one number, or a short list of axes or sizes. Weights are never read here.
void read_if_parameter(const Ort::ConstValueInfo& constant, Value& value) {
  constexpr size_t kLongestList = 16;
  const size_t count = element_count(*value.shape);
  if (count == 0 || count > (value.type == lw_s64 ? kLongestList : 1)) return;
  Ort::ConstValue tensor;
  if (!constant.GetInitializer(tensor).IsOK() || !tensor) return;
  std::vector<double> elements(count);
  if (lw_run_unary_nc(lw_unary_convert, nullptr, {value.type, 0, 0}, {lw_f64, 0, 0}, nullptr, 0, 1, count, count, count,
                      tensor.GetTensorRawData(), elements.data(), nullptr)) {
    return;
  }
  value.elements = std::move(elements);
  value.bytes.assign(static_cast<const char*>(tensor.GetTensorRawData()), tensor.GetTensorSizeInBytes());
}

Value read_value(const Ort::ConstValueInfo& info) {
  Value value;
  value.name = info.GetName();
  value.is_constant = info.IsConstantInitializer();
  value.is_graph_output = info.IsGraphOutput();

  const OrtTypeInfo* type = nullptr;
  if (!Ort::Status(Ort::GetApi().GetValueInfoTypeInfo(info, &type)).IsOK() || !type) return value;
  if (Ort::ConstTypeInfo(type).GetONNXType() != ONNX_TYPE_TENSOR) return value;
  const Ort::ConstTensorTypeAndShapeInfo tensor = Ort::ConstTypeInfo(type).GetTensorTypeAndShapeInfo();
  value.type = datatype_of(tensor.GetElementType());
  if (Ort::GetApi().TensorTypeAndShape_HasShape(tensor)) value.shape = tensor.GetShape();
  if (value.is_constant && value.shape && value.type) read_if_parameter(info, value);
  return value;
}

template <typename Number>
std::vector<double> read_number(const Ort::ConstOpAttr& attribute) {
  Number number{};
  Ort::ThrowOnError(attribute.GetValue(number));
  return {static_cast<double>(number)};
}

void read_attribute(const Ort::ConstOpAttr& attribute, OnnxNode& node) {
  // The API fails on kinds of attribute that it has no name for, such as Optional's type. No rule reads those.
  OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
  if (!Ort::Status(Ort::GetApi().OpAttr_GetType(attribute, &type)).IsOK()) return;
  const std::string name = attribute.GetName();
  if (type == ORT_OP_ATTR_INT) {
    node.numbers[name] = read_number<int64_t>(attribute);
    node.number_types[name] = NumberType::kInteger;
  } else if (type == ORT_OP_ATTR_FLOAT) {
    node.numbers[name] = read_number<float>(attribute);
    node.number_types[name] = NumberType::kFloat;
  } else if (type == ORT_OP_ATTR_INTS) {
    std::vector<int64_t> integers;
    Ort::ThrowOnError(attribute.GetValueArray(integers));
    node.numbers[name].assign(integers.begin(), integers.end());
    node.number_types[name] = NumberType::kIntegers;
  } else if (type == ORT_OP_ATTR_STRING) {
    Ort::ThrowOnError(attribute.GetValue(node.strings[name]));
  }
}

std::string qualified(const std::string& domain, const std::string& op) {
  return domain.empty() || domain == "ai.onnx" ? op : domain + "." + op;
}

class Reader {
 public:
  Graph read(const Ort::ConstGraph& source) && {
    for (const Ort::ConstNode& node : source.GetNodes()) graph_.add(read_node(node));
    return std::move(graph_);
  }

 private:
  OnnxNode read_node(const Ort::ConstNode& source) {
    OnnxNode node;
    for (const Ort::ConstValueInfo& input : source.GetInputs()) node.inputs.push_back(id_of(input));
    // What the body of an If or a Loop reads from this graph.
    for (const Ort::ConstValueInfo& input : source.GetImplicitInputs()) node.inputs.push_back(id_of(input));
    for (const Ort::ConstValueInfo& output : source.GetOutputs()) node.outputs.push_back(id_of(output));

    const std::string domain = source.GetDomain(), provider = source.GetEpName();
    const bool is_free = provider.empty() || provider == kProviderName;
    if (!is_free || (!domain.empty() && domain != "ai.onnx" && domain != "com.microsoft")) return node;
    node.op = qualified(domain, source.GetOperatorType());
    node.opset = source.GetSinceVersion();
    for (const Ort::ConstOpAttr& attribute : source.GetAttributes()) read_attribute(attribute, node);
    return node;
  }

  ValueId id_of(const Ort::ConstValueInfo& info) {
    if (!info) return kNone;
    const auto [entry, is_new] = ids_.try_emplace(info.GetName());
    if (is_new) entry->second = graph_.add(read_value(info));
    return entry->second;
  }

  Graph graph_;
  std::unordered_map<std::string, ValueId> ids_;
};

}  // namespace

lw_datatype datatype_of(ONNXTensorElementDataType type) {
  for (const auto& [onnx, lanewise] : kTypes) {
    if (onnx == type) return lanewise;
  }
  return lw_datatype_undefined;
}

ONNXTensorElementDataType onnx_type_of(lw_datatype type) {
  for (const auto& [onnx, lanewise] : kTypes) {
    if (lanewise == type) return onnx;
  }
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
}

Graph read_graph(const Ort::ConstGraph& graph) { return Reader().read(graph); }

Graph read_single_node(const Ort::ConstKernelInfo& source) {
  Graph graph;
  Value value;
  value.type = datatype_of(source.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetElementType());
  OnnxNode node;
  value.name = source.GetInputName(0);
  node.inputs = {graph.add(value)};
  value.name = source.GetOutputName(0);
  value.is_graph_output = true;
  node.outputs = {graph.add(value)};
  node.op = qualified(source.GetOperatorDomain(), source.GetOperatorType());
  node.opset = source.GetOperatorSinceVersion();

  // This API cannot list attributes, and reports one that is absent as a failure.
  if (int64_t axis = 0; Ort::Status(Ort::GetApi().KernelInfoGetAttribute_int64(source, "axis", &axis)).IsOK()) {
    node.numbers["axis"] = {static_cast<double>(axis)};
    node.number_types["axis"] = NumberType::kInteger;
  }
  if (size_t size = 0;
      Ort::Status(Ort::GetApi().KernelInfoGetAttribute_string(source, "approximate", nullptr, &size)).IsOK()) {
    node.strings["approximate"] = source.GetAttribute<std::string>("approximate");
  }
  graph.add(std::move(node));
  return graph;
}

}  // namespace lanewise_ep
