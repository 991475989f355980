// Move-only owners of the operators of lanewise.h. Include lanewise.hpp, not this file.
#ifndef LANEWISE_OPERATORS_HPP_
#define LANEWISE_OPERATORS_HPP_

#include <optional>
#include <utility>

#include "arguments.hpp"

namespace lw {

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
    status_ = detail::call(create, arguments..., &op_);
  }

  template <class Step, class... Arguments>
  lw_status step(Step call, const Arguments&... arguments) {
    return status_ != lw_status_success ? status_ : detail::call(call, op_, arguments...);
  }

 private:
  void swap(Operator& other) noexcept {
    std::swap(op_, other.op_);
    std::swap(status_, other.status_);
  }

  lw_operator_t op_ = nullptr;
  lw_status status_ = lw_status_success;
};

// ---- Unary and rows ----

// reshape plans rows, as the _nc calls do. The N-d step is reshape_nd: as an overload, reshape({6}, {6}) would have
// meant 6 rows of 6.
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

struct Unary : RowsOperator<lw_reshape_unary_nc> {
  Unary() = default;
  Unary(const Function& function, Format input, Format output, Range output_range = {}, uint32_t flags = 0)
      : RowsOperator(lw_create_unary_nc, function.kind, function.params, input, output, output_range, flags) {}
  // The input broadcasts to the output.
  [[nodiscard]] lw_status reshape_nd(const Layout& input, const Layout& output) {
    return step(lw_reshape_unary_nd, input, output);
  }
  [[nodiscard]] lw_status setup(const void* input, void* output) { return step(lw_setup_unary_nc, input, output); }
};

struct Softmax : RowsOperator<lw_reshape_softmax_nc> {
  Softmax() = default;
  Softmax(Format input, Format output, float input_multiplier = 1, uint32_t flags = 0)
      : RowsOperator(lw_create_softmax_nc, input, output, input_multiplier, flags) {}
  [[nodiscard]] lw_status reshape_nd(const Layout& input, int axis, const Layout& output) {
    return step(lw_reshape_softmax_nd, input, axis, output);
  }
  [[nodiscard]] lw_status setup(const void* input, void* output) { return step(lw_setup_softmax_nc, input, output); }
};

struct Norm : RowsOperator<lw_reshape_norm_nc> {
  Norm() = default;
  Norm(lw_norm_kind kind, Format input, lw_datatype weight_type, Format output, float epsilon, uint32_t flags = 0)
      : RowsOperator(lw_create_norm_nc, kind, input, weight_type, output, epsilon, flags) {}
  [[nodiscard]] lw_status reshape_nd(const Layout& input, int axis, const Layout& output) {
    return step(lw_reshape_norm_nd, input, axis, output);
  }
  [[nodiscard]] lw_status setup(const void* input, const void* weight, const void* bias, void* output) {
    return step(lw_setup_norm_nc, input, weight, bias, output);
  }
  [[nodiscard]] lw_status setup(const void* input, const void* weight, const void* bias, void* output, float* mean_out,
                                float* inverse_deviation_out) {
    return step(lw_setup_norm_nd, input, weight, bias, output, mean_out, inverse_deviation_out);
  }
};

// ---- Binary ----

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

// ---- Select and reduce ----

struct Select : Operator {
  Select() = default;
  explicit Select(lw_datatype type, uint32_t flags = 0) : Operator(lw_create_select_nd, type, flags) {}
  [[nodiscard]] lw_status reshape(const Layout& condition, const Layout& a, const Layout& b, const Layout& output) {
    return step(lw_reshape_select_nd, condition, a, b, output);
  }
  [[nodiscard]] lw_status setup(const void* condition, const void* a, const void* b, void* output) {
    return step(lw_setup_select_nd, condition, a, b, output);
  }
};

struct Reduce : Operator {
  Reduce() = default;
  Reduce(lw_reduce_kind kind, Format input, Format output, uint32_t flags = 0)
      : Operator(lw_create_reduce_nd, kind, input, output, flags) {}
  // The output's dimension is 1 on each axis that is reduced.
  [[nodiscard]] lw_status reshape(const Layout& input, const Layout& output) {
    return step(lw_reshape_reduce_nd, input, output);
  }
  [[nodiscard]] lw_status setup(const void* input, void* output) { return step(lw_setup_reduce_nd, input, output); }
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

// ---- Attention ----

struct Attention : Operator {
  Attention() = default;
  // mask is lw_datatype_undefined for none.
  Attention(const lw_attention_params& params, lw_datatype query, lw_datatype key_value, lw_datatype mask,
            lw_datatype output, uint32_t flags = 0)
      : Operator(lw_create_attention_nd, &params, query, key_value, mask, output, flags) {}

  [[nodiscard]] lw_status reshape(const Layout& query, const Layout& key, const Layout& value, const Layout& output) {
    return step(lw_reshape_attention_nd, query, key, value, nullptr, nullptr, output);
  }
  [[nodiscard]] lw_status reshape(const Layout& query, const Layout& key, const Layout& value, const Layout& mask,
                                  const Layout& output) {
    return step(lw_reshape_attention_nd, query, key, value, mask, nullptr, output);
  }
  // For an S8 cache. mask is std::nullopt for none.
  [[nodiscard]] lw_status reshape(const Layout& query, const Layout& key, const Layout& value,
                                  const std::optional<Layout>& mask, const Layout& scales, const Layout& output) {
    return step(lw_reshape_attention_nd, query, key, value, detail::c_value(mask), scales, output);
  }
  [[nodiscard]] lw_status setup(const void* query, const void* key, const void* value, const void* mask, void* output,
                                const lw_attention_extras& extras = {}) {
    return step(lw_setup_attention_nd, query, key, value, mask, &extras, output);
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

#endif  // LANEWISE_OPERATORS_HPP_
