// The vocabulary in which the rules of lowering.cc turn one node after another into operations.
#pragma once

#include <optional>
#include <unordered_map>

#include "matching/lowering.h"

namespace lanewise_ep {

class Builder {
 public:
  explicit Builder(const Graph& graph) : graph_(graph) {}

  void start(OnnxNodeId node) { node_ = &graph_.nodes[node]; }
  const Graph& graph() const { return graph_; }
  const OnnxNode& node() const { return *node_; }

  // A rule states each condition for claiming its node, and carries on even if one fails, which spares it early
  // returns. If one has failed, the operations are thrown away.
  void require(bool condition) { is_valid_ = is_valid_ && condition; }
  bool is_valid() const { return is_valid_; }

  // These state what only a run can show. See ShapeCondition.
  void require_shapes(OperationId first, OperationId second, const char* failure,
                      std::function<bool(const Shape&, const Shape&)> holds) {
    lowered_.recipe.conditions.push_back({first, second, std::move(holds), failure});
  }
  template <typename Predicate>
  void require_shape(OperationId x, const char* failure, Predicate holds) {
    require_shapes(x, x, failure, [holds](const Shape& shape, const Shape&) { return holds(shape); });
  }

  // ---- The node's inputs and attributes ----

  bool has_input(size_t index) const { return node_->input(index) != kNone; }
  bool has_output(size_t index) const { return node_->output(index) != kNone; }
  const Value& input_value(size_t index) const { return graph_.values[node_->input(index)]; }
  const Value& output_value() const { return graph_.values[node_->output(0)]; }

  // An input of F32, F16 or bool. A constant of one element becomes a constant operation.
  OperationId input(size_t index);

  // An input that is read from memory in this format, unless an earlier operation computes it.
  OperationId tensor(size_t index, lw_format format, std::optional<OperationId> channels_of = {});

  float finite_attribute(const char* name, double fallback);

  // ---- Operations ----

  OperationId add(Operation operation);
  OperationId add(lw_node node, std::vector<OperationId> operands, std::optional<Axes> row = {});
  OperationId constant(float value) { return add(constant_node(value), {}); }
  OperationId unary(lw_unary_kind kind, OperationId x, lw_unary_params params = {});
  OperationId binary(lw_binary_kind kind, OperationId a, OperationId b) {
    return add(make_node(lw_node_binary, kind), {a, b});
  }
  OperationId fma(OperationId a, OperationId b, OperationId c) { return add(make_node(lw_node_fma), {a, b, c}); }
  OperationId select(OperationId condition, OperationId a, OperationId b) {
    return add(make_node(lw_node_select), {condition, a, b});
  }
  OperationId round_to(lw_format format, OperationId x);
  OperationId reduce(lw_reduce_kind kind, OperationId x, Axes row) {
    return add(make_node(lw_node_reduce, kind), {x}, row);
  }
  OperationId norm(lw_norm_kind kind, OperationId x, Axes row, float epsilon);
  Operation& operation(OperationId id) { return lowered_.recipe.operations[id]; }

  // Makes an operation an output of the node. The output must be F32, F16 or bool, unless the rule has given the
  // operation a quantized format.
  void define_output(size_t index, OperationId result);

  // The recipe that computes these values.
  Lowered finish(std::vector<ValueId> outputs) &&;

 private:
  const Graph& graph_;
  const OnnxNode* node_ = nullptr;
  OperationId defined_end_ = 0;  // The operations before this one may already stand for an ONNX value.
  bool is_valid_ = true;
  Lowered lowered_;
  std::unordered_map<ValueId, OperationId> computed_;
};

}  // namespace lanewise_ep
