// Copies between a tensor and a buffer, by the engine's kernels, so that only the hot loops are compiled for each type.
#pragma once

#include "src/attention/table.h"
#include "src/core/simd/access.h"

namespace lanewise::LW_ISA {

inline constexpr ptrdiff_t kFloatBytes = sizeof(float);

LW_INLINE constexpr size_t bytes_of(lw_datatype type) {
  return type == lw_f32 ? 4 : (type == lw_f16 || type == lw_bf16 ? 2 : 1);
}

// A matrix in memory, with the type of its elements.
struct Matrix {
  Operand place;
  lw_datatype type;

  LW_INLINE bool has_dense_rows() const { return place.column_stride == static_cast<ptrdiff_t>(bytes_of(type)); }
  LW_INLINE bool is_dense_f32() const { return type == lw_f32 && place.column_stride == kFloatBytes; }
};

// Strides count floats here.
LW_INLINE Matrix floats_at(float* data, size_t row_stride, size_t column_stride = 1) {
  return {{reinterpret_cast<char*>(data), static_cast<ptrdiff_t>(row_stride) * kFloatBytes,
           static_cast<ptrdiff_t>(column_stride) * kFloatBytes},
          lw_f32};
}

// The tokens of one head, from this one on.
LW_INLINE Matrix tokens_of(const HeadTensor& tensor, size_t batch, size_t head, size_t token, size_t column = 0) {
  return {{tensor.at(batch, head, token, column), tensor.row_stride, tensor.column_stride}, tensor.type};
}

// The heads of one token, from this one on.
LW_INLINE Matrix heads_of(const HeadTensor& tensor, size_t batch, size_t head, size_t token, size_t column = 0) {
  return {{tensor.at(batch, head, token, column), tensor.head_stride, tensor.column_stride}, tensor.type};
}

// Copies between any strides. If the types differ, one of them is F32, and has dense rows.
[[gnu::noinline]] inline void transfer(const CastKernels& casts, size_t rows, size_t columns, const Matrix& to,
                                       const Matrix& from) {
  if (rows == 0 || columns == 0) return;
  const auto call = [](Kernel kernel, const Tile& tile, Operand target, Operand source) LW_INLINE_LAMBDA {
    const Operand operands[] = {target, source};
    kernel(tile, operands, {});
  };
  const bool widens = to.type == lw_f32;
  const size_t narrow_bytes = bytes_of(widens ? from.type : to.type);
  const Kernel move = casts.move[narrow_bytes / 2], cast = casts.cast[from.type][to.type];
  if (to.type == from.type) return call(move, {rows, columns}, to.place, from.place);
  if (to.has_dense_rows() && from.has_dense_rows()) return call(cast, {rows, columns}, to.place, from.place);

  uint16_t line[LW_MAX_HEAD_SIZE];  // A cast takes only dense rows.
  const Operand between = {reinterpret_cast<char*>(line), 0, static_cast<ptrdiff_t>(narrow_bytes)};
  for (size_t row = 0; row < rows; ++row) {
    call(widens ? move : cast, {1, columns}, between, {from.place.at(row, 0), 0, from.place.column_stride});
    call(widens ? cast : move, {1, columns}, {to.place.at(row, 0), 0, to.place.column_stride}, between);
  }
}

// The matrix itself if it has dense rows of F32, and otherwise its copy in the buffer, with rows `stride` floats apart.
LW_INLINE Operand as_floats(const CastKernels& casts, size_t rows, size_t columns, const Matrix& from, float* buffer,
                            size_t stride) {
  if (from.is_dense_f32()) return from.place;
  transfer(casts, rows, columns, floats_at(buffer, stride), from);
  return floats_at(buffer, stride).place;
}

// Sets `count` floats, a multiple of a register's.
LW_INLINE void fill(float* floats, size_t count, float value) {
  LW_KEEP_LOOP
  for (size_t i = 0; i < count; i += kLanes<float>) store(floats + i, F32<1>(value), Step<1>{});
}

// These ask for cache lines. Any address will do.
LW_INLINE void prefetch_line(const char* address) { __builtin_prefetch(address); }
LW_INLINE void prefetch_bytes(const char* first, size_t count) {
  for (size_t offset = 0; offset < count; offset += kCacheLine) prefetch_line(first + offset);
}

}  // namespace lanewise::LW_ISA
