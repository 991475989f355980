// What an operator computes, for any shape: a list of nodes in static single assignment form. Each node loads a tensor,
// stores one, or applies an operation to the values of earlier nodes.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "src/core/engine/list.h"
#include "src/core/engine/operation.h"
#include "src/core/engine/table.h"
#include "src/core/runtime/isa.h"

namespace lanewise {

using ValueId = uint16_t;

// The engine knows only a value's element size. Its type is for whoever builds the program.
struct Value {
  ValueId id;
  lw_datatype type;

  // A node's outputs have consecutive ids. This gives a later one, of the same type.
  Value operator[](size_t index) const { return {static_cast<ValueId>(id + index), type}; }
};

struct Node : Operation {
  uint8_t output_count, input_count;
  ValueId first_output;
  uint16_t first_input;  // In Program::inputs.
  uint8_t tensor;        // Of a load or a store.
};

inline constexpr size_t kMaxTensors = LW_MAX_GRAPH_TENSORS;

// Nodes run in the order in which they are added. An output tensor may be an input too, so a store must come after
// every node that reads a tensor which it may overwrite.
class Program {
 public:
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // Starts again with no nodes.
  void start(Isa isa);

  // The values of a 4-bit tensor take a byte each.
  Value load(size_t tensor, lw_datatype type);
  void store(size_t tensor, lw_datatype type, Value value);
  Value constant(const Params& bytes, lw_datatype type);
  const Params& constant_of(Value value) const;  // The bytes that constant() was given for it.

  // Adds a node with one output, of the given type.
  Value apply(const Operation& operation, lw_datatype type, std::initializer_list<Value> values);
  Value map(Kernel kernel, const Params& params, lw_datatype type, Value x);  // The same for an elementwise kernel.

  // For a node with any number of inputs and outputs: add_node() starts it, and the other two append to the last node.
  Value add_output(lw_datatype type);
  void add_input(Value value);
  Node& add_node(const Operation& operation);
  Node& last_node() { return nodes[nodes.size() - 1]; }

  Isa isa() const { return isa_; }
  const CastKernels& casts() const { return *casts_; }
  bool has_overflowed() const { return nodes.has_overflowed() || inputs.has_overflowed() || sizes.has_overflowed(); }

  List<Node> nodes;
  List<ValueId> inputs;
  List<uint8_t> sizes;  // Of each value's element.
  lw_datatype tensor_types[kMaxTensors];

  // The family that builds the program sets `cost` and `shares_rows`.
  size_t cost;  // Of one element, as in src/core/runtime/thresholds.h.

  // Whether threads may split one long row between them. If so, every reduction needs a merge_parts kernel. A row
  // function may then also use its output tensor as scratch, and as that may be an input too, no later node may read a
  // tensor.
  bool shares_rows;

  // Whether the plan may take it that no output is an input, which spares some outputs a copy. The family must then ask
  // Plan::would_overwrite_an_input() at setup.
  bool assumes_apart;

 protected:
  Program(List<Node> node_list, List<ValueId> input_list, List<uint8_t> size_list)
      : nodes(node_list), inputs(input_list), sizes(size_list) {}

 private:
  Isa isa_;
  const CastKernels* casts_;
};

// The most values that any program has.
inline constexpr size_t kMostValues = 320;

// A program with its storage.
template <size_t kNodes, size_t kValues = kNodes + 2, size_t kInputs = 2 * kValues>
class ProgramOf : public Program {
 public:
  static_assert(kValues <= kMostValues);
  ProgramOf() : Program(List(node_storage_), List(input_storage_), List(size_storage_)) {}

 private:
  union {  // So that no node is initialised before it is added.
    Node node_storage_[kNodes];
  };
  ValueId input_storage_[kInputs];
  uint8_t size_storage_[kValues];
};

}  // namespace lanewise
