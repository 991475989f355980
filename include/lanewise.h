/* Lanewise: the operators between a model's matrix multiplications. This header is the reference manual;
 * docs/numerics.md states what each operator computes and how accurately.
 *
 * Lifecycle
 *   create   fixes types and parameters and picks the microkernel
 *   reshape  plans the loops, and needs a new setup
 *   setup    binds pointers and reads no data
 *   run      computes
 * Reshape, setup and run may each be repeated. A step out of order gives lw_status_invalid_state, and so does a run
 * after a failed reshape or setup, until that step succeeds. There is no initialisation call. Nothing passed to
 * create or reshape is kept by pointer. Setup and run never allocate, and reshape only when its scratch must grow.
 * Each family but compare also has a one-shot call, lw_run_<family>_nd, which equals all four steps and keeps no state.
 *
 * Errors
 * A missing required pointer gives lw_status_null_pointer, and any other bad argument lw_status_invalid_parameter;
 * what a trimmed build leaves out gives lw_status_unsupported_hardware.
 * lw_last_error says which and why. A field or pointer that does not apply must be zero or NULL. A failed call
 * writes no output, and a failed create sets *op_out to NULL. The library never aborts, throws or prints.
 *
 * The first call
 * The first call that needs an ISA examines the CPU. That allocates and prints nothing, except on AArch64 Linux and
 * Android in a build with LANEWISE_WITH_CPUINFO: there cpuinfo allocates once, and may log an error if /proc or /sys is
 * hidden. Call lw_isa_name first to choose when. In a library loaded by dlopen, and on Android before API 29, the C
 * library may allocate a thread's storage for lw_last_error at that thread's first failure.
 *
 * Memory
 * Buffers need only their element's alignment: no byte outside a tensor's elements is read or written. Empty tensors
 * are valid, are checked in full, and may have NULL data. Inputs may overlap each other, and an output may be an
 * input itself (same pointer, layout and element size). Interleaved views that share no element are valid. Any other
 * overlap with an output is refused at setup. Only between views whose strides are unrelated, and interleave over
 * thousands of elements, may setup give up the search for one.
 *
 * Threads
 * One operator serves one call at a time; different operators may run on different threads at once. Results do not
 * depend on the ISA, the thread count or the caller's floating-point mode, which every call leaves as it found it.
 * The floating-point exception flags are unspecified after a call: unused lanes, for one, may raise any of them.
 * A call takes at most 100 KB of stack on each thread, a one-shot's operator included, besides the executor's own
 * frames. In WebAssembly, where stacks are small, the library brings its own for that: see docs/platforms.md.
 *
 * Releases
 * Names, signatures, struct layouts and enum values stay, and exact results never change. A refused call may succeed
 * in a later release. Approximated functions, softmax, the norms and attention may change bits, within their
 * bounds.
 */
#ifndef LANEWISE_H_
#define LANEWISE_H_

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define LW_API __attribute__((visibility("default")))
#else
#define LW_API
#endif

/* With a fixed base, an unknown enum value is an argument to refuse, not undefined behaviour. */
#if defined(__cplusplus) && __cplusplus >= 201103L
#define LW_ENUM_BASE : int
#else
#define LW_ENUM_BASE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Common ---- */

#define LW_MAX_RANK 8

/* A float output's overflow and infinities become its largest finite value. For lw_unary_convert, quantize, dynamic
 * quantize and dequantize. Integer codes accept the flag and always saturate. */
#define LW_FLAG_SATURATE 0x1u
/* Softmax gives the logarithm of its result. */
#define LW_FLAG_LOG_SOFTMAX 0x2u
/* Softmax of a row that is all -inf gives zeros (log-softmax: -inf), not NaN. So does attention. */
#define LW_FLAG_ZERO_MASKED_ROWS 0x4u
/* A unary or fused operator may trade the same bits across ISAs for speed, within looser bounds. */
#define LW_FLAG_FAST_MATH 0x8u
/* Attention's query sees only the keys up to its own position. */
#define LW_FLAG_CAUSAL 0x10u

struct pthreadpool; /* pthreadpool_t points to one. */
typedef struct lw_operator* lw_operator_t;

typedef enum lw_status LW_ENUM_BASE {
  lw_status_success = 0,
  lw_status_null_pointer = 1,
  lw_status_invalid_parameter = 2,
  lw_status_invalid_state = 3,
  lw_status_unsupported_hardware = 4,
  lw_status_out_of_memory = 5
} lw_status;

/* This thread's last failure: the call, the argument, its value and the rule. Never NULL; empty before the first
 * failure, and valid until the thread's next one. */
LW_API const char* lw_last_error(void);

