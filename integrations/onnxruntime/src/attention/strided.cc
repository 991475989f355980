#include "attention/strided.h"

#include <algorithm>
#include <utility>

namespace lanewise_ep {
namespace {

void append(Digits& digits, Digit digit) {
  if (digit.size == 1) return;
  if (!digits.empty() && digits.back().stride == digit.size * digit.stride) {
    digits.back() = {digits.back().size * digit.size, digit.stride};
  } else {
    digits.push_back(digit);
  }
}

// Removes the least significant digits that count `count` elements, and gives each to `visit`, the least first. The
// last of them may be only a factor of a digit. Returns false if no factor fits.
template <typename Visit>
bool take_inner(Digits& digits, int64_t count, Visit visit) {
  while (count > 1) {
    Digit& last = digits.back();
    if (last.size == count) {  // The usual case needs no division.
      visit(last);
      digits.pop_back();
      return true;
    }
    const int64_t size = std::min(last.size, count);
    if (std::max(last.size, count) % size != 0) return false;
    visit(Digit{size, last.stride});
    last = {last.size / size, last.stride * size};
    if (last.size == 1) digits.pop_back();
    count /= size;
  }
  return true;
}

// The digits of a tensor that is not empty, cut so that each lies within one axis.
class AxisDigits {
 public:
  explicit AxisDigits(const Strided& x) {
    Digits rest = x.digits;
    for (size_t axis = x.rank(); is_valid_ && axis-- > 0;) {
      is_valid_ = take_inner(rest, x.shape[axis], [&](Digit digit) { digits_.push_back({axis, digit}); });
    }
    std::reverse(digits_.begin(), digits_.end());
  }

  bool is_valid() const { return is_valid_; }

  Digits of(size_t wanted) const {
    Digits found;
    append_to(found, wanted);
    return found;
  }

  void append_to(Digits& digits, size_t wanted) const {
    for (const auto& [axis, digit] : digits_) {
      if (axis == wanted) append(digits, digit);
    }
  }

 private:
  Few<std::pair<size_t, Digit>> digits_;
  bool is_valid_ = true;
};

// The same buffer and offset, with digits still to be appended.
Strided without_digits(const Strided& x, Shape shape) { return {x.buffer, x.type, x.offset, std::move(shape), {}}; }

}  // namespace

Strided dense(BufferId buffer, lw_datatype type, Shape shape) {
  Strided x = {buffer, type, 0, std::move(shape), {}};
  if (const int64_t count = x.count(); count > 1) x.digits.push_back({count, 1});
  return x;
}

Strided reshaped(Strided x, Shape shape) {
  x.shape = std::move(shape);
  return x;
}

std::optional<Digits> outer_digits(const Strided& x, int64_t inner) {
  Digits digits = x.digits;
  return take_inner(digits, inner, [](Digit) {}) ? std::optional(digits) : std::nullopt;
}

std::optional<Few<ptrdiff_t>> strides_of(const Strided& x) {
  Few<ptrdiff_t> strides;
  Digits rest = x.digits;
  for (size_t axis = x.rank(); axis-- > 0;) {
    const size_t before = strides.size();
    if (rest.empty() || x.shape[axis] == 1) {
      strides.push_back(0);
    } else if (rest.back().size % x.shape[axis] == 0) {
      take_inner(rest, x.shape[axis], [&](Digit digit) { strides.push_back(digit.stride); });
    }
    if (strides.size() == before) return std::nullopt;
  }
  std::reverse(strides.begin(), strides.end());
  return strides;
}

std::optional<Strided> try_transpose(const Strided& x, const Shape& permutation) {
  Strided result = without_digits(x, permutation);
  for (int64_t& axis : result.shape) axis = x.shape[axis];
  if (x.digits.empty()) return result;
  const AxisDigits digits(x);
  if (!digits.is_valid()) return std::nullopt;
  for (const int64_t axis : permutation) digits.append_to(result.digits, axis);
  return result;
}

std::optional<Strided> try_expand(const Strided& x, const Shape& shape) {
  Strided result = without_digits(x, shape);
  if (result.count() == 0) return result;
  if (result.count() == x.count()) return reshaped(x, shape);
  const AxisDigits digits(x);
  if (!digits.is_valid()) return std::nullopt;
  const size_t added = shape.size() - x.rank();
  for (size_t axis = 0; axis < shape.size(); axis++) {
    if (axis < added || x.shape[axis - added] == 1) {
      append(result.digits, {shape[axis], 0});
    } else {
      digits.append_to(result.digits, axis - added);
    }
  }
  return result;
}

std::optional<Strided> try_slice(const Strided& x, size_t axis, int64_t start, int64_t count, int64_t step) {
  if (count == x.shape[axis] && step == 1) return x;
  Strided result = without_digits(x, x.shape);
  result.shape[axis] = count;
  if (result.count() == 0) return result;
  const AxisDigits digits(x);
  const Digits cut = digits.of(axis);
  if (!digits.is_valid() || cut.size() > 1) return std::nullopt;
  const int64_t stride = cut.empty() ? 0 : cut[0].stride;
  result.offset += start * stride;
  for (size_t other = 0; other < x.rank(); other++) {
    if (other != axis) {
      digits.append_to(result.digits, other);
    } else if (count > 1) {
      append(result.digits, {count, stride * step});
    }
  }
  return result;
}

std::optional<Digits> inverse_digits(const Strided& x) {
  Digits inverse;
  for (int64_t left = x.count(); left > 1;) {
    const auto is_next = [left](Digit digit) { return digit.size * digit.stride == left; };
    const Digit* const next = std::find_if(x.digits.begin(), x.digits.end(), is_next);
    if (next == x.digits.end()) return std::nullopt;
    int64_t dense_stride = 1;
    for (const Digit* inner = next + 1; inner != x.digits.end(); ++inner) dense_stride *= inner->size;
    append(inverse, {next->size, dense_stride});
    left = next->stride;
  }
  return x.offset == 0 ? std::optional(inverse) : std::nullopt;
}

Located::Located(const Strided& x, std::byte* const* buffers)
    : type_(x.type), data_(buffers[x.buffer] + x.offset * bytes_of(x.type)), strides_(strides_of(x).value()) {
  for (const int64_t size : x.shape) dims_.push_back(size);
}

Located& Located::narrow(size_t axis, size_t start, size_t count) {
  if (dims_[axis] == 1) return *this;
  data_ += static_cast<ptrdiff_t>(start * bytes_of(type_)) * strides_[axis];
  dims_[axis] = count;
  return *this;
}

lw_status copy(const Located& from, const Located& to, const lw_executor* executor) {
  if (from.data() == to.data()) return lw_status_success;
  const lw_tensor input = from.tensor(), output = to.tensor();
  return lw_run_unary_nd(lw_unary_convert, nullptr, &input, &output, nullptr, 0, executor);
}

}  // namespace lanewise_ep
