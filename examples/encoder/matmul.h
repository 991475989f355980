// The matrix products: the only arithmetic here that is not Lanewise's.
#pragma once

#include <cstddef>

namespace encoder {

// A dense row-major matrix.
template <typename Float>
struct MatrixView {
  Float* data;
  size_t rows, columns;
};
using Input = MatrixView<const float>;
using Output = MatrixView<float>;

void multiply(const Input& a, const Input& b, const Output& product);
void multiply_by_transposed(const Input& a, const Input& b, const Output& product);

}  // namespace encoder
