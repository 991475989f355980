// A chain of operators with its tensors. It is described once, as a graph, and each contender is derived from that.
#pragma once

#include <lanewise.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bench/race.h"
#include "bench/tensor.h"

namespace lanewise::bench {

// An input or an output: a dense tensor, or one half of each of its rows.
struct Port {
  Tensor tensor;
  Shape whole;
  std::optional<size_t> half = {};

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] size_t first_element() const { return half.value_or(0) * whole.dims.back() / 2; }
  [[nodiscard]] void* data() const { return tensor.data() + tensor.bytes_of(first_element()); }
};

struct Chain {
  // `type` is that of most tensors. `shape` is the graph's: for a chain on halves, that of a half.
  Chain(lw_datatype type, Shape graph_shape) : storage(type), between(type), shape(std::move(graph_shape)) {}

  lw::Value input(const Port& port);
  lw::Value input(const Shape& of, lw_datatype datatype, Distribution values);
  lw::Value input(const Shape& of);
  lw::Value input() { return input(shape); }
  void output(lw::Value value, const Port& port);
  void output(lw::Value value) { output(value, {Tensor(format_of(storage), shape.elements()), shape}); }
  // Ends the chain in symmetric int8 codes and a scale for each row.
  void output_quantized(lw::Value value);

  [[nodiscard]] Shape per_channel() const { return {{shape.dims.back()}}; }
  [[nodiscard]] Shape per_row() const;
  // The shape of each node, as NumPy would give it.
  [[nodiscard]] std::vector<Shape> node_shapes() const;

  // `run` as work on these tensors, checked against the graph evaluated in double.
  [[nodiscard]] Job job(const Run& run) const;

  lw_datatype storage;
  lw_datatype between;  // The type of the tensors between separate operators.
  Shape shape;
  lw::Graph graph;
  std::vector<Port> inputs, outputs;
  // The operand of output_quantized. Both libraries have one operator for all the nodes after it.
  std::optional<uint32_t> quantized_node;
};

// The nodes that a node reads, in the order a, b, c.
std::vector<uint32_t> operands_of(const lw_node& node);

// Small enough that a product of several fits F16.
inline double activations(double u) { return 4 * u - 2; }

}  // namespace lanewise::bench
