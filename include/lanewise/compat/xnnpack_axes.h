/* XNNPACK's calls that take a list of axes: transpose and reduce. Include xnnpack.h, not this file. */
#ifndef LANEWISE_COMPAT_XNNPACK_AXES_H_
#define LANEWISE_COMPAT_XNNPACK_AXES_H_

/* NOLINTBEGIN(modernize-use-nullptr): this is C. */

/* ---- Transpose ---- */

/* To Lanewise a transpose is a copy, from a view of the input that has the output's shape. */
typedef struct lw_xnn_view {
  size_t dims[LW_MAX_RANK];
  ptrdiff_t strides[LW_MAX_RANK];
} lw_xnn_view;

/* False unless perm names each axis once. */
static inline bool lw_xnn_permute(size_t rank, const size_t* shape, const size_t* perm, lw_xnn_view* view) {
  bool taken[LW_MAX_RANK] = {false};
  if (rank == 0 || rank > LW_MAX_RANK || shape == NULL || perm == NULL) return false;
  for (size_t i = 0; i < rank; i++) {
    size_t stride = 1;
    if (perm[i] >= rank || taken[perm[i]]) return false;
    taken[perm[i]] = true;
    for (size_t later = perm[i] + 1; later < rank; later++) stride *= shape[later];
    view->dims[i] = shape[perm[i]];
    view->strides[i] = (ptrdiff_t)stride;
  }
  return true;
}

static inline enum xnn_status lw_xnn_reshape_transpose(xnn_operator_t op, size_t rank, const size_t* shape,
                                                       const size_t* perm) {
  lw_xnn_view view;
  const bool valid = lw_xnn_permute(rank, shape, perm, &view);
  const lw_layout input = {rank, view.dims, view.strides}, output = {rank, view.dims, NULL};
  /* A bad permutation still goes to reshape, as no layout, which refuses it and so retires the previous plan. */
  return lw_xnn_status(lw_reshape_unary_nd((lw_operator_t)op, valid ? &input : NULL, valid ? &output : NULL));
}

static inline enum xnn_status lw_xnn_run_transpose(lw_datatype type, const void* input, void* output, size_t rank,
                                                   const size_t* shape, const size_t* perm, pthreadpool_t pool) {
  lw_xnn_view view;
  if (!lw_xnn_permute(rank, shape, perm, &view)) return xnn_status_invalid_parameter;
  /* Through an integer, so that -Wcast-qual stays quiet: the input is only read. */
  void* data = (void*)(uintptr_t)input; /* NOLINT(performance-no-int-to-ptr) */
  const lw_tensor from = {{type, 0, 0}, {rank, view.dims, view.strides}, data};
  const lw_tensor to = {{type, 0, 0}, {rank, view.dims, NULL}, output};
  const lw_executor executor = lw_pthreadpool_executor(pool);
  return lw_xnn_status(lw_run_unary_nd(lw_unary_convert, NULL, &from, &to, NULL, 0, &executor));
}

#define LW_XNN_TRANSPOSE(bits)                                                                                        \
  static inline enum xnn_status xnn_create_transpose_nd_x##bits(uint32_t flags, xnn_operator_t* op_out) {             \
    const lw_format format = lw_xnn_format(lw_u##bits, 0, 0);                                                         \
    (void)flags;                                                                                                      \
    return lw_xnn_create_unary(lw_xnn_describe(lw_unary_convert, format, format, 0, 0), op_out);                      \
  }                                                                                                                   \
  static inline enum xnn_status xnn_reshape_transpose_nd_x##bits(xnn_operator_t op, size_t rank, const size_t* shape, \
                                                                 const size_t* perm, pthreadpool_t pool) {            \
    (void)pool;                                                                                                       \
    return lw_xnn_reshape_transpose(op, rank, shape, perm);                                                           \
  }                                                                                                                   \
  static inline enum xnn_status xnn_setup_transpose_nd_x##bits(xnn_operator_t op, const void* input, void* output) {  \
    return lw_xnn_status(lw_setup_unary_nd((lw_operator_t)op, input, output));                                        \
  }                                                                                                                   \
  static inline enum xnn_status xnn_run_transpose_nd_x##bits(const void* input, void* output, size_t rank,            \
                                                             const size_t* shape, const size_t* perm, uint32_t flags, \
                                                             pthreadpool_t pool) {                                    \
    (void)flags;                                                                                                      \
    return lw_xnn_run_transpose(lw_u##bits, input, output, rank, shape, perm, pool);                                  \
  }

LW_XNN_TRANSPOSE(8)
LW_XNN_TRANSPOSE(16)
LW_XNN_TRANSPOSE(32)
LW_XNN_TRANSPOSE(64)

/* ---- Reduce ---- */

static inline enum xnn_status xnn_create_reduce_nd(enum xnn_reduce_operator type, enum xnn_datatype datatype,
                                                   const struct xnn_quantization_params* input_quantization,
                                                   const struct xnn_quantization_params* output_quantization,
                                                   uint32_t flags, xnn_operator_t* op_out) {
  const lw_format input = lw_xnn_format_of(datatype, input_quantization);
  const lw_format output = lw_xnn_format_of(datatype, output_quantization);
  lw_reduce_kind kind;
  lw_operator_t op = NULL;
  (void)flags;
  switch (type) {
    case xnn_reduce_sum:
      kind = lw_reduce_sum;
      break;
    case xnn_reduce_mean:
      kind = lw_reduce_mean;
      break;
    case xnn_reduce_max:
      kind = lw_reduce_max;
      break;
    case xnn_reduce_min:
      kind = lw_reduce_min;
      break;
    default:
      return xnn_status_unsupported_parameter;
  }
  if (input.datatype == lw_datatype_undefined || input.datatype == lw_s32) return xnn_status_unsupported_parameter;
  return lw_xnn_created(lw_create_reduce_nd(kind, input, output, 0, &op), &op, op_out);
}

/* As in XNNPACK, an axis may be negative or repeated, and one that is out of range is passed over unless all are. */
static inline enum xnn_status xnn_reshape_reduce_nd(xnn_operator_t op, size_t axis_count, const int64_t* axes,
                                                    size_t rank, const size_t* shape, size_t* workspace_size,
                                                    pthreadpool_t threadpool) {
  size_t dims[LW_MAX_RANK];
  const lw_layout input = {rank, shape, NULL}, output = {rank, dims, NULL};
  bool reduces = false;
  (void)threadpool;
  if (rank <= LW_MAX_RANK && shape != NULL && axes != NULL) {
    for (size_t i = 0; i < rank; i++) dims[i] = shape[i];
    for (size_t i = 0; i < axis_count; i++) {
      const int64_t axis = axes[i] < 0 ? axes[i] + (int64_t)rank : axes[i];
      if (axis < 0 || axis >= (int64_t)rank) continue;
      dims[axis] = 1;
      reduces = true;
    }
  }
  if (workspace_size != NULL) *workspace_size = 0;
  /* With no axis there is no output layout. Reshape refuses that, and so retires the previous plan. */
  const lw_status status = lw_reshape_reduce_nd((lw_operator_t)op, &input, reduces ? &output : NULL);
  return rank > LW_MAX_RANK ? xnn_status_unsupported_parameter : lw_xnn_status(status);
}

static inline enum xnn_status xnn_setup_reduce_nd(xnn_operator_t op, void* workspace, const void* input, void* output) {
  (void)workspace;
  return lw_xnn_status(lw_setup_reduce_nd((lw_operator_t)op, input, output));
}

/* NOLINTEND(modernize-use-nullptr) */

#endif /* LANEWISE_COMPAT_XNNPACK_AXES_H_ */
