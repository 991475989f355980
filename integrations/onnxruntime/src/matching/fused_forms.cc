#include "matching/fused_forms.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "matching/lowering.h"

namespace lanewise_ep {
namespace {

struct Range {
  double low, high;
};
constexpr Range kFlag = {0, 1}, kZero = {0, 0}, kOne = {1, 1}, kCount = {0, 1 << 20}, kWindow = {-1, INT32_MAX};
constexpr Range kAnything = {-HUGE_VAL, HUGE_VAL}, kPositive = {0x1p-100, 0x1p100}, kZeroOrPositive = {0, 0x1p100};

struct Form {
  size_t inputs, outputs;  // Any later ones must be left out.
  std::map<std::string_view, Range> attributes;
};

const Form& form_of(const OnnxNode& node) {
  static const std::map<std::string_view, Form> forms = {
      {"Attention",
       {7,
        3,
        {{"is_causal", kFlag},
         {"kv_num_heads", kCount},
         {"left_window_size", kWindow},
         {"q_num_heads", kCount},
         {"qk_matmul_output_mode", {0, 3}},  // It concerns only the fourth output.
         {"right_window_size", {-1, -1}},
         {"scale", kPositive},
         {"softcap", kZeroOrPositive},
         {"softmax_precision", kFlag}}}},  // 1 is F32.
      {"RotaryEmbedding", {4, 1, {{"interleaved", kFlag}, {"num_heads", kCount}, {"rotary_embedding_dim", kCount}}}},
      {"com.microsoft.GroupQueryAttention",
       {12,
        3,
        {{"causal", kOne},
         {"do_rotary", kFlag},
         {"k_norm_epsilon", kPositive},  // The epsilons concern only later inputs.
         {"kv_num_heads", kCount},
         {"local_window_size", kWindow},
         {"num_heads", kCount},
         {"q_norm_epsilon", kPositive},
         {"qk_norm_epsilon", kPositive},
         {"qk_output", kZero},
         {"rotary_interleaved", kFlag},
         {"scale", kZeroOrPositive},
         {"sliding_window_cache", kZero},
         {"smooth_softmax", {-1, 1}},
         {"softcap", kZeroOrPositive}}}},
      {"com.microsoft.MultiHeadAttention",
       {8,
        3,
        {{"mask_filter_value", kAnything},
         {"num_heads", kCount},
         {"scale", kZeroOrPositive},
         {"unidirectional", kFlag}}}},
      {"com.microsoft.RotaryEmbedding",
       {4,
        1,
        {{"interleaved", kFlag},
         {"is_packed_batching", kZero},
         {"num_heads", kCount},
         {"rotary_embedding_dim", kCount},
         {"scale", kOne}}}},
  };
  return forms.at(node.op);
}

bool has_any_from(const std::vector<ValueId>& values, size_t first) {
  return first < values.size() &&
         std::any_of(values.begin() + first, values.end(), [](ValueId v) { return v != kNone; });
}

bool has_known_attributes(const OnnxNode& node, const Form& form) {
  const auto is_in_range = [&](const auto& attribute) {
    const auto range = form.attributes.find(attribute.first);
    const double value = node.number(attribute.first, NAN);
    return range != form.attributes.end() && value >= range->second.low && value <= range->second.high;
  };
  // The only strings say how a cache is quantized.
  return std::all_of(node.numbers.begin(), node.numbers.end(), is_in_range) &&
         std::all_of(node.strings.begin(), node.strings.end(), [](const auto& text) { return text.second == "NONE"; });
}

// Which optional inputs and outputs must come together.
bool has_usual_tensors(const Graph& graph, const OnnxNode& node) {
  const auto has = [&](size_t index) { return node.input(index) != kNone; };
  const bool has_present = node.output(1) != kNone;
  const auto has_whole_cache = [&](size_t past) {
    return has(past) == has(past + 1) && has_present == (node.output(2) != kNone) && (has_present || !has(past));
  };
  if (node.op == "Attention") {
    const bool has_window = node.number("left_window_size", -1) >= 0;
    return has_whole_cache(4) && !(has(6) && has_present) && (!has_window || node.number("is_causal", 0));
  }
  if (node.op == "com.microsoft.MultiHeadAttention") {
    const auto declared_rank = [&](size_t index) {
      return has(index) ? graph.values[node.input(index)].shape.value_or(Shape{}).size() : 0;
    };
    return has(1) && has(2) && has_whole_cache(6) && declared_rank(4) <= 2;
  }
  if (node.op == "com.microsoft.GroupQueryAttention") {
    const bool rotates = node.number("do_rotary", 0);
    return has(1) == has(2) && has_present && has_whole_cache(3) && has(7) == rotates && has(8) == rotates &&
           (rotates || !has(9)) && node.number("local_window_size", -1) != 0;
  }
  return node.op == "RotaryEmbedding" || !node.number("rotary_embedding_dim", 0) || node.number("num_heads", 0);
}

bool has_one_float_type(const Graph& graph, const OnnxNode& node) {
  const Value& first = graph.values[node.input(0)];
  const auto suits = [&](ValueId id) {
    if (id == kNone) return true;
    const lw_datatype type = graph.values[id].type;
    const bool is_mask = node.op == "Attention" && id == node.input(3);
    return type == first.type || (is_mask ? type == lw_bool : type == lw_s32 || type == lw_s64);
  };
  return first.is_float() && std::all_of(node.inputs.begin(), node.inputs.end(), suits) &&
         std::all_of(node.outputs.begin(), node.outputs.end(), suits);
}

}  // namespace

const char* reason_to_leave_fused_form(const Graph& graph, const OnnxNode& node) {
  const Form& form = form_of(node);
  if (node.opset > kNewestOpset || !has_known_attributes(node, form)) return "Lanewise lacks one of its attributes";
  if (has_any_from(node.inputs, form.inputs) || has_any_from(node.outputs, form.outputs) || node.input(0) == kNone ||
      node.output(0) == kNone || !has_usual_tensors(graph, node)) {
    return "Lanewise lacks one of its inputs or outputs, or their combination";
  }
  return has_one_float_type(graph, node) ? nullptr : "its tensors are not all F32 or all F16";
}

}  // namespace lanewise_ep
