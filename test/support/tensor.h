// N-d tensors for tests: any format, any strides, in guarded memory.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "test/reference/cast.h"
#include "test/reference/codec.h"
#include "test/support/guarded_buffer.h"

namespace lanewise::test {

using Dims = std::vector<size_t>;
using Strides = std::vector<ptrdiff_t>;

size_t element_count(const Dims& dims);
Strides dense_strides(const Dims& dims);
std::string describe(const Dims& dims);

// Steps to the next coordinates in row-major order. After the last, returns false.
bool advance(Dims& coordinates, const Dims& dims);

// The shape to which two compatible shapes broadcast.
Dims broadcast_dims(const Dims& a, const Dims& b);

// For each element of `to`, in row-major order, the row-major index of the element of `from` that broadcasts to it.
std::vector<size_t> broadcast_indices(const Dims& from, const Dims& to);

// An lw_layout that owns its arrays. No strides means dense.
class Layout {
 public:
  Layout(Dims dims, Strides strides = {})  // NOLINT(google-explicit-constructor): a shape is a dense layout.
      : dims_(std::move(dims)), strides_(std::move(strides)) {}

  const Dims& dims() const { return dims_; }
  Strides strides() const { return strides_.empty() ? dense_strides(dims_) : strides_; }

  // Valid as long as this object.
  const lw_layout* get() const {
    view_ = {dims_.size(), dims_.data(), strides_.empty() ? nullptr : strides_.data()};
    return &view_;
  }

 private:
  Dims dims_;
  Strides strides_;
  mutable lw_layout view_{};
};

// Copies and views share their memory. Elements are named by their row-major index.
class Tensor {
 public:
  // Memory that spans the elements exactly, and holds GuardedBuffer::kFill.
  Tensor(lw_format format, Layout layout, Guard guard = Guard::kAfter);
  Tensor(lw_datatype type, Layout layout, Guard guard = Guard::kAfter)
      : Tensor(plain(type), std::move(layout), guard) {}

  lw_format format() const { return format_; }
  lw_datatype type() const { return format_.datatype; }
  const Layout& layout() const { return layout_; }
  const Dims& dims() const { return layout_.dims(); }
  size_t size() const { return offsets_->size(); }
  // Element [0, ..., 0], or NULL if there is none.
  void* data() const;
  const GuardedBuffer& memory() const { return *memory_; }

  Element element(size_t index) const;
  Number number(size_t index) const { return widen(format_, element(index)); }
  double value(size_t index) const { return number(index).real; }
  void set_element(size_t index, Element element) const;
  // Sets the stored value, so the code of a quantized format.
  void set(size_t index, double stored) const { set_element(index, {encode(component_type(type()), stored)}); }
  // Repeats stored values through the whole tensor.
  const Tensor& fill(const std::vector<double>& stored) const;
  // Copies the stored bits of a tensor of the same size.
  const Tensor& assign(const Tensor& source) const;

  // The same format and layout in new memory.
  Tensor blank() const;
  // The same elements in new memory.
  Tensor copy_as(Layout layout, Guard guard = Guard::kAfter) const;
  // Another layout over this memory, starting `offset` elements from element [0, ..., 0].
  Tensor view(Layout layout, ptrdiff_t offset = 0) const;
  Tensor slice(const Dims& start, Dims extent) const;
  // A view whose axis i is axis order[i] of this tensor.
  Tensor permuted(const Dims& order) const;
  // A view in another format with elements of the same size.
  Tensor reinterpreted(lw_format format) const;
  // The elements, broadcast to a shape, in new dense memory.
  Tensor expanded(const Dims& to) const;
  // The values as the reference casts them, in new dense memory.
  Tensor converted(lw_format format, const std::optional<lw_range>& range = std::nullopt) const;

  // Whether all memory but the elements is as it was made. A packed tensor's unused last nibble must be 0 instead.
  bool gaps_untouched() const;

 private:
  void list_offsets();

  lw_format format_;
  Layout layout_;
  Guard guard_;
  std::shared_ptr<GuardedBuffer> memory_;
  ptrdiff_t origin_ = 0;                             // In elements from the start of memory.
  std::shared_ptr<std::vector<ptrdiff_t>> offsets_;  // From the origin.
};

// "f32 [2, 3] strides [3, 1]" and "1.5 (0x3e00)".
std::string describe(const Tensor& tensor);
std::string describe(const Tensor& tensor, size_t index);

// The first element whose bits differ, NaN's aside, or size() if there is none. Strides may differ.
size_t first_difference(const Tensor& actual, const Tensor& expected);
testing::AssertionResult same_elements(const Tensor& actual, const Tensor& expected);

// The tensor's stored values are these, repeated.
testing::AssertionResult holds(const Tensor& actual, const std::vector<double>& stored);

struct Tile {
  Dims start, extent;
};
// Covers a shape with tiles, which are smaller at its far edges.
std::vector<Tile> tiles_of(const Dims& dims, const Dims& tile);

}  // namespace lanewise::test
