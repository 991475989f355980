// The arguments of softmax and of the norms.
#pragma once

#include <lanewise.h>

#include <cstdint>
#include <memory>
#include <string>

#include "test/support/nc_operation.h"

namespace lanewise::test {

class Softmax : public NcOperation {
 public:
  explicit Softmax(uint32_t create_flags = 0, float input_multiplier = 1)
      : NcOperation(kF32, kF32), flags(create_flags), multiplier(input_multiplier) {}

  lw_status create(lw_operator_t* op_out) const override {
    return lw_create_softmax_nc(input, output, multiplier, flags, op_out);
  }
  lw_status reshape(lw_operator_t op, const Shape& shape) const override {
    return lw_reshape_softmax_nc(op, shape.batch_size, shape.channels, shape.input_stride, shape.output_stride);
  }
  lw_status setup(lw_operator_t op, const void* input_data, void* output_data) const override {
    return lw_setup_softmax_nc(op, input_data, output_data);
  }
  std::string name() const override { return (flags & LW_FLAG_LOG_SOFTMAX) != 0 ? "log_softmax" : "softmax"; }

  uint32_t flags;
  float multiplier;
};

class Norm : public NcOperation {
 public:
  explicit Norm(lw_norm_kind norm_kind, float norm_epsilon = 1e-5F)
      : NcOperation(kF32, kF32), kind(norm_kind), epsilon(norm_epsilon) {}

  lw_status create(lw_operator_t* op_out) const override {
    return lw_create_norm_nc(kind, input, weight_type, output, epsilon, flags, op_out);
  }
  lw_status reshape(lw_operator_t op, const Shape& shape) const override {
    return lw_reshape_norm_nc(op, shape.batch_size, shape.channels, shape.input_stride, shape.output_stride);
  }
  lw_status setup(lw_operator_t op, const void* input_data, void* output_data) const override {
    return lw_setup_norm_nc(op, input_data, weight ? weight->data() : nullptr, bias ? bias->data() : nullptr,
                            output_data);
  }
  std::string name() const override { return kind == lw_norm_layer ? "layer_norm" : "rms_norm"; }

  lw_norm_kind kind;
  float epsilon;
  uint32_t flags = 0;
  lw_datatype weight_type = lw_f32;
  std::shared_ptr<GuardedBuffer> weight, bias;
};

}  // namespace lanewise::test
