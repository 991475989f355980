#include "matching/lowering.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

#include "matching/builder.h"
#include "matching/operand_shapes.h"

namespace lanewise_ep {
namespace {

// A rule adds the formulas of a node, and returns the one that is its first output.
using Rule = FormulaId (*)(Builder&);

// ---- Elementwise ----

template <lw_unary_kind kKind>
FormulaId unary(Builder& b) {
  return b.unary(kKind, b.input(0));
}

// Also for the operators that take any number of inputs.
template <lw_binary_kind kKind>
FormulaId binary(Builder& b) {
  b.require(!b.node().numbers.count("broadcast"));  // Before opset 7, broadcasting was not NumPy's.
  FormulaId result = b.input(0);
  for (size_t i = 1; i < b.node().inputs.size(); i++) {
    const FormulaId operand = b.input(i);
    if (b.node().opset < 8 && b.node().is({"Sum", "Mean", "Min", "Max"})) require_same_shape(b, result, operand);
    result = b.binary(kKind, result, operand);
  }
  return result;
}

FormulaId mean(Builder& b) {
  const FormulaId sum = binary<lw_binary_add>(b);
  return b.binary(lw_binary_divide, sum, b.constant(b.node().inputs.size()));
}

FormulaId power(Builder& b) {
  const Value& exponent = b.input_value(1);
  if (exponent.shape != Shape{} || (exponent.scalar() != 2 && exponent.scalar() != 3)) return binary<lw_binary_pow>(b);
  const FormulaId x = b.input(0), square = b.unary(lw_unary_square, x);
  return exponent.scalar() == 2 ? square : b.binary(lw_binary_multiply, square, x);
}

FormulaId leaky_relu(Builder& b) {
  lw_unary_params params = {};
  params.leaky_relu = {b.finite_attribute("alpha", 0.01)};
  return b.unary(lw_unary_leaky_relu, b.input(0), params);
}

FormulaId elu_with(Builder& b, double default_alpha) {
  lw_unary_params params = {};
  params.elu = {b.finite_attribute("alpha", default_alpha)};
  return b.unary(lw_unary_elu, b.input(0), params);
}

FormulaId elu(Builder& b) { return elu_with(b, 1); }

FormulaId selu(Builder& b) {
  const FormulaId unscaled = elu_with(b, 1.6732632423543772);
  return b.binary(lw_binary_multiply, unscaled, b.constant(b.finite_attribute("gamma", 1.0507009873554805)));
}

FormulaId hard_sigmoid(Builder& b) {
  lw_unary_params params = {};
  params.hardsigmoid = {b.finite_attribute("alpha", 0.2), b.finite_attribute("beta", 0.5)};
  return b.unary(lw_unary_hardsigmoid, b.input(0), params);
}

// The limits were attributes before opset 11. One that is left out is the largest finite value of the type, which thus
// replaces an infinity. The runtime ignores a limit that is NaN, whereas Lanewise's minimum and maximum pass NaN on.
FormulaId clip_limit(Builder& b, size_t index, const char* attribute, float sign) {
  const float none = sign * std::numeric_limits<float>::infinity();
  const auto constant = [&](float limit) { return b.constant(std::isnan(limit) ? none : limit); };
  if (!b.has_input(index)) {
    constexpr float kLargestF16 = 65504;
    const bool is_f16 = b.input_value(0).type == lw_f16 && b.node().opset >= 12;  // Earlier ones run in F32.
    return constant(b.node().number(attribute, sign * (is_f16 ? kLargestF16 : std::numeric_limits<float>::max())));
  }
  b.require(b.input_value(index).shape == Shape{});
  if (const std::optional<double> limit = b.input_value(index).scalar()) return constant(*limit);
  const FormulaId limit = b.input(index), is_number = b.binary(lw_binary_equal, limit, limit);
  b.require_shape(limit, "a limit of Clip is no scalar", [](const Shape& shape) { return shape.empty(); });
  return b.select(is_number, limit, b.constant(none));
}

FormulaId clip(Builder& b) {
  const FormulaId x = b.input(0), low = clip_limit(b, 1, "min", -1), high = clip_limit(b, 2, "max", +1);
  if (b.formula(low).node.kind == lw_node_constant && b.formula(high).node.kind == lw_node_constant) {
    lw_unary_params params = {};
    params.clamp = {b.formula(low).node.params.constant, b.formula(high).node.params.constant};
    if (params.clamp.min <= params.clamp.max) return b.unary(lw_unary_clamp, x, params);
  }
  return b.binary(lw_binary_minimum, b.binary(lw_binary_maximum, x, low), high);
}

// x * sigmoid(alpha * x)
FormulaId swish_with(Builder& b, double default_alpha) {
  const float alpha = b.finite_attribute("alpha", default_alpha);
  const FormulaId x = b.input(0);
  if (alpha == 1) return b.unary(lw_unary_silu, x);
  return b.binary(lw_binary_multiply, b.unary(lw_unary_sigmoid, b.binary(lw_binary_multiply, x, b.constant(alpha))), x);
}

FormulaId swish(Builder& b) { return swish_with(b, 1); }
FormulaId quick_gelu(Builder& b) { return swish_with(b, 1.702); }

FormulaId plus_bias(Builder& b, FormulaId x, size_t index) {
  if (!b.has_input(index)) return x;
  const FormulaId bias = b.input(index);
  require_one_per_column(b, x, bias);
  return b.binary(lw_binary_add, x, bias);
}

template <lw_unary_kind kKind>
FormulaId bias_then(Builder& b) {
  const FormulaId x = b.input(0);
  b.require_shape(x, "this Gelu takes no scalar", [](const Shape& shape) { return !shape.empty(); });
  return b.unary(kKind, plus_bias(b, x, 1));
}

FormulaId gelu(Builder& b) {
  const auto found = b.node().strings.find("approximate");
  const std::string_view approximation = found == b.node().strings.end() ? "none" : std::string_view(found->second);
  b.require(approximation == "none" || approximation == "tanh");
  return b.unary(approximation == "tanh" ? lw_unary_gelu_tanh : lw_unary_gelu, b.input(0));
}

FormulaId affine(Builder& b) {
  const FormulaId x = b.input(0), scale = b.input(1);
  return b.fma(x, scale, b.input(2));
}

FormulaId rotary(Builder& b) {
  Formula formula;
  formula.node = make_node(lw_node_fma);
  for (size_t i = 0; i < 3; i++) formula.operands.push_back(b.tensor(i, {b.input_value(i).type, 0, 0}));
  formula.rotary = Rotary{};
  if (b.node().numbers.count("split")) formula.rotary->split = b.node().integer("split", 0);
  return b.add(std::move(formula));
}

// ---- Truth values, which are 0 and 1 ----

FormulaId is_nan(Builder& b) {
  const FormulaId x = b.input(0);
  return b.binary(lw_binary_not_equal, x, x);
}

FormulaId logical_not(Builder& b) {
  const FormulaId x = b.input(0);
  return b.binary(lw_binary_equal, x, b.constant(0));
}

FormulaId where(Builder& b) {
  const FormulaId condition = b.input(0), if_true = b.input(1);
  return b.select(condition, if_true, b.input(2));
}

// Exporters guard a softmax with Where(IsNaN(x), 0, x). LW_FLAG_ZERO_MASKED_ROWS cannot stand in for that, as it only
// zeroes rows of -inf. A row that holds NaN or +inf would stay NaN.
FormulaId guarded_softmax(Builder& b) {
  const FormulaId x = b.input(0), is_number = b.binary(lw_binary_equal, x, x);
  return b.select(is_number, x, b.constant(0));
}

// ---- Casts ----

// Inside a group, QuantizeLinear's result is a quotient that is only rounded when it is stored (see quantize). A Cast
// would read it unrounded, so a Cast of that result is not claimed.
FormulaId cast(Builder& b) {
  const lw_datatype from = b.input_value(0).type, to = b.output_value().type;
  const bool is_integer = from >= lw_s8 && from <= lw_u64;
  b.require(b.graph().producer(b.node().input(0)).op != "QuantizeLinear");
  FormulaId x = is_integer ? b.tensor(0, {from, 0, 0}) : b.input(0);
  // F32 cannot hold every wide integer. A fused graph must be told that rounding one is meant, as it is in a Cast.
  if (is_integer && lw_datatype_bits(from) >= 32) x = b.round_to({lw_f32, 0, 0}, x);
  if (to == lw_bool) return b.binary(lw_binary_not_equal, x, b.constant(0));
  return to == lw_f16 ? b.round_to({lw_f16, 0, 0}, x) : x;
}

// Lanewise's quantized formats stand for 8-bit codes with one scale and one zero point, known beforehand.
lw_format quantized_format(Builder& b, const Value& codes) {
  const double scale = b.input_value(1).scalar().value_or(0);
  const std::optional<double> zero_point = b.has_input(2) ? b.input_value(2).scalar() : 0;
  b.require((codes.type == lw_s8 || codes.type == lw_u8) && b.input_value(1).type == lw_f32);
  b.require(scale >= 0x1p-126 && scale <= 0x1p126 && zero_point && !b.node().number("precision", 0));
  for (size_t index = 1; index <= 2; index++) {  // Any other shape means a scale for each channel or block.
    b.require(!b.has_input(index) || b.input_value(index).shape == Shape{} || b.input_value(index).shape == Shape{1});
  }
  b.require(!b.node().number("block_size", 0));
  if (!b.is_valid()) return {};
  return {codes.type == lw_s8 ? lw_qs8 : lw_qu8, static_cast<float>(scale), static_cast<int32_t>(*zero_point)};
}

// ONNX divides by the scale, whereas a store to a quantized format multiplies by its reciprocal, which can round to
// another code. So this divides, and stores with a scale of 1, which only rounds, adds the zero point and saturates.
FormulaId quantize(Builder& b) {
  const lw_format format = quantized_format(b, b.output_value());
  b.require(b.input_value(0).type == lw_f32);
  const FormulaId x = b.input(0), quotient = b.binary(lw_binary_divide, x, b.constant(format.scale));
  b.formula(quotient).format = {format.datatype, 1, format.zero_point};
  return quotient;
}

FormulaId dequantize(Builder& b) {
  const lw_format format = quantized_format(b, b.input_value(0));
  const FormulaId source = b.tensor(0, format);
  if (!b.formula(source).is_computed()) return source;

  const lw_format rounding = b.formula(source).format;  // The source is a QuantizeLinear's quotient.
  FormulaId centred = b.round_to(rounding, source);
  if (const int32_t shift = rounding.zero_point - format.zero_point) {
    centred = b.binary(lw_binary_add, centred, b.constant(shift));
  }
  return b.binary(lw_binary_multiply, centred, b.constant(format.scale));
}

// ---- Rows ----

// Before opset 13, a row was the axis and all later ones.
template <uint32_t kFlags>
FormulaId softmax(Builder& b) {
  const bool is_old = b.node().opset < 13;
  const int64_t axis = b.node().integer("axis", is_old ? 1 : -1);
  lw_node node = make_node(lw_node_softmax, kFlags);
  node.params.input_multiplier = 1;
  return b.add(node, {b.input(0)}, Axes{axis, is_old ? -1 : axis});
}

template <lw_reduce_kind kKind, lw_unary_kind kFirst = lw_unary_convert>
FormulaId reduce(Builder& b) {
  const std::optional<Axes> axes = b.graph().reduced_axes(b.node());
  b.require(axes && b.input_value(0).is_float());
  const FormulaId x = kFirst == lw_unary_convert ? b.input(0) : b.unary(kFirst, b.input(0));
  const FormulaId result = b.reduce(kKind, x, axes.value_or(kAllAxes));
  b.formula(result).drops_row = !b.node().number("keepdims", 1);
  return result;
}

FormulaId reduce_l2(Builder& b) { return b.unary(lw_unary_sqrt, reduce<lw_reduce_sum, lw_unary_square>(b)); }

template <lw_norm_kind kKind>
FormulaId folded_norm(Builder& b) {
  const std::vector<double>& axes = b.node().numbers.at("axes");
  return b.norm(kKind, b.input(0), {int64_t(axes[0]), int64_t(axes[1])}, b.finite_attribute("epsilon", 0));
}

// The scale is the input at scale_index, and a layer norm may have a shift after it.
template <typename Requirement>
FormulaId scale_and_shift(Builder& b, lw_norm_kind kind, FormulaId x, size_t scale_index, Requirement require) {
  const FormulaId scale = b.input(scale_index);
  require(b, x, scale);
  if (kind != lw_norm_layer || !b.has_input(scale_index + 1)) return b.binary(lw_binary_multiply, x, scale);
  const FormulaId shift = b.input(scale_index + 1);
  require(b, x, shift);
  return b.fma(x, scale, shift);
}

// Layer norm may also give the mean and the inverse deviation. RMS norm, in the runtime's form, only the latter.
template <lw_norm_kind kKind>
FormulaId normalization(Builder& b) {
  const Axes row = {b.node().integer("axis", -1), -1};
  const float epsilon = b.finite_attribute("epsilon", 1e-5);
  const FormulaId x = b.input(0);
  if (b.node().outputs.size() > 1) {
    FormulaId centred = x;
    if (kKind == lw_norm_layer) {
      const FormulaId average = b.reduce(lw_reduce_mean, x, row);
      b.define_output(1, average);
      centred = b.binary(lw_binary_subtract, x, average);
    }
    const FormulaId variance = b.reduce(lw_reduce_mean, b.unary(lw_unary_square, centred), row);
    const FormulaId inverse = b.unary(lw_unary_rsqrt, b.binary(lw_binary_add, variance, b.constant(epsilon)));
    b.define_output(kKind == lw_norm_layer ? 2 : 1, inverse);
  }
  return scale_and_shift(b, kKind, b.norm(kKind, x, row, epsilon), 1, require_norm_weight);
}

// The inputs are x, skip, scale, a shift for layer norm only, and a bias. The fourth output is x + skip + bias.
template <lw_norm_kind kKind>
FormulaId skip_normalization(Builder& b) {
  b.require(!b.has_output(1) && !b.has_output(2));
  const FormulaId x = b.input(0), skip = b.input(1);
  require_skip(b, x, skip);
  const FormulaId sum = plus_bias(b, b.binary(lw_binary_add, x, skip), kKind == lw_norm_layer ? 4 : 3);
  b.define_output(3, sum);
  const FormulaId normal = b.norm(kKind, sum, {-1, -1}, b.finite_attribute("epsilon", 1e-12));
  return scale_and_shift(b, kKind, normal, 2, require_one_per_column);
}

// The scale and shift are vectors that apply along axis 1. The loop arranges that by the strides with which it loads
// them, so they must be in memory, and not computed by a node.
FormulaId instance_normalization(Builder& b) {
  b.require(b.input_value(1).producer == kNone && b.input_value(2).producer == kNone);
  const FormulaId normal = b.norm(lw_norm_layer, b.input(0), {2, -1}, b.finite_attribute("epsilon", 1e-5));
  const lw_format format = {b.input_value(0).type, 0, 0};
  const FormulaId scale = b.tensor(1, format, normal);
  return b.fma(normal, scale, b.tensor(2, format, normal));
}

// ---- The operators ----

Rule rule_for(const OnnxNode& node) {
  static const std::unordered_map<std::string_view, Rule> rules = {
      {"Abs", unary<lw_unary_abs>},
      {"Add", binary<lw_binary_add>},
      {"And", binary<lw_binary_logical_and>},
      {"Cast", cast},
      {"Ceil", unary<lw_unary_ceil>},
      {"Clip", clip},
      {"Cos", unary<lw_unary_cos>},
      {"DequantizeLinear", dequantize},
      {"Div", binary<lw_binary_divide>},
      {"Elu", elu},
      {"Equal", binary<lw_binary_equal>},
      {"Erf", unary<lw_unary_erf>},
      {"Exp", unary<lw_unary_exp>},
      {"Floor", unary<lw_unary_floor>},
      {"Gelu", gelu},
      {"Greater", binary<lw_binary_greater>},
      {"GreaterOrEqual", binary<lw_binary_greater_equal>},
      {"HardSigmoid", hard_sigmoid},
      {"HardSwish", unary<lw_unary_hardswish>},
      {"InstanceNormalization", instance_normalization},
      {"IsNaN", is_nan},
      {"LayerNormalization", normalization<lw_norm_layer>},
      {"LeakyRelu", leaky_relu},
      {"Less", binary<lw_binary_less>},
      {"LessOrEqual", binary<lw_binary_less_equal>},
      {"Log", unary<lw_unary_log>},
      {"LogSoftmax", softmax<LW_FLAG_LOG_SOFTMAX>},
      {"Max", binary<lw_binary_maximum>},
      {"Mean", mean},
      {"Min", binary<lw_binary_minimum>},
      {"Mish", unary<lw_unary_mish>},
      {"Mul", binary<lw_binary_multiply>},
      {"Neg", unary<lw_unary_negate>},
      {"Not", logical_not},
      {"Or", binary<lw_binary_logical_or>},
      {"PRelu", binary<lw_binary_prelu>},
      {"Pow", power},
      {"QuantizeLinear", quantize},
      {"RMSNormalization", normalization<lw_norm_rms>},
      {"Reciprocal", unary<lw_unary_reciprocal>},
      {"ReduceL1", reduce<lw_reduce_sum, lw_unary_abs>},
      {"ReduceL2", reduce_l2},
      {"ReduceMax", reduce<lw_reduce_max>},
      {"ReduceMean", reduce<lw_reduce_mean>},
      {"ReduceMin", reduce<lw_reduce_min>},
      {"ReduceSum", reduce<lw_reduce_sum>},
      {"ReduceSumSquare", reduce<lw_reduce_sum, lw_unary_square>},
      {"Relu", unary<lw_unary_relu>},
      {"Round", unary<lw_unary_round>},
      {"Selu", selu},
      {"Sigmoid", unary<lw_unary_sigmoid>},
      {"Sign", unary<lw_unary_sign>},
      {"Sin", unary<lw_unary_sin>},
      {"Softmax", softmax<0>},
      {"Softplus", unary<lw_unary_softplus>},
      {"Sqrt", unary<lw_unary_sqrt>},
      {"Sub", binary<lw_binary_subtract>},
      {"Sum", binary<lw_binary_add>},
      {"Swish", swish},
      {"Tanh", unary<lw_unary_tanh>},
      {"Where", where},
      {"Xor", binary<lw_binary_logical_xor>},

      // The runtime's own fused forms, as in a model that it has optimised and saved.
      {"SimplifiedLayerNormalization", normalization<lw_norm_rms>},
      {"com.microsoft.BiasGelu", bias_then<lw_unary_gelu>},
      {"com.microsoft.FastGelu", bias_then<lw_unary_gelu_tanh>},
      {"com.microsoft.Gelu", unary<lw_unary_gelu>},
      {"com.microsoft.QuickGelu", quick_gelu},
      {"com.microsoft.SkipLayerNormalization", skip_normalization<lw_norm_layer>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization<lw_norm_rms>},

      // What folding.h makes.
      {"lanewise.Affine", affine},
      {"lanewise.Gelu", unary<lw_unary_gelu>},
      {"lanewise.GeluTanh", unary<lw_unary_gelu_tanh>},
      {"lanewise.GuardedSoftmax", guarded_softmax},
      {"lanewise.LayerNorm", folded_norm<lw_norm_layer>},
      {"lanewise.RmsNorm", folded_norm<lw_norm_rms>},
      {"lanewise.Rotary", rotary},
      {"lanewise.Silu", unary<lw_unary_silu>},
  };
  const auto found = rules.find(node.op);
  return found == rules.end() || node.opset > kNewestOpset ? nullptr : found->second;
}

bool append(Builder& builder, OnnxNodeId node) {
  builder.start(node);
  const Rule rule = rule_for(builder.node());
  if (!rule || !builder.has_input(0) || !builder.has_output(0)) return false;
  require_bounds_of_pattern(builder);
  builder.define_output(0, rule(builder));
  return builder.is_valid();
}

}  // namespace

bool can_lower(const Graph& graph, OnnxNodeId node) {
  Builder builder(graph);
  return append(builder, node);
}

Lowered lower(const Graph& graph, const std::vector<OnnxNodeId>& nodes) {
  Builder builder(graph);
  std::vector<ValueId> outputs;
  for (const OnnxNodeId node : nodes) {
    if (!append(builder, node)) throw std::invalid_argument("there is no rule for this " + graph.nodes[node].op);
    for (const ValueId output : graph.nodes[node].outputs) {
      if (graph.escapes(output, nodes)) outputs.push_back(output);
    }
  }
  return std::move(builder).finish(std::move(outputs));
}

}  // namespace lanewise_ep
