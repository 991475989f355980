// A graph, and the fused operator that runs it. docs/fusion.md shows both in use. Include lanewise.hpp, not this file.
#ifndef LANEWISE_FUSED_HPP_
#define LANEWISE_FUSED_HPP_

#include <array>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <string_view>

#include "operators.hpp"

namespace lw {
namespace detail {

// Two mistakes can be made only in C++: a value of another graph, and a list of the wrong length. Each reaches the
// library as an argument that it must refuse, so the operator's state follows the usual rules. But the library's
// message cannot name the cause, so this keeps it, with the hash of the message that it explains.
struct Explanation {
  const char* cause;
  size_t message_hash;
};
inline thread_local Explanation explanation = {};

inline size_t last_message_hash() { return std::hash<std::string_view>()(lw_last_error()); }

inline lw_status explained(lw_status status, const char* cause) {
  if (status != lw_status_success) explanation = {cause, last_message_hash()};
  return status;
}

}  // namespace detail

// As lw_last_error, and it also names the mistakes that only lanewise.hpp can see.
inline const char* last_error() {
  const auto [cause, message_hash] = detail::explanation;
  return cause != nullptr && message_hash == detail::last_message_hash() ? cause : lw_last_error();
}

class Graph;

// A node of a graph. Like an iterator it is cheap to copy, and must not be used once its graph is gone.
class Value {
 public:
  Graph& graph() const { return *graph_; }
  uint32_t index() const { return index_; }  // The i of a message's nodes[i].

 private:
  friend class Graph;
  Value(Graph* owner, uint32_t node) : graph_(owner), index_(node) {}

  Graph* graph_;
  uint32_t index_;
};

// Collects the nodes that expressions of its values make. Building never fails: a graph that is too large or otherwise
// wrong is refused when it becomes an operator.
class Graph {
 public:
  // Inputs and outputs are numbered in the order of these calls.
  Value input(Format format = lw_f32) {
    const auto number = static_cast<int32_t>(inputs_.count);
    inputs_.append(format);
    return add({lw_node_input, number, 0, 0, 0, {}});
  }
  void output(Value value, Format format = lw_f32) {
    output_nodes_.append(index_of(value));
    outputs_.append(format);
  }

  // A number in an expression becomes one of these. Equal constants share a node.
  Value constant(float number) {
    for (uint32_t i = 0; i < nodes_.count && i < LW_MAX_GRAPH_NODES; i++) {
      if (nodes_.items[i].kind != lw_node_constant) continue;
      const float known = nodes_.items[i].params.constant;
      if (known == number && std::signbit(known) == std::signbit(number)) return {this, i};
    }
    return add({lw_node_constant, 0, 0, 0, 0, {number}});
  }

  // Appends a node, with up to three operands as its a, b and c.
  template <class... Values>
  Value add(lw_node node, Values... operands) {
    static_assert(sizeof...(operands) <= 3);
    const uint32_t indices[3] = {index_of(operands)...};
    node.a = indices[0];
    node.b = indices[1];
    node.c = indices[2];
    nodes_.append(node);
    return {this, static_cast<uint32_t>(nodes_.count - 1)};
  }

  // The arguments of lw_create_fused_nd. They point into this object.
  lw_graph get() const { return {inputs_.count, nodes_.count, outputs_.count, nodes_.items, output_nodes_.items}; }
  const lw_format* input_formats() const { return inputs_.items; }
  const lw_format* output_formats() const { return outputs_.items; }

  // Null, unless a value of another graph was used here.
  const char* mistake() const { return mistake_; }

 private:
  // Counts every item but keeps only those that fit: the library refuses a higher count without reading them.
  template <class T, size_t kCapacity>
  struct Counted {
    void append(const T& item) {
      if (count < kCapacity) items[count] = item;
      count++;
    }
    T items[kCapacity] = {};
    size_t count = 0;
  };

  uint32_t index_of(Value value) {
    if (value.graph_ == this) return value.index_;
    mistake_ = "lw::Graph: an operand or an output is a value of another graph";
    return UINT32_MAX;
  }

