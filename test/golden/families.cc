#include "test/golden/families.h"

#include <algorithm>
#include <cmath>

#include "test/support/operator.h"
#include "tools/io/error.h"

namespace lanewise::test {
namespace {

// The part of an operand that broadcasts to a tile.
Tensor slice_operand(const Tensor& operand, const Tile& tile) {
  Tile own{Dims(operand.dims().size()), operand.dims()};
  const size_t missing_dims = tile.start.size() - own.start.size();
  for (size_t d = 0; d < own.start.size(); d++) {
    if (own.extent[d] == 1) continue;
    own.start[d] = tile.start[missing_dims + d];
    own.extent[d] = tile.extent[missing_dims + d];
  }
  return operand.slice(own.start, own.extent);
}

}  // namespace

void require_shape(const char* role, const Tensor& tensor, const Dims& dims) {
  if (tensor.dims() != dims)
    throw io::Error(role + (" has shape " + describe(tensor.dims())) + ", not " + describe(dims));
}

void require_success(lw_status status) {
  if (status != lw_status_success) throw io::Error(lw_last_error());
}

std::optional<lw_range> read_range(const Field& parameters) {
  const std::optional<Field> range = parameters.find("output_range");
  if (!range) return std::nullopt;
  range->allow_only({"min", "max"});
  return lw_range{range->number_or("min", -INFINITY), range->number_or("max", INFINITY)};
}

uint32_t read_flag(const Field& parameters, const char* key, uint32_t flag) {
  const std::optional<Field> field = parameters.find(key);
  return field && field->boolean() ? flag : 0;
}

Dims read_tile(const GoldenCase& golden, const Dims& dims) {
  const std::optional<Field> field = golden.fields.find("tile");
  Dims tile = field ? field->sizes(1) : dims;
  if (tile.size() != dims.size()) field->refuse("must have one size for each dimension of " + describe(dims));
  return tile;
}

size_t read_axis(const Field& field, const Dims& dims) {
  const int64_t rank = std::max<int64_t>(static_cast<int64_t>(dims.size()), 1);
  return static_cast<size_t>((field.integer(-rank, rank - 1) + rank) % rank);
}

Dims matrix_of(const Dims& dims) {
  if (dims.empty()) return {1, 1};
  return {element_count({dims.begin(), dims.end() - 1}), dims.back()};
}

Computation in_tiles(const Calls& calls, const std::vector<Tensor>& inputs, const std::vector<Golden>& goldens,
                     const Dims& dims, const Dims& tile) {
  // An empty shape has no tiles, but a reduction of it may still have outputs.
  const std::vector<Tile> tiles =
      element_count(dims) == 0 ? std::vector<Tile>{{Dims(dims.size()), dims}} : tiles_of(dims, tile);
  const auto compute = [=](const Outputs& outputs, const Runner& run) {
    Operator op;
    lw_status status = calls.create(op.out());
    for (const Tile& part : tiles) {
      Calls::Tensors tensors;
      for (const std::vector<Tensor>* side : {&inputs, &outputs}) {
        for (const Tensor& tensor : *side) tensors.push_back(slice_operand(tensor, part));
      }
      if (status == lw_status_success) status = calls.reshape(op, tensors);
      if (status == lw_status_success) status = calls.setup(op, tensors);
      if (status == lw_status_success) status = run(op);
    }
    return status;
  };
  return {goldens, compute};
}

}  // namespace lanewise::test
