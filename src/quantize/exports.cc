#include "src/quantize/exports.h"

#include "src/quantize/table.h"

namespace lanewise {

Value add_codes_of_quotient(Program& program, Value x, Value divisor, lw_format codes) {
  const QuantizeKernels& kernels = kernels_of<QuantizeKernels>(program.isa());
  const lw_datatype bytes = info(codes.datatype).storage;
  const Value zero_point = program.constant(codes.zero_point, lw_s32);
  const Value inverse = program.map(kernels.split_inverse[lw_convention_onnx][bytes], {}, lw_f32, divisor);
  program.add_output(lw_f32);
  return program.apply(Operation::elementwise(kernels.quantize[lw_convention_onnx][bytes], {}), codes.datatype,
                       {x, divisor, zero_point, inverse[0], inverse[1]});
}

}  // namespace lanewise
