// Quantize and dequantize with given scales.
#include "src/operators/quantize.h"

namespace lanewise {
namespace {

constexpr TypeSet kCodeTypes = TypeSet(lw_s8, lw_u8, lw_s16, lw_u16) | kQuantizeds | kNibbles | kFloat8s;

// QS8 and QU8 are plain bytes here, as their scales come from a tensor.
lw_datatype as_codes(lw_datatype type) { return kQuantizeds.has(type) ? info(type).storage : type; }

}  // namespace

void clear_unused_nibble(const Tensor& tensor, void* data) {
  if (kNibbles.has(tensor.type) && tensor.count % 2 != 0) static_cast<uint8_t*>(data)[tensor.count / 2] &= 0x0F;
}

lw_status Quantizer::read_scheme(const lw_scheme* scheme, lw_datatype codes, bool takes_real_zero_points) {
  LW_TRY(check_scheme(scheme));
  scheme_ = *scheme;
  scheme_.zero_point_type = as_codes(scheme->zero_point_type);
  TypeSet allowed(lw_datatype_undefined);
  if (!kFloat8s.has(codes)) allowed = allowed | TypeSet(codes, lw_s32, takes_real_zero_points ? lw_f32 : lw_s32);
  return check_datatype("scheme.zero_point_type", scheme_.zero_point_type, allowed);
}

void Quantizer::open_inputs(Pipeline& pipeline, Isa isa, lw_datatype input, lw_datatype value_type,
                            lw_datatype zero_point_type) const {
  const bool is_symmetric = scheme_.zero_point_type == lw_datatype_undefined;
  pipeline.params = {};
  pipeline.input_count = 3;
  pipeline.inputs[0].open_input(isa, plain(input), value_type);
  pipeline.inputs[1].open_input(isa, plain(scheme_.scale_type), lw_f32);
  pipeline.inputs[2].open_input(isa, plain(is_symmetric ? zero_point_type : scheme_.zero_point_type), zero_point_type);
}

lw_status Quantizer::configure_quantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                        lw_convention convention, const lw_range* output_range, uint32_t flags) {
  LW_TRY(check_datatype("input", input, kModelFloats));
  LW_TRY(check_datatype("output", output, kCodeTypes));
  LW_TRY(check_enum("convention", convention, kConventionCount));
  output = as_codes(output);
  const bool multiplies = convention == lw_convention_multiplier;
  LW_TRY(read_scheme(scheme, output, multiplies));
  LW_TRY(check_flags(flags, LW_FLAG_SATURATE));
  LW_TRY(find_limits(output_range, flags, output, &limits_));
  limits_.is_set |= kNibbles.has(output);  // The kernels saturate to a byte.

  const Isa isa = current_isa();
  const QuantizeKernels& kernels = kernels_of<QuantizeKernels>(isa);
  const auto open = [&](Pipeline& pipeline, lw_datatype zero_point_type, lw_datatype codes, const Limits& limits) {
    open_inputs(pipeline, isa, input, lw_f32, zero_point_type);
    if (convention == lw_convention_pytorch) pipeline.inputs[1].cast.append(kernels.reciprocal, {}, lw_f32);
    pipeline.output.open_output(isa, codes, plain(output), limits);
  };
  const lw_datatype codes = kFloat8s.has(output) ? lw_f32 : info(output).storage;
  pipeline_.kernels = kernels.quantize[convention][codes];
  open(pipeline_, multiplies ? lw_f32 : lw_s32, codes, limits_);

  usual_zero_points_ = {info(codes).lowest, info(codes).highest, scheme_.zero_point_type == lw_s32 && !multiplies};
  if (usual_zero_points_.is_set) {
    wide_pipeline_.kernels = {kernels.quantize_wide[convention], nullptr};
    open(wide_pipeline_, lw_f32, lw_s32, {limits_.low, limits_.high, true});
  }
  return kOk;
}

lw_status Quantizer::configure_dequantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                          uint32_t flags) {
  LW_TRY(check_datatype("input", input, kCodeTypes | TypeSet(lw_s32, lw_f32)));
  LW_TRY(check_datatype("output", output, kModelFloats));
  input = as_codes(input);
  LW_TRY(read_scheme(scheme, input, true));
  LW_TRY(check_flags(flags, LW_FLAG_SATURATE));
  LW_TRY(find_limits(nullptr, flags, output, &limits_));

  const Isa isa = current_isa();
  const QuantizeKernels& kernels = kernels_of<QuantizeKernels>(isa);
  const lw_datatype codes = kFloat8s.has(input) || input == lw_s32 ? lw_f32 : info(input).storage;
  pipeline_.kernels = kernels.dequantize[codes];
  open_inputs(pipeline_, isa, input, codes, lw_f32);
  pipeline_.output.open_output(isa, lw_f32, plain(output), limits_);

  // The subtraction must be exact before it is rounded, so terms that F32 does not hold go through F64.
  wide_pipeline_ = pipeline_;
  wide_pipeline_.kernels = {kernels.dequantize_wide, nullptr};
  open_inputs(wide_pipeline_, isa, input, lw_f64, lw_f64);
  const bool is_always_wide = input == lw_s32 && scheme_.zero_point_type != lw_datatype_undefined;
  if (is_always_wide) pipeline_ = wide_pipeline_;
  usual_zero_points_ = {-0x1p24, 0x1p24, scheme_.zero_point_type == lw_s32 && !is_always_wide};
  return kOk;
}

