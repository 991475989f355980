#include "bench/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <new>
#include <numeric>
#include <random>

#include "test/reference/codec.h"

namespace lanewise::bench {
namespace {

// Whole pages, so that the cache sets in which inputs and outputs meet do not depend on earlier allocations.
constexpr std::align_val_t kAlignment{4096};
constexpr size_t kPaddingBytes = 128;
// Longer tensors repeat this many random elements: too many for a branch predictor to learn.
constexpr size_t kRandomPeriod = size_t{1} << 17;

double margin(lw_datatype datatype, double value) {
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

Tensor::Tensor(lw_format format, size_t size, size_t misalignment) : format_(format), size_(size) {
  const size_t capacity = bytes_of(misalignment + size) + kPaddingBytes;
  memory_.reset(static_cast<std::byte*>(operator new(capacity, kAlignment)),
                [](std::byte* memory) { operator delete(memory, kAlignment); });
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

bool Tensor::holds(size_t index, double expected) const {
  const lw_datatype datatype = format_.datatype;
  const auto saturate = [datatype](double stored) {
    return std::clamp(stored, test::lowest_value(datatype), test::highest_value(datatype));
  };
  const double wanted =
      saturate(test::is_quantized(datatype) ? expected / format_.scale + format_.zero_point : expected);
  return std::abs(saturate(test::load(datatype, data_, index)) - wanted) <= margin(datatype, wanted);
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
