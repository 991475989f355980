// What every family on the engine holds: a program from create, and the tensors and plan from reshape.
#pragma once

#include "src/core/engine/casts.h"
#include "src/core/engine/plan.h"
#include "src/core/runtime/operator.h"

namespace lanewise {

// kNodes bounds the program's nodes. A row function counts once for each of its passes, since each may become a call.
// Besides those calls, a plan may need two moves for each tensor: one to gather it, and one to expand it where it
// broadcasts.
template <size_t kTensors, size_t kNodes>
class PlannedOperator : public lw_operator {
 public:
  lw_status compute(const Threads& threads) const {
    plan_.run(threads);
    return kOk;
  }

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
