#include "bench/peer.h"

#include <map>
#include <memory>
#include <vector>

#include "bench/xnnpack/bridge.h"

namespace lanewise::bench::peer {
namespace {

// As xnnpack::check, without the cost of a call into the bridge while the clock runs.
void check_inline(xnn_status status) {
  if (status != xnn_status_success) xnnpack::check(status);
}

Run run_of(const xnnpack::Operator& op) {
  return [op] { check_inline(xnn_run_operator(op.get(), nullptr)); };
}

// XNNPACK's transposes, by the size of an element.
struct TransposeCalls {
  decltype(xnn_create_transpose_nd_x8)* create;
  decltype(xnn_reshape_transpose_nd_x8)* reshape;
  decltype(xnn_setup_transpose_nd_x8)* setup;
  decltype(xnn_run_transpose_nd_x8)* one_shot;
};

const std::map<size_t, TransposeCalls> kTransposeCalls = {
    {1, {xnn_create_transpose_nd_x8, xnn_reshape_transpose_nd_x8, xnn_setup_transpose_nd_x8, xnn_run_transpose_nd_x8}},
    {2,
     {xnn_create_transpose_nd_x16, xnn_reshape_transpose_nd_x16, xnn_setup_transpose_nd_x16, xnn_run_transpose_nd_x16}},
    {4,
     {xnn_create_transpose_nd_x32, xnn_reshape_transpose_nd_x32, xnn_setup_transpose_nd_x32, xnn_run_transpose_nd_x32}},
};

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

Run unary_one_shot(lw_unary_kind kind, const Job& job) {
  const lw_format from = job.inputs[0].format();
  const lw_format to = job.output.format();
  return [type = xnnpack::operator_of(kind), from_type = xnnpack::datatype_of(from), to_type = xnnpack::datatype_of(to),
          from_scale = xnnpack::quantization_of(from), to_scale = xnnpack::quantization_of(to), size = job.elements,
          input = job.inputs[0].data(), output = job.output.data()] {
    check_inline(xnn_run_unary_elementwise_nc(type, from_type, to_type, nullptr, &from_scale, &to_scale, 0, 1, size,
                                              size, size, nullptr, input, output));
  };
}

Run binary(lw_binary_kind kind, const Shape& a_shape, const Shape& b_shape, const Job& job, Form form) {
  const Tensor& a = job.inputs[0];
  const Tensor& b = job.inputs[1];
  const xnnpack::Operator op = xnnpack::create_binary(kind, a.format(), b.format(), job.output.format());
  if (!op) return {};
  if (form == Form::kOneShot) {
    return [=, type = xnnpack::operator_of(kind), datatype = xnnpack::datatype_of(a.format()), y = job.output.data()] {
      check_inline(xnn_run_binary_elementwise_nd(type, datatype, nullptr, nullptr, nullptr, 0, a_shape.dims.size(),
                                                 a_shape.dims.data(), b_shape.dims.size(), b_shape.dims.data(),
                                                 a.data(), b.data(), y, nullptr));
    };
  }
  xnnpack::check(xnn_reshape_binary_elementwise_nd(op.get(), a_shape.dims.size(), a_shape.dims.data(),
                                                   b_shape.dims.size(), b_shape.dims.data(), nullptr));
  xnnpack::check(xnn_setup_binary_elementwise_nd(op.get(), a.data(), b.data(), job.output.data()));
  return run_of(op);
}

Run transpose(const Transpose& transpose, const Job& job, Form form) {
  const TransposeCalls calls = kTransposeCalls.at(job.output.bytes_of(1));
  const void* input = job.inputs[0].data();
  void* output = job.output.data();
  const std::vector<size_t>& dims = transpose.input.dims;
  if (form == Form::kOneShot) {
    return [=, order = transpose.order] {
      check_inline(calls.one_shot(input, output, dims.size(), dims.data(), order.data(), 0, nullptr));
    };
  }
  const xnnpack::Operator op = create(calls.create);
  xnnpack::check(calls.reshape(op.get(), dims.size(), dims.data(), transpose.order.data(), nullptr));
  xnnpack::check(calls.setup(op.get(), input, output));
  return run_of(op);
}

Run reduce(lw_reduce_kind kind, const Reduction& reduction, const Job& job) {
  const xnnpack::Operator op = xnnpack::create_reduce(kind, job.inputs[0].format(), job.output.format());
  if (!op) return {};
  const std::vector<size_t>& dims = reduction.input.dims;
  const auto axis = static_cast<int64_t>(reduction.axis);
  size_t workspace_size = 0;
  xnnpack::check(xnn_reshape_reduce_nd(op.get(), 1, &axis, dims.size(), dims.data(), &workspace_size, nullptr));
  const Tensor workspace(format_of(lw_u8), workspace_size);
  // Only sums of narrow types accumulate in the workspace. The others would leave their result there.
  const bool widens = job.output.format().datatype != lw_f32 && (kind == lw_reduce_sum || kind == lw_reduce_mean);
  xnnpack::check(
      xnn_setup_reduce_nd(op.get(), widens ? workspace.data() : nullptr, job.inputs[0].data(), job.output.data()));
  return [op, workspace] { check_inline(xnn_run_operator(op.get(), nullptr)); };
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
  return [op, found] { check_inline(xnn_run_operator(op.get(), nullptr)); };
}

}  // namespace lanewise::bench::peer
