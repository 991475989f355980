#include "test/support/unary_operation.h"

namespace lanewise::test {

lw_status UnaryOperation::create(lw_operator_t* op_out) const {
  return lw_create_unary_nc(function.kind, function.params_or_null(), input, output, range ? &*range : nullptr, flags,
                            op_out);
}

lw_status UnaryOperation::reshape(lw_operator_t op, const Shape& shape) const {
  return lw_reshape_unary_nc(op, shape.batch_size, shape.channels, shape.input_stride, shape.output_stride);
}

lw_status UnaryOperation::setup(lw_operator_t op, const void* input_data, void* output_data) const {
  return lw_setup_unary_nc(op, input_data, output_data);
}

std::string UnaryOperation::name() const {
  testing::Message text;
  text << function.name() << ((flags & LW_FLAG_FAST_MATH) != 0 ? " with fast math" : "");
  if (range) text << " within [" << range->min << ", " << range->max << ']';
  return text.GetString();
}

Compute UnaryOperation::one_shot(pthreadpool* pool) const {
  return [call = *this, pool](const Shape& shape, const void* input_data, void* output_data) {
    return lw_run_unary_nc(call.function.kind, call.function.params_or_null(), call.input, call.output,
                           call.range ? &*call.range : nullptr, call.flags, shape.batch_size, shape.channels,
                           shape.input_stride, shape.output_stride, input_data, output_data, pool);
  };
}

}  // namespace lanewise::test