lw_status Quantizer::plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output,
                          Access scale_access) {
  LW_TRY(tensors_.reshape(scheme_, {pipeline_.inputs[0].stored, pipeline_.output.stored}, scale_access, input, scales,
                          output));
  for (const Part part : kParts) {
    LoopNest& nest = nests_[static_cast<size_t>(part)];
    tensors_.find_loops(part, nest, nest);
    nest.plan(kNibbles.has(tensors_.output.type) ? LoopNest::Order::kAscending : LoopNest::Order::kFastest);
  }
  pipeline_.stream_if_large(nests_[0], tensors_.output);
  return kOk;
}

lw_status Quantizer::bind(const void* input, const void* scales, const void* zero_points, void* output) {
  alignas(double) static constexpr unsigned char kZero[sizeof(double)] = {};  // Of any type.
  const bool is_symmetric = scheme_.zero_point_type == lw_datatype_undefined;
  if (is_symmetric && zero_points != nullptr) {
    return refuse("zero_points is given: must be NULL, as scheme.zero_point_type is undefined");
  }
  data_ = {{input, scales, is_symmetric ? kZero : zero_points}, output};
  LW_TRY(check_binding(tensors_.input, input, tensors_.output, output));
  LW_TRY(check_binding(tensors_.scales, scales, tensors_.output, output));
  return check_binding(tensors_.zero_points, zero_points, tensors_.output, output);
}

bool Quantizer::has_outlying_zero_point() const {
  if (!usual_zero_points_.is_set) return false;
  const Tensor* const operands[] = {&tensors_.zero_points};
  LoopNest nest;
  nest.assign(operands, 1);
  nest.plan(LoopNest::Order::kAscending);
  int32_t least = 0, greatest = 0;
  nest.for_each_rectangle(0, nest.count(), [&](const Rectangle& rectangle) {
    for (size_t row = 0; row < rectangle.extent.rows; ++row) {
      for (size_t column = 0; column < rectangle.extent.columns; ++column) {
        const int32_t zero_point = static_cast<const int32_t*>(data_.inputs[2])[rectangle.operands[0].at(row, column)];
        least = smaller(least, zero_point);
        greatest = larger(greatest, zero_point);
      }
    }
  });
  return least < usual_zero_points_.low || greatest > usual_zero_points_.high;
}

void Quantizer::compute(const Threads& threads) const {
  const Pipeline& pipeline = has_outlying_zero_point() ? wide_pipeline_ : pipeline_;
  const bool is_packed = kNibbles.has(tensors_.output.type);
  for (const LoopNest& nest : nests_) {
    threads.split(nest, kCost, [&](size_t begin, size_t end) {
      if (is_packed) {
        begin = nest.byte_boundary(begin, kOutput);
        end = nest.byte_boundary(end, kOutput);
      }
      nest.for_each_rectangle(begin, end, PipelineTask(pipeline, data_));
    });
  }
  clear_unused_nibble(tensors_.output, data_.output);
}

}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                lw_convention convention, const lw_range* output_range, uint32_t flags,
                                lw_operator_t* op_out) {
  return create<Quantizer>(__func__, Family::kQuantize, op_out, [&](Quantizer& op) {
    return op.configure_quantize(input, output, scheme, convention, output_range, flags);
  });
}

lw_status lw_reshape_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                 const lw_layout* output) {
  return reshape<Quantizer>(__func__, Family::kQuantize, op,
                            [&](Quantizer& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_quantize_nd(lw_operator_t op, const void* input, const void* scales, const void* zero_points,
                               void* output) {
  return setup<Quantizer>(__func__, Family::kQuantize, op,
                          [&](Quantizer& self) { return self.bind(input, scales, zero_points, output); });
}

lw_status lw_create_dequantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme, uint32_t flags,
                                  lw_operator_t* op_out) {
  return create<Quantizer>(__func__, Family::kDequantize, op_out,
                           [&](Quantizer& op) { return op.configure_dequantize(input, output, scheme, flags); });
}

lw_status lw_reshape_dequantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                   const lw_layout* output) {
  return reshape<Quantizer>(__func__, Family::kDequantize, op,
                            [&](Quantizer& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_dequantize_nd(lw_operator_t op, const void* input, const void* scales, const void* zero_points,
                                 void* output) {
  return setup<Quantizer>(__func__, Family::kDequantize, op,
                          [&](Quantizer& self) { return self.bind(input, scales, zero_points, output); });
}
