// What quantize, dequantize and dynamic quantize share: their arguments, and the nodes that apply given scales.
#pragma once

#include "src/core/engine/planned_operator.h"
#include "src/quantize/scheme.h"
#include "src/quantize/table.h"

namespace lanewise {

inline constexpr size_t kQuantizeCost = 6;

// The high half of the last byte, where a 4-bit tensor has an odd number of elements.
void clear_unused_nibble(const Tensor& tensor, const void* data);

// For the one-shots, whose scales come from a tensor and not from these two formats.
lw_status check_unscaled(const lw_tensor* input, const lw_tensor* output);

// A program over scaled tensors, with a plan for each of their Groups.
template <size_t kNodes>
struct GroupedProgram {
  Plan& plan_of(Groups groups) { return plans[static_cast<size_t>(groups)]; }
  void bind(const void* const* data) {
    for (Plan& plan : plans) plan.bind(data);
  }
  void run(const Threads& threads) const {
    for (const Plan& plan : plans) plan.run(threads);
  }

  ProgramOf<kNodes> program;
  PlanOf<kNodes + 6> plans[2];
};

class Quantizer : public lw_operator {
 public:
  lw_status configure_quantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme, lw_convention convention,
                               const lw_range* output_range, uint32_t flags);
  lw_status configure_dequantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme, uint32_t flags);

 protected:
  static constexpr size_t kNodes = 15;
  using Scaling = GroupedProgram<kNodes>;

  bool is_symmetric() const { return scheme_.zero_point_type == lw_datatype_undefined; }
  lw_status read_tensors(const lw_layout* input, const lw_layout* scales, const lw_layout* output, Access scale_access);
  lw_status check_pointers(const void* input, const void* scales, const void* zero_points, void* output);

  // The program that applies the scales. The wide one is slower, but takes any zero points.
  void build(Program& program, bool is_wide) const;
  lw_status plan_groups(Scaling& scaling) const;

  // Stores the codes of x, from F32 scales and any zero points. A symmetric scheme's are not read.
  void add_quantize(Program& program, Value x, Value scales, Value zero_points, bool is_wide) const;

  Isa isa_;
  lw_scheme scheme_;
  lw_convention convention_;
  lw_datatype input_type_, output_type_;
  Limits limits_;
  // The usual kernels hold only for zero points within these limits. They are set if the zero points are S32, and so
  // may lie outside.
  Limits usual_zero_points_;
  ScaledTensors tensors_;
  const void* data_[kScaledTensors];
  Scaling usual_;

 private:
  lw_status read_scheme(const lw_scheme* scheme, lw_datatype codes, bool takes_real_zero_points);
  void add_dequantize(Program& program, Value x, Value scales, Value zero_points, bool is_wide) const;
  Value add_kernel(Program& program, const Forms& forms, Kernel split_inverse, lw_datatype type, Value x, Value scales,
                   Value zero_points, lw_datatype zero_point_type) const;

  bool dequantizes_;
};

}  // namespace lanewise
