#include "bench/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <new>
#include <numeric>
#include <random>
#include <stdexcept>

#include "test/reference/codec.h"

namespace lanewise::bench {
namespace {

// Whole pages, so that the cache sets in which inputs and outputs meet do not depend on earlier allocations.
constexpr std::align_val_t kAlignment{4096};
constexpr size_t kPaddingBytes = 128;
// Longer tensors repeat this many random elements: too many for a branch predictor to learn.
constexpr size_t kRandomPeriod = size_t{1} << 17;

SharedBuffers* shared_buffers = nullptr;

std::shared_ptr<std::byte> allocate(size_t bytes) {
  return {static_cast<std::byte*>(operator new(bytes, kAlignment)),
          [](std::byte* memory) { operator delete(memory, kAlignment); }};
}

double margin(lw_datatype datatype, double value) {
  if (datatype == lw_bool || datatype == lw_s64) return 0;  // Truth values and indices.
  if (datatype == lw_f32) return 1e-5 + 1e-4 * std::abs(value);
  return test::is_float(datatype) ? 1e-2 + 2e-2 * std::abs(value) : 1.1;
}

}  // namespace

lw_format format_of(lw_datatype datatype) {
  if (datatype == lw_qs8) return {datatype, 0.048F, 1};
  if (datatype == lw_qu8) return {datatype, 0.048F, 129};
  return test::plain(datatype);
}

size_t Shape::elements() const { return std::accumulate(dims.begin(), dims.end(), size_t{1}, std::multiplies<>()); }

std::vector<ptrdiff_t> Shape::dense_strides() const {
  std::vector<ptrdiff_t> result(dims.size());
  std::exclusive_scan(dims.rbegin(), dims.rend(), result.rbegin(), size_t{1}, std::multiplies<>());
  return result;
}

std::string Shape::name() const {
  std::string result;
  for (const size_t dim : dims) result += (result.empty() ? "" : "x") + std::to_string(dim);
  return result;
}

Shape Shape::permuted(const std::vector<size_t>& order) const {
  Shape view;
  for (const size_t axis : order) {
    view.dims.push_back(dims[axis]);
    view.strides.push_back(dense_strides()[axis]);
  }
  return view;
}

size_t Shape::offset_of(size_t index, const Shape& whole) const {
  size_t offset = 0;
  size_t dense_stride = 1;
  auto whole_dim = whole.dims.rbegin();
  for (size_t axis = dims.size(); axis-- > 0; index /= *whole_dim++) {
    if (dims[axis] != 1) offset += index % *whole_dim * (strides.empty() ? dense_stride : strides[axis]);
    dense_stride *= dims[axis];
  }
  return offset;
}

SharedBuffers::SharedBuffers() { shared_buffers = this; }

SharedBuffers::~SharedBuffers() { shared_buffers = nullptr; }

std::shared_ptr<std::byte> SharedBuffers::take(size_t bytes) {
  if (next_ == buffers_.size()) buffers_.emplace_back(allocate(bytes), bytes);
  if (buffers_[next_].second != bytes) throw std::logic_error("a cell made other tensors the second time");
  return buffers_[next_++].first;
}

Tensor::Tensor(lw_format format, size_t size, size_t misalignment) : format_(format), size_(size) {
  const size_t capacity = bytes_of(misalignment + size) + kPaddingBytes;
  memory_ = shared_buffers != nullptr ? shared_buffers->take(capacity) : allocate(capacity);
  std::memset(memory_.get(), 0, capacity);
  data_ = memory_.get() + bytes_of(misalignment);
}

Tensor Tensor::viewed_as(lw_format format) const {
  Tensor view = *this;
  view.format_ = format;
  return view;
}

double Tensor::operator[](size_t index) const { return test::load(format_, data_, index); }

void Tensor::set(size_t index, double value) const { test::store(format_, data_, index, value); }

bool Tensor::holds(size_t index, double expected, double margins) const {
  const lw_datatype datatype = format_.datatype;
  const auto saturate = [datatype](double stored) {
    return std::clamp(stored, test::lowest_value(datatype), test::highest_value(datatype));
  };
  const double wanted =
      saturate(test::is_quantized(datatype) ? expected / format_.scale + format_.zero_point : expected);
  return std::abs(saturate(test::load(datatype, data_, index)) - wanted) <=
         margin(datatype, wanted) * (test::is_float(datatype) ? margins : 1);
}

Tensor random_tensor(lw_format format, size_t size, Distribution distribution, unsigned seed, size_t misalignment) {
  Tensor tensor(format, size, misalignment);
  std::mt19937 random(seed);
  for (size_t i = 0; i < std::min(size, kRandomPeriod); ++i) {
    tensor.set(i, distribution((static_cast<double>(random()) + 0.5) * 0x1p-32));
  }
  const size_t period = tensor.bytes_of(kRandomPeriod);
  for (size_t at = period; at < tensor.bytes(); at += period) {
    std::memcpy(tensor.data() + at, tensor.data(), std::min(period, tensor.bytes() - at));
  }
  return tensor;
}

}  // namespace lanewise::bench
