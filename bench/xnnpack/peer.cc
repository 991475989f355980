#include "bench/peer.h"

#include <memory>
#include <vector>

#include "bench/xnnpack/bridge.h"

namespace lanewise::bench::peer {
namespace {

Run run_of(const xnnpack::Operator& op) {
  return [op] {
    if (const xnn_status status = xnn_run_operator(op.get(), nullptr); status != xnn_status_success) {
      xnnpack::check(status);
    }
  };
}

xnnpack::Operator create(xnn_status (*create_operator)(uint32_t flags, xnn_operator_t* op_out)) {
  xnn_operator_t op = nullptr;
  xnnpack::check(create_operator(0, &op));
  return {op, xnn_delete_operator};
}

}  // namespace

void hold_to_isa(const char* isa) { xnnpack::hold_to_isa(isa); }

Run unary(lw_unary_kind kind, const lw_unary_params* params, Rows rows, const Tensor& input, const Tensor& output) {
  const xnnpack::Operator op = xnnpack::create_unary(kind, params, input.format(), output.format());
  if (!op) return {};
  xnnpack::check(
      xnn_reshape_unary_elementwise_nc(op.get(), rows.count, rows.channels, rows.stride, rows.stride, nullptr));
  xnnpack::check(xnn_setup_unary_elementwise_nc(op.get(), input.data(), output.data()));
  return run_of(op);
}

Run binary(lw_binary_kind kind, const Shape& a_shape, const Shape& b_shape, const Job& job) {
  const Tensor& a = job.inputs[0];
  const Tensor& b = job.inputs[1];
  const xnnpack::Operator op = xnnpack::create_binary(kind, a.format(), b.format(), job.output.format());
  if (!op) return {};
  xnnpack::check(xnn_reshape_binary_elementwise_nd(op.get(), a_shape.dims.size(), a_shape.dims.data(),
                                                   b_shape.dims.size(), b_shape.dims.data(), nullptr));
  xnnpack::check(xnn_setup_binary_elementwise_nd(op.get(), a.data(), b.data(), job.output.data()));
  return run_of(op);
}

Run softmax(Rows rows, const Job& job) {
  const xnnpack::Operator op = create(xnn_create_softmax_nc_f32);
  xnnpack::check(xnn_reshape_softmax_nc_f32(op.get(), rows.channels, rows.stride, rows.stride, rows.count, nullptr));
  xnnpack::check(xnn_setup_softmax_nc_f32(op.get(), job.inputs[0].data<float>(), job.output.data<float>()));
  return run_of(op);
}

Run dynamic_quantize_per_token(Rows rows, const Job& job) {
  const xnnpack::Operator op = create(xnn_create_convert_nc_f32_qd8);
  const auto found = std::make_shared<std::vector<xnn_quantization_params>>(rows.count + XNN_EXTRA_QUANTIZATION_PARAMS);
  xnnpack::check(
      xnn_reshape_convert_nc_f32_qd8(op.get(), rows.count, rows.channels, rows.stride, rows.stride, nullptr));
  xnnpack::check(xnn_setup_convert_nc_f32_qd8(op.get(), job.inputs[0].data<float>(), job.output.data<int8_t>(), nullptr,
                                              found->data()));
  return [found, run = run_of(op)] { run(); };
}

}  // namespace lanewise::bench::peer
