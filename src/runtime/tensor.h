// A layout that has been checked, and the checks of the memory bound to it.
#pragma once

#include <cstddef>

#include "lanewise.h"
#include "src/runtime/errors.h"

namespace lanewise {

struct Shape {
  size_t rank;
  size_t dims[LW_MAX_RANK];

  bool operator==(const Shape& other) const;
  Text text() const;  // "[2, 3]"
};

struct Tensor {
  const char* name;  // Its argument's, for messages.
  lw_datatype type;
  Shape shape;
  ptrdiff_t strides[LW_MAX_RANK];  // 0 along a dimension of size 1.
  size_t count;
  size_t below, span;  // In elements: how far it reaches below its pointer, and in all.
  bool is_dense;       // Whether it fills its span.

  // The stride along the axis that is `back` from the last, as NumPy aligns shapes; 0 past the first.
  ptrdiff_t stride_from_end(size_t back) const { return back < shape.rank ? strides[shape.rank - 1 - back] : 0; }
};

enum class Access { kRead, kWrite };

lw_status read_shape(const char* name, const lw_layout* layout, Shape* shape);
lw_status write_shape(const Shape& shape, size_t* rank_out, size_t* dims_out);

// Refuses sizes that overflow, a written tensor whose elements may coincide, and a 4-bit one that is not dense.
lw_status read_layout(const char* name, const lw_layout* layout, lw_datatype type, Access access, Tensor* tensor);

// The [batch_size, channels] tensors of the _nc operators.
struct RowTensors {
  Tensor input, output;

  lw_status reshape(lw_datatype input_type, lw_datatype output_type, size_t batch_size, size_t channels,
                    size_t input_stride, size_t output_stride);
};

lw_status check_same_shape(const Tensor& tensor, const Tensor& other);

// Refuses NULL unless the tensor is empty, and a pointer that is not aligned to its element.
lw_status check_data(const Tensor& tensor, const void* data);

// Refuses dense tensors that overlap, unless they are the same elements and may be.
lw_status check_overlap(const Tensor& output, const void* output_data, const Tensor& input, const void* input_data,
                        bool may_coincide = true);

// All the checks of an input and the output that is computed from it.
lw_status check_binding(const Tensor& input, const void* input_data, const Tensor& output, const void* output_data);

}  // namespace lanewise
