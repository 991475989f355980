#include "src/core/engine/one_shot.h"

namespace lanewise {

bool find_matrix_strides(const lw_layout& layout, const lw_layout& shape, size_t element_size, Operand* operand) {
  constexpr size_t kLongestStride = 1 << 14;  // With so few elements, no span can then overflow.
  if (layout.rank > shape.rank) return false;
  size_t column_stride = 1, row_stride = 0, rows = 1, dense_stride = 1;
  for (size_t back = 1; back <= shape.rank; ++back) {
    const size_t wanted = shape.dims[shape.rank - back],
                 given = back <= layout.rank ? layout.dims[layout.rank - back] : 1;
    if (given != wanted && given != 1) return false;
    if (wanted == 1) continue;
    size_t stride = 0;
    if (given != 1)
      stride = layout.strides != nullptr ? static_cast<size_t>(layout.strides[layout.rank - back]) : dense_stride;
    dense_stride *= given;
    if (back == 1) {
      column_stride = stride;
      continue;
    }
    if (rows == 1) row_stride = stride;
    if (stride != row_stride * rows) return false;
    rows *= wanted;
  }
  operand->row_stride = static_cast<ptrdiff_t>(row_stride * element_size);
  operand->column_stride = static_cast<ptrdiff_t>(column_stride * element_size);
  return row_stride <= kLongestStride && column_stride <= kLongestStride;
}

}  // namespace lanewise
