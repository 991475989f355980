/* The names and values of XNNPACK's interface that these calls use. Include xnnpack.h, not this file. */
#ifndef LANEWISE_COMPAT_XNNPACK_TYPES_H_
#define LANEWISE_COMPAT_XNNPACK_TYPES_H_

#include <stddef.h>
#include <stdint.h>

/* Lanewise reads nothing past a tensor, but callers size their buffers with these. */
#define XNN_EXTRA_BYTES 16
#define XNN_EXTRA_QUANTIZATION_PARAMS 15
#define XNN_MAX_TENSOR_DIMS 6

/* Flags are accepted and change nothing: results are always consistent, and the pool decides how its workers wait. */
#define XNN_FLAG_YIELD_WORKERS 0x10
#define XNN_FLAG_DONT_SPIN_WORKERS 0x10
#define XNN_FLAG_KEEP_DIMS 0x40 /* A reduction stores the same values with it and without. */
#define XNN_FLAG_SLOW_CONSISTENT_ARITHMETIC 0x2000

/* An lw_operator_t under another name. */
typedef struct xnn_operator* xnn_operator_t;

enum xnn_status {
  xnn_status_success,
  xnn_status_uninitialized,
  xnn_status_invalid_parameter,
  xnn_status_invalid_state,
  xnn_status_unsupported_parameter,
  xnn_status_unsupported_hardware,
  xnn_status_out_of_memory,
  xnn_status_reallocation_required,
  xnn_status_deprecated
};

enum xnn_datatype {
  xnn_datatype_invalid = 0,
  xnn_datatype_fp32 = 1,
  xnn_datatype_fp16 = 2,
  xnn_datatype_qint8 = 3,
  xnn_datatype_quint8 = 4,
  xnn_datatype_qint32,
  xnn_datatype_qcint8,
  xnn_datatype_qcint32,
  xnn_datatype_qcint4,
  xnn_datatype_qdint8,
  xnn_datatype_qpint8,
  xnn_datatype_int32 = 11,
  xnn_datatype_qbint4,
  xnn_datatype_pfp32,
  xnn_datatype_bf16 = 14,
  xnn_datatype_qduint8,
  xnn_datatype_pfp16,
  xnn_datatype_pqint8,
  xnn_datatype_qcint2,
  xnn_datatype_qint4,
  xnn_datatype_qint2
};

/* In XNNPACK's order. X(XNNPACK's name, Lanewise's name), or MISSING(XNNPACK's name) where we have no such kind. */
/* clang-format off */
#define LW_XNN_UNARY_KINDS(X, MISSING)                                                                               \
  X(abs, abs) X(approxgelu, gelu_tanh) X(bankers_rounding, round) X(ceiling, ceil) X(clamp, clamp)                   \
  X(convert, convert) X(cosine, cos) X(elu, elu) X(exp, exp) X(floor, floor) X(gelu, gelu) X(hardswish, hardswish)   \
  X(leaky_relu, leaky_relu) X(log, log) X(negate, negate) X(reciprocal_square_root, rsqrt) X(sigmoid, sigmoid)       \
  X(sine, sin) X(square_root, sqrt) X(square, square) X(tanh, tanh)                                                  \
  MISSING(bitwise_not) MISSING(count_leading_zeros) MISSING(cube_root) MISSING(popcount) X(sign, sign)

#define LW_XNN_BINARY_KINDS(X, MISSING)                                                                              \
  X(add) X(subtract) X(multiply) X(divide) X(maximum) X(minimum) X(copysign) X(squared_difference) X(prelu)          \
  MISSING(modulus) MISSING(atan2) X(pow) MISSING(bitwise_and) MISSING(bitwise_or) MISSING(bitwise_xor)               \
  MISSING(shift_left) MISSING(shift_right_logical) MISSING(shift_right_arithmetic)
/* clang-format on */

#define LW_XNN_UNARY_NAME(name) xnn_unary_##name,
#define LW_XNN_UNARY_FIRST_NAME(name, ours) xnn_unary_##name,
#define LW_XNN_BINARY_NAME(name) xnn_binary_##name,

enum xnn_unary_operator { xnn_unary_invalid = -1, LW_XNN_UNARY_KINDS(LW_XNN_UNARY_FIRST_NAME, LW_XNN_UNARY_NAME) };
enum xnn_binary_operator { xnn_binary_invalid = -1, LW_XNN_BINARY_KINDS(LW_XNN_BINARY_NAME, LW_XNN_BINARY_NAME) };

enum xnn_reduce_operator {
  xnn_reduce_invalid = -1,
  xnn_reduce_sum,
  xnn_reduce_sum_squared,
  xnn_reduce_mean,
  xnn_reduce_mean_squared,
  xnn_reduce_max,
  xnn_reduce_min
};

union xnn_unary_params {
  struct {
    float min, max;
  } clamp;
  struct {
    float alpha;
  } elu;
  struct {
    float negative_slope;
  } leaky_relu;
};

struct xnn_quantization_params {
  int32_t zero_point;
  float scale;
};

/* The same struct's name in September 2024. */
#define xnn_dynamic_quantization_params xnn_quantization_params

/* xnn_initialize accepts one and does not use it. */
struct xnn_allocator {
  void* context;
  void* (*allocate)(void* context, size_t size);
  void* (*reallocate)(void* context, void* pointer, size_t size);
  void (*deallocate)(void* context, void* pointer);
  void* (*aligned_allocate)(void* context, size_t alignment, size_t size);
  void (*aligned_deallocate)(void* context, void* pointer);
};

#endif /* LANEWISE_COMPAT_XNNPACK_TYPES_H_ */
