/* XNNPACK's elementwise, softmax, transpose and reduce calls over Lanewise, for C99 and C++. Everything is static
 * inline, so no xnn_ symbol is exported. docs/embedding.md lists what is covered and where results differ.
 *
 * This file has the lifecycle and today's calls, which take the operator and its types as arguments.
 * xnnpack_typed.h has the calls of September 2024, which carry both in their names.
 * xnnpack_axes.h has transpose and reduce. */
#ifndef LANEWISE_COMPAT_XNNPACK_H_
#define LANEWISE_COMPAT_XNNPACK_H_

#include <pthreadpool.h>
#include <stdbool.h>

#include "lanewise.h"
#include "xnnpack_types.h"

/* NOLINTBEGIN(modernize-use-nullptr): this is C. */

/* ---- Translation ---- */

static inline enum xnn_status lw_xnn_status(lw_status status) {
  switch (status) {
    case lw_status_success:
      return xnn_status_success;
    case lw_status_invalid_state:
      return xnn_status_invalid_state;
    case lw_status_unsupported_hardware:
      return xnn_status_unsupported_hardware;
    case lw_status_out_of_memory:
      return xnn_status_out_of_memory;
    default:
      return xnn_status_invalid_parameter;
  }
}

/* Ends a create call. As in XNNPACK, a failure leaves *op_out alone. */
static inline enum xnn_status lw_xnn_created(lw_status status, const lw_operator_t* op, xnn_operator_t* op_out) {
  if (status != lw_status_success) return lw_xnn_status(status);
  if (op_out == NULL) {
    lw_delete_operator(*op);
    return xnn_status_invalid_parameter;
  }
  *op_out = (xnn_operator_t)*op;
  return xnn_status_success;
}

static inline lw_format lw_xnn_format(lw_datatype datatype, float scale, int32_t zero_point) {
  const lw_format format = {datatype, scale, zero_point};
  return format;
}

/* XNNPACK ignores the quantization of a type that has none, where Lanewise would refuse it. */
static inline lw_format lw_xnn_format_of(enum xnn_datatype datatype, const struct xnn_quantization_params* codes) {
  switch (datatype) {
    case xnn_datatype_fp32:
      return lw_xnn_format(lw_f32, 0, 0);
    case xnn_datatype_fp16:
      return lw_xnn_format(lw_f16, 0, 0);
    case xnn_datatype_bf16:
      return lw_xnn_format(lw_bf16, 0, 0);
    case xnn_datatype_int32:
      return lw_xnn_format(lw_s32, 0, 0);
    case xnn_datatype_qint8:
    case xnn_datatype_quint8:
      return lw_xnn_format(datatype == xnn_datatype_qint8 ? lw_qs8 : lw_qu8, codes ? codes->scale : 0,
                           codes ? codes->zero_point : 0);
    default:
      return lw_xnn_format(lw_datatype_undefined, 0, 0);
  }
}

/* The arguments of lw_create_unary_nc, by value. */
typedef struct lw_xnn_unary {
  lw_unary_kind kind;
  lw_format input, output;
  lw_unary_params params;
  lw_range range;
  bool supported, has_params, has_range;
} lw_xnn_unary;

/* first and second are the kind's parameters, if it has any. */
static inline lw_xnn_unary lw_xnn_describe(lw_unary_kind kind, lw_format input, lw_format output, float first,
                                           float second) {
  lw_xnn_unary unary = {kind, input, output, {{first, second}}, {0, 0}, true, true, false};
  if (kind == lw_unary_elu) {
    unary.params.elu.alpha = first;
  } else if (kind == lw_unary_leaky_relu) {
    unary.params.leaky_relu.negative_slope = first;
  } else {
    unary.has_params = kind == lw_unary_clamp;
  }
  return unary;
}

static inline lw_xnn_unary lw_xnn_limit(lw_xnn_unary unary, double min, double max) {
  unary.range.min = min;
  unary.range.max = max;
  unary.has_range = true;
  return unary;
}

static inline enum xnn_status lw_xnn_create_unary(lw_xnn_unary unary, xnn_operator_t* op_out) {
  lw_operator_t op = NULL;
  if (!unary.supported) return xnn_status_unsupported_parameter;
  return lw_xnn_created(lw_create_unary_nc(unary.kind, unary.has_params ? &unary.params : NULL, unary.input,
                                           unary.output, unary.has_range ? &unary.range : NULL, 0, &op),
                        &op, op_out);
}

