#include "test/fused/reference.h"

#include <cmath>
#include <stdexcept>

#include "test/reference/binary.h"
#include "test/reference/fma.h"
#include "test/support/family_calls.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

Tensor result_of(const NdCall& call) {
  require(call.run());
  return call.outputs[0];
}

Tensor cast_to(lw_format format, const Tensor& tensor, const Dims& dims) {
  return result_of(UnaryCall(lw_unary_convert, tensor, {format, dims}));
}
Tensor cast_to(lw_format format, const Tensor& tensor) { return cast_to(format, tensor, tensor.dims()); }

Tensor binary_result(lw_binary_kind kind, const Tensor& a, const Tensor& b) {
  return result_of(BinaryCall(kind, a, b, {gives_bool(kind) ? lw_bool : lw_f32, broadcast_dims(a.dims(), b.dims())}));
}

bool are_compared_unrounded(lw_datatype a, lw_datatype b) {
  const auto is_wide = [](lw_datatype type) { return type == lw_s32 || type == lw_s64 || type == lw_f64; };
  return (is_wide(a) && is_wide(b)) || (a == lw_f64 && b == lw_f32) || (a == lw_f32 && b == lw_f64);
}

// No public operator takes three tensors, so this is the C library's.
Tensor fma_result(const Tensor& a, const Tensor& b, const Tensor& c, const Dims& dims) {
  const Tensor terms[] = {a.expanded(dims), b.expanded(dims), c.expanded(dims)};
  const auto term = [&](size_t which) { return static_cast<float*>(terms[which].data()); };
  float* results = term(0);
  const float *factors = term(1), *addends = term(2);
  for (size_t i = 0; i < terms[0].size(); i++) results[i] = exact_fma(results[i], factors[i], addends[i]);
  return terms[0];
}

}  // namespace

Dims one_per_row(Dims dims) {
  if (!dims.empty()) dims.back() = 1;
  return dims;
}

bool is_wider_than_f32(lw_datatype type) { return !is_complex(type) && type != lw_f32 && bits_of(type) >= 32; }

Tensor evaluate(const Graph& graph, const std::vector<Tensor>& values, const std::vector<Tensor>& inputs) {
  const lw_node& node = graph.nodes.at(values.size());
  const lw_format f32 = plain(lw_f32);
  if (node.kind == lw_node_input) return cast_to(f32, inputs.at(node.function));
  if (node.kind == lw_node_constant) return Tensor(f32, Dims{}).fill({node.params.constant});

  Dims dims;
  for (const Node operand : operands_of(node)) dims = broadcast_dims(dims, values.at(operand).dims());
  const Tensor &a = values[node.a], &b = values[node.b], &c = values[node.c];
  switch (node.kind) {
    case lw_node_unary:
      return result_of(UnaryCall(function_of(node), a, a.blank()));
    case lw_node_binary: {
      const auto kind = static_cast<lw_binary_kind>(node.function);
      const auto unrounded = [&](Node operand) {
        const lw_node& source = graph.nodes[operand];
        return source.kind == lw_node_input ? inputs.at(source.function) : values[operand];
      };
      const Tensor x = unrounded(node.a), y = unrounded(node.b);
      const bool is_wide = gives_bool(kind) && are_compared_unrounded(x.type(), y.type());
      const Tensor result = is_wide ? binary_result(kind, x, y) : binary_result(kind, a, b);
      return result.type() == lw_bool ? cast_to(f32, result) : result;
    }
    case lw_node_fma:
      return fma_result(a, b, c, dims);
    case lw_node_select:
      return result_of(SelectCall(cast_to(plain(lw_bool), a), b, c, {f32, dims}));
    case lw_node_round_to:
      return cast_to(f32, cast_to(node.params.format, a));
    case lw_node_reduce:
      return result_of(ReduceCall(static_cast<lw_reduce_kind>(node.function), a, {f32, one_per_row(dims)}));
    case lw_node_softmax: {
      SoftmaxCall softmax(a, -1, a.blank());
      softmax.multiplier = node.params.input_multiplier;
      softmax.flags = static_cast<uint32_t>(node.function);
      return result_of(softmax);
    }
    case lw_node_norm: {
      NormCall norm(static_cast<lw_norm_kind>(node.function), a, -1, a.blank());
      norm.epsilon = node.params.epsilon;
      return result_of(norm);
    }
    default:
      throw std::runtime_error("this kind of node has no reference");
  }
}

testing::AssertionResult matches_separate_operators(const FusedCall& call) {
  std::vector<Tensor> values, expected;
  values.reserve(call.graph.nodes.size());
  expected.reserve(call.outputs.size());
  while (values.size() < call.graph.nodes.size()) values.push_back(evaluate(call.graph, values, call.inputs));
  for (size_t n = 0; n < call.outputs.size(); n++) {
    expected.push_back(cast_to(call.outputs[n].format(), values.at(call.graph.outputs[n]), call.outputs[n].dims()));
  }
  return writes(call, expected);
}

}  // namespace lanewise::test
