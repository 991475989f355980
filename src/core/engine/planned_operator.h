// What every family on the engine holds: a program from create, and the tensors and plan from reshape.
#pragma once

#include "src/core/engine/casts.h"
#include "src/core/engine/plan.h"
#include "src/core/runtime/operator.h"

namespace lanewise {

// Checks the data of an output, which comes first, and of the inputs that it is computed from.
inline lw_status check_bindings(const Tensor* tensors, const void* const* data, size_t count) {
  for (size_t k = 1; k < count; ++k) LW_TRY(check_data(tensors[k], data[k]));
  LW_TRY(check_data(tensors[0], data[0]));
  for (size_t k = 1; k < count; ++k) LW_TRY(check_overlap(tensors[0], data[0], tensors[k], data[k]));
  return kOk;
}

// Beside a call for each node, a plan may need two moves for each tensor: one to gather it, and one to repeat it.
template <size_t kTensors, size_t kNodes>
class PlannedOperator : public lw_operator {
 public:
  void compute(const Threads& threads) const { plan_.run(threads); }

 protected:
  static constexpr size_t kOutput = 0;

  lw_status read(size_t index, const char* name, const lw_layout* layout) {
    return read_layout(name, layout, program_.tensor_types[index], index == kOutput ? Access::kWrite : Access::kRead,
                       &tensors_[index]);
  }

  lw_status bind_all(const void* const (&data)[kTensors]) {
    LW_TRY(check_bindings(tensors_, data, kTensors));
    plan_.bind(data);
    return kOk;
  }

  ProgramOf<kNodes> program_;
  PlanOf<kNodes + 2 * kTensors> plan_;
  Tensor tensors_[kTensors];
};

// The two tensors of an _nc call.
inline lw_status read_row_tensors(lw_datatype input_type, lw_datatype output_type, size_t batch_size, size_t channels,
                                  size_t input_stride, size_t output_stride, Tensor* input, Tensor* output) {
  LW_TRY(read_rows("input", input_type, batch_size, channels, input_stride, input));
  return read_rows("output", output_type, batch_size, channels, output_stride, output);
}

}  // namespace lanewise
