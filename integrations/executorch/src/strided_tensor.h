// ExecuTorch's tensors as sizes, strides and an address, which can be sliced and rearranged without touching the data.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "integrations/executorch/src/arguments.h"
#include "lanewise.h"

namespace lanewise::et {

using Axes = std::bitset<LW_MAX_RANK>;

// lw_datatype_undefined for a type that no kernel here takes.
lw_datatype datatype_of(ScalarType type);

inline bool has_known_type_and_data(const Tensor& tensor) {
  return datatype_of(tensor.scalar_type()) != lw_datatype_undefined && tensor.const_data_ptr() != nullptr;
}

// The types that Lanewise computes in F32. F64 is not among them.
inline bool is_float(lw_datatype type) { return type == lw_f32 || type == lw_f16 || type == lw_bf16; }
inline bool is_integer(lw_datatype type) { return !is_float(type) && type != lw_f64 && type != lw_bool; }

struct Shape {
  size_t rank = 0;
  std::array<size_t, LW_MAX_RANK> dims{};

  // Nothing if the list is too long, or a size is not positive.
  static std::optional<Shape> of(Integers sizes);

  size_t count() const;
  bool operator==(const Shape& other) const;
  bool operator!=(const Shape& other) const { return !(*this == other); }

  // The axis that PyTorch's `dim` names: a negative one counts from the end. Nothing if it is out of range, or if a
  // list names an axis twice.
  std::optional<size_t> axis(int64_t dim) const;
  std::optional<Axes> axes(Integers list) const;

  // Grows to the broadcast of both shapes, if there is one.
  bool broadcast_with(const Shape& other);
};

struct StridedTensor : Shape {
  std::array<ptrdiff_t, LW_MAX_RANK> strides{};
  lw_datatype type = lw_datatype_undefined;
  std::byte* data = nullptr;

  StridedTensor() = default;
  explicit StridedTensor(const Tensor& tensor);  // `takes` must accept the tensor.
  StridedTensor(const Shape& shape, lw_datatype element_type, void* row_major_data);

  // Whether the tensor has a type and a rank that Lanewise takes, and any elements.
  static bool takes(const Tensor& tensor);

  // The result points at `dims` and `strides`, so it must not outlive this object.
  lw_tensor tensor() const { return {{type, 0, 0}, {rank, dims.data(), strides.data()}, data}; }

  template <typename Element>
  const Element* elements() const {
    return reinterpret_cast<const Element*>(data);
  }
  template <typename Element>
  Element element(ptrdiff_t offset) const {
    return elements<Element>()[offset];
  }

  bool is_row_major() const;
  // This tensor must be row-major, and the shape must have as many elements.
  StridedTensor reshaped(const Shape& shape) const { return {shape, type, data}; }
  std::optional<StridedTensor> broadcast_to(const Shape& shape) const;
  StridedTensor as(lw_datatype same_size_type) const;
  StridedTensor advanced(ptrdiff_t elements) const;
  StridedTensor sliced(size_t axis, size_t start, size_t length, ptrdiff_t step = 1) const;
  StridedTensor transposed(size_t axis, size_t other_axis) const;
  StridedTensor without_axis(size_t axis) const;  // Keeps index 0 of that axis.
  StridedTensor with_axis(size_t axis) const;     // Adds a dimension of 1, for which the rank must have room.
  StridedTensor split(size_t axis, size_t outer_size) const;  // Makes two axes of one. The rank must have room.
};

}  // namespace lanewise::et
