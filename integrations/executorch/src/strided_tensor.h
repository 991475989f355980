// ExecuTorch's tensors and scalars, as Lanewise's strided views.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <executorch/runtime/core/exec_aten/exec_aten.h>

#include "lanewise.h"

namespace lanewise::et {

using executorch::aten::Scalar;
using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using Integers = executorch::aten::ArrayRef<int64_t>;
using Tensors = executorch::aten::ArrayRef<Tensor>;
using OptionalTensors = executorch::aten::ArrayRef<std::optional<Tensor>>;
using Axes = std::bitset<LW_MAX_RANK>;

// lw_datatype_undefined for a type that no kernel here takes.
lw_datatype datatype_of(ScalarType type);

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

  // PyTorch's `dim`, which counts from the end if negative. Nothing if it is out of range, or in a list, repeated.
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
  explicit StridedTensor(const Tensor& tensor);  // Which `takes` must accept.
  StridedTensor(const Shape& shape, lw_datatype element_type, void* row_major_data);

  // Whether the tensor has a type and a rank that Lanewise takes, and any elements.
  static bool takes(const Tensor& tensor);

  // The result points into this view.
  lw_tensor tensor() const { return {{type, 0, 0}, {rank, dims.data(), strides.data()}, data}; }

  template <typename Element>
  Element element(ptrdiff_t offset) const {
    return reinterpret_cast<const Element*>(data)[offset];
  }

  bool is_row_major() const;
  std::optional<StridedTensor> broadcast_to(const Shape& shape) const;
  StridedTensor as(lw_datatype same_size_type) const;
  StridedTensor advanced(ptrdiff_t elements) const;
  StridedTensor sliced(size_t axis, size_t start, size_t length, ptrdiff_t step = 1) const;
  StridedTensor without_axis(size_t axis) const;  // Keeps index 0 of that axis.
  StridedTensor with_axis(size_t axis) const;     // Adds a dimension of 1, for which the rank must have room.
  StridedTensor split(size_t axis, size_t outer_size) const;  // Makes two axes of one, likewise.
};

// A tensor that a kernel writes. Shapes may be dynamic, so it is a view only after `resize` has succeeded.
class Output : public StridedTensor {
 public:
  explicit Output(const Tensor& tensor) : tensor_(tensor) { type = datatype_of(tensor.scalar_type()); }

  static bool takes(const Tensor& tensor) { return datatype_of(tensor.scalar_type()) != lw_datatype_undefined; }

  [[nodiscard]] bool resize(const Shape& shape);
  const Tensor& original() const { return tensor_; }

 private:
  Tensor tensor_;
};

// A scalar, stored as a tensor of rank 0.
class Constant {
 public:
  // Nothing if the value is beyond the type's range, where ExecuTorch's kernels refuse it or wrap it.
  static std::optional<Constant> of(const Scalar& value, lw_datatype type);

  // The result points into this constant.
  StridedTensor strided() const { return {Shape{}, type_, const_cast<uint64_t*>(&bits_)}; }

 private:
  template <typename Element>
  static std::optional<Constant> stored_as(const Scalar& value, lw_datatype type);

  lw_datatype type_ = lw_datatype_undefined;
  uint64_t bits_ = 0;
};

double to_double(const Scalar& value);

}  // namespace lanewise::et