typedef enum lw_datatype LW_ENUM_BASE {
  lw_datatype_undefined = 0,
  lw_f32 = 1,
  lw_f16 = 2,
  lw_bf16 = 3,
  lw_f64 = 4,
  lw_c64 = 5,  /* Two F32: real, imaginary. */
  lw_c128 = 6, /* Two F64. */
  lw_bool = 7, /* One byte; any value but 0 is true. */
  lw_s8 = 8,
  lw_u8 = 9,
  lw_s16 = 10,
  lw_u16 = 11,
  lw_s32 = 12,
  lw_u32 = 13,
  lw_s64 = 14,
  lw_u64 = 15,
  lw_qs8 = 16, /* Codes that stand for (code - zero_point) * scale. */
  lw_qu8 = 17,
  lw_s4 = 18, /* Dense, packed low nibble first through the whole tensor. */
  lw_u4 = 19,
  lw_f8e4m3fn = 20,
  lw_f8e5m2 = 21
} lw_datatype;

/* "f32", "qs8" and so on; NULL for an unknown value, so that a loop from 0 lists them all. */
LW_API const char* lw_datatype_name(lw_datatype datatype);

/* The size of one element in bits; 0 for an undefined or unknown type. */
LW_API size_t lw_datatype_bits(lw_datatype datatype);

/* How values are stored. scale, in [2^-126, 2^126], and zero_point belong to lw_qs8 and lw_qu8 only. */
typedef struct lw_format {
  lw_datatype datatype;
  float scale;
  int32_t zero_point;
} lw_format;

/* Limits on stored output values, so on codes where the output is quantized: {0, 6} on QS8 is not ReLU6. They round
 * inward to values that the output can store. A NULL range sets no limits. */
typedef struct lw_range {
  double min, max;
} lw_range;

/* A tensor's shape and strides; its data pointer is that of element [0, ..., 0]. Strides count elements and may be
 * negative, or zero in an input; those of size-1 dimensions are ignored. NULL strides are dense, row-major. An
 * output's strides, sorted by size, must each clear the span of the smaller ones. */
typedef struct lw_layout {
  size_t rank;
  const size_t* dims;
  const ptrdiff_t* strides;
} lw_layout;

/* A tensor of a one-shot call. An input's data is only read. */
typedef struct lw_tensor {
  lw_format format;
  lw_layout layout;
  void* data;
} lw_tensor;

/* Runs an operator that is set up. A NULL threadpool, or a small job, runs on the calling thread. Do not call this
 * from a task of the same pool: pthreadpool deadlocks on a nested call. A build without
 * LANEWISE_WITH_PTHREADPOOL refuses any threadpool but NULL, here and in every other call that takes one. */
LW_API lw_status lw_run_operator(lw_operator_t op, struct pthreadpool* threadpool);

/* For runtimes that own their threads. parallel_for must equal, in any order and on any threads,
 *   for (size_t i = 0; i < count; i++) task(task_context, i);
 * An operator's tasks never wait on each other. */
typedef struct lw_executor {
  void (*parallel_for)(void* self, size_t count, void (*task)(void* task_context, size_t index), void* task_context);
  void* self;
} lw_executor;

/* As lw_run_operator, on the caller's executor. NULL runs on the calling thread. */
LW_API lw_status lw_run_operator_on(lw_operator_t op, const lw_executor* executor);

/* An executor that runs on the pool, for the one-shot calls. With NULL it runs on the calling thread. */
LW_API lw_executor lw_pthreadpool_executor(struct pthreadpool* threadpool);

/* Frees an operator. NULL is fine. */
LW_API void lw_delete_operator(lw_operator_t op);

/* The library's version, as "major.minor.patch". */
LW_API const char* lw_version(void);

/* The ISA that new operators use: "scalar", "avx2", "avx512", "avx512vbmi", "neon", "neonfp16", "vfpv4", "neonv7",
 * "wasmsimd" or "wasmrelaxed". */
LW_API const char* lw_isa_name(void);

/* The ISAs that this build can run on this CPU, from "scalar" at index 0 to the best; NULL past the last.
 * "neonv7" flushes subnormals, so it is neither listed nor the best unless the build has LANEWISE_PREFER_NEONV7. */
LW_API const char* lw_available_isa(size_t index);

/* Chooses the ISA, for the whole process, of operators created later. NULL chooses this CPU's best. A known name
 * that the CPU or the build lacks gives lw_status_unsupported_hardware. */
LW_API lw_status lw_select_isa(const char* name);

/* ---- Unary ---- */

typedef enum lw_unary_kind LW_ENUM_BASE {
  lw_unary_convert = 0,
  lw_unary_abs = 1,
  lw_unary_negate = 2,
  lw_unary_sign = 3,
  lw_unary_square = 4,
  lw_unary_round = 5,
  lw_unary_ceil = 6,
  lw_unary_floor = 7,
  lw_unary_trunc = 8,
  lw_unary_clamp = 9,
  lw_unary_relu = 10,
  lw_unary_leaky_relu = 11,
  lw_unary_hardsigmoid = 12,
  lw_unary_hardswish = 13,
  lw_unary_reciprocal = 14,
  lw_unary_sqrt = 15,
  lw_unary_rsqrt = 16,
  lw_unary_exp = 17,
  lw_unary_expm1 = 18,
  lw_unary_log = 19,
  lw_unary_log1p = 20,
  lw_unary_sin = 21,
  lw_unary_cos = 22,
  lw_unary_erf = 23,
  lw_unary_sigmoid = 24,
  lw_unary_tanh = 25,
  lw_unary_elu = 26,
  lw_unary_gelu = 27,
  lw_unary_gelu_tanh = 28,
  lw_unary_silu = 29,
  lw_unary_softplus = 30,
  lw_unary_mish = 31
} lw_unary_kind;

