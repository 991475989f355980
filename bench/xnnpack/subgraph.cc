// A chain as a subgraph of XNNPACK, node for node, left to XNNPACK's own optimizer and memory planner.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "bench/chain.h"
#include "bench/peer.h"
#include "bench/xnnpack/builder.h"

namespace lanewise::bench::peer {
namespace {

class Subgraph : Builder {
 public:
  explicit Subgraph(const Chain& chain) : Builder(format_of(chain.between)), chain_(chain) {}

  // The first `node_count` nodes, with each of `output_nodes` stored in its port. Empty if XNNPACK lacks a node.
  Run compile(size_t node_count, const std::vector<uint32_t>& output_nodes, const std::vector<Port>& outputs) {
    const std::vector<Shape> shapes = chain_.node_shapes();
    for (uint32_t i = 0; i < node_count; ++i) {
      const lw_node& node = chain_.graph.get().nodes[i];
      if (node.kind == lw_node_input) {
        ids_.push_back(load(chain_.inputs[node.function]));
      } else if (node.kind == lw_node_constant) {
        ids_.push_back(constant(node.params.constant));
      } else {
        const size_t output = std::find(output_nodes.begin(), output_nodes.end(), i) - output_nodes.begin();
        const bool is_stored = output < outputs.size() && !outputs[output].half;
        ids_.push_back(is_stored ? output_of(outputs[output]) : value(shapes[i]));
        if (define(node, ids_[i], shapes[i]) != xnn_status_success) return {};
      }
    }
    if (outputs[0].half) {
      const uint32_t halves[] = {ids_[output_nodes[0]], ids_[output_nodes[1]]};
      xnnpack::check(xnn_define_concatenate(subgraph(), -1, 2, halves, output_of(outputs[0]), 0));
    }
    return runtime();
  }

 private:
  uint32_t output_of(const Port& port) { return external(port.tensor, port.whole, XNN_VALUE_FLAG_EXTERNAL_OUTPUT); }

  // XNNPACK's operators take no strides, so half of a tensor is a slice.
  uint32_t load(const Port& port) {
    const uint32_t whole = input(port.tensor, port.whole);
    if (!port.half) return whole;
    const std::vector<size_t> dims = port.shape().dims;
    const uint32_t id = value({dims});
    std::vector<size_t> offsets(dims.size());
    offsets.back() = port.first_element();
    xnnpack::check(xnn_define_static_slice(subgraph(), dims.size(), offsets.data(), dims.data(), whole, id, 0));
    return id;
  }

  xnn_status define(const lw_node& node, uint32_t id, const Shape& shape) {
    const uint32_t a = ids_[node.a];
    switch (node.kind) {
      case lw_node_unary: {
        const auto kind = static_cast<lw_unary_kind>(node.function);
        const xnn_unary_params params = xnnpack::params_of(kind, &node.params.unary);
        if (xnnpack::operator_of(kind) == xnn_unary_invalid) return xnn_status_unsupported_parameter;
        return xnn_define_unary(subgraph(), xnnpack::operator_of(kind), &params, a, id, 0);
      }
      case lw_node_binary:
        return define_binary(xnnpack::operator_of(static_cast<lw_binary_kind>(node.function)), a, ids_[node.b], id);
      case lw_node_fma:
        return define_binary(xnn_binary_add, binary(xnn_binary_multiply, a, ids_[node.b], shape), ids_[node.c], id);
      case lw_node_reduce:
        return define_reduce(xnnpack::operator_of(static_cast<lw_reduce_kind>(node.function)), a, id);
      case lw_node_softmax:
        return xnn_define_softmax(subgraph(), a, id, 0);
      case lw_node_norm:
        return define_norm(node, id, shape);
      default:
        return xnn_status_unsupported_parameter;
    }
  }

  xnn_status define_binary(xnn_binary_operator type, uint32_t a, uint32_t b, uint32_t id) {
    if (type == xnn_binary_invalid) return xnn_status_unsupported_parameter;
    return xnn_define_binary(subgraph(), type, nullptr, a, b, id, 0);
  }

  xnn_status define_reduce(xnn_reduce_operator type, uint32_t a, uint32_t id) {
    const int64_t last_axis = -1;
    return xnn_define_static_reduce_v2(subgraph(), type, 1, &last_axis, a, id, XNN_FLAG_KEEP_DIMS);
  }

  // XNNPACK has no norm, so this is the shortest way to one.
  xnn_status define_norm(const lw_node& node, uint32_t id, const Shape& shape) {
    const Shape column = chain_.per_row();
    uint32_t x = ids_[node.a];
    if (node.function == lw_norm_layer) {
      const uint32_t mean = value(column);
      if (const xnn_status status = define_reduce(xnn_reduce_mean, x, mean)) return status;
      x = binary(xnn_binary_subtract, x, mean, shape);
    }
    const uint32_t variance = value(column), factor = value(column);
    if (const xnn_status status = define_reduce(xnn_reduce_mean_squared, x, variance)) return status;
    const uint32_t padded = binary(xnn_binary_add, variance, constant(node.params.epsilon), column);
    xnnpack::check(xnn_define_unary(subgraph(), xnn_unary_reciprocal_square_root, nullptr, padded, factor, 0));
    return define_binary(xnn_binary_multiply, x, factor, id);
  }

  const Chain& chain_;
  std::vector<uint32_t> ids_;  // Of each node's value.
};

// XNNPACK's dynamic quantize is one operator, which beats the nodes that it replaces, but a subgraph cannot give its
// codes as an output. So it runs after the subgraph. It always has zero points, so its codes are other ones.
Job with_dynamic_quantize(const Chain& chain, const Job& fused) {
  const uint32_t last = *chain.quantized_node;
  const Port result = {Tensor(format_of(lw_f32), chain.shape.elements()), chain.shape};
  const Run first = Subgraph(chain).compile(last + 1, {last}, {result});
  const Rows rows = Rows::dense(chain.per_row().elements(), chain.shape.dims.back());
  const Run second = dynamic_quantize_per_token(rows, {{}, 0, {result.tensor}, fused.output, nullptr});
  Job job = {[first, second, result] {
               first();
               second();
             },
             fused.elements, fused.inputs, fused.output, nullptr};
  job.expected = [symmetric = fused.expected, channels = rows.channels](size_t i) {
    if (std::isnan(symmetric(i))) return symmetric(i);
    double low = 0, high = 0;
    for (size_t k = i - i % channels; k < i - i % channels + channels; ++k) {
      low = std::min(low, symmetric(k));
      high = std::max(high, symmetric(k));
    }
    return INT8_MIN + UINT8_MAX * (symmetric(i) - low) / (high - low);
  };
  return job;
}

}  // namespace

std::optional<Job> subgraph(const Chain& chain, const Job& fused) {
  if (chain.quantized_node) return with_dynamic_quantize(chain, fused);
  const lw_graph graph = chain.graph.get();
  return fused.done_by(
      Subgraph(chain).compile(graph.node_count, {graph.outputs, graph.outputs + graph.output_count}, chain.outputs));
}

}  // namespace lanewise::bench::peer
