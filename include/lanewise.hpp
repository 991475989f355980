// Lanewise for C++17: move-only owners of the operators in lanewise.h, which remains the reference manual.
//
//   lw::Binary add(lw_binary_add, lw_f32, lw_f16, lw_f32);
//   if (add.reshape({128, 768}, {768}) || add.setup(x, bias, y) || add.run(threadpool)) puts(lw_last_error());
//
// Nothing here throws or allocates. Success is zero, so steps chain with ||. An owner whose create failed returns that
// status from every step and leaves lw_last_error alone, so one check covers them all.
#ifndef LANEWISE_HPP_
#define LANEWISE_HPP_

#include <initializer_list>
#include <iterator>
#include <optional>
#include <utility>

#include "lanewise.h"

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

// What all operators share. Any of them can be moved into a plain Operator once only run is needed.
class Operator {
 public:
  Operator() = default;  // Empty, as after a move: every step gives lw_status_null_pointer.
  Operator(Operator&& other) noexcept { swap(other); }
  Operator& operator=(Operator&& other) noexcept {
    Operator(std::move(other)).swap(*this);
    return *this;
  }
  ~Operator() { lw_delete_operator(op_); }

  explicit operator bool() const { return op_ != nullptr; }
  lw_status create_status() const { return status_; }
  lw_operator_t get() const { return op_; }

  [[nodiscard]] lw_status run(pthreadpool* threadpool = nullptr) { return step(lw_run_operator, threadpool); }
  [[nodiscard]] lw_status run(const lw_executor& executor) { return step(lw_run_operator_on, &executor); }

 protected:
  template <class Create, class... Arguments>
  Operator(Create* create, const Arguments&... arguments) {
    status_ = create(to_c(arguments)..., &op_);
  }

  template <class Step, class... Arguments>
  lw_status step(Step call, const Arguments&... arguments) {
    return status_ != lw_status_success ? status_ : call(op_, to_c(arguments)...);
  }

 private:
  // Lives as a temporary until the C call returns.
  struct LayoutArgument {
    lw_layout layout;
    operator const lw_layout*() const { return &layout; }
  };
  static LayoutArgument to_c(const Layout& layout) { return {layout.get()}; }
  template <class T>
  static const T* to_c(const std::optional<T>& value) {
    return value ? &*value : nullptr;
  }
  template <class T>
  static T to_c(const T& value) {
    return value;
  }

  void swap(Operator& other) noexcept {
    std::swap(op_, other.op_);
    std::swap(status_, other.status_);
  }

  lw_operator_t op_ = nullptr;
  lw_status status_ = lw_status_success;
};

using Range = std::optional<lw_range>;

// ---- Unary and rows ----

template <auto kReshape>
class RowsOperator : public Operator {
 public:
  [[nodiscard]] lw_status reshape(size_t batch_size, size_t channels) {
    return reshape(batch_size, channels, channels, channels);
  }
  [[nodiscard]] lw_status reshape(size_t batch_size, size_t channels, size_t input_stride, size_t output_stride) {
    return step(kReshape, batch_size, channels, input_stride, output_stride);
  }

 protected:
  using Operator::Operator;
};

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

struct Unary : RowsOperator<lw_reshape_unary_nc> {
  Unary() = default;
  Unary(const Function& function, Format input, Format output, Range output_range = {}, uint32_t flags = 0)
      : RowsOperator(lw_create_unary_nc, function.kind, function.params, input, output, output_range, flags) {}
  [[nodiscard]] lw_status setup(const void* input, void* output) { return step(lw_setup_unary_nc, input, output); }
};

struct Softmax : RowsOperator<lw_reshape_softmax_nc> {
  Softmax() = default;
  Softmax(Format input, Format output, float input_multiplier = 1, uint32_t flags = 0)
      : RowsOperator(lw_create_softmax_nc, input, output, input_multiplier, flags) {}
  [[nodiscard]] lw_status setup(const void* input, void* output) { return step(lw_setup_softmax_nc, input, output); }
};

struct Norm : RowsOperator<lw_reshape_norm_nc> {
  Norm() = default;
  Norm(lw_norm_kind kind, Format input, lw_datatype weight_type, Format output, float epsilon, uint32_t flags = 0)
      : RowsOperator(lw_create_norm_nc, kind, input, weight_type, output, epsilon, flags) {}
  [[nodiscard]] lw_status setup(const void* input, const void* weight, const void* bias, void* output) {
    return step(lw_setup_norm_nc, input, weight, bias, output);
  }
};

// ---- Binary ----

