// The benchmark's buffers and the data in them.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace lanewise::bench {

// A plain type as it is; QS8 and QU8 with a scale that covers [-6, 6].
lw_format format_of(lw_datatype datatype);

struct Shape {
  std::vector<size_t> dims = {};
  std::vector<ptrdiff_t> strides = {};  // Empty if dense.

  [[nodiscard]] size_t elements() const;
  [[nodiscard]] std::vector<ptrdiff_t> dense_strides() const;
  [[nodiscard]] lw_layout layout() const {
    return {dims.size(), dims.data(), strides.empty() ? nullptr : strides.data()};
  }
  [[nodiscard]] std::string name() const;  // "128x3"

  // The view of a dense tensor of this shape whose axis i is the tensor's axis order[i].
  [[nodiscard]] Shape permuted(const std::vector<size_t>& order) const;
  // Where a tensor of this shape stores the element that it broadcasts to row-major position `index` of `whole`.
  [[nodiscard]] size_t offset_of(size_t index, const Shape& whole) const;
};

// A handle to a flat buffer: copies share it, so a closure that captures one keeps the memory alive. Buffers start
// `misalignment` elements past a 64-byte boundary, and end with padding because XNNPACK reads beyond its inputs.
class Tensor {
 public:
  Tensor(lw_format format, size_t size, size_t misalignment = 0);

  [[nodiscard]] lw_format format() const { return format_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t bytes_of(size_t elements) const {
    return (elements * lw_datatype_bits(format_.datatype) + 7) / 8;
  }
  [[nodiscard]] size_t bytes() const { return bytes_of(size_); }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(data_);
  }

  // The same memory under another format of the same element size.
  [[nodiscard]] Tensor viewed_as(lw_format format) const;

  // The real value of an element.
  double operator[](size_t index) const;
  void set(size_t index, double value) const;

  // Whether an element is near enough to `expected` for the right operator to have written it. The margin is wide
  // because it must admit a peer's errors; accuracy is the tests' job.
  [[nodiscard]] bool holds(size_t index, double expected, double margins) const;

 private:
  lw_format format_;
  size_t size_;
  std::shared_ptr<std::byte> memory_;
  std::byte* data_;
};

// Lets two contenders that are made one after the other run on the same memory. Where a buffer lies in physical memory
// decides which cache sets it fills, and that moves a time by more than most changes of code do.
class SharedBuffers {
 public:
  // Notes the buffer of every Tensor that is made while this object lives.
  SharedBuffers();
  ~SharedBuffers();
  SharedBuffers(const SharedBuffers&) = delete;
  SharedBuffers& operator=(const SharedBuffers&) = delete;

  // The next Tensors, whose sizes must repeat those so far, take the same buffers in the same order.
  void hand_out_again() { next_ = 0; }

 private:
  friend class Tensor;
  std::shared_ptr<std::byte> take(size_t bytes);

  std::vector<std::pair<std::shared_ptr<std::byte>, size_t>> buffers_;
  size_t next_ = 0;
};

// Maps a number drawn evenly from [0, 1) to a value.
using Distribution = double (*)(double);

inline double signed_values(double u) { return 12 * u - 6; }
inline double positive_values(double u) { return 0.01 + 5.99 * u; }

// The same arguments give the same data.
Tensor random_tensor(lw_format format, size_t size, Distribution distribution = signed_values, unsigned seed = 1,
                     size_t misalignment = 0);

}  // namespace lanewise::bench
