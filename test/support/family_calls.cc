#include "test/support/family_calls.h"

#include <array>

namespace lanewise::test {
namespace {

template <typename T>
const T* or_null(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

const char* or_unknown(const char* name) { return name != nullptr ? name : "unknown"; }

template <typename... Parts>
std::string joined(const Parts&... parts) {
  return (testing::Message() << ... << parts).GetString();
}

std::string range_text(const std::optional<lw_range>& range) {
  return range ? joined(", range [", range->min, ", ", range->max, "]") : "";
}

}  // namespace

UnaryCall::UnaryCall(const UnaryFunction& unary_function, const Tensor& input, const Tensor& output)
    : NdCall("unary", {input}, {output}), function(unary_function) {}
UnaryCall::UnaryCall(lw_unary_kind kind, const Tensor& input, const Tensor& output)
    : UnaryCall(UnaryFunction(kind), input, output) {}
lw_status UnaryCall::create(const Arguments& given, lw_operator_t* op_out) const {
  return lw_create_unary_nd(function.kind, function.params_or_null(), given.format(0), given.format(1), or_null(range),
                            flags, op_out);
}
lw_status UnaryCall::reshape(const Arguments& given, lw_operator_t op) const {
  return lw_reshape_unary_nd(op, given.layout(0), given.layout(1));
}
lw_status UnaryCall::setup(const Arguments& given, lw_operator_t op) const {
  return lw_setup_unary_nd(op, given.data(0), given.data(1));
}
lw_status UnaryCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  return lw_run_unary_nd(function.kind, function.params_or_null(), given.tensor(0), given.tensor(1), or_null(range),
                         flags, executor);
}
std::string UnaryCall::parameters() const { return or_unknown(function.name()) + range_text(range); }

BinaryCall::BinaryCall(lw_binary_kind binary_kind, const Tensor& a, const Tensor& b, const Tensor& output)
    : NdCall("binary", {a, b}, {output}), kind(binary_kind) {}
lw_status BinaryCall::create(const Arguments& given, lw_operator_t* op_out) const {
  return lw_create_binary_nd(kind, or_null(alpha), given.format(0), given.format(1), given.format(2), or_null(range),
                             flags, op_out);
}
lw_status BinaryCall::reshape(const Arguments& given, lw_operator_t op) const {
  return lw_reshape_binary_nd(op, given.layout(0), given.layout(1), given.layout(2));
}
lw_status BinaryCall::setup(const Arguments& given, lw_operator_t op) const {
  return lw_setup_binary_nd(op, given.data(0), given.data(1), given.data(2));
}
lw_status BinaryCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  return lw_run_binary_nd(kind, or_null(alpha), given.tensor(0), given.tensor(1), given.tensor(2), or_null(range),
                          flags, executor);
}
const char* BinaryCall::name_of_tensor(size_t i) const { return std::array{"a", "b", "output"}.at(i); }
std::string BinaryCall::parameters() const {
  std::string text = or_unknown(lw_binary_name(kind)) + range_text(range);
  if (!alpha) return text;
  return joined(text, ", alpha {", or_unknown(lw_datatype_name(alpha->datatype)), ", ", alpha->real, ", ",
                alpha->imaginary, ", ", alpha->integer, "}");
}

SelectCall::SelectCall(const Tensor& condition, const Tensor& a, const Tensor& b, const Tensor& output)
    : NdCall("select", {condition, a, b}, {output}) {}
lw_status SelectCall::create(const Arguments& given, lw_operator_t* op_out) const {
  return lw_create_select_nd(given.format(3).datatype, flags, op_out);
}
lw_status SelectCall::reshape(const Arguments& given, lw_operator_t op) const {
  return lw_reshape_select_nd(op, given.layout(0), given.layout(1), given.layout(2), given.layout(3));
}
lw_status SelectCall::setup(const Arguments& given, lw_operator_t op) const {
  return lw_setup_select_nd(op, given.data(0), given.data(1), given.data(2), given.data(3));
}
lw_status SelectCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  return lw_run_select_nd(given.tensor(0), given.tensor(1), given.tensor(2), given.tensor(3), flags, executor);
}
const char* SelectCall::name_of_tensor(size_t i) const { return std::array{"condition", "a", "b", "output"}.at(i); }

