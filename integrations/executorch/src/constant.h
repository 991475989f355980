// Scalar arguments.
#pragma once

#include "integrations/executorch/src/strided_tensor.h"

namespace lanewise::et {

// A scalar, stored as a tensor of rank 0.
class Constant {
 public:
  // Nothing if the value is beyond the type's range. Some stock kernels refuse such a value and others wrap it, so the
  // call is left to them.
  static std::optional<Constant> of(const Scalar& value, lw_datatype type);

  // The result points into this constant.
  StridedTensor strided() const { return {Shape{}, type_, const_cast<uint64_t*>(&bits_)}; }

 private:
  template <typename Element>
  static std::optional<Constant> stored_as(const Scalar& value, lw_datatype type);

  lw_datatype type_ = lw_datatype_undefined;
  uint64_t bits_ = 0;
};

double to_double(const Scalar& value);

}  // namespace lanewise::et