/* "abs", "gelu_tanh" and so on; NULL for an unknown value, so that a loop from 0 lists them all. */
LW_API const char* lw_unary_name(lw_unary_kind kind);

/* Required by these four kinds, and NULL for the others. Clamp's limits are real values, also for quantized input,
 * and may be infinite; the other parameters must be finite. */
typedef union lw_unary_params {
  struct {
    float min, max;
  } clamp;
  struct {
    float negative_slope;
  } leaky_relu;
  struct {
    float alpha, beta;
  } hardsigmoid;
  struct {
    float alpha;
  } elu;
} lw_unary_params;

/* Creates y = kind(x). Every kind takes any pair of F32, F16, BF16, QS8 and QU8; lw_unary_convert also casts between
 * all byte-sized and wider types. Flags: LW_FLAG_FAST_MATH, and LW_FLAG_SATURATE for lw_unary_convert. */
LW_API lw_status lw_create_unary_nc(lw_unary_kind kind, const lw_unary_params* params, lw_format input,
                                    lw_format output, const lw_range* output_range, uint32_t flags,
                                    lw_operator_t* op_out);

/* Plans this loop. Strides count elements and are at least channels.
 *   for (n = 0; n < batch_size; n++)
 *     for (c = 0; c < channels; c++) output[n * output_stride + c] = kind(input[n * input_stride + c]); */
LW_API lw_status lw_reshape_unary_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                                     size_t output_stride);

/* Binds the tensors of the next runs. */
LW_API lw_status lw_setup_unary_nc(lw_operator_t op, const void* input, void* output);

/* Create, reshape, setup and run in one call, with no allocation. */
LW_API lw_status lw_run_unary_nc(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                                 const lw_range* output_range, uint32_t flags, size_t batch_size, size_t channels,
                                 size_t input_stride, size_t output_stride, const void* input_data, void* output_data,
                                 struct pthreadpool* threadpool);

/* The same operator as lw_create_unary_nc makes: the steps of the two forms may be mixed, and give the same bits. */
LW_API lw_status lw_create_unary_nd(lw_unary_kind kind, const lw_unary_params* params, lw_format input,
                                    lw_format output, const lw_range* output_range, uint32_t flags,
                                    lw_operator_t* op_out);

/* The input, of at most the output's rank, broadcasts to the output's shape. So lw_unary_convert is also copy,
 * transpose, slice, concatenate, expand and fill. Between equal formats, with no range or flag, it moves the stored
 * bits, NaN payloads too; but bool, QS8 and QU8 are converted by value, so copy those as U8. */
LW_API lw_status lw_reshape_unary_nd(lw_operator_t op, const lw_layout* input, const lw_layout* output);

/* Binds the tensors of the next runs. */
LW_API lw_status lw_setup_unary_nd(lw_operator_t op, const void* input, void* output);

/* Create, reshape, setup and run in one call. This and the other one-shots allocate nothing once the ISA is chosen,
 * which lw_isa_name does. A NULL executor runs on the calling thread. */
LW_API lw_status lw_run_unary_nd(lw_unary_kind kind, const lw_unary_params* params, const lw_tensor* input,
                                 const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                                 const lw_executor* executor);

/* ---- Binary ---- */

typedef enum lw_binary_kind LW_ENUM_BASE {
  lw_binary_add = 0,      /* a + alpha * b */
  lw_binary_subtract = 1, /* a - alpha * b */
  lw_binary_rsub = 2,     /* b - alpha * a: a is PyTorch's self, b its other */
  lw_binary_multiply = 3,
  lw_binary_divide = 4,
  lw_binary_minimum = 5,
  lw_binary_maximum = 6,
  lw_binary_squared_difference = 7,
  lw_binary_copysign = 8,    /* a's magnitude with b's sign */
  lw_binary_prelu = 9,       /* a < 0 ? a * b : a */
  lw_binary_swiglu = 10,     /* silu(a) * b */
  lw_binary_geglu = 11,      /* gelu(a) * b */
  lw_binary_geglu_tanh = 12, /* gelu_tanh(a) * b */
  lw_binary_pow = 13, /* Below 1 ULP, with the special values of C's powf. The operands promote to F16, BF16 or F32. */
  /* The comparisons convert their operands as add would. Complex operands take the first two only. */
  lw_binary_equal = 14,
  lw_binary_not_equal = 15,
  lw_binary_less = 16,
  lw_binary_less_equal = 17,
  lw_binary_greater = 18,
  lw_binary_greater_equal = 19,
  /* The logical kinds test each real operand against zero in its own type. NaN is true. */
  lw_binary_logical_and = 20,
  lw_binary_logical_or = 21,
  lw_binary_logical_xor = 22
} lw_binary_kind;

