// How each family of operators reads its cases, and what the families share.
#pragma once

#include <lanewise.h>

#include <functional>
#include <optional>
#include <vector>

#include "test/golden/computation.h"
#include "test/support/quantizer.h"

namespace lanewise::test {

using Outputs = std::vector<Tensor>;

// Two uses of lw_unary_convert's N-d form.
enum class Copy { kTranspose, kExpand };

Computation prepare_unary(const GoldenCase& golden, const Field& parameters, lw_unary_kind kind);
Computation prepare_copy(const GoldenCase& golden, const Field& parameters, Copy copy);
Computation prepare_binary(const GoldenCase& golden, const Field& parameters, lw_binary_kind kind);
Computation prepare_select(const GoldenCase& golden, const Field& parameters);
Computation prepare_reduction(const GoldenCase& golden, const Field& parameters, lw_reduce_kind kind);
Computation prepare_softmax(const GoldenCase& golden, const Field& parameters, uint32_t log_flag);
Computation prepare_norm(const GoldenCase& golden, const Field& parameters, lw_norm_kind kind);
Computation prepare_attention(const GoldenCase& golden, const Field& parameters);
Computation prepare_quantizer(const GoldenCase& golden, const Field& parameters, Direction direction);

template <typename T>
const T* pointer_to(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

// These throw io::Error.
void require_shape(const char* role, const Tensor& tensor, const Dims& dims);
void require_success(lw_status status);
std::optional<lw_range> read_range(const Field& parameters);
uint32_t read_flag(const Field& parameters, const char* key, uint32_t flag);

// The whole shape, if the case has no tile.
Dims read_tile(const GoldenCase& golden, const Dims& dims);

// An axis from 0, given one that may count from the end. Rank 0 counts as 1.
size_t read_axis(const Field& field, const Dims& dims);

// [batch, channels], where the last dimension gives the channels.
Dims matrix_of(const Dims& dims);

// The steps of an operator, whose tensors are its inputs and then its outputs.
struct Calls {
  using Tensors = std::vector<Tensor>;
  std::function<lw_status(lw_operator_t* op_out)> create;
  std::function<lw_status(lw_operator_t op, const Tensors& tensors)> reshape, setup;
};

// Runs the operator on each tile of `dims`. Every input and golden must broadcast to that shape.
Computation in_tiles(const Calls& calls, const std::vector<Tensor>& inputs, const std::vector<Golden>& goldens,
                     const Dims& dims, const Dims& tile);

}  // namespace lanewise::test