ReduceCall::ReduceCall(lw_reduce_kind reduce_kind, const Tensor& input, const Tensor& output)
    : NdCall("reduce", {input}, {output}), kind(reduce_kind) {}
lw_status ReduceCall::create(const Arguments& given, lw_operator_t* op_out) const {
  return lw_create_reduce_nd(kind, given.format(0), given.format(1), flags, op_out);
}
lw_status ReduceCall::reshape(const Arguments& given, lw_operator_t op) const {
  return lw_reshape_reduce_nd(op, given.layout(0), given.layout(1));
}
lw_status ReduceCall::setup(const Arguments& given, lw_operator_t op) const {
  return lw_setup_reduce_nd(op, given.data(0), given.data(1));
}
lw_status ReduceCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  return lw_run_reduce_nd(kind, given.tensor(0), given.tensor(1), flags, executor);
}
std::string ReduceCall::parameters() const { return or_unknown(lw_reduce_name(kind)); }

SoftmaxCall::SoftmaxCall(const Tensor& input, int row_axis, const Tensor& output)
    : NdCall("softmax", {input}, {output}), axis(row_axis) {}
lw_status SoftmaxCall::create(const Arguments& given, lw_operator_t* op_out) const {
  return lw_create_softmax_nd(given.format(0), given.format(1), multiplier, flags, op_out);
}
lw_status SoftmaxCall::reshape(const Arguments& given, lw_operator_t op) const {
  return lw_reshape_softmax_nd(op, given.layout(0), axis, given.layout(1));
}
lw_status SoftmaxCall::setup(const Arguments& given, lw_operator_t op) const {
  return lw_setup_softmax_nd(op, given.data(0), given.data(1));
}
lw_status SoftmaxCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  return lw_run_softmax_nd(given.tensor(0), axis, given.tensor(1), multiplier, flags, executor);
}
std::string SoftmaxCall::parameters() const { return joined("axis ", axis, ", multiplier ", multiplier); }

NormCall::NormCall(lw_norm_kind norm_kind, const Tensor& input, int first_axis, const Tensor& output)
    : NdCall("norm", {input, no_tensor(), no_tensor()}, {output, no_tensor(), no_tensor()}),
      kind(norm_kind),
      axis(first_axis) {}
lw_status NormCall::create(const Arguments& given, lw_operator_t* op_out) const {
  return lw_create_norm_nd(kind, given.format(0), given.format(kWeight).datatype, given.format(3), epsilon, flags,
                           op_out);
}
lw_status NormCall::reshape(const Arguments& given, lw_operator_t op) const {
  return lw_reshape_norm_nd(op, given.layout(0), axis, given.layout(3));
}
lw_status NormCall::setup(const Arguments& given, lw_operator_t op) const {
  return lw_setup_norm_nd(op, given.data(0), given.data(kWeight), given.data(kBias), given.data(3),
                          static_cast<float*>(given.data(4)), static_cast<float*>(given.data(5)));
}
lw_status NormCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  return lw_run_norm_nd(kind, given.tensor(0), axis, given.format(kWeight).datatype, given.data(kWeight),
                        given.data(kBias), given.tensor(3), static_cast<float*>(given.data(4)),
                        static_cast<float*>(given.data(5)), epsilon, flags, executor);
}
const char* NormCall::name_of_tensor(size_t i) const { return i % 3 == 0 ? NdCall::name_of_tensor(i) : nullptr; }
std::string NormCall::parameters() const {
  return joined(kind == lw_norm_layer ? "layer" : "rms", ", axis ", axis, ", epsilon ", epsilon);
}

