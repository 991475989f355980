// A tensor as a way to read a buffer, so that reshaping, transposing, expanding and slicing it move no data.
//
// One stride for each axis is not enough for that. When 3 key heads are each repeated 4 times, and reshaped to 12,
// head h lies at h / 4 * stride + h % 4 * 0. So an element's row-major index is written in a mixed radix, and each
// digit of it has a stride. The digits know nothing of the shape, which a reshape thus changes freely.
#pragma once

#include <optional>

#include "attention/few.h"
#include "running/shapes.h"

namespace lanewise_ep {

struct Digit {
  int64_t size, stride;

  bool operator==(const Digit& other) const { return size == other.size && stride == other.stride; }
};

// From the most significant. None has size 1, and no two neighbours could be one, so equal layouts have equal digits.
using Digits = Few<Digit>;

using BufferId = size_t;

struct Strided {
  BufferId buffer = 0;
  lw_datatype type = lw_datatype_undefined;
  int64_t offset = 0;  // In elements, as are the strides.
  Shape shape;
  Digits digits;  // None if the tensor is empty.

  size_t rank() const { return shape.size(); }
  int64_t count() const { return static_cast<int64_t>(element_count(shape)); }
  bool is_dense() const { return digits.empty() || (digits.size() == 1 && digits[0].stride == 1); }

  bool operator==(const Strided& other) const {
    return buffer == other.buffer && offset == other.offset && shape == other.shape && digits == other.digits;
  }
};

Strided dense(BufferId buffer, lw_datatype type, Shape shape);

// The shape must have as many elements as x.
Strided reshaped(Strided x, Shape shape);

// The digits of the axes that come before the last `inner` elements, unless those end in the middle of a digit.
std::optional<Digits> outer_digits(const Strided& x, int64_t inner);

// A stride for each axis, if each is one digit. Only such a tensor, which is called plain, can be given to Lanewise.
std::optional<Few<ptrdiff_t>> strides_of(const Strided& x);

// These give nothing if digits cannot express the result, which never happens to a plain tensor. Their other arguments
// must suit x.
std::optional<Strided> try_transpose(const Strided& x, const Shape& permutation);
std::optional<Strided> try_expand(const Strided& x, const Shape& shape);
std::optional<Strided> try_slice(const Strided& x, size_t axis, int64_t start, int64_t count, int64_t step);

// If x reads each of the first x.count() elements of its buffer once: where in a dense x each of those lands.
std::optional<Digits> inverse_digits(const Strided& x);

// A plain tensor as an argument of Lanewise.
class Located {
 public:
  Located(const Strided& x, std::byte* const* buffers);

  // Keeps only these indices of an axis, unless the tensor is broadcast along it by a size of 1.
  Located& narrow(size_t axis, size_t start, size_t count);

  std::byte* data() const { return data_; }
  lw_tensor tensor() const { return {{type_, 0, 0}, {dims_.size(), dims_.begin(), strides_.begin()}, data_}; }

 private:
  lw_datatype type_;
  std::byte* data_;
  Few<size_t> dims_;
  Few<ptrdiff_t> strides_;
};

// Converts if the types differ. Does nothing if the two lie in the same place.
lw_status copy(const Located& from, const Located& to, const lw_executor* executor);

}  // namespace lanewise_ep
