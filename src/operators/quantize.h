// What quantize, dequantize and dynamic quantize share: a pipeline over values, scales and zero points.
#pragma once

#include "src/operators/quantization_scheme.h"
#include "src/runtime/operator.h"
#include "src/runtime/pipeline.h"

namespace lanewise {

// The high half of the last byte, where a 4-bit tensor has an odd number of elements.
void clear_unused_nibble(const Tensor& tensor, void* data);

class Quantizer : public lw_operator {
 public:
  lw_status configure_quantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme, lw_convention convention,
                               const lw_range* output_range, uint32_t flags);
  lw_status configure_dequantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme, uint32_t flags);
  lw_status plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output,
                 Access scale_access = Access::kRead);
  lw_status bind(const void* input, const void* scales, const void* zero_points, void* output);
  void compute(const Threads& threads) const;

 protected:
  static constexpr size_t kCost = 6;

  lw_scheme scheme_;
  Limits limits_;
  Pipeline pipeline_;
  PipelineData data_;
  ScaledTensors tensors_;

 private:
  lw_status read_scheme(const lw_scheme* scheme, lw_datatype codes, bool takes_real_zero_points);
  void open_inputs(Pipeline& pipeline, Isa isa, lw_datatype input, lw_datatype value_type,
                   lw_datatype zero_point_type) const;
  bool has_outlying_zero_point() const;

  // The usual kernels hold only for zero points within these limits. S32 ones are data, and may be anything.
  Limits usual_zero_points_;
  Pipeline wide_pipeline_;
  LoopNest nests_[2];  // By Part.
};

}  // namespace lanewise
