// Softmax and log-softmax, along any axis.
#include <cmath>

#include "src/core/engine/planned_operator.h"
#include "src/softmax/exports.h"
#include "src/softmax/table.h"

namespace lanewise {

lw_status check_softmax_kept() { return check_kept(kSoftmax); }

lw_status check_softmax_multiplier(const char* name, float multiplier) {
  if (multiplier > 0 && std::isfinite(multiplier)) return kOk;
  return refuse("%s is %g: must be positive and finite", name, multiplier);
}

Operation softmax_operation(Isa isa, float multiplier, uint32_t flags) {
  const SoftmaxKernels& kernels = kernels_of<SoftmaxKernels>(isa);
  return Operation::along_rows((flags & LW_FLAG_LOG_SOFTMAX) != 0 ? kernels.log_softmax : kernels.softmax,
                               SoftmaxParams{multiplier, (flags & LW_FLAG_ZERO_MASKED_ROWS) != 0});
}

namespace {

class Softmax : public PlannedOperator<2, 7> {
 public:
  lw_status configure(lw_format input, lw_format output, float input_multiplier, uint32_t flags) {
    LW_TRY(check_softmax_kept());
    LW_TRY(check_format("input", input, kActivationTypes));
    LW_TRY(check_format("output", output, kActivationTypes));
    LW_TRY(check_softmax_multiplier("input_multiplier", input_multiplier));
    LW_TRY(check_flags(flags, kSoftmaxFlags));
    program_.start(current_isa());
    program_.cost = 14;
    program_.shares_rows = true;
    const Value source = program_.load(kInput, input.datatype);
    const Value x = add_conversion(program_, source, input, plain(lw_f32));
    store_as(program_, kOutput, output,
             program_.apply(softmax_operation(program_.isa(), input_multiplier, flags), lw_f32, {x, source}));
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

  lw_status plan_along(int axis) {
    const Shape& shape = tensors_[kInput].shape;
    size_t back;
    LW_TRY(read_axis(axis, shape, &back));
    if (tensors_[kInput].count == 0) return plan_.resolve_nothing();
    plan_.grid.cover_rows(shape, tensors_, 2, AxisSet{1} << back, kOutput);
    plan_.grid.turn_if_faster(program_.casts().lanes);
    return plan_.resolve(program_, tensors_);
  }
};

lw_status create_softmax(const char* call, lw_format input, lw_format output, float input_multiplier, uint32_t flags,
                         lw_operator_t* op_out) {
  return create<Softmax>(call, op_out,
                         [&](Softmax& op) { return op.configure(input, output, input_multiplier, flags); });
}

lw_status setup_softmax(const char* call, lw_operator_t op, const void* input, void* output) {
  return setup<Softmax>(call, op, [&](Softmax& self) { return self.bind(input, output); });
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
  return reshape<Softmax>(__func__, op,
                          [&](Softmax& self) { return self.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_reshape_softmax_nd(lw_operator_t op, const lw_layout* input, int axis, const lw_layout* output) {
  return reshape<Softmax>(__func__, op, [&](Softmax& self) { return self.plan(input, axis, output); });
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