AttentionCall::AttentionCall(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& output)
    : NdCall("attention", {query, key, value}, {output, no_tensor()}) {
  inputs.resize(kOutput, outputs[1]);
}
lw_attention_extras AttentionCall::extras_of(const Arguments& given) {
  return {static_cast<const int32_t*>(given.data(kKeyCounts)),
          static_cast<const int32_t*>(given.data(kPositions)),
          static_cast<const float*>(given.data(kSinks)),
          static_cast<const float*>(given.data(kKeyScales)),
          static_cast<const float*>(given.data(kValueScales)),
          static_cast<const int8_t*>(given.data(kKeyZeroPoints)),
          static_cast<const int8_t*>(given.data(kValueZeroPoints)),
          static_cast<float*>(given.data(kLogSums))};
}
lw_status AttentionCall::create(const Arguments& given, lw_operator_t* op_out) const {
  return lw_create_attention_nd(&params, given.format(kQuery).datatype, given.format(kKey).datatype,
                                has(kMask) ? given.format(kMask).datatype : lw_datatype_undefined,
                                given.format(kOutput).datatype, flags, op_out);
}
lw_status AttentionCall::reshape(const Arguments& given, lw_operator_t op) const {
  return lw_reshape_attention_nd(op, given.layout(kQuery), given.layout(kKey), given.layout(kValue),
                                 has(kMask) ? given.layout(kMask) : nullptr,
                                 has(kKeyScales) ? given.layout(kKeyScales) : nullptr, given.layout(kOutput));
}
lw_status AttentionCall::setup(const Arguments& given, lw_operator_t op) const {
  const lw_attention_extras extras = extras_of(given);
  return lw_setup_attention_nd(op, given.data(kQuery), given.data(kKey), given.data(kValue), given.data(kMask), &extras,
                               given.data(kOutput));
}
lw_status AttentionCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  const lw_attention_extras extras = extras_of(given);
  return lw_run_attention_nd(&params, given.tensor(kQuery), given.tensor(kKey), given.tensor(kValue),
                             has(kMask) ? given.tensor(kMask) : nullptr,
                             has(kKeyScales) ? given.layout(kKeyScales) : nullptr, &extras, given.tensor(kOutput),
                             flags, executor);
}
const char* AttentionCall::name_of_tensor(size_t i) const {
  constexpr const char* kRequiredInputs[] = {"query", "key", "value"};
  if (i < kMask) return kRequiredInputs[i];
  return i == kOutput ? "output" : nullptr;
}
std::string AttentionCall::parameters() const {
  return joined("scale ", params.scale, ", softcap ", params.softcap, ", window ", params.window);
}

QuantizerCall::QuantizerCall(const Quantizer& call_quantizer, const Operands& operands)
    : NdCall(name_of(call_quantizer.direction), {operands.input}, {}), quantizer(call_quantizer) {
  std::vector<Tensor>& side = quantizer.direction == Direction::kDynamic ? outputs : inputs;
  side.push_back(operands.scales);
  side.push_back(operands.zero_points ? *operands.zero_points : no_tensor());
  outputs.push_back(operands.output);
  flags = quantizer.flags;
}
lw_status QuantizerCall::create(const Arguments& given, lw_operator_t* op_out) const {
  Quantizer flagged = quantizer;
  flagged.flags = flags;
  return test::create(flagged, given.format(0).datatype, given.format(3).datatype, op_out);
}
lw_status QuantizerCall::reshape(const Arguments& given, lw_operator_t op) const {
  return test::reshape(quantizer.direction, op, given.layout(0), given.layout(1), given.layout(3));
}
lw_status QuantizerCall::setup(const Arguments& given, lw_operator_t op) const {
  return test::setup(quantizer.direction, op, given.data(0), given.data(1), given.data(2), given.data(3));
}
lw_status QuantizerCall::one_shot(const Arguments& given, const lw_executor* executor) const {
  if (quantizer.direction == Direction::kDequantize) {
    return lw_run_dequantize_nd(&quantizer.scheme, given.tensor(0), given.layout(1), given.data(1), given.data(2),
                                given.tensor(3), flags, executor);
  }
  const auto run_with = [&](auto call) {
    return call(&quantizer.scheme, quantizer.convention, given.tensor(0), given.layout(1), given.data(1), given.data(2),
                given.tensor(3), or_null(quantizer.range), flags, executor);
  };
  return quantizer.direction == Direction::kDynamic ? run_with(lw_run_dynamic_quantize_nd)
                                                    : run_with(lw_run_quantize_nd);
}
const char* QuantizerCall::name_of_tensor(size_t i) const { return i % 3 == 0 ? NdCall::name_of_tensor(i) : nullptr; }
std::string QuantizerCall::parameters() const {
  const lw_scheme& scheme = quantizer.scheme;
  return joined("policy ", int{scheme.policy}, ", axis ", scheme.axis, ", group size ", scheme.group_size,
                ", convention ", int{quantizer.convention}, range_text(quantizer.range));
}

}  // namespace lanewise::test
