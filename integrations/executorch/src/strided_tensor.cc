#include "integrations/executorch/src/strided_tensor.h"

#include <algorithm>
#include <limits>

namespace lanewise::et {

lw_datatype datatype_of(ScalarType type) {
  switch (type) {
    case ScalarType::Float:
      return lw_f32;
    case ScalarType::Half:
      return lw_f16;
    case ScalarType::BFloat16:
      return lw_bf16;
    case ScalarType::Double:
      return lw_f64;
    case ScalarType::Bool:
      return lw_bool;
    case ScalarType::Char:
      return lw_s8;
    case ScalarType::Byte:
      return lw_u8;
    case ScalarType::Short:
      return lw_s16;
    case ScalarType::Int:
      return lw_s32;
    case ScalarType::Long:
      return lw_s64;
    default:
      return lw_datatype_undefined;
  }
}

std::optional<Shape> Shape::of(Integers sizes) {
  if (sizes.size() > LW_MAX_RANK) return std::nullopt;
  Shape shape;
  for (int64_t size : sizes) {
    if (size <= 0 || size > std::numeric_limits<executorch::aten::SizesType>::max()) return std::nullopt;
    shape.dims[shape.rank++] = size;
  }
  return shape;
}

size_t Shape::count() const {
  size_t product = 1;
  for (size_t i = 0; i < rank; i++) product *= dims[i];
  return product;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(dims.begin(), dims.begin() + rank, other.dims.begin(), other.dims.begin() + other.rank);
}

std::optional<size_t> Shape::axis(int64_t dim) const {
  const auto limit = static_cast<int64_t>(rank);
  if (dim < -limit || dim >= limit) return std::nullopt;
  return dim < 0 ? dim + limit : dim;
}

std::optional<Axes> Shape::axes(Integers list) const {
  Axes found;
  for (int64_t dim : list) {
    const auto index = axis(dim);
    if (!index || found[*index]) return std::nullopt;
    found[*index] = true;
  }
  return found;
}

bool Shape::broadcast_with(const Shape& other) {
  const Shape before = *this;
  const lw_layout a = {before.rank, before.dims.data(), nullptr}, b = {other.rank, other.dims.data(), nullptr};
  return before == other || lw_broadcast_shapes(&a, &b, &rank, dims.data()) == lw_status_success;
}

StridedTensor::StridedTensor(const Tensor& tensor)
    : type(datatype_of(tensor.scalar_type())), data(static_cast<std::byte*>(tensor.mutable_data_ptr())) {
  rank = tensor.dim();
  for (size_t i = 0; i < rank; i++) {
    dims[i] = tensor.sizes()[i];
    strides[i] = tensor.strides()[i];
  }
}

StridedTensor::StridedTensor(const Shape& shape, lw_datatype element_type, void* row_major_data)
    : Shape(shape), type(element_type), data(static_cast<std::byte*>(row_major_data)) {
  size_t stride = 1;
  for (size_t i = rank; i-- > 0; stride *= dims[i]) strides[i] = stride;
}

bool StridedTensor::takes(const Tensor& tensor) {
  return has_known_type_and_data(tensor) && tensor.dim() <= LW_MAX_RANK && tensor.numel() > 0;
}

bool StridedTensor::is_row_major() const {
  const StridedTensor dense(*this, type, data);
  for (size_t i = 0; i < rank; i++) {
    if (dims[i] != 1 && strides[i] != dense.strides[i]) return false;
  }
  return true;
}

std::optional<StridedTensor> StridedTensor::broadcast_to(const Shape& shape) const {
  if (rank > shape.rank) return std::nullopt;
  StridedTensor result = *this;
  while (result.rank < shape.rank) result = result.with_axis(0);
  for (size_t i = 0; i < shape.rank; i++) {
    if (result.dims[i] == shape.dims[i]) continue;
    if (result.dims[i] != 1) return std::nullopt;
    result.dims[i] = shape.dims[i];
    result.strides[i] = 0;
  }
  return result;
}

StridedTensor StridedTensor::as(lw_datatype same_size_type) const {
  StridedTensor result = *this;
  result.type = same_size_type;
  return result;
}

StridedTensor StridedTensor::advanced(ptrdiff_t elements) const {
  StridedTensor result = *this;
  result.data += elements * static_cast<ptrdiff_t>(lw_datatype_bits(type) / 8);
  return result;
}

StridedTensor StridedTensor::sliced(size_t axis, size_t start, size_t length, ptrdiff_t step) const {
  StridedTensor result = advanced(static_cast<ptrdiff_t>(start) * strides[axis]);
  result.dims[axis] = length;
  if (length > 1) result.strides[axis] *= step;  // A step past the end may be large enough to overflow.
  return result;
}

StridedTensor StridedTensor::transposed(size_t axis, size_t other_axis) const {
  StridedTensor result = *this;
  std::swap(result.dims[axis], result.dims[other_axis]);
  std::swap(result.strides[axis], result.strides[other_axis]);
  return result;
}

StridedTensor StridedTensor::without_axis(size_t axis) const {
  StridedTensor result = *this;
  result.rank--;
  for (size_t i = axis; i < result.rank; i++) {
    result.dims[i] = dims[i + 1];
    result.strides[i] = strides[i + 1];
  }
  return result;
}

StridedTensor StridedTensor::with_axis(size_t axis) const {
  StridedTensor result = *this;
  result.rank++;
  for (size_t i = axis; i < rank; i++) {
    result.dims[i + 1] = dims[i];
    result.strides[i + 1] = strides[i];
  }
  result.dims[axis] = 1;
  return result;
}

StridedTensor StridedTensor::split(size_t axis, size_t outer_size) const {
  StridedTensor result = with_axis(axis);
  result.dims[axis] = outer_size;
  result.dims[axis + 1] /= outer_size;
  result.strides[axis] = strides[axis] * static_cast<ptrdiff_t>(result.dims[axis + 1]);
  return result;
}

}  // namespace lanewise::et
