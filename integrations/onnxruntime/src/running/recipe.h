// What a group of ONNX nodes computes, as a list of formulas that suits any shapes. The matching writes a Recipe when
// the model loads. A FittedRecipe makes operators of it when a run shows the shapes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "lanewise.h"

namespace lanewise_ep {

using Shape = std::vector<int64_t>;
using FormulaId = uint32_t;

// The axes from first to last, both included. A negative one counts from the end.
struct Axes {
  int64_t first, last;

  bool operator==(const Axes& other) const { return first == other.first && last == other.last; }
};
constexpr Axes kAllAxes = {0, -1};

// Rotary embedding of (x, cos, sin): x * cos + concat(-x[split:], x[:split]) * sin, along the last axis.
struct Rotary {
  std::optional<int64_t> split;  // Absent for half of the axis, rounded up.
};

// One node of a Lanewise fused graph, with what ONNX needs and lw_node lacks, such as axes. Its operands are listed
// here, and not in node.a, node.b and node.c, which are only filled in when it becomes part of a fused graph.
struct Formula {
  lw_node node = {};
  std::vector<FormulaId> operands;    // Earlier formulas.
  lw_format format = {lw_f32, 0, 0};  // Of the tensor that holds the result, if one does.

  std::optional<Axes> row;               // Reduce, softmax and norm: the axes that together form a row.
  bool drops_row = false;                // Reduce: the result lacks those axes, instead of having size 1 there.
  size_t rank = 0;                       // Constant: it broadcasts as a tensor of this rank.
  std::optional<FormulaId> channels_of;  // Input: it is a vector with one value for each channel (axis 1) of that.
  std::optional<Rotary> rotary;          // If present, the formula is a rotary embedding, whatever `node` says.

  bool is_computed() const { return node.kind != lw_node_input && node.kind != lw_node_constant; }
};

// A recipe broadcasts any operands against each other. Where the ONNX operator is stricter, or where the matching has
// relied on a shape that the model declares, a condition on the results of two formulas says so.
struct ShapeCondition {
  FormulaId first, second;
  std::function<bool(const Shape& first, const Shape& second)> holds;
  const char* failure;  // What is wrong if it does not hold.
};

// In a formula of the kind lw_node_input, node.function says which input it reads. No formula is two outputs.
struct Recipe {
  std::vector<Formula> formulas;
  size_t input_count = 0;
  std::vector<FormulaId> outputs;
  std::vector<ShapeCondition> conditions;
  uint32_t flags = 0;  // For lw_create_fused_nd.
};

inline lw_node make_node(lw_node_kind kind, int32_t function = 0) { return {kind, function, 0, 0, 0, {}}; }

inline lw_node constant_node(float value) {
  lw_node node = make_node(lw_node_constant);
  node.params.constant = value;
  return node;
}

}  // namespace lanewise_ep
