// A layout that has been checked, and the checks of the memory bound to it.
#pragma once

#include <cstddef>

#include "lanewise.h"
#include "src/core/runtime/errors.h"

namespace lanewise {

struct Shape {
  size_t rank;
  size_t dims[LW_MAX_RANK];

  bool operator==(const Shape& other) const;
  bool broadcasts_to(const Shape& other) const;
  Text text() const;  // "[2, 3]"

  // The size of the axis that is `back` from the last, as NumPy aligns shapes; 1 past the first.
  size_t size_from_end(size_t back) const { return back < rank ? dims[rank - 1 - back] : 1; }
};

struct Tensor {
  const char* name;  // Its argument's, for messages.
  lw_datatype type;
  Shape shape;
  ptrdiff_t strides[LW_MAX_RANK];  // 0 along a dimension of size 1.
  size_t count;
  size_t below, span;  // In elements: how far it reaches below its pointer, and in all.
  bool is_dense;       // Whether it fills its span.
  bool is_row_major;   // Whether it does so in the order of its indices.

  // The stride along the axis that is `back` from the last, as NumPy aligns shapes; 0 past the first.
  ptrdiff_t stride_from_end(size_t back) const { return back < shape.rank ? strides[shape.rank - 1 - back] : 0; }
};

enum class Access { kRead, kWrite };

lw_status read_shape(const char* name, const lw_layout* layout, Shape* shape);
lw_status write_shape(const Shape& shape, size_t* rank_out, size_t* dims_out);

// Refuses sizes that overflow, a written tensor whose elements may coincide, and a 4-bit one that is not dense.
lw_status read_layout(const char* name, const lw_layout* layout, lw_datatype type, Access access, Tensor* tensor);

// A [batch_size, channels] tensor of an _nc call.
lw_status read_rows(const char* name, lw_datatype type, size_t batch_size, size_t channels, size_t stride,
                    Tensor* tensor);

// Gives how far an axis is from the last. A negative one counts from the end, and a shape of rank 0 counts as [1].
lw_status read_axis(int axis, const Shape& shape, size_t* back);

// Widens `shape`, that of the tensors called `others`, to its broadcast with another.
lw_status broadcast(const char* others, Shape* shape, const char* name, const Shape& other);

// Refuses an output that has not exactly the broadcast shape of `inputs`.
lw_status check_broadcast_shape(const Tensor& output, const char* inputs, const Shape& shape);

lw_status check_same_shape(const Tensor& tensor, const Tensor& other);

// Refuses NULL unless the tensor is empty, and a pointer that is not aligned to its element.
lw_status check_data(const Tensor& tensor, const void* data);

// Refuses tensors that overlap, unless they are the same elements and may be.
lw_status check_overlap(const Tensor& output, const void* output_data, const Tensor& input, const void* input_data,
                        bool may_coincide = true);

// Checks the data of an output, which comes first, and of the inputs that it is computed from.
lw_status check_bindings(const Tensor* tensors, const void* const* data, size_t count);

}  // namespace lanewise