// Alphas. The type matters: integer operands refuse a real one.
constexpr lw_scalar integer(int64_t value) { return {lw_s64, 0, 0, value}; }
constexpr lw_scalar real(double value) { return {lw_f64, value, 0, 0}; }
constexpr lw_scalar complex(double real_part, double imaginary_part) { return {lw_c128, real_part, imaginary_part, 0}; }

struct Binary : Operator {
  Binary() = default;
  Binary(lw_binary_kind kind, Format a, Format b, Format output, Range output_range = {}, uint32_t flags = 0)
      : Operator(lw_create_binary_nd, kind, nullptr, a, b, output, output_range, flags) {}
  Binary(lw_binary_kind kind, const lw_scalar& alpha, Format a, Format b, Format output, Range output_range = {},
         uint32_t flags = 0)
      : Operator(lw_create_binary_nd, kind, &alpha, a, b, output, output_range, flags) {}

  [[nodiscard]] lw_status reshape(const Layout& a, const Layout& b, const Layout& output) {
    return step(lw_reshape_binary_nd, a, b, output);
  }
  // The output is dense, with the broadcast shape. If there is none, reshape finds the same fault and reports it.
  [[nodiscard]] lw_status reshape(const Layout& a, const Layout& b) {
    return *this ? reshape(a, b, Layout::broadcast(a, b).value_or(a)) : reshape(a, b, a);
  }
  [[nodiscard]] lw_status setup(const void* a, const void* b, void* output) {
    return step(lw_setup_binary_nd, a, b, output);
  }
};

// ---- Quantize, dequantize ----

template <auto kReshape>
class ScaledOperator : public Operator {
 public:
  // The scales are dense, and both tensors have this layout.
  [[nodiscard]] lw_status reshape(const Layout& tensor) { return reshape(tensor, tensor); }
  // The scales are dense.
  [[nodiscard]] lw_status reshape(const Layout& input, const Layout& output) {
    return step(kReshape, input, nullptr, output);
  }
  [[nodiscard]] lw_status reshape(const Layout& input, const Layout& scales, const Layout& output) {
    return step(kReshape, input, scales, output);
  }

 protected:
  using Operator::Operator;
};

struct Quantize : ScaledOperator<lw_reshape_quantize_nd> {
  Quantize() = default;
  Quantize(lw_datatype input, lw_datatype output, const lw_scheme& scheme, lw_convention convention,
           Range output_range = {}, uint32_t flags = 0)
      : ScaledOperator(lw_create_quantize_nd, input, output, &scheme, convention, output_range, flags) {}
  [[nodiscard]] lw_status setup(const void* input, const void* scales, const void* zero_points, void* output) {
    return step(lw_setup_quantize_nd, input, scales, zero_points, output);
  }
};

struct DynamicQuantize : ScaledOperator<lw_reshape_dynamic_quantize_nd> {
  DynamicQuantize() = default;
  DynamicQuantize(lw_datatype input, lw_datatype output, const lw_scheme& scheme, lw_convention convention,
                  Range output_range = {}, uint32_t flags = 0)
      : ScaledOperator(lw_create_dynamic_quantize_nd, input, output, &scheme, convention, output_range, flags) {}
  [[nodiscard]] lw_status setup(const void* input, void* scales_out, void* zero_points_out, void* output) {
    return step(lw_setup_dynamic_quantize_nd, input, scales_out, zero_points_out, output);
  }
};

struct Dequantize : ScaledOperator<lw_reshape_dequantize_nd> {
  Dequantize() = default;
  Dequantize(lw_datatype input, lw_datatype output, const lw_scheme& scheme, uint32_t flags = 0)
      : ScaledOperator(lw_create_dequantize_nd, input, output, &scheme, flags) {}
  [[nodiscard]] lw_status setup(const void* input, const void* scales, const void* zero_points, void* output) {
    return step(lw_setup_dequantize_nd, input, scales, zero_points, output);
  }
};

// ---- Precision compare ----

struct PrecisionCompare : Operator {
  PrecisionCompare() = default;
  PrecisionCompare(Format golden, Format actual, std::optional<lw_tolerance> tolerance = {}, uint32_t flags = 0)
      : Operator(lw_create_precision_compare_nd, golden, actual, tolerance, flags) {}
  [[nodiscard]] lw_status reshape(const Layout& golden, const Layout& actual) {
    return step(lw_reshape_precision_compare_nd, golden, actual);
  }
  [[nodiscard]] lw_status setup(const void* golden, const void* actual, uint32_t* verdict_out,
                                lw_compare_report* report_out = nullptr) {
    return step(lw_setup_precision_compare_nd, golden, actual, verdict_out, report_out);
  }
};

}  // namespace lw

#endif  // LANEWISE_HPP_
