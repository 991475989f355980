// The vocabulary in which the rules of lowering.cc turn one node after another into formulas.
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
  // returns. If one has failed, the formulas are thrown away.
  void require(bool condition) { is_valid_ = is_valid_ && condition; }
  bool is_valid() const { return is_valid_; }

  // These state what only a run can show. See ShapeCondition.
  void require_shapes(FormulaId first, FormulaId second, const char* failure,
                      std::function<bool(const Shape&, const Shape&)> holds) {
    lowered_.recipe.conditions.push_back({first, second, std::move(holds), failure});
  }
  template <typename Predicate>
  void require_shape(FormulaId x, const char* failure, Predicate holds) {
    require_shapes(x, x, failure, [holds](const Shape& shape, const Shape&) { return holds(shape); });
  }

  // ---- The node's inputs and attributes ----

  bool has_input(size_t index) const { return node_->input(index) != kNone; }
  bool has_output(size_t index) const { return node_->output(index) != kNone; }
  const Value& input_value(size_t index) const { return graph_.values[node_->input(index)]; }
  const Value& output_value() const { return graph_.values[node_->output(0)]; }

  // An input of F32, F16 or bool. A constant of one element becomes a constant formula.
  FormulaId input(size_t index);

  // An input that is read from memory in this format, unless an earlier formula computes it.
  FormulaId tensor(size_t index, lw_format format, std::optional<FormulaId> channels_of = {});

  float finite_attribute(const char* name, double fallback);

  // ---- Formulas ----

  FormulaId add(Formula formula);
  FormulaId add(lw_node node, std::vector<FormulaId> operands, std::optional<Axes> row = {});
  FormulaId constant(float value) { return add(constant_node(value), {}); }
  FormulaId unary(lw_unary_kind kind, FormulaId x, lw_unary_params params = {});
  FormulaId binary(lw_binary_kind kind, FormulaId a, FormulaId b) {
    return add(make_node(lw_node_binary, kind), {a, b});
  }
  FormulaId fma(FormulaId a, FormulaId b, FormulaId c) { return add(make_node(lw_node_fma), {a, b, c}); }
  FormulaId select(FormulaId condition, FormulaId a, FormulaId b) {
    return add(make_node(lw_node_select), {condition, a, b});
  }
  FormulaId round_to(lw_format format, FormulaId x);
  FormulaId reduce(lw_reduce_kind kind, FormulaId x, Axes row) {
    return add(make_node(lw_node_reduce, kind), {x}, row);
  }
  FormulaId norm(lw_norm_kind kind, FormulaId x, Axes row, float epsilon);
  Formula& formula(FormulaId id) { return lowered_.recipe.formulas[id]; }

  // Makes a formula an output of the node. The output must be F32, F16 or bool, unless the rule has given the
  // formula a quantized format.
  void define_output(size_t index, FormulaId result);

  // The recipe that computes these values.
  Lowered finish(std::vector<ValueId> outputs) &&;

 private:
  const Graph& graph_;
  const OnnxNode* node_ = nullptr;
  FormulaId defined_end_ = 0;  // The formulas before this one may already stand for an ONNX value.
  bool is_valid_ = true;
  Lowered lowered_;
  std::unordered_map<ValueId, FormulaId> computed_;
};

}  // namespace lanewise_ep