/* XNNPACK does not look at the strides of an empty batch. */
static inline enum xnn_status lw_xnn_run_unary(lw_xnn_unary unary, size_t batch_size, size_t channels,
                                               size_t input_stride, size_t output_stride, const void* input,
                                               void* output, pthreadpool_t threadpool) {
  if (!unary.supported) return xnn_status_unsupported_parameter;
  return lw_xnn_status(lw_run_unary_nc(unary.kind, unary.has_params ? &unary.params : NULL, unary.input, unary.output,
                                       unary.has_range ? &unary.range : NULL, 0, batch_size, batch_size ? channels : 0,
                                       input_stride, output_stride, input, output, threadpool));
}

/* ---- Lifecycle ---- */

static inline enum xnn_status xnn_initialize(const struct xnn_allocator* allocator) {
  (void)allocator;
  return xnn_status_success;
}

static inline enum xnn_status xnn_deinitialize(void) { return xnn_status_success; }

static inline enum xnn_status xnn_run_operator(xnn_operator_t op, pthreadpool_t threadpool) {
  return lw_xnn_status(lw_run_operator((lw_operator_t)op, threadpool));
}

static inline enum xnn_status xnn_delete_operator(xnn_operator_t op) {
  lw_delete_operator((lw_operator_t)op);
  return op ? xnn_status_success : xnn_status_invalid_parameter;
}

/* ---- Unary ---- */

#define LW_XNN_SKIP(name)
#define LW_XNN_UNARY_CASE(name, ours) \
  case xnn_unary_##name:              \
    kind = lw_unary_##ours;           \
    break;

static inline lw_xnn_unary lw_xnn_translate_unary(enum xnn_unary_operator op_type, lw_format input, lw_format output,
                                                  const union xnn_unary_params* params) {
  lw_unary_kind kind = lw_unary_convert;
  bool known = true;
  switch (op_type) {
    LW_XNN_UNARY_KINDS(LW_XNN_UNARY_CASE, LW_XNN_SKIP)
    default:
      known = false;
  }
  lw_xnn_unary unary = lw_xnn_describe(kind, input, output, 0, 0);
  if (params == NULL) {
    unary.has_params = false;
  } else if (kind == lw_unary_clamp) {
    unary = lw_xnn_describe(kind, input, output, params->clamp.min, params->clamp.max);
  } else if (unary.has_params) {
    const float value = kind == lw_unary_elu ? params->elu.alpha : params->leaky_relu.negative_slope;
    unary = lw_xnn_describe(kind, input, output, value, 0);
  }
  /* Lanewise only converts int32; and into it, it truncates where XNNPACK rounds. */
  unary.supported = known && input.datatype != lw_datatype_undefined && output.datatype != lw_datatype_undefined &&
                    (input.datatype == lw_s32 ? kind == lw_unary_convert : output.datatype != lw_s32);
  return unary;
}

static inline enum xnn_status xnn_create_unary_elementwise_nc(
    enum xnn_unary_operator op_type, enum xnn_datatype input_datatype, enum xnn_datatype output_datatype,
    const union xnn_unary_params* params, const void* lut, const struct xnn_quantization_params* input_quantization,
    const struct xnn_quantization_params* output_quantization, uint32_t flags, xnn_operator_t* op_out) {
  (void)flags;
  if (lut != NULL) return xnn_status_unsupported_parameter;
  return lw_xnn_create_unary(lw_xnn_translate_unary(op_type, lw_xnn_format_of(input_datatype, input_quantization),
                                                    lw_xnn_format_of(output_datatype, output_quantization), params),
                             op_out);
}

static inline enum xnn_status xnn_reshape_unary_elementwise_nc(xnn_operator_t op, size_t batch_size, size_t channels,
                                                               size_t input_stride, size_t output_stride,
                                                               pthreadpool_t threadpool) {
  (void)threadpool;
  return lw_xnn_status(
      lw_reshape_unary_nc((lw_operator_t)op, batch_size, batch_size ? channels : 0, input_stride, output_stride));
}

static inline enum xnn_status xnn_setup_unary_elementwise_nc(xnn_operator_t op, const void* input, void* output) {
  return lw_xnn_status(lw_setup_unary_nc((lw_operator_t)op, input, output));
}

