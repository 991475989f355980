#include "test/support/graph.h"

#include <array>
#include <cstring>
#include <iterator>
#include <utility>

namespace lanewise::test {
namespace {

struct NodeKind {
  const char* name;
  size_t operand_count;
};
// In the order of lw_node_kind.
constexpr NodeKind kNodeKinds[] = {{"input", 0},  {"constant", 0}, {"unary", 1},  {"binary", 2},  {"fma", 3},
                                   {"select", 3}, {"round_to", 1}, {"reduce", 1}, {"softmax", 1}, {"norm", 1}};

// `params` is the one member of the union that applies, if any.
template <typename Params = uint8_t>
Node append(Graph& graph, lw_node_kind kind, int32_t function, const std::array<Node, 3>& operands,
            const Params& params = 0xFF) {
  lw_node node{kind, function, operands[0], operands[1], operands[2], {}};
  std::memset(&node.params, 0xFF, sizeof(node.params));
  std::memcpy(&node.params, &params, sizeof(params));
  graph.nodes.push_back(node);
  return static_cast<Node>(graph.nodes.size() - 1);
}

const char* function_name(const lw_node& node) {
  if (node.kind == lw_node_unary) return lw_unary_name(static_cast<lw_unary_kind>(node.function));
  if (node.kind == lw_node_binary) return lw_binary_name(static_cast<lw_binary_kind>(node.function));
  return node.kind == lw_node_reduce ? lw_reduce_name(static_cast<lw_reduce_kind>(node.function)) : nullptr;
}

std::string describe_node(const lw_node& node) {
  if (static_cast<size_t>(node.kind) >= std::size(kNodeKinds)) return "unknown";
  testing::Message text;
  text << kNodeKinds[node.kind].name << ' ';
  const char* function = function_name(node);
  text << (function != nullptr ? function : std::to_string(node.function));
  for (const Node operand : operands_of(node)) text << " %" << operand;
  if (node.kind == lw_node_round_to) text << ", " << describe(node.params.format);
  if (node.kind == lw_node_constant || node.kind >= lw_node_softmax) text << ", " << node.params.constant;
  if (node.kind == lw_node_unary && function_of(node).params) {
    text << ", {" << node.params.unary.clamp.min << ", " << node.params.unary.clamp.max << '}';
  }
  return text.GetString();
}

// One field of each tensor. There is room for one tensor too many.
template <typename Field>
auto fields_of(const Arguments& given, Field lw_tensor::* field) {
  std::array<Field, LW_MAX_GRAPH_TENSORS + 1> fields{};
  for (size_t i = 0; i < given.tensors.size(); i++) fields.at(i) = given.tensors[i].*field;
  return fields;
}

// Cuts an array into the inputs' part and the outputs'. The part that holds the omitted tensor is NULL.
template <typename T>
std::pair<const T*, const T*> split(const T* all, size_t input_count, size_t omitted) {
  const bool omits_output = omitted >= input_count && omitted != SIZE_MAX;
  return {omitted < input_count ? nullptr : all, omits_output ? nullptr : all + input_count};
}

}  // namespace

Node Graph::input(size_t number) { return append(*this, lw_node_input, static_cast<int32_t>(number), {}); }
Node Graph::constant(float value) { return append(*this, lw_node_constant, 0, {}, value); }
Node Graph::unary(const UnaryFunction& function, Node a) {
  return function.params ? append(*this, lw_node_unary, function.kind, {a}, *function.params)
                         : append(*this, lw_node_unary, function.kind, {a});
}
Node Graph::binary(lw_binary_kind kind, Node a, Node b) { return append(*this, lw_node_binary, kind, {a, b}); }
Node Graph::fma(Node a, Node b, Node c) { return append(*this, lw_node_fma, 0, {a, b, c}); }
Node Graph::select(Node a, Node b, Node c) { return append(*this, lw_node_select, 0, {a, b, c}); }
Node Graph::round_to(lw_format format, Node a) { return append(*this, lw_node_round_to, 0, {a}, format); }
Node Graph::reduce(lw_reduce_kind kind, Node a) { return append(*this, lw_node_reduce, kind, {a}); }
Node Graph::softmax(Node a, float input_multiplier, uint32_t flags) {
  return append(*this, lw_node_softmax, static_cast<int32_t>(flags), {a}, input_multiplier);
}
Node Graph::norm(lw_norm_kind kind, Node a, float epsilon) { return append(*this, lw_node_norm, kind, {a}, epsilon); }

Graph graph_of_inputs(size_t count) {
  Graph graph;
  for (size_t i = 0; i < count; i++) graph.input(i);
  return graph;
}

std::vector<Node> operands_of(const lw_node& node) {
  std::vector<Node> operands{node.a, node.b, node.c};
  operands.resize(kNodeKinds[node.kind].operand_count);
  return operands;
}

UnaryFunction function_of(const lw_node& node) {
  UnaryFunction function(static_cast<lw_unary_kind>(node.function));
  if (function.params) function.params = node.params.unary;
  return function;
}

FusedCall::FusedCall(Graph call_graph, std::vector<Tensor> input_tensors, std::vector<Tensor> output_tensors)
    : NdCall("fused", std::move(input_tensors), std::move(output_tensors)), graph(std::move(call_graph)) {}

lw_graph FusedCall::graph_argument() const {
  return {inputs.size(), graph.nodes.size(), outputs.size(), graph.nodes.data(), graph.outputs.data()};
}

lw_status FusedCall::create(const Arguments& given, lw_operator_t* op_out) const {
  const lw_graph argument = graph_argument();
  const auto formats = fields_of(given, &lw_tensor::format);
  return lw_create_fused_nd(&argument, formats.data(), formats.data() + inputs.size(), flags, op_out);
}

lw_status FusedCall::reshape(const Arguments& given, lw_operator_t op) const {
  const auto layouts = fields_of(given, &lw_tensor::layout);
  const auto [from, to] = split(layouts.data(), inputs.size(), given.omitted);
  return lw_reshape_fused_nd(op, from, to);
}

lw_status FusedCall::setup(const Arguments& given, lw_operator_t op) const {
  const auto pointers = fields_of(given, &lw_tensor::data);
  const auto [from, to] = split(pointers.data(), inputs.size(), given.omitted);
  return lw_setup_fused_nd(op, from, to);
}

lw_status FusedCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  const lw_graph argument = graph_argument();
  const auto [from, to] = split(given.tensors.data(), inputs.size(), given.omitted);
  return lw_run_fused_nd(&argument, from, to, flags, executor);
}

std::string FusedCall::parameters() const {
  std::string text;
  for (size_t i = 0; i < graph.nodes.size(); i++) {
    text += "\n    %" + std::to_string(i) + " = " + describe_node(graph.nodes[i]);
  }
  text += "\n    the outputs store";
  for (const Node node : graph.outputs) text += " %" + std::to_string(node);
  return text;
}

}  // namespace lanewise::test
