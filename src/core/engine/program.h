// What an operator computes, for any shape: values, and the nodes that make them from tensors and from each other.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "src/core/base/tables.h"
#include "src/core/engine/list.h"
#include "src/core/runtime/isa.h"

namespace lanewise {

using ValueId = uint16_t;

// The engine knows only a value's element size. Its type is for whoever builds the program.
struct Value {
  ValueId id;
  lw_datatype type;

  // The values of a node that has several are neighbours, of one type.
  Value operator[](size_t index) const { return {static_cast<ValueId>(id + index), type}; }
};

enum class Role : uint8_t {
  kLoad,         // Is a tensor.
  kConstant,     // Is its own params.
  kStore,        // Goes to a tensor.
  kElementwise,  // Its kernel wants every input's columns contiguous; other forms may take one value for each row.
  kAnyStrides,   // Its kernel takes each input either way, and tells by the column stride.
  kRowFunction,  // Its kernel wants contiguous columns, except in the `any_stride_count` inputs after the first.
  kReduction,    // Takes its first input's rows to one value each. Any other inputs are such values.
};

struct Node {
  Role role;
  uint8_t output_count, input_count;
  ValueId first_output;
  uint16_t first_input;  // In Program::inputs.
  uint8_t tensor;        // Of a load or a store.
  uint8_t any_stride_count = 0;
  bool can_stream = false;       // Whether the kernel honours Tile::streams.
  bool is_for_pieces = false;    // A reduction that is left out if rows are whole, as `whole_rows` then does its work.
  bool has_rows_of_one = false;  // Whether each value of its first input is a row by itself, whatever the loops are.
  Kernel kernel = nullptr;
  union {
    const Forms* forms = nullptr;  // Null if the kernel has no others.
    const Reduction* reduction;
    Kernel whole_rows;  // For a row function: gives the same without the inputs for pieces. May be null.
  };
  Params params;
};

inline constexpr size_t kMaxTensors = LW_MAX_GRAPH_TENSORS;

// Nodes run in the order in which they are added, and stores must come after whatever reads a tensor that they may
// overwrite.
class Program {
 public:
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // Starts again with no nodes.
  void start(Isa isa);

  // A 4-bit tensor's values are bytes.
  Value load(size_t tensor, lw_datatype type);
  void store(size_t tensor, lw_datatype type, Value value);
  Value constant(const Params& bytes, lw_datatype type);

  Value map(Kernel kernel, const Params& params, lw_datatype type, Value x);
  Value map(const Forms& forms, const Params& params, lw_datatype type, std::initializer_list<Value> inputs);
  Value reduce(const Reduction& reduction, const Params& params, lw_datatype type, std::initializer_list<Value> inputs,
               size_t output_count = 1);

  // For a node that those do not cover: start it, and then give it its outputs and inputs.
  Node& add_node(Role role, const Params& params);
  Value add_output(lw_datatype type);
  void add_input(Value value);
  // Marks the nodes from `first` on, which are those of one operator along rows.
  void set_rows_of_one(size_t first) {
    for (size_t index = first; index < nodes.size(); ++index) nodes[index].has_rows_of_one = true;
  }
  Node& last_node() { return nodes[nodes.size() - 1]; }

  Isa isa() const { return isa_; }
  const CastKernels& casts() const { return *casts_; }
  bool has_overflowed() const { return nodes.has_overflowed() || inputs.has_overflowed() || sizes.has_overflowed(); }

  List<Node> nodes;
  List<ValueId> inputs;
  List<uint8_t> sizes;  // Of each value's element.
  lw_datatype tensor_types[kMaxTensors];

  // The builder sets these.
  size_t cost;       // Of one element, as in src/core/runtime/thresholds.h.
  bool shares_rows;  // Whether threads may share a long row: each of the reductions can merge parts.

 protected:
  Program(List<Node> node_list, List<ValueId> input_list, List<uint8_t> size_list)
      : nodes(node_list), inputs(input_list), sizes(size_list) {}

 private:
  Isa isa_;
  const CastKernels* casts_;
};

// The most values that any program has.
inline constexpr size_t kMostValues = 512;

template <size_t kNodes, size_t kValues = kNodes + kNormStatistics, size_t kInputs = 2 * kValues>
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
