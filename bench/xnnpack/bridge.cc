#include "bench/xnnpack/bridge.h"

#include <limits>
#include <map>
#include <stdexcept>
#include <string>

#include "src/xnnpack/hardware-config.h"

namespace lanewise::xnnpack {
namespace {

template <class Key, class Value>
Value find_or(const std::map<Key, Value>& table, Key key, Value missing) {
  const auto entry = table.find(key);
  return entry == table.end() ? missing : entry->second;
}

Operator own(xnn_status status, xnn_operator_t op) {
  if (status == xnn_status_unsupported_parameter) return nullptr;
  check(status);
  return {op, xnn_delete_operator};
}

}  // namespace

xnn_datatype datatype_of(lw_format format) {
  return find_or({{lw_f32, xnn_datatype_fp32},
                  {lw_f16, xnn_datatype_fp16},
                  {lw_bf16, xnn_datatype_bf16},
                  {lw_s32, xnn_datatype_int32},
                  {lw_qs8, xnn_datatype_qint8},
                  {lw_qu8, xnn_datatype_quint8}},
                 format.datatype, xnn_datatype_invalid);
}

xnn_unary_operator operator_of(lw_unary_kind kind) {
  return find_or({{lw_unary_convert, xnn_unary_convert},
                  {lw_unary_abs, xnn_unary_abs},
                  {lw_unary_negate, xnn_unary_negate},
                  {lw_unary_sign, xnn_unary_sign},
                  {lw_unary_square, xnn_unary_square},
                  {lw_unary_round, xnn_unary_bankers_rounding},
                  {lw_unary_ceil, xnn_unary_ceiling},
                  {lw_unary_floor, xnn_unary_floor},
                  {lw_unary_clamp, xnn_unary_clamp},
                  {lw_unary_relu, xnn_unary_clamp},
                  {lw_unary_leaky_relu, xnn_unary_leaky_relu},
                  {lw_unary_hardswish, xnn_unary_hardswish},
                  {lw_unary_sqrt, xnn_unary_square_root},
                  {lw_unary_rsqrt, xnn_unary_reciprocal_square_root},
                  {lw_unary_exp, xnn_unary_exp},
                  {lw_unary_log, xnn_unary_log},
                  {lw_unary_sin, xnn_unary_sine},
                  {lw_unary_cos, xnn_unary_cosine},
                  {lw_unary_sigmoid, xnn_unary_sigmoid},
                  {lw_unary_tanh, xnn_unary_tanh},
                  {lw_unary_elu, xnn_unary_elu},
                  {lw_unary_gelu, xnn_unary_gelu},
                  {lw_unary_gelu_tanh, xnn_unary_approxgelu}},
                 kind, xnn_unary_invalid);
}

xnn_binary_operator operator_of(lw_binary_kind kind) {
  return find_or({{lw_binary_add, xnn_binary_add},
                  {lw_binary_subtract, xnn_binary_subtract},
                  {lw_binary_multiply, xnn_binary_multiply},
                  {lw_binary_divide, xnn_binary_divide},
                  {lw_binary_minimum, xnn_binary_minimum},
                  {lw_binary_maximum, xnn_binary_maximum},
                  {lw_binary_squared_difference, xnn_binary_squared_difference},
                  {lw_binary_copysign, xnn_binary_copysign},
                  {lw_binary_prelu, xnn_binary_prelu},
                  {lw_binary_pow, xnn_binary_pow}},
                 kind, xnn_binary_invalid);
}

xnn_reduce_operator operator_of(lw_reduce_kind kind) {
  return find_or({{lw_reduce_sum, xnn_reduce_sum},
                  {lw_reduce_mean, xnn_reduce_mean},
                  {lw_reduce_min, xnn_reduce_min},
                  {lw_reduce_max, xnn_reduce_max}},
                 kind, xnn_reduce_invalid);
}

xnn_unary_params params_of(lw_unary_kind kind, const lw_unary_params* params) {
  xnn_unary_params result{};
  if (kind == lw_unary_clamp) result.clamp = {params->clamp.min, params->clamp.max};
  if (kind == lw_unary_relu) result.clamp = {0, std::numeric_limits<float>::infinity()};
  if (kind == lw_unary_leaky_relu) result.leaky_relu = {params->leaky_relu.negative_slope};
  if (kind == lw_unary_elu) result.elu = {params->elu.alpha};
  return result;
}

xnn_quantization_params quantization_of(lw_format format) { return {format.zero_point, format.scale}; }

void check(xnn_status status) {
  if (status != xnn_status_success) throw std::runtime_error("XNNPACK failed with status " + std::to_string(status));
}

void hold_to_isa([[maybe_unused]] std::string_view isa) {
  check(xnn_initialize(nullptr));
#if XNN_ARCH_X86_64
  xnn_reset_hardware_config();
  xnn_hardware_config config = *xnn_init_hardware_config();
  // The flags are sorted from the oldest extension to the newest.
  if (isa == "avx2") config.arch_flags &= 2 * xnn_arch_x86_avx2 - 1;
  if (isa == "avx512") config.arch_flags &= 2 * xnn_arch_x86_avx512skx - 1;
  xnn_set_hardware_config(&config);
#endif
}

Operator create_unary(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output) {
  if (operator_of(kind) == xnn_unary_invalid) return nullptr;
  const xnn_unary_params peer_params = params_of(kind, params);
  const xnn_quantization_params from = quantization_of(input);
  const xnn_quantization_params to = quantization_of(output);
  xnn_operator_t op = nullptr;
  const xnn_status status = xnn_create_unary_elementwise_nc(operator_of(kind), datatype_of(input), datatype_of(output),
                                                            &peer_params, nullptr, &from, &to, 0, &op);
  return own(status, op);
}

Operator create_binary(lw_binary_kind kind, lw_format a, lw_format b, lw_format output) {
  const bool one_type = a.datatype == output.datatype && b.datatype == output.datatype;
  if (!one_type || operator_of(kind) == xnn_binary_invalid) return nullptr;
  const xnn_quantization_params from_a = quantization_of(a);
  const xnn_quantization_params from_b = quantization_of(b);
  const xnn_quantization_params to = quantization_of(output);
  xnn_operator_t op = nullptr;
  const xnn_status status =
      xnn_create_binary_elementwise_nd(operator_of(kind), datatype_of(output), &from_a, &from_b, &to, 0, &op);
  return own(status, op);
}

Operator create_reduce(lw_reduce_kind kind, lw_format input, lw_format output) {
  if (operator_of(kind) == xnn_reduce_invalid) return nullptr;
  const xnn_quantization_params from = quantization_of(input);
  const xnn_quantization_params to = quantization_of(output);
  xnn_operator_t op = nullptr;
  const xnn_status status = xnn_create_reduce_nd(operator_of(kind), datatype_of(input), &from, &to, 0, &op);
  return own(status, op);
}

}  // namespace lanewise::xnnpack