/* "add", "rsub" and so on; NULL for an unknown value, so that a loop from 0 lists them all. */
LW_API const char* lw_binary_name(lw_binary_kind kind);

/* datatype is lw_s64 (integer is read), lw_f64 (real) or lw_c128 (real and imaginary). The other fields are zero. */
typedef struct lw_scalar {
  lw_datatype datatype;
  double real, imaginary;
  int64_t integer;
} lw_scalar;

/* Creates output = kind(a, b), for any mix of bool, S8, U8, S16, S32, S64, F16, BF16, F32, F64, C64, C128, QS8 and QU8.
 * The arithmetic is that of lw_promote_types(a, b). Neither alpha to that type, nor that type to the output, may be
 * a cast from complex to real or from float to integer. Only add, subtract and rsub take alpha; NULL means 1.
 * Only the comparisons and the logical kinds take two bools or give bool; they give nothing else, and take no range.
 * There are no flags yet. */
LW_API lw_status lw_create_binary_nd(lw_binary_kind kind, const lw_scalar* alpha, lw_format a, lw_format b,
                                     lw_format output, const lw_range* output_range, uint32_t flags,
                                     lw_operator_t* op_out);

/* a and b broadcast as in NumPy, and output must have exactly the broadcast shape. */
LW_API lw_status lw_reshape_binary_nd(lw_operator_t op, const lw_layout* a, const lw_layout* b,
                                      const lw_layout* output);

/* Binds the tensors of the next runs. */
LW_API lw_status lw_setup_binary_nd(lw_operator_t op, const void* a, const void* b, void* output);

/* The one-shot. */
LW_API lw_status lw_run_binary_nd(lw_binary_kind kind, const lw_scalar* alpha, const lw_tensor* a, const lw_tensor* b,
                                  const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                                  const lw_executor* executor);

/* The type in which a binary operator combines a and b, as torch.promote_types gives it. QS8 and QU8 count as F32. */
LW_API lw_status lw_promote_types(lw_datatype a, lw_datatype b, lw_datatype* promoted_out);

/* The shape to which a and b broadcast. Strides are not read. */
LW_API lw_status lw_broadcast_shapes(const lw_layout* a, const lw_layout* b, size_t* rank_out,
                                     size_t dims_out[LW_MAX_RANK]);

/* ---- Select ---- */

/* Creates output = condition ? a : b, which moves the chosen bits unchanged. condition is bool, and the other three
 * have this type: any byte-sized or wider one. There are no flags yet. */
LW_API lw_status lw_create_select_nd(lw_datatype type, uint32_t flags, lw_operator_t* op_out);

/* The three inputs broadcast, and output must have exactly their broadcast shape. */
LW_API lw_status lw_reshape_select_nd(lw_operator_t op, const lw_layout* condition, const lw_layout* a,
                                      const lw_layout* b, const lw_layout* output);

/* Binds the tensors of the next runs. */
LW_API lw_status lw_setup_select_nd(lw_operator_t op, const void* condition, const void* a, const void* b,
                                    void* output);

/* The one-shot. a, b and output must have equal formats. */
LW_API lw_status lw_run_select_nd(const lw_tensor* condition, const lw_tensor* a, const lw_tensor* b,
                                  const lw_tensor* output, uint32_t flags, const lw_executor* executor);

/* ---- Reduce ---- */

/* "Reals" are F32, F16, BF16, QS8 and QU8 here, and "integers" S8, U8, S16, S32 and S64.
 *
 *   Kinds            Input to output                                Of no elements
 *   sum, mean        reals to reals, by way of an F32 result        0; NaN
 *   sum              integers and bool to S64, wrapping             0
 *   min, max         reals to reals; an integer type to itself      refused
 *   any, all         reals, integers and bool to bool               false; true
 *   argmin, argmax   reals and integers to S64                      refused
 *
 * min and max pass NaN on, and put -0 below +0. argmin and argmax give the first extreme, or the first NaN, counting
 * row-major through the reduced axes. */
typedef enum lw_reduce_kind LW_ENUM_BASE {
  lw_reduce_sum = 0,
  lw_reduce_mean = 1,
  lw_reduce_min = 2,
  lw_reduce_max = 3,
  lw_reduce_any = 4,
  lw_reduce_all = 5,
  lw_reduce_argmin = 6,
  lw_reduce_argmax = 7
} lw_reduce_kind;

/* "sum", "argmax" and so on; NULL for an unknown value, so that a loop from 0 lists them all. */
LW_API const char* lw_reduce_name(lw_reduce_kind kind);

/* Creates a reduction. There are no flags yet. */
LW_API lw_status lw_create_reduce_nd(lw_reduce_kind kind, lw_format input, lw_format output, uint32_t flags,
                                     lw_operator_t* op_out);

