// The vocabulary in which the rules of lowering.cc turn one node after another into steps.
#pragma once

#include <optional>
#include <unordered_map>

#include "matching/lowering.h"

namespace lanewise_ep {

class Builder {
 public:
  explicit Builder(const Graph& graph) : graph_(graph) {}

  void start(NodeId node) { node_ = &graph_.nodes[node]; }
  const Graph& graph() const { return graph_; }
  const Node& node() const { return *node_; }

  // A rule states what it needs and carries on regardless. The steps count only if nothing was lacking.
  void require(bool condition) { is_valid_ = is_valid_ && condition; }
  bool is_valid() const { return is_valid_; }

  // ---- The node's inputs and attributes ----

  bool has_input(size_t index) const { return node_->input(index) != kNone; }
  bool has_output(size_t index) const { return node_->output(index) != kNone; }
  const Value& input_value(size_t index) const { return graph_.values[node_->input(index)]; }
  const Value& output_value() const { return graph_.values[node_->output(0)]; }

  // An input of F32, F16 or bool. A constant of one element becomes a constant step.
  StepId input(size_t index);

  // An input that is read from memory in this format, unless an earlier step computes it.
  StepId tensor(size_t index, lw_format format, std::optional<StepId> channels_of = {});

  float finite_attribute(const char* name, double fallback);
  int64_t axis_attribute(int64_t fallback) const;

  // ---- Steps ----

  StepId add(Step step);
  StepId add(lw_node node, std::vector<StepId> operands, std::optional<Axes> row = {});
  StepId constant(float value) { return add(constant_node(value), {}); }
  StepId unary(lw_unary_kind kind, StepId x, lw_unary_params params = {});
  StepId binary(lw_binary_kind kind, StepId a, StepId b) { return add(make_node(lw_node_binary, kind), {a, b}); }
  StepId fma(StepId a, StepId b, StepId c) { return add(make_node(lw_node_fma), {a, b, c}); }
  StepId select(StepId condition, StepId a, StepId b) { return add(make_node(lw_node_select), {condition, a, b}); }
  StepId round_to(lw_format format, StepId x);
  StepId reduce(lw_reduce_kind kind, StepId x, Axes row) { return add(make_node(lw_node_reduce, kind), {x}, row); }
  StepId norm(lw_norm_kind kind, StepId x, Axes row, float epsilon);
  Step& step(StepId id) { return lowered_.program.steps[id]; }

  // Makes a step the node's output. That has F32, F16 or bool, unless the rule has given the step a quantized format.
  void define_output(size_t index, StepId result);

  // The program that computes these values.
  Lowered finish(std::vector<ValueId> outputs) &&;

 private:
  const Graph& graph_;
  const Node* node_ = nullptr;
  StepId defined_end_ = 0;  // Steps from here on are no value's yet.
  bool is_valid_ = true;
  Lowered lowered_;
  std::unordered_map<ValueId, StepId> computed_;
};

}  // namespace lanewise_ep
