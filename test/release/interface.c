/* The interface of release 0.2.0, on 64-bit targets. Every later header and shared library must let this compile and
 * link. Lines may be added for a later release, but none may change. */
#include <lanewise.h>
#include <stddef.h>

#define VALUE(name, value) _Static_assert((name) == (value), #name " has another value")
#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type " has another size")
#define FIELD(type, name, offset, field_type)                                                                     \
  _Static_assert(                                                                                                 \
      offsetof(type, name) == (offset) && __builtin_types_compatible_p(__typeof__(((type*)0)->name), field_type), \
      #type "." #name " has another place or type")
/* The pointer makes the linker look for the symbol. */
#define CALL(result, name, ...)                                                                                        \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name " has another signature"); \
  __typeof__(name)* const address_of_##name = name

VALUE(LW_MAX_RANK, 8);
VALUE(LW_FLAG_SATURATE, 1);
VALUE(LW_FLAG_LOG_SOFTMAX, 2);
VALUE(LW_FLAG_ZERO_MASKED_ROWS, 4);
VALUE(LW_FLAG_FAST_MATH, 8);
VALUE(LW_COMPARE_MATCH, 0);
VALUE(LW_COMPARE_MISMATCH, 503);

SIZE(lw_status, 4);
VALUE(lw_status_success, 0);
VALUE(lw_status_null_pointer, 1);
VALUE(lw_status_invalid_parameter, 2);
VALUE(lw_status_invalid_state, 3);
VALUE(lw_status_unsupported_hardware, 4);
VALUE(lw_status_out_of_memory, 5);

SIZE(lw_datatype, 4);
VALUE(lw_datatype_undefined, 0);
VALUE(lw_f32, 1);
VALUE(lw_f16, 2);
VALUE(lw_bf16, 3);
VALUE(lw_f64, 4);
VALUE(lw_c64, 5);
VALUE(lw_c128, 6);
VALUE(lw_bool, 7);
VALUE(lw_s8, 8);
VALUE(lw_u8, 9);
VALUE(lw_s16, 10);
VALUE(lw_u16, 11);
VALUE(lw_s32, 12);
VALUE(lw_u32, 13);
VALUE(lw_s64, 14);
VALUE(lw_u64, 15);
VALUE(lw_qs8, 16);
VALUE(lw_qu8, 17);
VALUE(lw_s4, 18);
VALUE(lw_u4, 19);
VALUE(lw_f8e4m3fn, 20);
VALUE(lw_f8e5m2, 21);

SIZE(lw_format, 12);
FIELD(lw_format, datatype, 0, lw_datatype);
FIELD(lw_format, scale, 4, float);
FIELD(lw_format, zero_point, 8, int32_t);

SIZE(lw_range, 16);
FIELD(lw_range, min, 0, double);
FIELD(lw_range, max, 8, double);

SIZE(lw_layout, 24);
FIELD(lw_layout, rank, 0, size_t);
FIELD(lw_layout, dims, 8, const size_t*);
FIELD(lw_layout, strides, 16, const ptrdiff_t*);

SIZE(lw_executor, 16);
FIELD(lw_executor, parallel_for, 0, void (*)(void*, size_t, void (*)(void*, size_t), void*));
FIELD(lw_executor, self, 8, void*);

SIZE(lw_unary_kind, 4);
VALUE(lw_unary_convert, 0);
VALUE(lw_unary_abs, 1);
VALUE(lw_unary_negate, 2);
VALUE(lw_unary_sign, 3);
VALUE(lw_unary_square, 4);
VALUE(lw_unary_round, 5);
VALUE(lw_unary_ceil, 6);
VALUE(lw_unary_floor, 7);
VALUE(lw_unary_trunc, 8);
VALUE(lw_unary_clamp, 9);
VALUE(lw_unary_relu, 10);
VALUE(lw_unary_leaky_relu, 11);
VALUE(lw_unary_hardsigmoid, 12);
VALUE(lw_unary_hardswish, 13);
VALUE(lw_unary_reciprocal, 14);
VALUE(lw_unary_sqrt, 15);
VALUE(lw_unary_rsqrt, 16);
VALUE(lw_unary_exp, 17);
VALUE(lw_unary_expm1, 18);
VALUE(lw_unary_log, 19);
VALUE(lw_unary_log1p, 20);
VALUE(lw_unary_sin, 21);
VALUE(lw_unary_cos, 22);
VALUE(lw_unary_erf, 23);
VALUE(lw_unary_sigmoid, 24);
VALUE(lw_unary_tanh, 25);
VALUE(lw_unary_elu, 26);
VALUE(lw_unary_gelu, 27);
VALUE(lw_unary_gelu_tanh, 28);
VALUE(lw_unary_silu, 29);
VALUE(lw_unary_softplus, 30);
VALUE(lw_unary_mish, 31);

SIZE(lw_unary_params, 8);
FIELD(lw_unary_params, clamp.min, 0, float);
FIELD(lw_unary_params, clamp.max, 4, float);
FIELD(lw_unary_params, leaky_relu.negative_slope, 0, float);
FIELD(lw_unary_params, hardsigmoid.alpha, 0, float);
FIELD(lw_unary_params, hardsigmoid.beta, 4, float);
FIELD(lw_unary_params, elu.alpha, 0, float);

SIZE(lw_binary_kind, 4);
VALUE(lw_binary_add, 0);
VALUE(lw_binary_subtract, 1);
VALUE(lw_binary_rsub, 2);
VALUE(lw_binary_multiply, 3);
VALUE(lw_binary_divide, 4);
VALUE(lw_binary_minimum, 5);
VALUE(lw_binary_maximum, 6);
VALUE(lw_binary_squared_difference, 7);
VALUE(lw_binary_copysign, 8);
VALUE(lw_binary_prelu, 9);
VALUE(lw_binary_swiglu, 10);
VALUE(lw_binary_geglu, 11);
VALUE(lw_binary_geglu_tanh, 12);

SIZE(lw_scalar, 32);
FIELD(lw_scalar, datatype, 0, lw_datatype);
FIELD(lw_scalar, real, 8, double);
FIELD(lw_scalar, imaginary, 16, double);
FIELD(lw_scalar, integer, 24, int64_t);

SIZE(lw_policy, 4);
VALUE(lw_per_tensor, 0);
VALUE(lw_per_channel, 1);
VALUE(lw_per_token, 2);
VALUE(lw_per_group, 3);

SIZE(lw_scheme, 24);
FIELD(lw_scheme, policy, 0, lw_policy);
FIELD(lw_scheme, axis, 4, int);
FIELD(lw_scheme, group_size, 8, size_t);
FIELD(lw_scheme, scale_type, 16, lw_datatype);
FIELD(lw_scheme, zero_point_type, 20, lw_datatype);

SIZE(lw_convention, 4);
VALUE(lw_convention_onnx, 0);
VALUE(lw_convention_pytorch, 1);
VALUE(lw_convention_tflite, 2);
VALUE(lw_convention_multiplier, 3);

SIZE(lw_tolerance, 24);
FIELD(lw_tolerance, absolute, 0, double);
FIELD(lw_tolerance, relative, 8, double);
FIELD(lw_tolerance, ulps, 16, double);

SIZE(lw_compare_report, 168);
FIELD(lw_compare_report, elements, 0, uint64_t);
FIELD(lw_compare_report, mismatches, 8, uint64_t);
FIELD(lw_compare_report, first_mismatch, 16, uint64_t);
FIELD(lw_compare_report, worst, 24, uint64_t);
FIELD(lw_compare_report, golden_nonfinite, 32, uint64_t);
FIELD(lw_compare_report, actual_nonfinite, 40, uint64_t);
FIELD(lw_compare_report, max_absolute_error, 48, double);
FIELD(lw_compare_report, max_relative_error, 56, double);
FIELD(lw_compare_report, max_ulp_error, 64, double);
FIELD(lw_compare_report, mean_absolute_error, 72, double);
FIELD(lw_compare_report, rmse, 80, double);
FIELD(lw_compare_report, cosine_similarity, 88, double);
FIELD(lw_compare_report, sqnr_db, 96, double);
FIELD(lw_compare_report, reserved, 104, uint64_t[8]);

SIZE(lw_norm_kind, 4);
VALUE(lw_norm_layer, 0);
VALUE(lw_norm_rms, 1);

CALL(const char*, lw_last_error, void);
CALL(const char*, lw_datatype_name, lw_datatype);
CALL(size_t, lw_datatype_bits, lw_datatype);
CALL(lw_status, lw_run_operator, lw_operator_t, struct pthreadpool*);
CALL(lw_status, lw_run_operator_on, lw_operator_t, const lw_executor*);
CALL(void, lw_delete_operator, lw_operator_t);
CALL(const char*, lw_version, void);
CALL(const char*, lw_isa_name, void);
CALL(const char*, lw_available_isa, size_t);
CALL(lw_status, lw_select_isa, const char*);
CALL(const char*, lw_unary_name, lw_unary_kind);
CALL(lw_status, lw_create_unary_nc, lw_unary_kind, const lw_unary_params*, lw_format, lw_format, const lw_range*,
     uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_unary_nc, lw_operator_t, size_t, size_t, size_t, size_t);
CALL(lw_status, lw_setup_unary_nc, lw_operator_t, const void*, void*);
CALL(lw_status, lw_run_unary_nc, lw_unary_kind, const lw_unary_params*, lw_format, lw_format, const lw_range*, uint32_t,
     size_t, size_t, size_t, size_t, const void*, void*, struct pthreadpool*);
CALL(const char*, lw_binary_name, lw_binary_kind);
CALL(lw_status, lw_create_binary_nd, lw_binary_kind, const lw_scalar*, lw_format, lw_format, lw_format, const lw_range*,
     uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_binary_nd, lw_operator_t, const lw_layout*, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_binary_nd, lw_operator_t, const void*, const void*, void*);
CALL(lw_status, lw_promote_types, lw_datatype, lw_datatype, lw_datatype*);
CALL(lw_status, lw_broadcast_shapes, const lw_layout*, const lw_layout*, size_t*, size_t*);
CALL(lw_status, lw_create_quantize_nd, lw_datatype, lw_datatype, const lw_scheme*, lw_convention, const lw_range*,
     uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_quantize_nd, lw_operator_t, const lw_layout*, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_quantize_nd, lw_operator_t, const void*, const void*, const void*, void*);
CALL(lw_status, lw_create_dynamic_quantize_nd, lw_datatype, lw_datatype, const lw_scheme*, lw_convention,
     const lw_range*, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_dynamic_quantize_nd, lw_operator_t, const lw_layout*, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_dynamic_quantize_nd, lw_operator_t, const void*, void*, void*, void*);
CALL(lw_status, lw_create_dequantize_nd, lw_datatype, lw_datatype, const lw_scheme*, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_dequantize_nd, lw_operator_t, const lw_layout*, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_dequantize_nd, lw_operator_t, const void*, const void*, const void*, void*);
CALL(lw_status, lw_scale_shape, const lw_scheme*, const lw_layout*, size_t*, size_t*);
CALL(lw_status, lw_create_precision_compare_nd, lw_format, lw_format, const lw_tolerance*, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_precision_compare_nd, lw_operator_t, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_precision_compare_nd, lw_operator_t, const void*, const void*, uint32_t*, lw_compare_report*);
CALL(lw_status, lw_create_softmax_nc, lw_format, lw_format, float, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_softmax_nc, lw_operator_t, size_t, size_t, size_t, size_t);
CALL(lw_status, lw_setup_softmax_nc, lw_operator_t, const void*, void*);
CALL(lw_status, lw_create_norm_nc, lw_norm_kind, lw_format, lw_datatype, lw_format, float, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_norm_nc, lw_operator_t, size_t, size_t, size_t, size_t);
CALL(lw_status, lw_setup_norm_nc, lw_operator_t, const void*, const void*, const void*, void*);

/* ---- Since 0.2.0 ---- */

VALUE(LW_MAX_GRAPH_NODES, 64);
VALUE(LW_MAX_GRAPH_TENSORS, 16);

VALUE(lw_binary_pow, 13);
VALUE(lw_binary_equal, 14);
VALUE(lw_binary_not_equal, 15);
VALUE(lw_binary_less, 16);
VALUE(lw_binary_less_equal, 17);
VALUE(lw_binary_greater, 18);
VALUE(lw_binary_greater_equal, 19);
VALUE(lw_binary_logical_and, 20);
VALUE(lw_binary_logical_or, 21);
VALUE(lw_binary_logical_xor, 22);

SIZE(lw_reduce_kind, 4);
VALUE(lw_reduce_sum, 0);
VALUE(lw_reduce_mean, 1);
VALUE(lw_reduce_min, 2);
VALUE(lw_reduce_max, 3);
VALUE(lw_reduce_any, 4);
VALUE(lw_reduce_all, 5);
VALUE(lw_reduce_argmin, 6);
VALUE(lw_reduce_argmax, 7);

SIZE(lw_node_kind, 4);
VALUE(lw_node_input, 0);
VALUE(lw_node_constant, 1);
VALUE(lw_node_unary, 2);
VALUE(lw_node_binary, 3);
VALUE(lw_node_fma, 4);
VALUE(lw_node_select, 5);
VALUE(lw_node_round_to, 6);
VALUE(lw_node_reduce, 7);
VALUE(lw_node_softmax, 8);
VALUE(lw_node_norm, 9);

SIZE(lw_tensor, 48);
FIELD(lw_tensor, format, 0, lw_format);
FIELD(lw_tensor, layout, 16, lw_layout);
FIELD(lw_tensor, data, 40, void*);

SIZE(lw_node, 32);
FIELD(lw_node, kind, 0, lw_node_kind);
FIELD(lw_node, function, 4, int32_t);
FIELD(lw_node, a, 8, uint32_t);
FIELD(lw_node, b, 12, uint32_t);
FIELD(lw_node, c, 16, uint32_t);
FIELD(lw_node, params.constant, 20, float);
FIELD(lw_node, params.input_multiplier, 20, float);
FIELD(lw_node, params.epsilon, 20, float);
FIELD(lw_node, params.unary, 20, lw_unary_params);
FIELD(lw_node, params.format, 20, lw_format);

SIZE(lw_graph, 40);
FIELD(lw_graph, input_count, 0, size_t);
FIELD(lw_graph, node_count, 8, size_t);
FIELD(lw_graph, output_count, 16, size_t);
FIELD(lw_graph, nodes, 24, const lw_node*);
FIELD(lw_graph, outputs, 32, const uint32_t*);

CALL(lw_executor, lw_pthreadpool_executor, struct pthreadpool*);
CALL(lw_status, lw_create_unary_nd, lw_unary_kind, const lw_unary_params*, lw_format, lw_format, const lw_range*,
     uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_unary_nd, lw_operator_t, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_unary_nd, lw_operator_t, const void*, void*);
CALL(lw_status, lw_run_unary_nd, lw_unary_kind, const lw_unary_params*, const lw_tensor*, const lw_tensor*,
     const lw_range*, uint32_t, const lw_executor*);
CALL(lw_status, lw_run_binary_nd, lw_binary_kind, const lw_scalar*, const lw_tensor*, const lw_tensor*,
     const lw_tensor*, const lw_range*, uint32_t, const lw_executor*);
CALL(lw_status, lw_create_select_nd, lw_datatype, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_select_nd, lw_operator_t, const lw_layout*, const lw_layout*, const lw_layout*,
     const lw_layout*);
CALL(lw_status, lw_setup_select_nd, lw_operator_t, const void*, const void*, const void*, void*);
CALL(lw_status, lw_run_select_nd, const lw_tensor*, const lw_tensor*, const lw_tensor*, const lw_tensor*, uint32_t,
     const lw_executor*);
CALL(const char*, lw_reduce_name, lw_reduce_kind);
CALL(lw_status, lw_create_reduce_nd, lw_reduce_kind, lw_format, lw_format, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_reduce_nd, lw_operator_t, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_reduce_nd, lw_operator_t, const void*, void*);
CALL(lw_status, lw_run_reduce_nd, lw_reduce_kind, const lw_tensor*, const lw_tensor*, uint32_t, const lw_executor*);
CALL(lw_status, lw_run_quantize_nd, const lw_scheme*, lw_convention, const lw_tensor*, const lw_layout*, const void*,
     const void*, const lw_tensor*, const lw_range*, uint32_t, const lw_executor*);
CALL(lw_status, lw_run_dynamic_quantize_nd, const lw_scheme*, lw_convention, const lw_tensor*, const lw_layout*, void*,
     void*, const lw_tensor*, const lw_range*, uint32_t, const lw_executor*);
CALL(lw_status, lw_run_dequantize_nd, const lw_scheme*, const lw_tensor*, const lw_layout*, const void*, const void*,
     const lw_tensor*, uint32_t, const lw_executor*);
CALL(lw_status, lw_create_softmax_nd, lw_format, lw_format, float, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_softmax_nd, lw_operator_t, const lw_layout*, int, const lw_layout*);
CALL(lw_status, lw_setup_softmax_nd, lw_operator_t, const void*, void*);
CALL(lw_status, lw_run_softmax_nd, const lw_tensor*, int, const lw_tensor*, float, uint32_t, const lw_executor*);
CALL(lw_status, lw_create_norm_nd, lw_norm_kind, lw_format, lw_datatype, lw_format, float, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_norm_nd, lw_operator_t, const lw_layout*, int, const lw_layout*);
CALL(lw_status, lw_setup_norm_nd, lw_operator_t, const void*, const void*, const void*, void*, float*, float*);
CALL(lw_status, lw_run_norm_nd, lw_norm_kind, const lw_tensor*, int, lw_datatype, const void*, const void*,
     const lw_tensor*, float*, float*, float, uint32_t, const lw_executor*);
CALL(lw_status, lw_create_fused_nd, const lw_graph*, const lw_format*, const lw_format*, uint32_t, lw_operator_t*);
CALL(lw_status, lw_reshape_fused_nd, lw_operator_t, const lw_layout*, const lw_layout*);
CALL(lw_status, lw_setup_fused_nd, lw_operator_t, const void* const*, void* const*);
CALL(lw_status, lw_run_fused_nd, const lw_graph*, const lw_tensor*, const lw_tensor*, uint32_t, const lw_executor*);

int main(void) { return 0; }
