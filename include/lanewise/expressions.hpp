// The functions and operators of a graph's values. Each call adds one node to the graph, exactly as written: nothing
// is contracted or simplified. Include lanewise.hpp, not this file.
#ifndef LANEWISE_EXPRESSIONS_HPP_
#define LANEWISE_EXPRESSIONS_HPP_

#include <type_traits>

#include "fused.hpp"

namespace lw {

// The result of a function whose operands are values or numbers. At least one must be a value, to say which graph.
template <class... Operands>
using ValueOf = std::enable_if_t<(std::is_same_v<Operands, Value> || ...) &&
                                     ((std::is_same_v<Operands, Value> || std::is_arithmetic_v<Operands>) && ...),
                                 Value>;

namespace detail {

template <class First, class... Rest>
Graph& graph_of(First first, Rest... rest) {
  if constexpr (std::is_same_v<First, Value>) {
    return first.graph();
  } else {
    return graph_of(rest...);
  }
}

template <class Operand>
Value value_in(Graph& graph, Operand operand) {
  if constexpr (std::is_same_v<Operand, Value>) {
    return operand;
  } else {
    return graph.constant(static_cast<float>(operand));
  }
}

inline lw_node node_of(lw_node_kind kind, int32_t function = 0) { return {kind, function, 0, 0, 0, {}}; }

template <class... Operands>
Value add_node(const lw_node& node, Operands... operands) {
  Graph& graph = graph_of(operands...);
  return graph.add(node, value_in(graph, operands)...);
}

}  // namespace detail

// ---- Unary ----

inline Value unary(const Function& function, Value x) {
  lw_node node = detail::node_of(lw_node_unary, function.kind);
  node.params.unary = function.params.value_or(lw_unary_params{});
  return detail::add_node(node, x);
}

inline Value operator-(Value x) { return unary(lw_unary_negate, x); }
inline Value abs(Value x) { return unary(lw_unary_abs, x); }
inline Value sign(Value x) { return unary(lw_unary_sign, x); }
inline Value square(Value x) { return unary(lw_unary_square, x); }
inline Value round(Value x) { return unary(lw_unary_round, x); }
inline Value ceil(Value x) { return unary(lw_unary_ceil, x); }
inline Value floor(Value x) { return unary(lw_unary_floor, x); }
inline Value trunc(Value x) { return unary(lw_unary_trunc, x); }
inline Value relu(Value x) { return unary(lw_unary_relu, x); }
inline Value hardswish(Value x) { return unary(lw_unary_hardswish, x); }
inline Value reciprocal(Value x) { return unary(lw_unary_reciprocal, x); }
inline Value sqrt(Value x) { return unary(lw_unary_sqrt, x); }
inline Value rsqrt(Value x) { return unary(lw_unary_rsqrt, x); }
inline Value exp(Value x) { return unary(lw_unary_exp, x); }
inline Value expm1(Value x) { return unary(lw_unary_expm1, x); }
inline Value log(Value x) { return unary(lw_unary_log, x); }
inline Value log1p(Value x) { return unary(lw_unary_log1p, x); }
inline Value sin(Value x) { return unary(lw_unary_sin, x); }
inline Value cos(Value x) { return unary(lw_unary_cos, x); }
inline Value erf(Value x) { return unary(lw_unary_erf, x); }
inline Value sigmoid(Value x) { return unary(lw_unary_sigmoid, x); }
inline Value tanh(Value x) { return unary(lw_unary_tanh, x); }
inline Value gelu(Value x) { return unary(lw_unary_gelu, x); }
inline Value gelu_tanh(Value x) { return unary(lw_unary_gelu_tanh, x); }
inline Value silu(Value x) { return unary(lw_unary_silu, x); }
inline Value softplus(Value x) { return unary(lw_unary_softplus, x); }
inline Value mish(Value x) { return unary(lw_unary_mish, x); }
inline Value clamp(Value x, float min, float max) { return unary(clamp(min, max), x); }
inline Value leaky_relu(Value x, float negative_slope) { return unary(leaky_relu(negative_slope), x); }
inline Value hardsigmoid(Value x, float alpha, float beta) { return unary(hardsigmoid(alpha, beta), x); }
inline Value elu(Value x, float alpha) { return unary(elu(alpha), x); }

// x as it would be after a store in this format and a load.
inline Value round_to(Value x, Format format) {
  lw_node node = detail::node_of(lw_node_round_to);
  node.params.format = format;
  return detail::add_node(node, x);
}

// ---- Binary ----

template <class A, class B>
ValueOf<A, B> binary(lw_binary_kind kind, A a, B b) {
  return detail::add_node(detail::node_of(lw_node_binary, kind), a, b);
}

template <class A, class B>
ValueOf<A, B> operator+(A a, B b) {
  return binary(lw_binary_add, a, b);
}
template <class A, class B>
ValueOf<A, B> operator-(A a, B b) {
  return binary(lw_binary_subtract, a, b);
}
template <class A, class B>
ValueOf<A, B> operator*(A a, B b) {
  return binary(lw_binary_multiply, a, b);
}
template <class A, class B>
ValueOf<A, B> operator/(A a, B b) {
  return binary(lw_binary_divide, a, b);
}
template <class A, class B>
ValueOf<A, B> minimum(A a, B b) {
  return binary(lw_binary_minimum, a, b);
}
template <class A, class B>
ValueOf<A, B> maximum(A a, B b) {
  return binary(lw_binary_maximum, a, b);
}
template <class A, class B>
ValueOf<A, B> squared_difference(A a, B b) {
  return binary(lw_binary_squared_difference, a, b);
}
template <class A, class B>
ValueOf<A, B> copysign(A a, B b) {
  return binary(lw_binary_copysign, a, b);
}
template <class A, class B>
ValueOf<A, B> prelu(A a, B b) {
  return binary(lw_binary_prelu, a, b);
}
template <class A, class B>
ValueOf<A, B> swiglu(A a, B b) {
  return binary(lw_binary_swiglu, a, b);
}
template <class A, class B>
ValueOf<A, B> geglu(A a, B b) {
  return binary(lw_binary_geglu, a, b);
}
template <class A, class B>
ValueOf<A, B> geglu_tanh(A a, B b) {
  return binary(lw_binary_geglu_tanh, a, b);
}
template <class A, class B>
ValueOf<A, B> pow(A a, B b) {
  return binary(lw_binary_pow, a, b);
}

// These give 1 for true and 0 for false.
template <class A, class B>
ValueOf<A, B> operator==(A a, B b) {
  return binary(lw_binary_equal, a, b);
}
template <class A, class B>
ValueOf<A, B> operator!=(A a, B b) {
  return binary(lw_binary_not_equal, a, b);
}
template <class A, class B>
ValueOf<A, B> operator<(A a, B b) {
  return binary(lw_binary_less, a, b);
}
template <class A, class B>
ValueOf<A, B> operator<=(A a, B b) {
  return binary(lw_binary_less_equal, a, b);
}
template <class A, class B>
ValueOf<A, B> operator>(A a, B b) {
  return binary(lw_binary_greater, a, b);
}
template <class A, class B>
ValueOf<A, B> operator>=(A a, B b) {
  return binary(lw_binary_greater_equal, a, b);
}
template <class A, class B>
ValueOf<A, B> logical_and(A a, B b) {
  return binary(lw_binary_logical_and, a, b);
}
template <class A, class B>
ValueOf<A, B> logical_or(A a, B b) {
  return binary(lw_binary_logical_or, a, b);
}
template <class A, class B>
ValueOf<A, B> logical_xor(A a, B b) {
  return binary(lw_binary_logical_xor, a, b);
}

// ---- Three operands ----

// a * b + c, rounded once.
template <class A, class B, class C>
ValueOf<A, B, C> fma(A a, B b, C c) {
  return detail::add_node(detail::node_of(lw_node_fma), a, b, c);
}

// condition != 0 ? a : b
template <class Condition, class A, class B>
ValueOf<Condition, A, B> select(Condition condition, A a, B b) {
  return detail::add_node(detail::node_of(lw_node_select), condition, a, b);
}

// ---- Along the last axis ----

// The axis keeps size 1, so the result broadcasts against x.
inline Value reduce(lw_reduce_kind kind, Value x) { return detail::add_node(detail::node_of(lw_node_reduce, kind), x); }
inline Value sum(Value x) { return reduce(lw_reduce_sum, x); }
inline Value mean(Value x) { return reduce(lw_reduce_mean, x); }
inline Value min(Value x) { return reduce(lw_reduce_min, x); }
inline Value max(Value x) { return reduce(lw_reduce_max, x); }

inline Value softmax(Value x, float input_multiplier = 1, uint32_t flags = 0) {
  lw_node node = detail::node_of(lw_node_softmax, static_cast<int32_t>(flags));
  node.params.input_multiplier = input_multiplier;
  return detail::add_node(node, x);
}

// With a weight and a bias, the norm operator's bits are those of fma(norm(...), weight, bias).
inline Value norm(lw_norm_kind kind, Value x, float epsilon) {
  lw_node node = detail::node_of(lw_node_norm, kind);
  node.params.epsilon = epsilon;
  return detail::add_node(node, x);
}
inline Value layer_norm(Value x, float epsilon) { return norm(lw_norm_layer, x, epsilon); }
inline Value rms_norm(Value x, float epsilon) { return norm(lw_norm_rms, x, epsilon); }

}  // namespace lw

#endif  // LANEWISE_EXPRESSIONS_HPP_
