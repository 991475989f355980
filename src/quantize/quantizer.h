// What quantize, dequantize and dynamic quantize share: a program over values, scales and zero points.
#pragma once

#include "src/core/engine/planned_operator.h"
#include "src/quantize/scheme.h"

namespace lanewise {

// The high half of the last byte, where a 4-bit tensor has an odd number of elements.
void clear_unused_nibble(const Tensor& tensor, const void* data);

// For the one-shots, whose scales come from a tensor and not from these two formats.
lw_status check_unscaled(const lw_tensor* input, const lw_tensor* output);

class Quantizer : public lw_operator {
 public:
  lw_status configure_quantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme, lw_convention convention,
                               const lw_range* output_range, uint32_t flags);
  lw_status configure_dequantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme, uint32_t flags);
  lw_status plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output);
  lw_status bind(const void* input, const void* scales, const void* zero_points, void* output);
  void compute(const Threads& threads) const;

 protected:
  static constexpr size_t kNodes = 15, kCalls = 21;

  bool is_symmetric() const { return scheme_.zero_point_type == lw_datatype_undefined; }
  lw_status read_tensors(const lw_layout* input, const lw_layout* scales, const lw_layout* output, Access scale_access);
  lw_status plan_parts();
  lw_status check_pointers(const void* input, const void* scales, const void* zero_points, void* output);
  void bind_parts();
  void run_parts(const Threads& threads) const;

  // Stores the codes of x, from F32 scales and any zero points. A symmetric scheme's are not read.
  void add_quantize(Program& program, Value x, Value scales, Value zero_points, bool is_wide) const;

  Isa isa_;
  lw_scheme scheme_;
  lw_datatype input_type_, output_type_;
  Limits limits_;
  ScaledTensors tensors_;
  const void* data_[kScaledTensors];

 private:
  lw_status read_scheme(const lw_scheme* scheme, lw_datatype codes, bool takes_real_zero_points);
  void build(Program& program, bool is_wide) const;
  void add_dequantize(Program& program, Value x, Value scales, Value zero_points, bool is_wide) const;
  Value add_kernel(Program& program, const Forms& forms, Kernel split_inverse, lw_datatype type, Value x, Value scales,
                   Value zero_points, lw_datatype zero_point_type) const;
  lw_status plan_part(const Program& program, Part part, Plan& plan) const;
  bool has_outlying_zero_point() const;
  void run_wide(const Threads& threads) const;

  bool dequantizes_;
  lw_convention convention_;
  // The usual kernels hold only for zero points within these limits. S32 ones are data, and may be anything, so a run
  // that finds one outside takes slower, wide kernels.
  Limits usual_zero_points_;
  ProgramOf<kNodes> program_;
  PlanOf<kCalls> plans_[2];  // By Part.
};

}  // namespace lanewise
