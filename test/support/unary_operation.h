// The arguments of a unary operator.
#pragma once

#include <lanewise.h>

#include <cstdint>
#include <optional>
#include <string>

#include "test/reference/unary.h"
#include "test/support/nc_operation.h"

namespace lanewise::test {

class UnaryOperation : public NcOperation {
 public:
  UnaryOperation(const UnaryFunction& unary_function, lw_format input_format, lw_format output_format,
                 uint32_t create_flags = 0)
      : NcOperation(input_format, output_format), function(unary_function), flags(create_flags) {}

  lw_status create(lw_operator_t* op_out) const override;
  lw_status reshape(lw_operator_t op, const Shape& shape) const override;
  lw_status setup(lw_operator_t op, const void* input_data, void* output_data) const override;
  std::string name() const override;

  // lw_run_unary_nc.
  Compute one_shot(pthreadpool* pool = nullptr) const;

  UnaryFunction function;
  uint32_t flags;
  std::optional<lw_range> range;
};

}  // namespace lanewise::test
