#include "test/fused/chains.h"

#include <vector>

#include "test/fused/reference.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

std::vector<Tensor> ordinary_tensors(lw_datatype type, const std::vector<Dims>& shapes) {
  std::vector<Tensor> tensors;
  tensors.reserve(shapes.size());
  for (const Dims& dims : shapes) tensors.push_back(ordinary_tensor(plain(type), dims, tensors.size()));
  return tensors;
}

FusedCall bias_gelu(lw_datatype type, const Dims& dims) {
  Graph graph = graph_of_inputs(2);
  const Node t = graph.add(0, 1);
  const Node half = graph.multiply(t, graph.constant(0.5F));
  const Node erf = graph.unary(lw_unary_erf, graph.multiply(t, graph.constant(0.70710678F)));
  graph.outputs = {graph.multiply(half, graph.add(graph.constant(1), erf))};
  return {graph, ordinary_tensors(type, {dims, {dims[2]}}), {{type, dims}}};
}

FusedCall gated_silu(lw_datatype type, const Dims& dims) {
  Graph graph = graph_of_inputs(2);
  graph.outputs = {graph.multiply(graph.multiply(0, graph.unary(lw_unary_sigmoid, 0)), 1)};
  return {graph, ordinary_tensors(type, {dims, dims}), {{type, dims}}};
}

FusedCall residual_rms_norm(lw_datatype type, const Dims& dims) {
  Graph graph = graph_of_inputs(3);
  const Node h = graph.add(0, 1);
  const Node mean_square = graph.reduce(lw_reduce_mean, graph.multiply(h, h));
  const Node scale = graph.unary(lw_unary_rsqrt, graph.add(mean_square, graph.constant(1e-6F)));
  graph.outputs = {h, graph.multiply(graph.multiply(h, scale), 2)};
  return {graph, ordinary_tensors(type, {dims, dims, {dims[2]}}), {{type, dims}, {type, dims}}};
}

FusedCall masked_softmax(lw_datatype type, const Dims& dims) {
  Graph graph = graph_of_inputs(2);
  graph.outputs = {graph.softmax(graph.add(graph.multiply(0, graph.constant(0.125F)), 1))};
  const Tensor causal_mask(type, Dims{dims[1], dims[2]});
  for (size_t i = 0; i < causal_mask.size(); i++) causal_mask.set(i, i % dims[2] > i / dims[2] ? -kInfinity : 0);
  return {graph, {ordinary_tensor(plain(type), dims, 0), causal_mask}, {{type, dims}}};
}

FusedCall rotary(lw_datatype type, const Dims& dims) {
  FusedCall call = rotary_in_place(ordinary_tensor(plain(type), dims, 0), /*pairs_are_neighbours=*/false);
  const Tensor whole(type, dims);
  const Dims half = call.outputs[0].dims();
  call.outputs = {whole.slice({0, 0, 0}, half), whole.slice({0, 0, half[2]}, half)};
  return call;
}

FusedCall cheap_operators(lw_datatype type, const Dims& dims) {
  Graph graph = graph_of_inputs(4);
  const Node affine = graph.add(graph.multiply(graph.add(0, 1), 2), 3);
  const Node clamped = graph.unary({lw_unary_clamp, clamp_params(0, 6)}, affine);
  graph.outputs = {graph.add(graph.multiply(clamped, graph.constant(1.0F / 6)), 0)};
  return {graph, ordinary_tensors(type, {dims, dims, {dims[2]}, {dims[2]}}), {{type, dims}}};
}

FusedCall int8_epilogue(lw_datatype type, const Dims& dims) {
  Graph graph = graph_of_inputs(4);
  const Node y = graph.unary(lw_unary_gelu, graph.add(graph.multiply(graph.multiply(0, 1), 2), 3));
  const Node largest = graph.reduce(lw_reduce_max, graph.unary(lw_unary_abs, y));
  const Node scale = graph.binary(lw_binary_divide, largest, graph.constant(127));
  graph.outputs = {graph.unary(lw_unary_round, graph.binary(lw_binary_divide, y, scale)), scale};
  std::vector<Tensor> inputs = ordinary_tensors(type, {one_per_row(dims), {dims[2]}, {dims[2]}});
  inputs.insert(inputs.begin(), ordinary_tensor(plain(lw_s32), dims, 3));
  return {graph, inputs, {{lw_s8, dims}, {lw_f32, one_per_row(dims)}}};
}

}  // namespace