static inline enum xnn_status xnn_run_unary_elementwise_nc(
    enum xnn_unary_operator op_type, enum xnn_datatype input_datatype, enum xnn_datatype output_datatype,
    const union xnn_unary_params* params, const struct xnn_quantization_params* input_quantization,
    const struct xnn_quantization_params* output_quantization, uint32_t flags, size_t batch_size, size_t channels,
    size_t input_stride, size_t output_stride, pthreadpool_t threadpool, const void* input, void* output) {
  (void)flags;
  return lw_xnn_run_unary(lw_xnn_translate_unary(op_type, lw_xnn_format_of(input_datatype, input_quantization),
                                                 lw_xnn_format_of(output_datatype, output_quantization), params),
                          batch_size, channels, input_stride, output_stride, input, output, threadpool);
}

/* ---- Binary ---- */

#define LW_XNN_BINARY_CASE(name) \
  case xnn_binary_##name:        \
    kind = lw_binary_##name;     \
    break;

static inline enum xnn_status xnn_create_binary_elementwise_nd(
    enum xnn_binary_operator type, enum xnn_datatype datatype, const struct xnn_quantization_params* a_quantization,
    const struct xnn_quantization_params* b_quantization, const struct xnn_quantization_params* output_quantization,
    uint32_t flags, xnn_operator_t* op_out) {
  const lw_format output = lw_xnn_format_of(datatype, output_quantization);
  lw_binary_kind kind = lw_binary_add;
  lw_operator_t op = NULL;
  (void)flags;
  switch (type) {
    LW_XNN_BINARY_KINDS(LW_XNN_BINARY_CASE, LW_XNN_SKIP)
    default:
      return xnn_status_unsupported_parameter;
  }
  /* XNNPACK's integer division is Euclidean, and ours truncates. */
  const bool floats_only =
      kind == lw_binary_divide || kind == lw_binary_pow || kind == lw_binary_copysign || kind == lw_binary_prelu;
  if (output.datatype == lw_datatype_undefined || (output.datatype == lw_s32 && floats_only)) {
    return xnn_status_unsupported_parameter;
  }
  return lw_xnn_created(lw_create_binary_nd(kind, NULL, lw_xnn_format_of(datatype, a_quantization),
                                            lw_xnn_format_of(datatype, b_quantization), output, NULL, 0, &op),
                        &op, op_out);
}

static inline enum xnn_status xnn_reshape_binary_elementwise_nd(xnn_operator_t op, size_t a_rank, const size_t* a_shape,
                                                                size_t b_rank, const size_t* b_shape,
                                                                pthreadpool_t threadpool) {
  size_t dims[LW_MAX_RANK];
  const lw_layout a = {a_rank, a_shape, NULL}, b = {b_rank, b_shape, NULL};
  lw_layout output = {0, dims, NULL};
  (void)threadpool;
  /* Shapes that do not broadcast still go to reshape, which refuses them and so retires the previous plan. */
  if (lw_broadcast_shapes(&a, &b, &output.rank, dims) != lw_status_success) output = a;
  const lw_status status = lw_reshape_binary_nd((lw_operator_t)op, &a, &b, &output);
  return a_rank > LW_MAX_RANK || b_rank > LW_MAX_RANK ? xnn_status_unsupported_parameter : lw_xnn_status(status);
}

static inline enum xnn_status xnn_setup_binary_elementwise_nd(xnn_operator_t op, const void* a, const void* b,
                                                              void* output) {
  return lw_xnn_status(lw_setup_binary_nd((lw_operator_t)op, a, b, output));
}

static inline enum xnn_status xnn_run_binary_elementwise_nd(enum xnn_binary_operator type, enum xnn_datatype datatype,
                                                            const struct xnn_quantization_params* a_quantization,
                                                            const struct xnn_quantization_params* b_quantization,
                                                            const struct xnn_quantization_params* output_quantization,
                                                            uint32_t flags, size_t a_rank, const size_t* a_shape,
                                                            size_t b_rank, const size_t* b_shape, const void* a,
                                                            const void* b, void* output, pthreadpool_t threadpool) {
  xnn_operator_t op = NULL;
  enum xnn_status status =
      xnn_create_binary_elementwise_nd(type, datatype, a_quantization, b_quantization, output_quantization, flags, &op);
  if (!status) status = xnn_reshape_binary_elementwise_nd(op, a_rank, a_shape, b_rank, b_shape, threadpool);
  if (!status) status = xnn_setup_binary_elementwise_nd(op, a, b, output);
  if (!status) status = xnn_run_operator(op, threadpool);
  xnn_delete_operator(op);
  return status;
}

#include "xnnpack_axes.h"
#include "xnnpack_typed.h"

/* NOLINTEND(modernize-use-nullptr) */

#endif /* LANEWISE_COMPAT_XNNPACK_H_ */
