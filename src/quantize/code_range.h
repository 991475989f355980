// Dynamic quantization's rule: from the bounds of some values to their scale and zero point.
#pragma once

#include <cmath>

#include "src/core/base/inline.h"
#include "src/core/runtime/arguments.h"
#include "src/core/runtime/errors.h"

namespace lanewise {

class CodeRange {
 public:
  lw_status configure(const lw_scheme& scheme, lw_datatype codes, const Limits& limits) {
    lowest_ = static_cast<float>(larger(limits.low, info(codes).lowest));
    highest_ = static_cast<float>(smaller(limits.high, info(codes).highest));
    is_symmetric_ = scheme.zero_point_type == lw_datatype_undefined;
    scale_type_ = &info(scheme.scale_type);
    least_scale_ = static_cast<float>(larger(spacing(scheme.scale_type, 0), 0x1p-126));
    greatest_scale_ = static_cast<float>(smaller(scale_type_->highest, 0x1p126));
    if (!is_symmetric_ || (lowest_ < 0 && highest_ > 0)) return kOk;
    return refuse(
        "scheme.zero_point_type is undefined: a symmetric scheme needs codes on both sides of 0, not [%g, %g]", lowest_,
        highest_);
  }

  // low <= 0 <= high, and both are finite.
  float scale(float low, float high) const {
    if (low == high) return 1;
    const float steps = is_symmetric_ ? highest_ : highest_ - lowest_;
    const float width = is_symmetric_ ? larger(-low, high) : high - low;
    const float exact = std::isinf(width) ? high / steps - low / steps : width / steps;
    return round_up_to_scale_type(smaller(larger(exact, least_scale_), greatest_scale_));
  }

  float zero_point(float low, float scale) const {
    constexpr float kRounder = 0x1.8p23f;  // Its neighbours are 1 apart.
    return (smaller(lowest_ - low / scale, highest_) + kRounder) - kRounder;
  }

 private:
  // Up, so that the codes still reach both bounds.
  float round_up_to_scale_type(float scale) const {
    const auto bits = bit_cast<uint32_t>(scale);
    const int below_normal = larger(scale_type_->min_exponent - (static_cast<int>(bits >> 23) - 127), 0);
    const uint32_t dropped = (1u << (23 - scale_type_->mantissa_bits + below_normal)) - 1;
    return bit_cast<float>((bits + dropped) & ~dropped);
  }

  float lowest_, highest_, least_scale_, greatest_scale_;
  bool is_symmetric_;
  const DatatypeInfo* scale_type_;
};

}  // namespace lanewise
