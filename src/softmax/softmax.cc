// Softmax and log-softmax, along any axis.
#include <cmath>

#include "src/core/engine/nodes.h"
#include "src/core/engine/planned_operator.h"

namespace lanewise {

lw_status check_softmax_multiplier(const char* name, float multiplier) {
  if (multiplier > 0 && std::isfinite(multiplier)) return kOk;
  return refuse("%s is %g: must be positive and finite", name, multiplier);
}

namespace {

Params softmax_params(float multiplier, uint32_t flags) {
  Params params;
  params.softmax = {multiplier, (flags & LW_FLAG_ZERO_MASKED_ROWS) != 0};
  return params;
}

// `whole_rows` may be null, and the three passes are then always made apart.
Value add_passes(Program& program, const Params& params, size_t is_log, Kernel whole_rows, Value x, Value source) {
  const SoftmaxKernels& kernels = kernels_of<SoftmaxKernels>(program.isa());
  const Value center = program.reduce(kernels.maximum, params, lw_f32, {x});
  program.last_node().is_for_pieces = whole_rows != nullptr;
  const Value divisor = program.reduce(kernels.divisor[is_log], params, lw_f32, {x, center});
  program.last_node().is_for_pieces = whole_rows != nullptr;
  Node& node = program.add_node(Role::kRowFunction, params);
  node.kernel = kernels.finish[is_log];
  node.whole_rows = whole_rows;
  node.any_stride_count = 3;
  for (const Value input : {x, center, divisor, source}) program.add_input(input);
  return program.add_output(lw_f32);
}

}  // namespace

Value add_softmax(Program& program, float multiplier, uint32_t flags, Value x, Value source) {
  const size_t is_log = (flags & LW_FLAG_LOG_SOFTMAX) != 0 ? 1 : 0;
  const Kernel whole_rows = kernels_of<SoftmaxKernels>(program.isa()).whole_rows[is_log];
  return add_passes(program, softmax_params(multiplier, flags), is_log, whole_rows, x, source);
}

namespace {

class Softmax : public PlannedOperator<2, 7> {
 public:
  lw_status configure(lw_format input, lw_format output, float input_multiplier, uint32_t flags) {
    LW_TRY(check_kept(OperatorName::softmax, "softmax"));
    LW_TRY(check_format("input", input, kActivationTypes));
    LW_TRY(check_format("output", output, kActivationTypes));
    LW_TRY(check_softmax_multiplier("input_multiplier", input_multiplier));
    LW_TRY(check_flags(flags, kSoftmaxFlags));
    input_ = input, output_ = output, multiplier_ = input_multiplier, flags_ = flags;
    build(current_isa(), Way::kUsual);
    return kOk;
  }

  lw_status plan(size_t batch_size, size_t channels, size_t input_stride, size_t output_stride) {
    LW_TRY(read_row_tensors(program_.tensor_types[kInput], program_.tensor_types[kOutput], batch_size, channels,
                            input_stride, output_stride, &tensors_[kInput], &tensors_[kOutput]));
    return plan_along(-1);
  }

  lw_status plan(const lw_layout* input, int axis, const lw_layout* output) {
    LW_TRY(read(kInput, "input", input));
    LW_TRY(read(kOutput, "output", output));
    LW_TRY(check_same_shape(tensors_[kOutput], tensors_[kInput]));
    return plan_along(axis);
  }

  lw_status bind(const void* input, void* output) { return bind_all({output, input}); }

 private:
  static constexpr size_t kInput = 1;

  enum class Way {
    kUsual,
    kShared,         // In passes that threads can share. They have nowhere to keep the exponentials.
    kSharedInOutput  // The same, for an F32 output that they can keep them in.
  };