const std::vector<Chain>& model_chains() {
  static const std::vector<Chain> kChains = {
      {"bias_gelu", bias_gelu},           {"gated_silu", gated_silu}, {"residual_rms_norm", residual_rms_norm},
      {"masked_softmax", masked_softmax}, {"rotary", rotary},         {"cheap_operators", cheap_operators},
      {"int8_epilogue", int8_epilogue}};
  return kChains;
}

FusedCall rotary_in_place(const Tensor& x, bool pairs_are_neighbours) {
  Dims half = x.dims();
  half.back() /= 2;
  Strides strides = x.layout().strides();
  const ptrdiff_t to_second = strides.back() * static_cast<ptrdiff_t>(pairs_are_neighbours ? 1 : half.back());
  strides.back() *= pairs_are_neighbours ? 2 : 1;
  const Tensor first = x.view({half, strides}), second = x.view({half, strides}, to_second);
  const Dims table(half.end() - 2, half.end());

  constexpr Node kFirst = 0, kSecond = 1, kCos = 2, kSin = 3;
  Graph graph = graph_of_inputs(4);
  const Node first_cos = graph.multiply(kFirst, kCos), second_cos = graph.multiply(kSecond, kCos);
  graph.outputs = {graph.binary(lw_binary_subtract, first_cos, graph.multiply(kSecond, kSin)),
                   graph.add(second_cos, graph.multiply(kFirst, kSin))};
  return {graph,
          {first, second, ordinary_tensor(x.format(), table, 1), ordinary_tensor(x.format(), table, 2)},
          {first, second}};
}

FusedCall heaviest_call(size_t rows, size_t columns) {
  constexpr size_t kEachSide = LW_MAX_GRAPH_TENSORS / 2;
  constexpr lw_datatype kTypes[kEachSide] = {lw_f16, lw_bf16, lw_f64, lw_qs8, lw_s64, lw_f8e5m2, lw_f16, lw_f64};
  const Layout transposed({rows, columns}, {1, static_cast<ptrdiff_t>(rows)});
  FusedCall call(graph_of_inputs(kEachSide), {}, {});
  for (const lw_datatype type : kTypes) {
    call.inputs.push_back(ordinary_tensor(unit_format(type), transposed, call.inputs.size()));
    call.outputs.push_back(call.inputs.back().blank());
  }

  Graph& graph = call.graph;
  std::vector<Node> live;
  live.reserve(kEachSide);
  for (Node i = 0; i < kEachSide; i++) {
    live.push_back(is_wider_than_f32(kTypes[i]) ? graph.round_to(plain(lw_f32), i) : graph.unary(lw_unary_sin, i));
  }
  const auto first_value_of = [&](Node input) { return is_wider_than_f32(kTypes[input]) ? live[input] : input; };
  for (Node i = kEachSide; i < 34; i++) {
    const Node input = i % kEachSide;
    live.push_back(graph.fma(first_value_of(input), first_value_of((i / kEachSide + input) % kEachSide), i));
  }
  Node result = graph.norm(lw_norm_layer, graph.binary(lw_binary_pow, graph.softmax(live.back()), live[0]));
  result = graph.add(graph.reduce(lw_reduce_mean, result), result);
  for (size_t i = 0; graph.nodes.size() < LW_MAX_GRAPH_NODES; i += 2) result = graph.fma(live[i], live[i + 1], result);
  for (Node n = 0; n < kEachSide; n++) graph.outputs.push_back(result - n);
  return call;
}

Tensor ordinary_tensor(lw_format format, const Layout& layout, uint64_t seed) {
  Random random(seed);
  Tensor tensor(format, layout);
  fill_ordinary(random, tensor);
  return tensor;
}

}  // namespace lanewise::test