/* output has the input's rank. Each of its dimensions is the input's, or 1 where that axis is reduced. */
LW_API lw_status lw_reshape_reduce_nd(lw_operator_t op, const lw_layout* input, const lw_layout* output);

/* Binds the tensors of the next runs. They may not overlap. */
LW_API lw_status lw_setup_reduce_nd(lw_operator_t op, const void* input, void* output);

/* The one-shot. */
LW_API lw_status lw_run_reduce_nd(lw_reduce_kind kind, const lw_tensor* input, const lw_tensor* output, uint32_t flags,
                                  const lw_executor* executor);

/* ---- Quantize, dequantize ---- */

/* Which elements share a scale, and the shape of the scales for a tensor [B, H, W]. */
typedef enum lw_policy LW_ENUM_BASE {
  lw_per_tensor = 0,  /* All: [] */
  lw_per_channel = 1, /* Those with the same index on axis: [W] for axis -1 */
  lw_per_token = 2,   /* A line along axis: [B, H] for axis -1 */
  lw_per_group = 3    /* group_size neighbours along axis, or fewer at its end: [B, H, ceil(W / G)] for axis -1 */
} lw_policy;

typedef struct lw_scheme {
  lw_policy policy;
  int axis;               /* Negative counts from the end; 0 for lw_per_tensor. */
  size_t group_size;      /* lw_per_group only. */
  lw_datatype scale_type; /* lw_f32, lw_f16 or lw_bf16. */
  /* lw_datatype_undefined for none (symmetric), the code type, or lw_s32. lw_f32 goes with the multiplier convention
   * and with dequantize. FP8 codes take none. */
  lw_datatype zero_point_type;
} lw_scheme;

/* How x becomes a code. Each step is one F32 operation; rne rounds ties to even; sat clamps to the code type. */
typedef enum lw_convention LW_ENUM_BASE {
  lw_convention_onnx = 0,      /* sat(rne(x / s) + zp) */
  lw_convention_pytorch = 1,   /* sat(rne(x * (1 / s)) + zp) */
  lw_convention_tflite = 2,    /* sat(round_half_away(x / s) + zp) */
  lw_convention_multiplier = 3 /* sat(rne(x * s + zp)) */
} lw_convention;

/* Creates a quantizer from F32, F16 or BF16 to S8, U8, S16, U16, S4, U4 or FP8; QS8 and QU8 mean S8 and U8 here.
 * Flags: LW_FLAG_SATURATE. */
LW_API lw_status lw_create_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                       lw_convention convention, const lw_range* output_range, uint32_t flags,
                                       lw_operator_t* op_out);

/* input and output have one shape. scales describes the zero points too; apart from size-1 dimensions its shape is
 * that of lw_scale_shape, and NULL means dense. 4-bit tensors, zero points included, must be dense. */
LW_API lw_status lw_reshape_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                        const lw_layout* output);

/* Binds the tensors. zero_points is NULL for a symmetric scheme. Scales are read by each run and are not checked: a
 * zero, negative or NaN scale gives what the formula gives. */
LW_API lw_status lw_setup_quantize_nd(lw_operator_t op, const void* input, const void* scales, const void* zero_points,
                                      void* output);

/* As lw_create_quantize_nd, but each run finds the scales and zero points from the finite values that share them.
 * The multiplier convention is refused, and a symmetric scheme needs codes on both sides of 0. */
LW_API lw_status lw_create_dynamic_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                               lw_convention convention, const lw_range* output_range, uint32_t flags,
                                               lw_operator_t* op_out);

/* As lw_reshape_quantize_nd; scales is an output here. */
LW_API lw_status lw_reshape_dynamic_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                                const lw_layout* output);

/* Binds the tensors. zero_points_out is NULL for a symmetric scheme. */
LW_API lw_status lw_setup_dynamic_quantize_nd(lw_operator_t op, const void* input, void* scales_out,
                                              void* zero_points_out, void* output);

/* Creates (q - zp) * s, from any code type, S32 or F32 to F32, F16 or BF16. Flags: LW_FLAG_SATURATE. */
LW_API lw_status lw_create_dequantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme, uint32_t flags,
                                         lw_operator_t* op_out);

/* As lw_reshape_quantize_nd. */
LW_API lw_status lw_reshape_dequantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                          const lw_layout* output);

/* As lw_setup_quantize_nd. */
LW_API lw_status lw_setup_dequantize_nd(lw_operator_t op, const void* input, const void* scales,
                                        const void* zero_points, void* output);

/* The one-shots. The scales come from a tensor, so a format's own scale and zero point must be 0. */
LW_API lw_status lw_run_quantize_nd(const lw_scheme* scheme, lw_convention convention, const lw_tensor* input,
                                    const lw_layout* scales_layout, const void* scales, const void* zero_points,
                                    const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                                    const lw_executor* executor);
LW_API lw_status lw_run_dynamic_quantize_nd(const lw_scheme* scheme, lw_convention convention, const lw_tensor* input,
                                            const lw_layout* scales_layout, void* scales_out, void* zero_points_out,
                                            const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                                            const lw_executor* executor);
