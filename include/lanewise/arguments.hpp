// The arguments of lanewise.h as C++ values. Include lanewise.hpp, not this file.
#ifndef LANEWISE_ARGUMENTS_HPP_
#define LANEWISE_ARGUMENTS_HPP_

#include <initializer_list>
#include <iterator>
#include <optional>
#include <utility>

#include "../lanewise.h"

namespace lw {

// lw_f32, or {lw_qs8, scale, zero_point}.
struct Format : lw_format {
  constexpr Format(lw_datatype type, float step = 0, int32_t zero = 0) : lw_format{type, step, zero} {}
  constexpr Format(const lw_format& format) : lw_format(format) {}
};

// A shape, from braces or any container of integers, and optionally strides. It holds copies of both.
class Layout {
 public:
  Layout() = default;  // Rank 0.
  Layout(std::initializer_list<size_t> dims) : rank_(copy(dims, dims_)) {}
  template <class Container, class = decltype(std::begin(std::declval<const Container&>()))>
  Layout(const Container& dims) : rank_(copy(dims, dims_)) {}

  // This shape with a stride for each dimension. Any other number of strides gives a rank that every call refuses.
  template <class Container = std::initializer_list<ptrdiff_t>>
  [[nodiscard]] Layout strided(const Container& strides) const {
    Layout result = *this;
    result.dense_ = false;
    if (copy(strides, result.strides_) != rank_) result.rank_ = SIZE_MAX;
    return result;
  }

  // The view whose axis i is axis order[i] of this one. A convert from it to a dense tensor is a transpose. An order
  // that does not name each axis once gives a rank that every call refuses.
  template <class Container = std::initializer_list<size_t>>
  [[nodiscard]] Layout permuted(const Container& order) const {
    size_t axes[LW_MAX_RANK] = {};
    bool taken[LW_MAX_RANK] = {};
    Layout view;
    view.rank_ = SIZE_MAX;
    view.dense_ = false;
    if (rank_ > LW_MAX_RANK || copy(order, axes) != rank_) return view;
    for (size_t i = 0; i < rank_; i++) {
      if (axes[i] >= rank_ || std::exchange(taken[axes[i]], true)) return view;
      view.dims_[i] = dims_[axes[i]];
      view.strides_[i] = stride(axes[i]);
    }
    view.rank_ = rank_;
    return view;
  }

  size_t rank() const { return rank_; }
  size_t operator[](size_t axis) const { return dims_[axis]; }
  size_t elements() const {
    size_t product = 1;
    for (size_t axis = 0; axis < rank_ && axis < LW_MAX_RANK; axis++) product *= dims_[axis];
    return product;
  }

  // Points into this object.
  lw_layout get() const { return {rank_, dims_, dense_ ? nullptr : strides_}; }

  // lw_broadcast_shapes and lw_scale_shape. On failure there is no value, and lw_last_error says why.
  static std::optional<Layout> broadcast(const Layout& a, const Layout& b) {
    const lw_layout first = a.get(), second = b.get();
    Layout shape;
    if (lw_broadcast_shapes(&first, &second, &shape.rank_, shape.dims_)) return std::nullopt;
    return shape;
  }
  static std::optional<Layout> of_scales(const lw_scheme& scheme, const Layout& tensor) {
    const lw_layout layout = tensor.get();
    Layout shape;
    if (lw_scale_shape(&scheme, &layout, &shape.rank_, shape.dims_)) return std::nullopt;
    return shape;
  }

 private:
  ptrdiff_t stride(size_t axis) const {
    if (!dense_) return strides_[axis];
    size_t product = 1;
    while (++axis < rank_) product *= dims_[axis];
    return static_cast<ptrdiff_t>(product);
  }

  // Counts every value but keeps only those that fit: the library refuses a higher rank without reading them.
  template <class Container, class T>
  static size_t copy(const Container& values, T (&out)[LW_MAX_RANK]) {
    size_t count = 0;
    for (const auto value : values) {
      if (count < LW_MAX_RANK) out[count] = static_cast<T>(value);
      count++;
    }
    return count;
  }