  void build(Isa isa, Way way) {
    way_ = way;
    program_.start(isa);
    program_.cost = 14;
    program_.shares_rows = way != Way::kUsual;
    const Value source = program_.load(kInput, input_.datatype);
    const Value x = add_conversion(program_, source, input_, plain(lw_f32));
    const Params params = softmax_params(multiplier_, flags_);
    Value y;
    if (way == Way::kUsual) {
      y = add_softmax(program_, multiplier_, flags_, x, source);
    } else if (way == Way::kShared) {
      y = add_passes(program_, params, (flags_ & LW_FLAG_LOG_SOFTMAX) != 0 ? 1 : 0, nullptr, x, source);
    } else {
      const SoftmaxKernels& kernels = kernels_of<SoftmaxKernels>(isa);
      const Value powers = program_.load(kOutput, lw_f32);
      const Value center = program_.reduce(kernels.maximum, params, lw_f32, {x});
      const Value divisor = program_.reduce(kernels.divisor_keeping_powers, params, lw_f32, {x, center, powers});
      program_.add_node(Role::kAnyStrides, params).kernel = kernels.scale_powers;
      for (const Value input : {powers, divisor}) program_.add_input(input);
      y = program_.add_output(lw_f32);
    }
    store_as(program_, kOutput, output_, y);
  }

  Way way_for(const Grid& grid) const {
    if (grid.columns() <= kShortestPart || !plan_.has_few_rows()) return Way::kUsual;
    bool keeps_powers = (flags_ & LW_FLAG_LOG_SOFTMAX) == 0;
    for (const size_t k : {kInput, kOutput}) {
      keeps_powers &= tensors_[k].type == lw_f32 && grid[k].column_stride == sizeof(float);
    }
    return keeps_powers ? Way::kSharedInOutput : Way::kShared;
  }

  lw_status plan_along(int axis) {
    const Shape& shape = tensors_[kInput].shape;
    size_t back;
    LW_TRY(read_axis(axis, shape, &back));
    if (tensors_[kInput].count == 0) return plan_.resolve_nothing();
    plan_.grid.cover_rows(shape, tensors_, 2, AxisSet{1} << back, kOutput);
    if (const Way way = way_for(plan_.grid); way != way_) build(program_.isa(), way);
    return plan_.resolve(program_, tensors_);
  }

  lw_format input_, output_;
  float multiplier_;
  uint32_t flags_;
  Way way_;
};

lw_status create_softmax(const char* call, lw_format input, lw_format output, float input_multiplier, uint32_t flags,
                         lw_operator_t* op_out) {
  return create<Softmax>(call, Family::kSoftmax, op_out,
                         [&](Softmax& op) { return op.configure(input, output, input_multiplier, flags); });
}

lw_status setup_softmax(const char* call, lw_operator_t op, const void* input, void* output) {
  return setup<Softmax>(call, Family::kSoftmax, op, [&](Softmax& self) { return self.bind(input, output); });
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_softmax_nc(lw_format input, lw_format output, float input_multiplier, uint32_t flags,
                               lw_operator_t* op_out) {
  return create_softmax(__func__, input, output, input_multiplier, flags, op_out);
}

lw_status lw_create_softmax_nd(lw_format input, lw_format output, float input_multiplier, uint32_t flags,
                               lw_operator_t* op_out) {
  return create_softmax(__func__, input, output, input_multiplier, flags, op_out);
}

lw_status lw_reshape_softmax_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                                size_t output_stride) {
  return reshape<Softmax>(__func__, Family::kSoftmax, op,
                          [&](Softmax& self) { return self.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_reshape_softmax_nd(lw_operator_t op, const lw_layout* input, int axis, const lw_layout* output) {
  return reshape<Softmax>(__func__, Family::kSoftmax, op,
                          [&](Softmax& self) { return self.plan(input, axis, output); });
}

lw_status lw_setup_softmax_nc(lw_operator_t op, const void* input, void* output) {
  return setup_softmax(__func__, op, input, output);
}

lw_status lw_setup_softmax_nd(lw_operator_t op, const void* input, void* output) {
  return setup_softmax(__func__, op, input, output);
}

lw_status lw_run_softmax_nd(const lw_tensor* input, int axis, const lw_tensor* output, float input_multiplier,
                            uint32_t flags, const lw_executor* executor) {
  return run_once<Softmax>(__func__, executor, [&](Softmax& op) {
    LW_TRY(check_given("input", input));
    LW_TRY(check_given("output", output));
    LW_TRY(op.configure(input->format, output->format, input_multiplier, flags));
    LW_TRY(op.plan(&input->layout, axis, &output->layout));
    return op.bind(input->data, output->data);
  });
}
