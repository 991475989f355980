// An ONNX graph as plain data, so that the matching needs nothing of ONNX Runtime.
#pragma once

#include <algorithm>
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

// The largest int64_t rounds to a double that would overflow on its way back. No axis or size is near 2^62.
inline int64_t to_integer(double number) { return static_cast<int64_t>(std::clamp(number, -0x1p62, 0x1p62)); }

struct Value {
  std::string name;
  lw_datatype type = lw_datatype_undefined;  // Undefined for anything that Lanewise has no name for.
  // The declared shape, or none if even the rank is unknown. It may be stale, so a result may only depend on it under a
  // ShapeCondition. The shape of a constant is checked with its elements.
  std::optional<Shape> shape;
  bool is_constant = false;
  // The elements of a constant that may be a parameter, such as a limit or a list of axes, and the same as stored. A
  // session can replace a constant after the matching, so each run compares those bytes.
  std::vector<double> elements;
  std::string bytes;
  bool is_graph_output = false;
  OnnxNodeId producer = kNone;
  std::vector<OnnxNodeId> consumers;  // Once for each operand.

  bool is_float() const { return type == lw_f32 || type == lw_f16; }
  std::optional<double> scalar() const { return elements.size() == 1 ? std::optional(elements[0]) : std::nullopt; }
};

enum class NumberType { kInteger, kIntegers, kFloat };

struct OnnxNode {
  std::string op;  // "Add", or with its domain: "com.microsoft.BiasGelu". Empty if no rule may touch the node.
  int opset = 0;   // The operator set that introduced this version of op.
  std::vector<ValueId> inputs, outputs;                // kNone where an optional one is left out.
  std::map<std::string, std::vector<double>> numbers;  // The attributes.
  std::map<std::string, std::string> strings;
  std::map<std::string, NumberType> number_types;  // How the model stores each of `numbers`.
  std::vector<OnnxNodeId> sources;  // The model's nodes that this one stands for: itself, or those of a pattern.

  bool is(std::initializer_list<std::string_view> ops) const;
  bool is_product() const { return is({"MatMul", "com.microsoft.FusedMatMul"}); }
  ValueId input(size_t index) const { return index < inputs.size() ? inputs[index] : kNone; }
  ValueId output(size_t index) const { return index < outputs.size() ? outputs[index] : kNone; }
  double number(const std::string& attribute, double fallback) const;
  int64_t integer(const std::string& attribute, int64_t fallback) const {
    return to_integer(number(attribute, fallback));
  }
};

class Graph {
 public:
  std::vector<Value> values;
  std::vector<OnnxNode> nodes;  // Producers come before their consumers.

  ValueId add(Value value);
  OnnxNodeId add(OnnxNode node);

  // Puts `replacement` in the place of one of `replaced`, and leaves the others empty.
  void replace(const std::vector<OnnxNodeId>& replaced, OnnxNodeId place, OnnxNode replacement);

  OnnxNodeId node_count() const { return static_cast<OnnxNodeId>(nodes.size()); }
  std::vector<OnnxNodeId> live_nodes() const;  // Those that replace() has not emptied.

  // These two give an empty node where there is none, so that a rule can follow edges without checking each.
  const OnnxNode& producer(ValueId value) const;
  const OnnxNode& sole_consumer(ValueId value) const;

  // Whether a value is a graph's output, or is read by a node other than the given ones, which are sorted.
  bool escapes(ValueId value, const std::vector<OnnxNodeId>& among) const;

  // The axes of a Reduce node, if they are constant and lie side by side whatever the rank.
  std::optional<Axes> reduced_axes(const OnnxNode& reduction) const;

 private:
  void link(OnnxNodeId node);
};

}  // namespace lanewise_ep