  size_t dims_[LW_MAX_RANK] = {};
  ptrdiff_t strides_[LW_MAX_RANK] = {};
  size_t rank_ = 0;
  bool dense_ = true;
};

using Range = std::optional<lw_range>;

// A unary kind with its parameters: lw_unary_gelu, or lw::clamp(0, 6).
struct Function {
  Function(lw_unary_kind which, std::optional<lw_unary_params> with = {}) : kind(which), params(with) {}
  lw_unary_kind kind;
  std::optional<lw_unary_params> params;
};

inline Function clamp(float min, float max) { return {lw_unary_clamp, lw_unary_params{{min, max}}}; }
inline Function leaky_relu(float negative_slope) {
  lw_unary_params params{};
  params.leaky_relu = {negative_slope};
  return {lw_unary_leaky_relu, params};
}
inline Function hardsigmoid(float alpha, float beta) {
  lw_unary_params params{};
  params.hardsigmoid = {alpha, beta};
  return {lw_unary_hardsigmoid, params};
}
inline Function elu(float alpha) {
  lw_unary_params params{};
  params.elu = {alpha};
  return {lw_unary_elu, params};
}

// Alphas. The type matters: integer operands refuse a real one.
constexpr lw_scalar integer(int64_t value) { return {lw_s64, 0, 0, value}; }
constexpr lw_scalar real(double value) { return {lw_f64, value, 0, 0}; }
constexpr lw_scalar complex(double real_part, double imaginary_part) { return {lw_c128, real_part, imaginary_part, 0}; }

// A tensor that a one-shot call writes, or may read: {lw_f32, {rows, channels}, data}.
struct Tensor {
  Format format;
  Layout layout;
  void* data;
};

// A tensor that a one-shot call only reads.
struct ConstTensor {
  ConstTensor(Format stored_as, const Layout& shape, const void* values)
      : format(stored_as), layout(shape), data(values) {}
  ConstTensor(const Tensor& tensor) : ConstTensor(tensor.format, tensor.layout, tensor.data) {}

  Format format;
  Layout layout;
  const void* data;
};

// Where a one-shot call runs: on the calling thread, a pthreadpool, or the caller's own lw_executor.
struct Executor {
  Executor(pthreadpool* threadpool = nullptr) {
    if (threadpool != nullptr) executor = lw_pthreadpool_executor(threadpool);
  }
  Executor(const lw_executor& own) : executor(own) {}

  std::optional<lw_executor> executor;  // None for the calling thread.
};

namespace detail {

// A struct that a C call takes by pointer. It lives as a temporary until that call returns.
template <class T>
struct ByPointer {
  T value;
  operator const T*() const { return &value; }
};

// to_c gives what a C call takes for an argument.
template <class T>
T to_c(const T& value) {
  return value;
}
template <class T>
const T* to_c(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}
inline const lw_executor* to_c(const Executor& where) { return to_c(where.executor); }
inline ByPointer<lw_layout> to_c(const Layout& layout) { return {layout.get()}; }
inline ByPointer<lw_tensor> to_c(const Tensor& tensor) { return {{tensor.format, tensor.layout.get(), tensor.data}}; }
inline ByPointer<lw_tensor> to_c(const ConstTensor& tensor) {
  return {{tensor.format, tensor.layout.get(), const_cast<void*>(tensor.data)}};
}

// The C struct of an optional Layout or tensor. It points into the argument.
template <class T>
auto c_value(const std::optional<T>& argument) {
  return argument ? std::optional(to_c(*argument).value) : std::nullopt;
}

template <class Call, class... Arguments>
lw_status call(Call* function, const Arguments&... arguments) {
  return function(to_c(arguments)...);
}

}  // namespace detail

}  // namespace lw

#endif  // LANEWISE_ARGUMENTS_HPP_
