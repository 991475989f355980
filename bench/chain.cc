#include "bench/chain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "bench/cells.h"
#include "test/reference/binary.h"
#include "test/reference/unary.h"

namespace lanewise::bench {
namespace {

// The reference is slow, so of a large chain only about this many elements' rows are checked.
constexpr size_t kReferenceElements = size_t{1} << 17;
// Separate operators round every intermediate to the tensors' type, and a later difference magnifies that.
constexpr double kRoundingsPerChain = 4;

// A node's values along the last axis. A value that is the same for the whole row is repeated.
using Row = std::vector<double>;

Row softmax_of(Row x, double multiplier) {
  for (double& value : x) value = std::exp(value * multiplier);
  const double total = reduce_reference(lw_reduce_sum, x);
  for (double& value : x) value /= total;
  return x;
}

Row norm_of(Row x, bool centred, double epsilon) {
  const double mean = centred ? reduce_reference(lw_reduce_mean, x) : 0;
  double variance = 0;
  for (const double value : x) variance += (value - mean) * (value - mean) / static_cast<double>(x.size());
  for (double& value : x) value = (value - mean) / std::sqrt(variance + epsilon);
  return x;
}

// Evaluates a chain's graph a row at a time, and keeps the rows' outputs.
class Reference {
 public:
  explicit Reference(Chain chain) : chain_(std::move(chain)), channels_(chain_.shape.dims.back()) {}

  // Element `index` of the tensor that holds this output, and perhaps another in its other half. NaN if unchecked.
  double at(size_t output, size_t index) {
    const Port& port = chain_.outputs[output];
    const size_t row = index / port.whole.dims.back();
    const size_t column = index % port.whole.dims.back() - port.first_element();
    if (column >= channels_ || row % (1 + chain_.shape.elements() / kReferenceElements) != 0) return NAN;
    std::vector<Row>& outputs = outputs_of_rows_[row];
    if (outputs.empty()) outputs = evaluate(row);
    return outputs[output][column];
  }

 private:
  [[nodiscard]] std::vector<Row> evaluate(size_t row) const {
    const lw_graph graph = chain_.graph.get();
    std::vector<Row> nodes;
    nodes.reserve(graph.node_count);
    for (size_t i = 0; i < graph.node_count; ++i) nodes.push_back(value_of(graph.nodes[i], nodes, row));
    std::vector<Row> outputs(graph.output_count);
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = nodes[graph.outputs[i]];
    return outputs;
  }

  [[nodiscard]] Row value_of(const lw_node& node, const std::vector<Row>& nodes, size_t row) const {
    const auto each_column = [this](const auto& function) {
      Row values(channels_);
      for (size_t column = 0; column < channels_; ++column) values[column] = function(column);
      return values;
    };
    const auto each_triple = [&](const auto& function) {
      return each_column([&](size_t i) { return function(nodes[node.a][i], nodes[node.b][i], nodes[node.c][i]); });
    };
    switch (node.kind) {
      case lw_node_input: {
        const Port& port = chain_.inputs[node.function];
        const Shape shape = port.shape();
        return each_column([&](size_t i) {
          return port.tensor[port.first_element() + shape.offset_of(row * channels_ + i, chain_.shape)];
        });
      }
      case lw_node_constant:
        return Row(channels_, node.params.constant);
      case lw_node_unary: {
        const auto unary =
            test::UnaryFunction(static_cast<lw_unary_kind>(node.function), node.params.unary).reference();
        return each_column([&](size_t i) { return unary(nodes[node.a][i]); });
      }
      case lw_node_binary:
        return each_triple([&](double a, double b, double /*c*/) {
          return test::binary_reference(static_cast<lw_binary_kind>(node.function), a, b);
        });
      case lw_node_fma:
        return each_triple([](double a, double b, double c) { return a * b + c; });
      case lw_node_reduce:
        return Row(channels_, reduce_reference(static_cast<lw_reduce_kind>(node.function), nodes[node.a]));
      case lw_node_softmax:
        return softmax_of(nodes[node.a], node.params.input_multiplier);
      case lw_node_norm:
        return norm_of(nodes[node.a], node.function == lw_norm_layer, node.params.epsilon);
      default:
        throw std::runtime_error("the benchmark has no reference for node kind " + std::to_string(node.kind));
    }
  }

  Chain chain_;
  size_t channels_;
  std::map<size_t, std::vector<Row>> outputs_of_rows_;
};

Shape broadcast(Shape a, Shape b) {
  if (a.dims.size() < b.dims.size()) std::swap(a, b);
  std::transform(b.dims.rbegin(), b.dims.rend(), a.dims.rbegin(), a.dims.rbegin(),
                 [](size_t first, size_t second) { return std::max(first, second); });
  return a;
}

}  // namespace

Shape Port::shape() const {
  if (!half) return whole;
  Shape view = {whole.dims, whole.dense_strides()};
  view.dims.back() /= 2;
  return view;
}

lw::Value Chain::input(const Port& port) {
  inputs.push_back(port);
  return graph.input(port.tensor.format());
}

lw::Value Chain::input(const Shape& of, lw_datatype datatype, Distribution values) {
  return input({random_tensor(format_of(datatype), of.elements(), values, inputs.size() + 1), of});
}

lw::Value Chain::input(const Shape& of) { return input(of, storage, activations); }

void Chain::output(lw::Value value, const Port& port) {
  outputs.push_back(port);
  graph.output(value, port.tensor.format());
}

void Chain::output_quantized(lw::Value value) {
  quantized_node = value.index();
  const lw::Value scale = max(abs(value)) / INT8_MAX;
  // A store to QS8 rounds, where one to S8 would truncate.
  output(value / scale, {Tensor({lw_qs8, 1, 0}, shape.elements()), shape});
  output(scale, {Tensor(format_of(lw_f32), per_row().elements()), per_row()});
}

Shape Chain::per_row() const {
  Shape column = shape;
  column.dims.back() = 1;
  return column;
}

std::vector<Shape> Chain::node_shapes() const {
  const lw_graph nodes = graph.get();
  std::vector<Shape> shapes(nodes.node_count);
  for (size_t i = 0; i < shapes.size(); ++i) {
    const lw_node& node = nodes.nodes[i];
    if (node.kind == lw_node_input) shapes[i].dims = inputs[node.function].shape().dims;
    for (const uint32_t operand : operands_of(node)) shapes[i] = broadcast(shapes[i], shapes[operand]);
    if (node.kind == lw_node_reduce) shapes[i].dims.back() = 1;
  }
  return shapes;
}

Job Chain::job(const Run& run) const {
  const auto reference = std::make_shared<Reference>(*this);
  const auto expected = [reference](size_t output) { return [=](size_t i) { return reference->at(output, i); }; };
  Job job{run, std::max(shape.elements(), outputs[0].tensor.size()), {}, outputs[0].tensor, expected(0)};
  job.margins = kRoundingsPerChain;
  for (const Port& port : inputs) {
    if (port.first_element() == 0) job.inputs.push_back(port.tensor);
  }
  for (size_t i = 1; i < outputs.size(); ++i) job.more_outputs.push_back({outputs[i].tensor, expected(i)});
  return job;
}

std::vector<uint32_t> operands_of(const lw_node& node) {
  if (node.kind == lw_node_input || node.kind == lw_node_constant) return {};
  if (node.kind == lw_node_binary) return {node.a, node.b};
  if (node.kind == lw_node_fma || node.kind == lw_node_select) return {node.a, node.b, node.c};
  return {node.a};
}

}  // namespace lanewise::bench
