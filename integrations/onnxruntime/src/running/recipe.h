// What a group of nodes computes, for any shapes. The matching writes a Program, and a Plan fits it to given shapes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lanewise.h"

namespace lanewise_ep {

using Shape = std::vector<int64_t>;
using StepId = uint32_t;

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

// A node of a Lanewise graph, with what ONNX adds to it. The node's own operand fields are not used.
struct Step {
  lw_node node = {};
  std::vector<StepId> operands;       // Earlier steps.
  lw_format format = {lw_f32, 0, 0};  // Of the tensor that holds the result, if one does.

  std::optional<Axes> row;            // Reduce, softmax and norm: the axes that together form a row.
  bool drops_row = false;             // Reduce: the result lacks those axes, instead of having size 1 there.
  size_t rank = 0;                    // Constant: it broadcasts as a tensor of this rank.
  std::optional<StepId> channels_of;  // Input: it is a vector that lies along axis 1 of that step.
  std::optional<Rotary> rotary;       // If present, the step is this, and the node is only a placeholder.

  bool is_computed() const { return node.kind != lw_node_input && node.kind != lw_node_constant; }
};

// An input step's node.function numbers its tensor. Every step leads to an output, and no step is two outputs.
struct Program {
  std::vector<Step> steps;
  size_t input_count = 0;
  std::vector<StepId> outputs;
};

inline lw_node make_node(lw_node_kind kind, int32_t function = 0) { return {kind, function, 0, 0, 0, {}}; }

inline lw_node constant_node(float value) {
  lw_node node = make_node(lw_node_constant);
  node.params.constant = value;
  return node;
}

}  // namespace lanewise_ep