LW_API lw_status lw_run_dequantize_nd(const lw_scheme* scheme, const lw_tensor* input, const lw_layout* scales_layout,
                                      const void* scales, const void* zero_points, const lw_tensor* output,
                                      uint32_t flags, const lw_executor* executor);

/* The shape of the scales and zero points that scheme gives a tensor. */
LW_API lw_status lw_scale_shape(const lw_scheme* scheme, const lw_layout* tensor, size_t* rank_out,
                                size_t dims_out[LW_MAX_RANK]);

/* ---- Precision compare ---- */

#define LW_COMPARE_MATCH 0u
#define LW_COMPARE_MISMATCH 503u /* As in the PrecisionCompare operator of Huawei's Ascend NPUs. */

/* An element matches if |actual - golden| <= absolute + relative * |golden|, or is within ulps steps of actual's type
 * at |golden|. NaN matches NaN, and an infinity only itself. No field may be negative or NaN. */
typedef struct lw_tolerance {
  double absolute, relative, ulps;
} lw_tolerance;

/* The statistics cover the pairs in which both values are finite. If any other pair differs, the errors are +inf,
 * sqnr_db is -inf, cosine_similarity is 0 and worst is the first such pair. */
typedef struct lw_compare_report {
  uint64_t elements, mismatches;
  uint64_t first_mismatch, worst; /* Row-major indices, UINT64_MAX for none. worst has the largest absolute error. */
  uint64_t golden_nonfinite, actual_nonfinite;
  double max_absolute_error, max_relative_error, max_ulp_error;
  double mean_absolute_error, rmse, cosine_similarity, sqnr_db;
  uint64_t reserved[8]; /* Written as zero. */
} lw_compare_report;

/* With a tolerance, compares any two real formats by value. With NULL, compares the stored bits of two equal formats,
 * complex ones too. There are no flags yet. */
LW_API lw_status lw_create_precision_compare_nd(lw_format golden, lw_format actual, const lw_tolerance* tolerance,
                                                uint32_t flags, lw_operator_t* op_out);

/* The shapes must be equal: nothing broadcasts. */
LW_API lw_status lw_reshape_precision_compare_nd(lw_operator_t op, const lw_layout* golden, const lw_layout* actual);

/* Each run writes LW_COMPARE_MATCH or LW_COMPARE_MISMATCH to *verdict_out, and fills *report_out unless it is NULL.
 * Each must be aligned as its type is, and apart from the other and from the tensors. */
LW_API lw_status lw_setup_precision_compare_nd(lw_operator_t op, const void* golden, const void* actual,
                                               uint32_t* verdict_out, lw_compare_report* report_out);

/* ---- Softmax and the norms ---- */

/* Creates softmax(x * input_multiplier) along each row, for any pair of F32, F16, BF16, QS8 and QU8. The multiplier
 * is positive and finite. Flags: LW_FLAG_LOG_SOFTMAX, LW_FLAG_ZERO_MASKED_ROWS. */
LW_API lw_status lw_create_softmax_nc(lw_format input, lw_format output, float input_multiplier, uint32_t flags,
                                      lw_operator_t* op_out);

/* As lw_reshape_unary_nc. */
LW_API lw_status lw_reshape_softmax_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                                       size_t output_stride);

/* Binds the tensors of the next runs. */
LW_API lw_status lw_setup_softmax_nc(lw_operator_t op, const void* input, void* output);

/* The same operator as lw_create_softmax_nc makes: the steps of the two forms may be mixed, and give the same bits. */
LW_API lw_status lw_create_softmax_nd(lw_format input, lw_format output, float input_multiplier, uint32_t flags,
                                      lw_operator_t* op_out);

/* Rows run along axis, which counts from the end if negative. The shapes must be equal, and rank 0 counts as [1]. */
LW_API lw_status lw_reshape_softmax_nd(lw_operator_t op, const lw_layout* input, int axis, const lw_layout* output);

/* Binds the tensors of the next runs. */
LW_API lw_status lw_setup_softmax_nd(lw_operator_t op, const void* input, void* output);

/* The one-shot. */
LW_API lw_status lw_run_softmax_nd(const lw_tensor* input, int axis, const lw_tensor* output, float input_multiplier,
                                   uint32_t flags, const lw_executor* executor);

typedef enum lw_norm_kind LW_ENUM_BASE {
  lw_norm_layer = 0, /* (x - mean) / sqrt(variance + epsilon) * weight + bias */
  lw_norm_rms = 1    /* x / sqrt(mean(x^2) + epsilon) * weight + bias */
} lw_norm_kind;

/* Creates a norm along each row, for any pair of F32, F16, BF16, QS8 and QU8. weight_type is F32, F16 or BF16, also
 * when there is no weight or bias. epsilon is finite and not negative. There are no flags yet. */
LW_API lw_status lw_create_norm_nc(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output,
                                   float epsilon, uint32_t flags, lw_operator_t* op_out);

/* As lw_reshape_unary_nc. */
LW_API lw_status lw_reshape_norm_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                                    size_t output_stride);

