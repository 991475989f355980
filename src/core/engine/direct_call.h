// A one-shot call on a few hundred elements would spend most of its time on building a program and planning it. Hosts
// make thousands of such calls for each token, nearly all of them on plain matrices of one type. This recognises those,
// and calls their kernel at once. It refuses nothing: whatever it does not recognise takes the usual way.
#pragma once

#include <cstdint>

#include "src/core/base/datatype.h"
#include "src/core/base/float_mode.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"
#include "src/core/runtime/threads.h"

namespace lanewise {

template <size_t kTensors, size_t kScalars = 0>
class SmallCall {
 public:
  // The output comes first, and the inputs must broadcast to it. Their types are known to be valid and to need no
  // scale. `cost` is as in src/core/runtime/thresholds.h.
  LW_INLINE bool read(const lw_tensor* const (&tensors)[kTensors], size_t cost, const lw_executor* executor) {
    const lw_layout& shape = tensors[0]->layout;
    if (shape.rank > LW_MAX_RANK || (shape.rank != 0 && shape.dims == nullptr)) return false;
    size_t count = 1;
    for (size_t i = 0; i < shape.rank; ++i) {
      rows_ = count, columns_ = shape.dims[i];
      count *= columns_;
      if (columns_ - 1 >= kMostElements || count > kMostElements) return false;
    }
    if (!Threads::is_small(count, cost) || Threads(executor).check() != lw_status_success) return false;

#pragma GCC unroll 4
    for (size_t k = 0; k < kTensors; ++k) {
      if (!read_tensor(*tensors[k], shape, k) || (k != 0 && overlaps_the_output(k))) return false;
    }
    const auto width = static_cast<ptrdiff_t>(columns_);
    if (!is_contiguous(0) || (rows_ > 1 && operands_[0].row_stride < sizes_[0] * width)) return false;
    bool has_no_gaps = true;
    for (size_t k = 0; k < kTensors; ++k) has_no_gaps &= operands_[k].row_stride == operands_[k].column_stride * width;
    if (has_no_gaps) columns_ = count, rows_ = 1;
    return columns_ >= kNarrowRow || rows_ <= kNarrowRow;  // Many narrow rows are worth the planner's joining them.
  }

  // A further input of one element, after read(). Returns whether it is aligned, and apart from the output.
  bool read_scalar(size_t index, const void* data, size_t size) {
    const auto address = reinterpret_cast<uintptr_t>(data);
    operands_[kTensors + index] = {static_cast<char*>(const_cast<void*>(data)), 0, 0};
    return data != nullptr && address % size == 0 &&
           (address >= ends_[0] || address + size <= reinterpret_cast<uintptr_t>(operands_[0].data));
  }

  bool is_contiguous(size_t k) const { return operands_[k].column_stride == sizes_[k]; }
  bool is_uniform(size_t k) const { return operands_[k].column_stride == 0; }

  // Returns whether there was a kernel to run.
  LW_INLINE bool run(Kernel kernel, const Params& params) const {
    if (kernel != nullptr) in_default_float_mode([&] { kernel({rows_, columns_}, operands_, params); });
    return kernel != nullptr;
  }

 private:
  static constexpr size_t kMostElements = 4096, kNarrowRow = 8;
  static constexpr size_t kLongestStride = 1 << 14;  // With that many elements, no span can overflow.

  // Whether the tensor is valid, and one stride that is not negative leads through all of its rows.
  LW_INLINE bool read_tensor(const lw_tensor& tensor, const lw_layout& shape, size_t k) {
    const lw_layout& layout = tensor.layout;
    const size_t size = element_size(tensor.format.datatype);
    if (!keeps(tensor.format.datatype) || bit_cast<uint32_t>(tensor.format.scale) != 0 ||
        tensor.format.zero_point != 0 || tensor.data == nullptr ||
        (reinterpret_cast<uintptr_t>(tensor.data) & (size - 1)) != 0 || layout.rank > shape.rank ||
        (layout.rank != 0 && layout.dims == nullptr)) {
      return false;
    }
    size_t column_stride = 1, row_stride = 0, rows = 1, dense_stride = 1;
    for (size_t back = 1; back <= shape.rank; ++back) {
      const size_t wanted = shape.dims[shape.rank - back],
                   given = back <= layout.rank ? layout.dims[layout.rank - back] : 1;
      if (given != wanted && given != 1) return false;
      if (wanted == 1) continue;
      const size_t stride =
          given == 1
              ? 0
              : (layout.strides != nullptr ? static_cast<size_t>(layout.strides[layout.rank - back]) : dense_stride);
      dense_stride *= given;
      if (back == 1) {
        column_stride = stride;
        continue;
      }
      if (rows == 1) row_stride = stride;
      if (stride != row_stride * rows) return false;
      rows *= wanted;
    }
    if (row_stride > kLongestStride || column_stride > kLongestStride) return false;
    sizes_[k] = static_cast<ptrdiff_t>(size);
    operands_[k] = {static_cast<char*>(tensor.data), static_cast<ptrdiff_t>(row_stride * size),
                    static_cast<ptrdiff_t>(column_stride * size)};
    ends_[k] = reinterpret_cast<uintptr_t>(tensor.data) +
               ((rows_ - 1) * row_stride + (columns_ - 1) * column_stride + 1) * size;
    return true;
  }

  // Other than by being it.
  LW_INLINE bool overlaps_the_output(size_t k) const {
    const Operand &input = operands_[k], &output = operands_[0];
    if (ends_[k] <= reinterpret_cast<uintptr_t>(output.data) || ends_[0] <= reinterpret_cast<uintptr_t>(input.data))
      return false;
    return input.data != output.data || input.row_stride != output.row_stride ||
           input.column_stride != output.column_stride;
  }

  size_t rows_ = 1, columns_ = 1;
  ptrdiff_t sizes_[kTensors];
  uintptr_t ends_[kTensors];
  Operand operands_[kTensors + kScalars];
};

// Of tensors that a SmallCall has read. If some input has the output's whole shape, the output has their broadcast.
inline bool has_the_shape_of(const lw_tensor& input, const lw_tensor& output) {
  bool is_equal = input.layout.rank == output.layout.rank;
  for (size_t i = 0; is_equal && i < output.layout.rank; ++i) is_equal = input.layout.dims[i] == output.layout.dims[i];
  return is_equal;
}

}  // namespace lanewise
