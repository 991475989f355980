#include "src/core/runtime/tensor.h"

#include <algorithm>
#include <cstdint>

#include "src/core/base/datatype.h"
#include "src/core/base/inline.h"
#include "src/core/runtime/overlap.h"

namespace lanewise {
namespace {

Text strides_text(const lw_layout& layout) {
  Text text;
  for (size_t i = 0; i < layout.rank; ++i) text.add(i == 0 ? "%td" : ", %td", layout.strides[i]);
  return text;
}

// Whether each stride clears the span of the smaller ones, so that no two elements coincide.
bool strides_nest(const Tensor& tensor) {
  for (size_t i = 0; i < tensor.shape.rank; ++i) {
    if (tensor.shape.dims[i] == 1) continue;
    size_t inner_span = 1;
    for (size_t j = 0; j < tensor.shape.rank; ++j) {
      if (j != i && magnitude(tensor.strides[j]) <= magnitude(tensor.strides[i])) {
        inner_span += magnitude(tensor.strides[j]) * (tensor.shape.dims[j] - 1);
      }
    }
    if (magnitude(tensor.strides[i]) < inner_span) return false;
  }
  return true;
}

bool same_elements(const Tensor& a, const Tensor& b) {
  if (info(a.type).bits != info(b.type).bits || a.count != b.count) return false;
  for (size_t back = 0; back < LW_MAX_RANK; ++back) {
    if (a.stride_from_end(back) != b.stride_from_end(back)) return false;
  }
  return true;
}

}  // namespace

bool Shape::operator==(const Shape& other) const {
  bool are_equal = rank == other.rank;
  for (size_t i = 0; are_equal && i < rank; ++i) are_equal = dims[i] == other.dims[i];
  return are_equal;
}

bool Shape::broadcasts_to(const Shape& other) const {
  bool fits = rank <= other.rank;
  for (size_t back = 0; back < rank; ++back) {
    fits &= size_from_end(back) == 1 || size_from_end(back) == other.size_from_end(back);
  }
  return fits;
}

Text Shape::text() const {
  Text text;
  text.add("[");
  for (size_t i = 0; i < rank; ++i) text.add(i == 0 ? "%zu" : ", %zu", dims[i]);
  return text.add("]");
}

lw_status read_shape(const char* name, const lw_layout* layout, Shape* shape) {
  if (layout == nullptr) return fail(lw_status_null_pointer, "%s is NULL: its layout is required", name);
  if (layout->rank > LW_MAX_RANK) return refuse("%s.rank is %zu: must be at most %d", name, layout->rank, LW_MAX_RANK);
  if (layout->rank != 0 && layout->dims == nullptr) return missing(Text().add("%s.dims", name).c_str());
  shape->rank = layout->rank;
  for (size_t i = 0; i < layout->rank; ++i) shape->dims[i] = layout->dims[i];
  return kOk;
}

lw_status write_shape(const Shape& shape, size_t* rank_out, size_t* dims_out) {
  if (rank_out == nullptr) return missing("rank_out");
  if (dims_out == nullptr) return missing("dims_out");
  *rank_out = shape.rank;
  std::copy_n(shape.dims, shape.rank, dims_out);
  return kOk;
}

lw_status read_layout(const char* name, const lw_layout* layout, lw_datatype type, Access access, Tensor* tensor) {
  LW_TRY(read_shape(name, layout, &tensor->shape));
  tensor->name = name;
  tensor->type = type;

  // An empty dimension counts as 1 here, so that it hides no overflow.
  const size_t most = size_t{PTRDIFF_MAX} >> __builtin_ctzl(element_size(type));
  size_t count = 1, span = 1, below = 0;
  bool is_empty = false, is_row_major = true;
  for (size_t i = layout->rank; i-- != 0;) {
    const size_t size = larger<size_t>(layout->dims[i], 1);
    const auto dense_stride = static_cast<ptrdiff_t>(count);
    const ptrdiff_t stride = size == 1 ? 0 : (layout->strides != nullptr ? layout->strides[i] : dense_stride);
    size_t reach;
    if (__builtin_mul_overflow(count, size, &count) || count > most) {
      return refuse("%s has shape %s: the size overflows", name, tensor->shape.text().c_str());
    }
    if (__builtin_mul_overflow(magnitude(stride), size - 1, &reach) || reach > most - span) {
      return refuse("%s has shape %s and strides [%s]: the size overflows", name, tensor->shape.text().c_str(),
                    strides_text(*layout).c_str());
    }
    tensor->strides[i] = stride;
    span += reach;
    below += stride < 0 ? reach : 0;
    is_empty |= layout->dims[i] == 0;
    is_row_major &= size == 1 || stride == dense_stride;
  }
  tensor->count = is_empty ? 0 : count;
  tensor->span = is_empty ? 0 : span;
  tensor->below = below;
  tensor->is_row_major = is_row_major;
  tensor->is_dense = is_empty || is_row_major || (span == count && strides_nest(*tensor));
  if (is_empty || is_row_major) return kOk;

  if (kNibbles.has(type)) {
    return refuse("%s.strides is [%s]: a 4-bit tensor must be dense and row-major", name,
                  strides_text(*layout).c_str());
  }
  if (access == Access::kWrite && !strides_nest(*tensor)) {
    return refuse("%s.strides is [%s] for shape %s: elements may overlap, as a stride does not clear the smaller ones",
                  name, strides_text(*layout).c_str(), tensor->shape.text().c_str());
  }
  return kOk;
}

lw_status read_rows(const char* name, lw_datatype type, size_t batch_size, size_t channels, size_t stride,
                    Tensor* tensor) {
  if (stride < channels) return refuse("%s_stride is %zu: must be at least channels, %zu", name, stride, channels);
  if (batch_size > 1 && stride > PTRDIFF_MAX) return refuse("%s_stride is %zu: the size overflows", name, stride);
  const size_t dims[] = {batch_size, channels};
  const ptrdiff_t strides[] = {static_cast<ptrdiff_t>(stride), 1};
  const lw_layout layout = {2, dims, strides};
  return read_layout(name, &layout, type, Access::kRead, tensor);  // Such rows cannot coincide.
}

lw_status read_axis(int axis, const Shape& shape, size_t* back) {
  const int rank = larger(static_cast<int>(shape.rank), 1);
  if (axis < -rank || axis >= rank) {
    return refuse("axis is %d: a tensor of shape %s has no such axis", axis, shape.text().c_str());
  }
  *back = static_cast<size_t>(axis < 0 ? -1 - axis : rank - 1 - axis);
  return kOk;
}

lw_status broadcast(const char* others, Shape* shape, const char* name, const Shape& other) {
  const Shape before = *shape;
  shape->rank = larger(before.rank, other.rank);
  for (size_t back = 0; back < shape->rank; ++back) {
    const size_t size = before.size_from_end(back), other_size = other.size_from_end(back);
    if (size != other_size && size != 1 && other_size != 1) {
      return refuse("%s has shape %s and %s has %s: they do not broadcast, as %zu and %zu differ and neither is 1",
                    others, before.text().c_str(), name, other.text().c_str(), size, other_size);
    }
    shape->dims[shape->rank - 1 - back] = size == 1 ? other_size : size;
  }
  return kOk;
}

lw_status check_broadcast_shape(const Tensor& output, const char* inputs, const Shape& shape) {
  if (output.shape == shape) return kOk;
  return refuse("%s has shape %s: must have the broadcast shape of %s, %s", output.name, output.shape.text().c_str(),
                inputs, shape.text().c_str());
}

lw_status check_same_shape(const Tensor& tensor, const Tensor& other) {
  if (tensor.shape == other.shape) return kOk;
  return refuse("%s has shape %s: must have the shape of %s, %s", tensor.name, tensor.shape.text().c_str(), other.name,
                other.shape.text().c_str());
}

lw_status check_data(const Tensor& tensor, const void* data) {
  if (tensor.count == 0) return kOk;
  if (data == nullptr) {
    return fail(lw_status_null_pointer, "%s is NULL: only an empty tensor may have no data", tensor.name);
  }
  const size_t alignment = smaller(element_size(info(tensor.type).storage), alignof(double));
  if ((reinterpret_cast<uintptr_t>(data) & (alignment - 1)) != 0) {
    return refuse("%s is at %p: %s data must be aligned to %zu bytes", tensor.name, data, info(tensor.type).name,
                  alignment);
  }
  return kOk;
}

lw_status check_overlap(const Tensor& output, const void* output_data, const Tensor& input, const void* input_data,
                        bool may_coincide) {
  if (output.count == 0 || input.count == 0) return kOk;
  if (may_coincide && output_data == input_data && same_elements(output, input)) return kOk;
  if (!share_a_byte(output, output_data, input, input_data)) return kOk;
  return refuse(
      "%s overlaps %s: %s", output.name, input.name,
      may_coincide ? "they must be apart, or have the same pointer, layout and element size" : "they must be apart");
}

lw_status check_bindings(const Tensor* tensors, const void* const* data, size_t count) {
  for (size_t k = 1; k < count; ++k) LW_TRY(check_data(tensors[k], data[k]));
  LW_TRY(check_data(tensors[0], data[0]));
  for (size_t k = 1; k < count; ++k) LW_TRY(check_overlap(tensors[0], data[0], tensors[k], data[k]));
  return kOk;
}

}  // namespace lanewise