/* Binds the tensors. weight and bias are [channels] of weight_type, and either may be NULL. */
LW_API lw_status lw_setup_norm_nc(lw_operator_t op, const void* input, const void* weight, const void* bias,
                                  void* output);

/* The same operator as lw_create_norm_nc makes: the steps of the two forms may be mixed, and give the same bits. */
LW_API lw_status lw_create_norm_nd(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output,
                                   float epsilon, uint32_t flags, lw_operator_t* op_out);

/* As lw_reshape_softmax_nd, but a row is axis and all later axes together, as in ONNX and PyTorch. */
LW_API lw_status lw_reshape_norm_nd(lw_operator_t op, const lw_layout* input, int axis, const lw_layout* output);

/* Binds the tensors. weight and bias are dense, in the shape of a row. mean_out and inverse_deviation_out, which is
 * 1 / sqrt(variance + epsilon), get one value a row in row-major order, and overlap nothing. They are NaN for a row of
 * no elements, and unspecified for one that is not finite. Any of the four may be NULL, and RMS norm has no mean. */
LW_API lw_status lw_setup_norm_nd(lw_operator_t op, const void* input, const void* weight, const void* bias,
                                  void* output, float* mean_out, float* inverse_deviation_out);

/* The one-shot. */
LW_API lw_status lw_run_norm_nd(lw_norm_kind kind, const lw_tensor* input, int axis, lw_datatype weight_type,
                                const void* weight, const void* bias, const lw_tensor* output, float* mean_out,
                                float* inverse_deviation_out, float epsilon, uint32_t flags,
                                const lw_executor* executor);

/* ---- Attention ---- */

/* For query i of head h, with key head h / (heads / key heads), in F32:
 *
 *   score[j] = scale * dot(query[i], key[j])
 *   score[j] = softcap * tanh(score[j] / softcap)      if there is a softcap
 *   score[j] += mask[j]                                if the mask is added
 *   j is visible if j < key count, a bool mask is true and, when causal, 0 <= position + i - j < window
 *   output[i] = the sum of softmax(visible scores, and the sink)[j] * value[j]
 *
 *   Tensor   Shape                                                   Types
 *   query    [batch, heads, queries, size]                           F32, F16, BF16
 *   key      [batch, key heads, keys, size]                          F32, F16, BF16, S8
 *   value    [batch, key heads, keys, value size]                    that of key
 *   mask     broadcasts to [batch, heads, queries, keys]             bool (true is visible); F32, F16, BF16 (added)
 *   scales   broadcasts to [batch, key heads, keys]                  F32 scales and S8 zero points, for an S8 cache
 *   output   [batch, heads, queries, value size]                     F32, F16, BF16
 *
 * Any strides will do, and a dense last axis is the fast case. No matrix of scores is ever held. Keys and values at or
 * past the key count are never read, and a NaN in a hidden one never reaches the output. A row with no sink whose
 * scores are all hidden or -inf gives NaN, or zeros with LW_FLAG_ZERO_MASKED_ROWS. A finite mask is only a number,
 * except that an entry below -1e30 counts as hidden in a row that has a masked score above -1e20.
 *
 * A row's bits depend on neither the ISA, the threads, the strides nor the other rows, except that a call with a single
 * query adds in another order than a call with more. docs/attention.md has the error bound and an example. */

#define LW_MAX_HEAD_SIZE 512

typedef struct lw_attention_params {
  float scale;   /* Positive and finite. */
  float softcap; /* Positive and finite, or 0 for none. */
  size_t window; /* With LW_FLAG_CAUSAL, a query sees this many keys, its own included. 0 for all. */
} lw_attention_params;

/* Setup copies this struct, and each run reads its arrays, so a decode step needs no reshape. Any of them may be NULL,
 * and so may the whole. */
typedef struct lw_attention_extras {
  const int32_t* key_counts; /* [batch]: how many of the keys exist. NULL: all. */
  const int32_t* positions;  /* [batch]: the first query's position, for LW_FLAG_CAUSAL. NULL: key count - queries. */
  const float* sinks;        /* [heads]: one more score in each row, whose value is zero. Neither scaled nor capped. */
  const float *key_scales, *value_scales;            /* Required by an S8 cache, and only by that. */
  const int8_t *key_zero_points, *value_zero_points; /* NULL for a symmetric one. */
  /* [batch, heads, queries], dense: the logarithm of each row's sum of exp(score), its sink included; -inf if it has no
   * term. With it a caller merges the results of several stretches of keys. */
  float* log_sums_out;
} lw_attention_extras;

/* Creates attention. mask is lw_datatype_undefined for none. Flags: LW_FLAG_CAUSAL, LW_FLAG_ZERO_MASKED_ROWS. */
LW_API lw_status lw_create_attention_nd(const lw_attention_params* params, lw_datatype query, lw_datatype key_value,
                                        lw_datatype mask, lw_datatype output, uint32_t flags, lw_operator_t* op_out);

