#include "test/support/tensor.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

namespace lanewise::test {
namespace {

template <typename T>
std::string list_text(const std::vector<T>& items) {
  std::string text;
  for (const T item : items) text += (text.empty() ? "" : ", ") + std::to_string(item);
  return "[" + text + "]";
}

// The dot product of each element's coordinates with the strides, in row-major order.
std::vector<ptrdiff_t> offsets_of(const Dims& dims, const Strides& strides) {
  if (element_count(dims) == 0) return {};
  std::vector<ptrdiff_t> offsets{0};
  offsets.reserve(element_count(dims));
  for (size_t d = dims.size(); d-- > 0;) {
    const size_t inner = offsets.size();
    for (size_t i = inner; i < inner * dims[d]; i++) offsets.push_back(offsets[i - inner] + strides[d]);
  }
  return offsets;
}

size_t parts_of(lw_datatype type) { return is_complex(type) ? 2 : 1; }

}  // namespace

size_t element_count(const Dims& dims) {
  return std::accumulate(dims.begin(), dims.end(), size_t{1}, std::multiplies<>());
}

Strides dense_strides(const Dims& dims) {
  Strides strides(dims.size(), 1);
  for (size_t d = dims.size(); d-- > 1;) strides[d - 1] = strides[d] * static_cast<ptrdiff_t>(dims[d]);
  return strides;
}

std::string describe(const Dims& dims) { return list_text(dims); }

bool advance(Dims& coordinates, const Dims& dims) {
  for (size_t d = dims.size(); d-- > 0;) {
    if (++coordinates[d] < dims[d]) return true;
    coordinates[d] = 0;
  }
  return false;
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return broadcast_dims(b, a);
  Dims dims = a;
  for (size_t d = a.size() - b.size(), i = 0; i < b.size(); d++, i++) dims[d] = b[i] == 1 ? a[d] : b[i];
  return dims;
}

std::vector<size_t> broadcast_indices(const Dims& from, const Dims& to) {
  Strides strides = dense_strides(from);
  for (size_t d = 0; d < from.size(); d++) strides[d] *= from[d] == 1 ? 0 : 1;
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  const std::vector<ptrdiff_t> offsets = offsets_of(to, strides);
  return {offsets.begin(), offsets.end()};
}

Tensor::Tensor(lw_format format, Layout layout, Guard guard)
    : format_(format), layout_(std::move(layout)), guard_(guard) {
  list_offsets();
  size_t span = 0;
  if (size() != 0) {
    const auto [first, last] = std::minmax_element(offsets_->begin(), offsets_->end());
    origin_ = -*first;
    span = static_cast<size_t>(*last - *first + 1);
  }
  memory_ = std::make_shared<GuardedBuffer>(bytes_of(type(), span), guard);
}

void Tensor::list_offsets() {
  offsets_ = std::make_shared<std::vector<ptrdiff_t>>(offsets_of(dims(), layout_.strides()));
}

void* Tensor::data() const {
  return size() == 0 ? nullptr : memory_->data() + bytes_of(type(), static_cast<size_t>(origin_));
}

Element Tensor::element(size_t index) const {
  const size_t first = static_cast<size_t>(origin_ + (*offsets_)[index]) * parts_of(type());
  const lw_datatype part = component_type(type());
  return {load_bits(part, memory_->data(), first),
          is_complex(type()) ? load_bits(part, memory_->data(), first + 1) : 0};
}

void Tensor::set_element(size_t index, Element element) const {
  const size_t first = static_cast<size_t>(origin_ + (*offsets_)[index]) * parts_of(type());
  for (size_t part = 0; part < parts_of(type()); part++) {
    store_bits(component_type(type()), memory_->data(), first + part, element[part]);
  }
}

const Tensor& Tensor::fill(const std::vector<double>& stored) const {
  for (size_t i = 0; i < size(); i++) set(i, stored[i % stored.size()]);
  return *this;
}

const Tensor& Tensor::assign(const Tensor& source) const {
  for (size_t i = 0; i < size(); i++) set_element(i, source.element(i));
  return *this;
}

Tensor Tensor::blank() const {
  Tensor other = *this;
  other.memory_ = std::make_shared<GuardedBuffer>(memory_->size(), guard_);
  return other;
}

Tensor Tensor::copy_as(Layout layout, Guard guard) const {
  return Tensor(format_, std::move(layout), guard).assign(*this);
}

Tensor Tensor::view(Layout layout, ptrdiff_t offset) const {
  Tensor other = *this;
  other.layout_ = std::move(layout);
  other.origin_ += offset;
  other.list_offsets();
  return other;
}

Tensor Tensor::slice(const Dims& start, Dims extent) const {
  const Strides strides = layout_.strides();
  ptrdiff_t offset = 0;
  for (size_t d = 0; d < start.size(); d++) offset += static_cast<ptrdiff_t>(start[d]) * strides[d];
  return view({std::move(extent), strides}, offset);
}

Tensor Tensor::permuted(const Dims& order) const {
  const Strides strides = layout_.strides();
  Dims new_dims;
  Strides new_strides;
  for (const size_t d : order) {
    new_dims.push_back(dims()[d]);
    new_strides.push_back(strides[d]);
  }
  return view({new_dims, new_strides});
}

Tensor Tensor::reinterpreted(lw_format format) const {
  Tensor other = *this;
  other.format_ = format;
  return other;
}

Tensor Tensor::expanded(const Dims& to) const {
  Tensor copy(format_, to);
  const std::vector<size_t> indices = broadcast_indices(dims(), to);
  for (size_t i = 0; i < indices.size(); i++) copy.set_element(i, element(indices[i]));
  return copy;
}

Tensor Tensor::converted(lw_format format, const std::optional<lw_range>& range) const {
  Tensor copy(format, dims());
  const Narrowing narrow(format, range);
  for (size_t i = 0; i < size(); i++) copy.set_element(i, narrow(number(i)));
  return copy;
}

bool Tensor::gaps_untouched() const {
  if (bits_of(type()) == 4) return size() % 2 == 0 || load_bits(type(), memory_->data(), size()) == 0;
  const size_t width = bytes_of(type(), 1);
  if (size() * width == memory_->size()) return true;
  std::vector<uint8_t> rest(memory_->data(), memory_->data() + memory_->size());
  for (const ptrdiff_t offset : *offsets_) {
    std::memset(&rest[static_cast<size_t>(origin_ + offset) * width], GuardedBuffer::kFill, width);
  }
  return static_cast<size_t>(std::count(rest.begin(), rest.end(), GuardedBuffer::kFill)) == rest.size();
}

std::string describe(const Tensor& tensor) {
  const std::string shape = describe(tensor.format()) + " " + describe(tensor.dims());
  return tensor.layout().get()->strides == nullptr ? shape : shape + " strides " + list_text(tensor.layout().strides());
}

std::string describe(const Tensor& tensor, size_t index) {
  const Element element = tensor.element(index);
  if (!is_complex(tensor.type())) return describe(tensor.format(), element[0]);
  const lw_format part = plain(component_type(tensor.type()));
  return describe(part, element[0]) + " + i * " + describe(part, element[1]);
}

size_t first_difference(const Tensor& actual, const Tensor& expected) {
  const lw_datatype part = component_type(actual.type());
  for (size_t i = 0; i < actual.size(); i++) {
    const Element a = actual.element(i);
    const Element b = expected.element(i);
    if (!same_bits(part, a[0], b[0]) || !same_bits(part, a[1], b[1])) return i;
  }
  return actual.size();
}

testing::AssertionResult same_elements(const Tensor& actual, const Tensor& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << describe(actual) << " is not of the size of " << describe(expected);
  }
  const size_t i = first_difference(actual, expected);
  if (i == actual.size()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "element " << i << " of " << describe(actual) << " is " << describe(actual, i)
                                     << ", not " << describe(expected, i);
}

testing::AssertionResult holds(const Tensor& actual, const std::vector<double>& stored) {
  return same_elements(actual, actual.blank().fill(stored));
}

std::vector<Tile> tiles_of(const Dims& dims, const Dims& tile) {
  if (element_count(dims) == 0) return {{Dims(dims.size()), dims}};
  Dims counts(dims.size());
  for (size_t d = 0; d < dims.size(); d++) counts[d] = (dims[d] - 1) / tile[d] + 1;
  std::vector<Tile> tiles;
  Dims position(dims.size());
  do {
    Tile& next = tiles.emplace_back();
    for (size_t d = 0; d < dims.size(); d++) {
      next.start.push_back(position[d] * tile[d]);
      next.extent.push_back(std::min(tile[d], dims[d] - next.start[d]));
    }
  } while (advance(position, counts));
  return tiles;
}

}  // namespace lanewise::test
