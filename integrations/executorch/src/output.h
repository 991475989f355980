// The tensors that a kernel writes.
#pragma once

#include "integrations/executorch/src/strided_tensor.h"

namespace lanewise::et {

// With dynamic shapes, an output arrives with the sizes of the call before. So only its type is known until `resize`
// has succeeded.
class Output : public StridedTensor {
 public:
  // `earlier` is the arguments in front of this one: the inputs, and any earlier outputs.
  Output(const Tensor& tensor, Stack earlier) : tensor_(tensor), earlier_(earlier) {
    type = datatype_of(tensor.scalar_type());
  }

  static bool takes(const Tensor& tensor) { return has_known_type_and_data(tensor); }

  // False if ExecuTorch refuses the shape, or if the output would then share memory with an earlier argument. So no
  // kernel ever changes an input, and each may give up halfway and leave the whole call to the stock kernel.
  [[nodiscard]] bool resize(const Shape& shape);

  const Tensor& original() const { return tensor_; }

 private:
  Tensor tensor_;
  Stack earlier_;
};

// An argument that its kernel changes. As with an output, the call is left to the stock kernel if another argument
// shares its memory. A kernel may still give up halfway, since the stock one writes the same elements again.
struct InPlace : StridedTensor {
  using StridedTensor::StridedTensor;

  static bool takes(Stack arguments, size_t index);
};

struct OutputList {
  Tensors tensors;
  Stack earlier;
};

}  // namespace lanewise::et
