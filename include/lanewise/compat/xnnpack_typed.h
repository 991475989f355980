/* XNNPACK's typed calls of September 2024 (its commit 59216436312b): xnn_{create,reshape,setup,run}_<op>_nc_<type>.
 * Macros define the four calls from each row of the list at the end. Include xnnpack.h, not this file. */
#ifndef LANEWISE_COMPAT_XNNPACK_TYPED_H_
#define LANEWISE_COMPAT_XNNPACK_TYPED_H_

/* NOLINTBEGIN(modernize-use-nullptr,bugprone-macro-parentheses): this is C, and some arguments are types. */

/* `parameters` is a call's own part of its parameter list, in parentheses and with a comma after each. */
#define LW_XNN_UNWRAP(...) __VA_ARGS__

#define LW_XNN_STEPS(name, Input, Output, parameters, unary)                                                         \
  static inline enum xnn_status xnn_create_##name(LW_XNN_UNWRAP parameters uint32_t flags, xnn_operator_t* op_out) { \
    (void)flags;                                                                                                     \
    return lw_xnn_create_unary(unary, op_out);                                                                       \
  }                                                                                                                  \
  static inline enum xnn_status xnn_reshape_##name(xnn_operator_t op, size_t batch_size, size_t channels,            \
                                                   size_t input_stride, size_t output_stride, pthreadpool_t pool) {  \
    return xnn_reshape_unary_elementwise_nc(op, batch_size, channels, input_stride, output_stride, pool);            \
  }                                                                                                                  \
  static inline enum xnn_status xnn_setup_##name(xnn_operator_t op, const Input* input, Output* output) {            \
    return xnn_setup_unary_elementwise_nc(op, input, output);                                                        \
  }

#define LW_XNN_ONE_SHOT(name, Input, Output, parameters, unary)                                               \
  static inline enum xnn_status xnn_run_##name(size_t channels, size_t input_stride, size_t output_stride,    \
                                               size_t batch_size, const Input* input, Output* output,         \
                                               LW_XNN_UNWRAP parameters uint32_t flags, pthreadpool_t pool) { \
    (void)flags;                                                                                              \
    if (channels == 0) return xnn_status_invalid_parameter;                                                   \
    return lw_xnn_run_unary(unary, batch_size, channels, input_stride, output_stride, input, output, pool);   \
  }

#define LW_XNN_CALLS(name, Input, Output, parameters, unary) \
  LW_XNN_STEPS(name, Input, Output, parameters, unary)       \
  LW_XNN_ONE_SHOT(name, Input, Output, parameters, unary)

/* Formats, and conversions between them, in terms of XNNPACK's parameter names. */
#define LW_XNN_PLAIN(type) lw_xnn_format(lw_##type, 0, 0)
#define LW_XNN_INPUT(type) lw_xnn_format(lw_##type, input_scale, input_zero_point)
#define LW_XNN_OUTPUT(type) lw_xnn_format(lw_##type, output_scale, output_zero_point)
#define LW_XNN_CAST(input, output) lw_xnn_describe(lw_unary_convert, input, output, 0, 0)
#define LW_XNN_LIMITED(unary) lw_xnn_limit(unary, output_min, output_max)

/* The shapes that a row can have. */

