#include "matching/runtime_fusions.h"

#include <algorithm>

namespace lanewise_ep {
namespace {

template <typename Container, typename Predicate>
bool any(const Container& items, Predicate predicate) {
  return std::any_of(items.begin(), items.end(), predicate);
}

bool is_activation(const OnnxNode& node) {
  return node.is({"Relu", "LeakyRelu", "Clip", "Sigmoid", "HardSigmoid", "Tanh"});
}

bool casts_integer_product(const Graph& graph, const OnnxNode& node) {
  return node.op == "Cast" && graph.producer(node.input(0)).op == "MatMulInteger";
}

class Fusions {
 public:
  explicit Fusions(const Graph& graph) : graph_(graph), is_blocked_(graph.values.size()) {}

  // To be called for each node in turn.
  const char* of(const OnnxNode& node) {
    if (keeps_blocked_layout(node)) {
      is_blocked_[node.output(0)] = true;
      return "it stays in the layout of a convolution";
    }
    if (scales_product(node)) return "it becomes the factor of a MatMul";
    if (ends_integer_product(node)) return "it becomes part of a quantized MatMul";
    if (is_residual_add(node) || is_fused_activation(node)) return "it becomes part of a Conv or Gemm";
    if (is_quantized_operator(node) || is_implied_by_quantize(node)) return "it becomes a quantized operator";
    return nullptr;
  }

 private:
  // The producer of a value that has no other use. Only then can the two be fused.
  const OnnxNode& sole_source(ValueId value) const {
    return graph_.producer(graph_.sole_consumer(value).op.empty() ? kNone : value);
  }

  // On x86 the runtime keeps the result of a 2-D convolution in blocks of channels, for as long as it meets operators
  // that can work on those. Any other node costs a reordering on each side.
  bool keeps_blocked_layout(const OnnxNode& node) const {
    if (node.op == "Conv") {
      const std::optional<Shape>& weights = graph_.values[node.input(1)].shape;
      return weights && weights->size() == 4;
    }
    const bool works_on_blocks =
        is_activation(node) || node.is({"Add", "Sum", "Mul", "HardSwish", "lanewise.Silu", "BatchNormalization",
                                        "Concat", "MaxPool", "AveragePool", "GlobalAveragePool", "Resize"});
    return works_on_blocks && any(node.inputs, [&](ValueId input) { return input != kNone && is_blocked_[input]; });
  }

  bool scales_product(const OnnxNode& node) const {
    if (!node.is({"Mul", "Div"})) return false;
    const bool scalar_is_first = node.op == "Mul" && graph_.values[node.input(0)].scalar();
    if (!scalar_is_first && !graph_.values[node.input(1)].scalar()) return false;
    return sole_source(node.input(scalar_is_first ? 1 : 0)).is_product() ||
           graph_.sole_consumer(node.output(0)).is_product();
  }

  // Cast(MatMulInteger(a, b)) * (a_scale * b_scale) + bias, and the bias of a product with 4-bit weights.
  bool ends_integer_product(const OnnxNode& node) const {
    const auto is_rescale = [&](const OnnxNode& other) { return rescales_integer_product(graph_, other); };
    if (node.op == "Mul") return is_rescale(node) || is_rescale(graph_.sole_consumer(node.output(0)));
    if (node.op != "Add") return casts_integer_product(graph_, node);
    return any(node.inputs, [&](ValueId input) { return graph_.values[input].is_constant; }) &&
           any(node.inputs, [&](ValueId input) {
             return is_rescale(sole_source(input)) || sole_source(input).op == "com.microsoft.MatMulNBits";
           });
  }

  // A Conv can add its result to a tensor, but the runtime must know beforehand that their shapes are equal.
  bool is_residual_add(const OnnxNode& node) const {
    if (node.op != "Add") return false;
    const std::optional<Shape>& shape = graph_.values[node.input(0)].shape;
    return shape && !std::count(shape->begin(), shape->end(), kUnknownSize) &&
           shape == graph_.values[node.input(1)].shape &&
           any(node.inputs, [&](ValueId input) { return sole_source(input).op == "Conv"; });
  }

  bool is_fused_activation(const OnnxNode& node) const {
    const OnnxNode& source = sole_source(node.input(0));
    if (source.op == "Gemm") return is_activation(node) || node.is({"Elu", "Selu", "Softplus"});
    return is_activation(node) && (source.op == "Conv" || is_residual_add(source));
  }

  // The runtime replaces DequantizeLinear, one of these operators and QuantizeLinear by one kernel on the 8-bit codes.
  // It does so for Softmax too, but that kernel is slower than Lanewise's fused graph, so Softmax is not listed.
  bool is_quantized_operator(const OnnxNode& node) const {
    if (!node.is({"Add", "Mul", "Sigmoid", "LeakyRelu", "Where"})) return false;
    const auto is_plain_float = [&](ValueId input) {
      return graph_.values[input].is_float() && graph_.producer(input).op != "DequantizeLinear";
    };
    const OnnxNode& next = graph_.sole_consumer(node.output(0));
    return !any(node.inputs, is_plain_float) && (next.op == "QuantizeLinear" || clamps_for_quantize(next));
  }

  bool clamps_for_quantize(const OnnxNode& node) const {
    return node.is({"Relu", "Clip"}) && graph_.sole_consumer(node.output(0)).op == "QuantizeLinear";
  }

  // The runtime drops a clamp that the range of the codes implies, and then fuses the operator before it.
  bool is_implied_by_quantize(const OnnxNode& node) const {
    const OnnxNode& source = graph_.producer(node.input(0));
    return clamps_for_quantize(node) && (source.is_product() || is_quantized_operator(source));
  }

  const Graph& graph_;
  std::vector<bool> is_blocked_;
};

}  // namespace

bool rescales_integer_product(const Graph& graph, const OnnxNode& node) {
  return node.op == "Mul" &&
         any(node.inputs, [&](ValueId input) { return casts_integer_product(graph, graph.producer(input)); });
}

std::vector<const char*> find_runtime_fusions(const Graph& graph) {
  Fusions fusions(graph);
  std::vector<const char*> found(graph.nodes.size());
  for (OnnxNodeId node = 0; node < graph.node_count(); node++) found[node] = fusions.of(graph.nodes[node]);
  return found;
}

}  // namespace lanewise_ep
