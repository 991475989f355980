// The one-shot calls of lanewise.h, which keep no state. Include lanewise.hpp, not this file.
//
//   lw::run_reduce(lw_reduce_argmax, {lw_f32, {rows, classes}, logits}, {lw_s64, {rows, 1}, winners}, threadpool);
//
// The tensors come first, as in C. Then comes the executor, and then what most calls leave out.
#ifndef LANEWISE_ONE_SHOTS_HPP_
#define LANEWISE_ONE_SHOTS_HPP_

#include <optional>

#include "arguments.hpp"

namespace lw {

[[nodiscard]] inline lw_status run_unary(const Function& function, const ConstTensor& input, const Tensor& output,
                                         const Executor& executor = {}, Range output_range = {}, uint32_t flags = 0) {
  return detail::call(lw_run_unary_nd, function.kind, function.params, input, output, output_range, flags, executor);
}

[[nodiscard]] inline lw_status run_binary(lw_binary_kind kind, const ConstTensor& a, const ConstTensor& b,
                                          const Tensor& output, const Executor& executor = {},
                                          std::optional<lw_scalar> alpha = {}, Range output_range = {},
                                          uint32_t flags = 0) {
  return detail::call(lw_run_binary_nd, kind, alpha, a, b, output, output_range, flags, executor);
}

[[nodiscard]] inline lw_status run_select(const ConstTensor& condition, const ConstTensor& a, const ConstTensor& b,
                                          const Tensor& output, const Executor& executor = {}, uint32_t flags = 0) {
  return detail::call(lw_run_select_nd, condition, a, b, output, flags, executor);
}

[[nodiscard]] inline lw_status run_reduce(lw_reduce_kind kind, const ConstTensor& input, const Tensor& output,
                                          const Executor& executor = {}, uint32_t flags = 0) {
  return detail::call(lw_run_reduce_nd, kind, input, output, flags, executor);
}

[[nodiscard]] inline lw_status run_softmax(const ConstTensor& input, int axis, const Tensor& output,
                                           const Executor& executor = {}, float input_multiplier = 1,
                                           uint32_t flags = 0) {
  return detail::call(lw_run_softmax_nd, input, axis, output, input_multiplier, flags, executor);
}

// A norm's weight and bias. Either may be null.
struct NormWeights {
  lw_datatype type = lw_f32;
  const void* weight = nullptr;
  const void* bias = nullptr;
};

[[nodiscard]] inline lw_status run_norm(lw_norm_kind kind, const ConstTensor& input, int axis,
                                        const NormWeights& weights, const Tensor& output, float epsilon,
                                        const Executor& executor = {}, float* mean_out = nullptr,
                                        float* inverse_deviation_out = nullptr, uint32_t flags = 0) {
  return detail::call(lw_run_norm_nd, kind, input, axis, weights.type, weights.weight, weights.bias, output, mean_out,
                      inverse_deviation_out, epsilon, flags, executor);
}

// `scales` is the layout of the scales and zero points that an S8 cache has among its extras.
[[nodiscard]] inline lw_status run_attention(const lw_attention_params& params, const ConstTensor& query,
                                             const ConstTensor& key, const ConstTensor& value, const Tensor& output,
                                             const Executor& executor = {}, uint32_t flags = 0,
                                             const std::optional<ConstTensor>& mask = {},
                                             const lw_attention_extras& extras = {},
                                             const std::optional<Layout>& scales = {}) {
  return detail::call(lw_run_attention_nd, &params, query, key, value, detail::c_value(mask), detail::c_value(scales),
                      &extras, output, flags, executor);
}

// A quantizer's scales and zero points. A symmetric scheme has no zero points, and no layout means dense.
template <class Pointer>
struct Scales {
  Pointer scales;
  Pointer zero_points = nullptr;
  std::optional<Layout> layout = {};
};

[[nodiscard]] inline lw_status run_quantize(const lw_scheme& scheme, lw_convention convention, const ConstTensor& input,
                                            const Scales<const void*>& given, const Tensor& output,
                                            const Executor& executor = {}, Range output_range = {},
                                            uint32_t flags = 0) {
  return detail::call(lw_run_quantize_nd, &scheme, convention, input, detail::c_value(given.layout), given.scales,
                      given.zero_points, output, output_range, flags, executor);
}

[[nodiscard]] inline lw_status run_dynamic_quantize(const lw_scheme& scheme, lw_convention convention,
                                                    const ConstTensor& input, const Scales<void*>& found,
                                                    const Tensor& output, const Executor& executor = {},
                                                    Range output_range = {}, uint32_t flags = 0) {
  return detail::call(lw_run_dynamic_quantize_nd, &scheme, convention, input, detail::c_value(found.layout),
                      found.scales, found.zero_points, output, output_range, flags, executor);
}

[[nodiscard]] inline lw_status run_dequantize(const lw_scheme& scheme, const ConstTensor& input,
                                              const Scales<const void*>& given, const Tensor& output,
                                              const Executor& executor = {}, uint32_t flags = 0) {
  return detail::call(lw_run_dequantize_nd, &scheme, input, detail::c_value(given.layout), given.scales,
                      given.zero_points, output, flags, executor);
}

}  // namespace lw

#endif  // LANEWISE_ONE_SHOTS_HPP_