  Counted<lw_node, LW_MAX_GRAPH_NODES> nodes_;
  Counted<lw_format, LW_MAX_GRAPH_TENSORS> inputs_, outputs_;
  Counted<uint32_t, LW_MAX_GRAPH_TENSORS> output_nodes_;
  const char* mistake_ = nullptr;
};

// An argument with an item for each input or each output: braces, or a contiguous container. It holds no copy.
template <class T>
class List {
 public:
  List(std::initializer_list<T> items) : data_(std::data(items)), size_(items.size()) {}
  template <class Container, class = decltype(std::data(std::declval<const Container&>()))>
  List(const Container& items) : data_(std::data(items)), size_(std::size(items)) {}

  const T* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  const T* data_;
  size_t size_;
};

namespace detail {

// Makes the C call with two arrays, or with two null pointers unless the lists are as long as the graph needs.
template <class Item, class Input, class Output, class Convert, class Call>
lw_status with_arrays(const lw_graph& counts, List<Input> inputs, List<Output> outputs, Convert convert, Call call) {
  const char* mistake = nullptr;
  if (outputs.size() != counts.output_count) mistake = "lw::List: there must be one item for each output of the graph";
  if (inputs.size() != counts.input_count) mistake = "lw::List: there must be one item for each input of the graph";
  if (mistake != nullptr) return explained(call(nullptr, nullptr), mistake);

  const auto array_of = [&convert](auto list) {
    std::array<Item, LW_MAX_GRAPH_TENSORS> items = {};
    for (size_t i = 0; i < list.size() && i < items.size(); i++) items[i] = convert(list.data()[i]);
    return items;
  };
  return explained(call(array_of(inputs).data(), array_of(outputs).data()), nullptr);
}

}  // namespace detail

// The operator keeps nothing of the graph by pointer.
class Fused : public Operator {
 public:
  Fused() = default;
  explicit Fused(const Graph& graph, uint32_t flags = 0)
      : Operator(lw_create_fused_nd, detail::ByPointer<lw_graph>{graph.get()}, graph.input_formats(),
                 graph.output_formats(), flags),
        counts_{graph.get().input_count, 0, graph.get().output_count, nullptr, nullptr} {
    detail::explained(create_status(), graph.mistake());
  }

  [[nodiscard]] lw_status reshape(List<Layout> inputs, List<Layout> outputs) {
    if (!*this) return step(lw_reshape_fused_nd, nullptr, nullptr);
    return detail::with_arrays<lw_layout>(
        counts_, inputs, outputs, [](const Layout& layout) { return layout.get(); },
        [this](const lw_layout* from, const lw_layout* to) { return step(lw_reshape_fused_nd, from, to); });
  }

  [[nodiscard]] lw_status setup(List<const void*> inputs, List<void*> outputs) {
    if (!*this) return step(lw_setup_fused_nd, nullptr, nullptr);
    return detail::with_arrays<void*>(
        counts_, inputs, outputs, [](const void* data) { return const_cast<void*>(data); },
        [this](const void* const* from, void* const* to) { return step(lw_setup_fused_nd, from, to); });
  }

 private:
  lw_graph counts_ = {};
};

// The one-shot. The formats are those of the tensors, whichever the graph's inputs and outputs were given.
[[nodiscard]] inline lw_status run_fused(const Graph& graph, List<ConstTensor> inputs, List<Tensor> outputs,
                                         const Executor& executor = {}, uint32_t flags = 0) {
  const lw_graph nodes = graph.get();
  const lw_status status = detail::with_arrays<lw_tensor>(
      nodes, inputs, outputs, [](const auto& tensor) { return detail::to_c(tensor).value; },
      [&](const lw_tensor* from, const lw_tensor* to) {
        return detail::call(lw_run_fused_nd, &nodes, from, to, flags, executor);
      });
  return graph.mistake() != nullptr ? detail::explained(status, graph.mistake()) : status;
}

}  // namespace lw

#endif  // LANEWISE_FUSED_HPP_