#define LW_XNN_FLOATS_WITH(op, kind, parameters, first, second)                                       \
  LW_XNN_CALLS(op##_nc_f16, void, void, parameters,                                                   \
               lw_xnn_describe(lw_unary_##kind, LW_XNN_PLAIN(f16), LW_XNN_PLAIN(f16), first, second)) \
  LW_XNN_CALLS(op##_nc_f32, float, float, parameters,                                                 \
               lw_xnn_describe(lw_unary_##kind, LW_XNN_PLAIN(f32), LW_XNN_PLAIN(f32), first, second))

#define LW_XNN_FLOATS(op, kind) LW_XNN_FLOATS_WITH(op, kind, (), 0, 0)

#define LW_XNN_LOOKUP(op, type, Code, parameters, first)                                                   \
  LW_XNN_CALLS(op##_nc_##type, Code, Code,                                                                 \
               (LW_XNN_UNWRAP parameters Code input_zero_point, float input_scale, Code output_zero_point, \
                float output_scale, Code output_min, Code output_max, ),                                   \
               LW_XNN_LIMITED(lw_xnn_describe(lw_unary_##op, LW_XNN_INPUT(type), LW_XNN_OUTPUT(type), first, 0)))

/* What QS8 and QU8 have alike. `integer` is the same storage without quantization. */
#define LW_XNN_CODES(type, integer, Code)                                                                             \
  LW_XNN_LOOKUP(sigmoid, type, Code, (), 0)                                                                           \
  LW_XNN_LOOKUP(tanh, type, Code, (), 0)                                                                              \
  LW_XNN_CALLS(                                                                                                       \
      leaky_relu_nc_##type, Code, Code,                                                                               \
      (float negative_slope, Code input_zero_point, float input_scale, Code output_zero_point, float output_scale, ), \
      lw_xnn_describe(lw_unary_leaky_relu, LW_XNN_INPUT(type), LW_XNN_OUTPUT(type), negative_slope, 0))               \
  LW_XNN_CALLS(clamp_nc_##integer, Code, Code, (Code output_min, Code output_max, ),                                  \
               LW_XNN_LIMITED(LW_XNN_CAST(lw_xnn_format(lw_##type, 1, 0), lw_xnn_format(lw_##type, 1, 0))))           \
  LW_XNN_CALLS(convert_nc_##type, Code, Code,                                                                         \
               (float input_scale, Code input_zero_point, float output_scale, Code output_zero_point, ),              \
               LW_XNN_CAST(LW_XNN_INPUT(type), LW_XNN_OUTPUT(type)))                                                  \
  LW_XNN_CALLS(convert_nc_##type##_f32, Code, float, (float input_scale, Code input_zero_point, ),                    \
               LW_XNN_CAST(LW_XNN_INPUT(type), LW_XNN_PLAIN(f32)))                                                    \
  LW_XNN_STEPS(convert_nc_f32_##type, float, Code,                                                                    \
               (float output_scale, Code output_zero_point, Code output_min, Code output_max, ),                      \
               LW_XNN_LIMITED(LW_XNN_CAST(LW_XNN_PLAIN(f32), LW_XNN_OUTPUT(type))))                                   \
  LW_XNN_ONE_SHOT(convert_nc_f32_##type, float, Code, (float output_scale, Code output_zero_point, ),                 \
                  LW_XNN_CAST(LW_XNN_PLAIN(f32), LW_XNN_OUTPUT(type)))

#define LW_XNN_COPY(bits)                                                                                  \
  LW_XNN_STEPS(copy_nc_x##bits, void, void, (), LW_XNN_CAST(LW_XNN_PLAIN(u##bits), LW_XNN_PLAIN(u##bits))) \
  LW_XNN_ONE_SHOT(copy_nc_x##bits, uint##bits##_t, uint##bits##_t, (),                                     \
                  LW_XNN_CAST(LW_XNN_PLAIN(u##bits), LW_XNN_PLAIN(u##bits)))

/* Unlike the others, softmax's reshape takes the batch size last. */
#define LW_XNN_SOFTMAX(type, Element, parameters, input_format, output_format)                                         \
  static inline enum xnn_status xnn_create_softmax_nc_##type(LW_XNN_UNWRAP parameters uint32_t flags,                  \
                                                             xnn_operator_t* op_out) {                                 \
    lw_operator_t op = NULL;                                                                                           \
    (void)flags;                                                                                                       \
    return lw_xnn_created(lw_create_softmax_nc(input_format, output_format, 1, 0, &op), &op, op_out);                  \
  }                                                                                                                    \
  static inline enum xnn_status xnn_reshape_softmax_nc_##type(xnn_operator_t op, size_t channels, size_t input_stride, \
                                                              size_t output_stride, size_t batch_size,                 \
                                                              pthreadpool_t pool) {                                    \
    (void)pool;                                                                                                        \
    return lw_xnn_status(lw_reshape_softmax_nc((lw_operator_t)op, batch_size, channels, input_stride, output_stride)); \
  }                                                                                                                    \
  static inline enum xnn_status xnn_setup_softmax_nc_##type(xnn_operator_t op, const Element* input,                   \
                                                            Element* output) {                                         \
    return lw_xnn_status(lw_setup_softmax_nc((lw_operator_t)op, input, output));                                       \
  }

/* QD8 is dynamic quantization of each row. An array of XNNPACK's {zero_point, scale} is two views with stride 2. */
static inline enum xnn_status lw_xnn_reshape_qd8(xnn_operator_t op, size_t batch_size, size_t channels,
                                                 size_t input_stride, size_t output_stride) {
  const size_t dims[] = {batch_size, channels};
  const ptrdiff_t input_strides[] = {(ptrdiff_t)input_stride, 1}, output_strides[] = {(ptrdiff_t)output_stride, 1};
  const ptrdiff_t pairs = 2;
  const lw_layout input = {2, dims, input_strides}, scales = {1, dims, &pairs}, output = {2, dims, output_strides};
  return lw_xnn_status(lw_reshape_dynamic_quantize_nd((lw_operator_t)op, &input, &scales, &output));
}

#define LW_XNN_QD8(type, Element)                                                                                      \
  static inline enum xnn_status xnn_create_convert_nc_##type##_qd8(uint32_t flags, xnn_operator_t* op_out) {           \
    const lw_scheme rows = {lw_per_token, -1, 0, lw_f32, lw_s32};                                                      \
    lw_operator_t op = NULL;                                                                                           \
    (void)flags;                                                                                                       \
    return lw_xnn_created(lw_create_dynamic_quantize_nd(lw_##type, lw_s8, &rows, lw_convention_pytorch, NULL, 0, &op), \
                          &op, op_out);                                                                                \
  }                                                                                                                    \
  static inline enum xnn_status xnn_reshape_convert_nc_##type##_qd8(xnn_operator_t op, size_t batch_size,              \
                                                                    size_t channels, size_t input_stride,              \
                                                                    size_t output_stride, pthreadpool_t pool) {        \
    (void)pool;                                                                                                        \
    return lw_xnn_reshape_qd8(op, batch_size, channels, input_stride, output_stride);                                  \
  }                                                                                                                    \
  static inline enum xnn_status xnn_setup_convert_nc_##type##_qd8(                                                     \
      xnn_operator_t op, const Element* input, int8_t* output, struct xnn_quantization_params* rows) {                 \
    return lw_xnn_status(lw_setup_dynamic_quantize_nd((lw_operator_t)op, input, rows ? &rows->scale : NULL,            \
                                                      rows ? &rows->zero_point : NULL, output));                       \
  }

/* ---- The list ---- */

LW_XNN_FLOATS(abs, abs)
LW_XNN_FLOATS(bankers_rounding, round)
LW_XNN_FLOATS(ceiling, ceil)
LW_XNN_FLOATS(exp, exp)
LW_XNN_FLOATS(floor, floor)
LW_XNN_FLOATS(gelu, gelu)
LW_XNN_FLOATS(hardswish, hardswish)
LW_XNN_FLOATS(log, log)
LW_XNN_FLOATS(negate, negate)
LW_XNN_FLOATS(reciprocal_square_root, rsqrt)
LW_XNN_FLOATS(sigmoid, sigmoid)
LW_XNN_FLOATS(square, square)
LW_XNN_FLOATS(square_root, sqrt)
LW_XNN_FLOATS(tanh, tanh)
LW_XNN_FLOATS(truncation, trunc)
LW_XNN_FLOATS_WITH(clamp, clamp, (float output_min, float output_max, ), output_min, output_max)
LW_XNN_FLOATS_WITH(elu, elu, (float alpha, ), alpha, 0)
LW_XNN_FLOATS_WITH(leaky_relu, leaky_relu, (float negative_slope, ), negative_slope, 0)
LW_XNN_CODES(qs8, s8, int8_t)
LW_XNN_CODES(qu8, u8, uint8_t)
LW_XNN_LOOKUP(elu, qs8, int8_t, (float alpha, ), alpha)
LW_XNN_CALLS(convert_nc_f16_f32, void, float, (), LW_XNN_CAST(LW_XNN_PLAIN(f16), LW_XNN_PLAIN(f32)))
LW_XNN_CALLS(convert_nc_f32_f16, float, void, (), LW_XNN_CAST(LW_XNN_PLAIN(f32), LW_XNN_PLAIN(f16)))
LW_XNN_CALLS(convert_nc_qs8_f16, int8_t, void, (float input_scale, int8_t input_zero_point, ),
             LW_XNN_CAST(LW_XNN_INPUT(qs8), LW_XNN_PLAIN(f16)))
LW_XNN_QD8(f16, void)
LW_XNN_QD8(f32, float)
LW_XNN_COPY(8)
LW_XNN_COPY(16)
LW_XNN_COPY(32)
LW_XNN_SOFTMAX(f16, void, (), LW_XNN_PLAIN(f16), LW_XNN_PLAIN(f16))
LW_XNN_SOFTMAX(f32, float, (), LW_XNN_PLAIN(f32), LW_XNN_PLAIN(f32))
LW_XNN_SOFTMAX(qu8, uint8_t, (float input_scale, uint8_t output_zero_point, float output_scale, ),
               lw_xnn_format(lw_qu8, input_scale, 0), LW_XNN_OUTPUT(qu8))

/* NOLINTEND(modernize-use-nullptr,bugprone-macro-parentheses) */

#endif /* LANEWISE_COMPAT_XNNPACK_TYPED_H_ */
