#include "examples/encoder/matmul.h"

#include <Eigen/Core>

namespace encoder {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <typename Target, typename Float>
Eigen::Map<Target> map(const MatrixView<Float>& view) {
  return {view.data, static_cast<Eigen::Index>(view.rows), static_cast<Eigen::Index>(view.columns)};
}

}  // namespace

void multiply(const Input& a, const Input& b, const Output& product) {
  map<Matrix>(product).noalias() = map<const Matrix>(a) * map<const Matrix>(b);
}

void multiply_by_transposed(const Input& a, const Input& b, const Output& product) {
  map<Matrix>(product).noalias() = map<const Matrix>(a) * map<const Matrix>(b).transpose();
}

}  // namespace encoder