/* mask is NULL if there is none. scales describes all four arrays of an S8 cache, whose elements stand for
 * (code - zero point) * scale; it is NULL for any other cache. Both sizes are at most LW_MAX_HEAD_SIZE. */
LW_API lw_status lw_reshape_attention_nd(lw_operator_t op, const lw_layout* query, const lw_layout* key,
                                         const lw_layout* value, const lw_layout* mask, const lw_layout* scales,
                                         const lw_layout* output);

/* Binds the tensors. The output may be the query itself (same pointer, layout and type), and overlaps nothing else.
 * A run fails, with nothing written, if a key count lies outside [0, keys]. */
LW_API lw_status lw_setup_attention_nd(lw_operator_t op, const void* query, const void* key, const void* value,
                                       const void* mask, const lw_attention_extras* extras, void* output);

/* The one-shot. mask is NULL if there is none. */
LW_API lw_status lw_run_attention_nd(const lw_attention_params* params, const lw_tensor* query, const lw_tensor* key,
                                     const lw_tensor* value, const lw_tensor* mask, const lw_layout* scales,
                                     const lw_attention_extras* extras, const lw_tensor* output, uint32_t flags,
                                     const lw_executor* executor);

/* ---- Fused graphs ---- */

#define LW_MAX_GRAPH_NODES 64
#define LW_MAX_GRAPH_TENSORS 16 /* Inputs and outputs together. */

typedef enum lw_node_kind LW_ENUM_BASE {
  lw_node_input = 0,    /* Input number `function`. */
  lw_node_constant = 1, /* params.constant, of rank 0. */
  lw_node_unary = 2,    /* The lw_unary_kind `function` of a, with params.unary where the kind takes them. */
  lw_node_binary = 3,   /* The lw_binary_kind `function` of a and b, with alpha 1. True is 1 and false 0. */
  lw_node_fma = 4,      /* a * b + c, rounded once. */
  lw_node_select = 5,   /* a != 0 ? b : c */
  lw_node_round_to = 6, /* a, cast to params.format (F32, F16, BF16, QS8 or QU8) and back. */
  lw_node_reduce = 7,   /* The sum, mean, min or max `function` of a along its last axis, which keeps size 1. */
  lw_node_softmax = 8,  /* Of a along its last axis, with params.input_multiplier; `function` holds softmax's flags. */
  lw_node_norm = 9      /* The lw_norm_kind `function` of a along its last axis, with params.epsilon and no weight. */
} lw_node_kind;

/* A node has the shape that NumPy would give it. Bytes of params outside the member that applies are not read. */
typedef struct lw_node {
  lw_node_kind kind;
  int32_t function;
  uint32_t a, b, c; /* Indices of earlier nodes; 0 where unused, as is function. */
  union {
    float constant, input_multiplier, epsilon;
    lw_unary_params unary;
    lw_format format;
  } params;
} lw_node;

/* A graph needs an input and an output. Unused nodes and inputs are valid, and several outputs may store one node. */
typedef struct lw_graph {
  size_t input_count, node_count, output_count;
  const lw_node* nodes;
  const uint32_t* outputs; /* The node that each output stores. */
} lw_graph;

/* Creates one pass over memory for a whole graph, with no generated code. It gives the bits of the separate operators
 * with F32 tensors between them, except that a NaN's sign is free at every node. Inputs are cast to F32, and outputs
 * from it, as by lw_unary_convert, so they may have any real type that is byte-sized or wider. Where F32's rounding of
 * an F64 or a wide integer could change a truth value, an integer output or an F64 output, the graph is computed
 * exactly or refused: see docs/fusion.md. A lw_node_round_to on the input asks for that rounding. A message names a
 * node at fault as nodes[i]. With LW_FLAG_FAST_MATH, a graph whose tensors are all F16 may compute a function as the
 * F16 operator with that flag does, from an operand rounded to F16. */
LW_API lw_status lw_create_fused_nd(const lw_graph* graph, const lw_format* inputs, const lw_format* outputs,
                                    uint32_t flags, lw_operator_t* op_out);

/* The graph's shape is the broadcast of all its inputs. An output has that shape or, if its node has rank 0 or a last
 * dimension of 1, that shape with a last dimension of 1. Rows may have any length, unless a sum of integers to
 * a 32-bit or 64-bit integer output could then pass 2^24. */
LW_API lw_status lw_reshape_fused_nd(lw_operator_t op, const lw_layout* inputs, const lw_layout* outputs);

/* Copies both arrays of pointers. Results are as if all inputs were read before any output is written. An output may
 * be an input (same pointer, layout and element size), but shares no element with any other view. */
LW_API lw_status lw_setup_fused_nd(lw_operator_t op, const void* const* inputs, void* const* outputs);

/* The one-shot. */
LW_API lw_status lw_run_fused_nd(const lw_graph* graph, const lw_tensor* inputs, const lw_tensor* outputs,
                                 uint32_t flags, const lw_executor* executor);

#ifdef __cplusplus
}
#endif

#endif /* LANEWISE_H_ */
