#include "matching/lone_nodes.h"

#include <cmath>

namespace lanewise_ep {
namespace {

// The runtime takes about 0.2 µs longer to call a claimed group than a kernel of its own. On fewer elements than this,
// most nodes do not win that back, and none wins much.
constexpr double kElementsThatRepayACall = 4096;

// A softmax along another axis than the last has a lane for each element behind that axis, and wants this many.
constexpr double kLanesThatFillARegister = 8;

bool is_plain_reduction(const OnnxNode& node) { return node.is({"ReduceSum", "ReduceMean", "ReduceMin", "ReduceMax"}); }

// Of the axes from `first_axis` on, if their sizes are all declared. A double cannot overflow on absurd sizes.
std::optional<double> declared_elements(const Value& value, size_t first_axis = 0) {
  if (!value.shape) return std::nullopt;
  double count = 1;
  for (size_t axis = first_axis; axis < value.shape->size(); axis++) {
    if ((*value.shape)[axis] < 0) return std::nullopt;
    count *= static_cast<double>((*value.shape)[axis]);
  }
  return count;
}

// The position of the axis after this one, which may count from the end.
size_t axis_after(const Value& value, int64_t axis) {
  return axis + 1 + (axis < 0 && value.shape ? value.shape->size() : 0);
}

bool is_softmax_on_few_lanes(const Graph& graph, const OnnxNode& node) {
  if (!node.is({"Softmax", "LogSoftmax"}) || node.opset < 13) return false;  // Older ones run along all the last axes.
  const Value& input = graph.values[node.input(0)];
  const double lanes = declared_elements(input, axis_after(input, node.integer("axis", -1))).value_or(1);
  return lanes > 1 && lanes < kLanesThatFillARegister;
}

}  // namespace

bool is_no_faster_alone(const Graph& graph, const OnnxNode& node) {
  // The runtime and the plug-in both run these at the speed of memory.
  if (node.is({"Cast", "DequantizeLinear", "Abs", "Neg", "Relu"}) || is_plain_reduction(node)) return true;
  if (is_softmax_on_few_lanes(graph, node)) return true;
  if (node.sources.size() > 1 || node.op == "lanewise.Attention") return false;
  const auto is_small = [&](ValueId value) {
    return value == kNone || declared_elements(graph.values[value]).value_or(INFINITY) < kElementsThatRepayACall;
  };
  return is_small(node.input(0)) && is_small(node.output(0));
}

bool reduces_across_rows(const Graph& graph, const OnnxNode& node) {
  const std::optional<Axes> axes = is_plain_reduction(node) ? graph.reduced_axes(node) : std::nullopt;
  if (!axes) return false;
  const Value& input = graph.values[node.input(0)];
  return input.shape ? axis_after(input, axes->last) < input.shape->size() : axes->last < -1;
}

}  // namespace lanewise_ep
