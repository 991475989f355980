// Shows what int8 would cost in accuracy, by passing values through it and back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "examples/encoder/check.h"
#include "examples/encoder/model.h"
#include "lanewise.hpp"

namespace encoder {

// Symmetric, with scales found from the values themselves.
class Int8RoundTrip {
 public:
  Int8RoundTrip(lw_policy policy, int axis)
      : scheme_{policy, axis, 0, lw_f32, lw_datatype_undefined},
        quantize_(lw_f32, lw_s8, scheme_, lw_convention_onnx),
        dequantize_(lw_s8, lw_f32, scheme_) {}

  void apply(Floats& matrix, size_t rows, pthreadpool* pool) {
    const lw::Layout shape = {rows, matrix.size() / rows};
    check(quantize_.reshape(shape) || dequantize_.reshape(shape));
    codes_.resize(matrix.size());
    scales_.resize(lw::Layout::of_scales(scheme_, shape).value().elements());
    check(quantize_.setup(matrix.data(), scales_.data(), nullptr, codes_.data()) || quantize_.run(pool));
    check(dequantize_.setup(codes_.data(), scales_.data(), nullptr, matrix.data()) || dequantize_.run(pool));
  }

 private:
  lw_scheme scheme_;
  lw::DynamicQuantize quantize_;
  lw::Dequantize dequantize_;
  std::vector<int8_t> codes_;
  Floats scales_;
};

}  // namespace encoder
