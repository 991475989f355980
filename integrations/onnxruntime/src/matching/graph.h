// An ONNX graph as plain data, so that the matching needs nothing of ONNX Runtime.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise.h"
#include "running/recipe.h"

namespace lanewise_ep {

using ValueId = int;
using OnnxNodeId = int;
constexpr int kNone = -1;
constexpr int64_t kUnknownSize = -1;

struct Value {
  std::string name;
  lw_datatype type = lw_datatype_undefined;  // Undefined for anything that Lanewise has no name for.
  std::optional<Shape> shape;                // Absent if even the rank is unknown.
  bool is_constant = false;
  std::vector<double> elements;  // Of a constant that is small enough to be a parameter.
  bool is_graph_output = false;
  OnnxNodeId producer = kNone;
  std::vector<OnnxNodeId> consumers;  // Once for each operand.

  bool is_float() const { return type == lw_f32 || type == lw_f16; }
  std::optional<double> scalar() const { return elements.size() == 1 ? std::optional(elements[0]) : std::nullopt; }
};

struct OnnxNode {
  std::string op;  // "Add", or with its domain: "com.microsoft.BiasGelu". Empty if no rule may touch the node.
  int opset = 0;   // The operator set that introduced this version of op.
  std::vector<ValueId> inputs, outputs;                // kNone where an optional one is left out.
  std::map<std::string, std::vector<double>> numbers;  // The attributes.
  std::map<std::string, std::string> strings;
  std::vector<OnnxNodeId> sources;  // The model's nodes that this one stands for: itself, or those of a pattern.

  bool is(std::initializer_list<std::string_view> ops) const;
  ValueId input(size_t index) const { return index < inputs.size() ? inputs[index] : kNone; }
  ValueId output(size_t index) const { return index < outputs.size() ? outputs[index] : kNone; }
  double number(const std::string& attribute, double fallback) const;
};

class Graph {
 public:
  std::vector<Value> values;
  std::vector<OnnxNode> nodes;  // Producers come before their consumers.

  ValueId add(Value value);
  OnnxNodeId add(OnnxNode node);

  // Puts `replacement` in the place of the last of `replaced`, which are sorted, and leaves the others empty.
  void replace(const std::vector<OnnxNodeId>& replaced, OnnxNode replacement);

  OnnxNodeId node_count() const { return static_cast<OnnxNodeId>(nodes.size()); }
  std::vector<OnnxNodeId> live_nodes() const;  // Those that replace() has not emptied.

  // These two give an empty node where there is none, so that a rule can follow edges without checking each.
  const OnnxNode& producer(ValueId value) const;
  const OnnxNode& sole_consumer(ValueId value) const;

  // Whether a value is a graph's output, or is read by a node other than the given ones, which are sorted.
  bool escapes(ValueId value, const std::vector<OnnxNodeId>& among) const;

  // The axis counted from the end, if the value's rank is known, and otherwise as given.
  int64_t from_end(double axis, ValueId value) const;

  // The axes of a Reduce node, if they are constant and lie side by side.
  std::optional<Axes> reduced_axes(const OnnxNode& reduction) const;

 private:
  void link(OnnxNodeId node);
};

}  // namespace lanewise_ep
