// One way to call quantize, dynamic quantize and dequantize, whole or tile by tile.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "test/support/every_path.h"
#include "test/support/operator.h"
#include "test/support/tensor.h"

namespace lanewise::test {

enum class Direction : uint8_t { kQuantize, kDynamic, kDequantize };

// As in the names of the calls: "quantize", "dynamic_quantize" or "dequantize".
const char* name_of(Direction direction);

struct Quantizer {
  Direction direction;
  lw_scheme scheme;
  lw_convention convention = lw_convention_onnx;
  std::optional<lw_range> range = std::nullopt;
  uint32_t flags = 0;
};

// The zero points have the layout of the scales.
struct Operands {
  Tensor input, scales;
  std::optional<Tensor> zero_points;
  Tensor output;
};

// The scheme's axis, counted from the front.
size_t axis_of(const lw_scheme& scheme, size_t rank);

// The coordinates of the scale that belongs to an element, and the shape of all the scales.
Dims scale_coordinates(const lw_scheme& scheme, Dims coordinates);
Dims scale_dims(const lw_scheme& scheme, Dims dims);

// The views that a tile needs. A tile starts at a group's first element, and the scales have exactly scale_dims.
Operands slice(const Operands& operands, const lw_scheme& scheme, const Tile& tile);

lw_status create(const Quantizer& quantizer, lw_datatype input, lw_datatype output, lw_operator_t* op_out);
lw_status reshape(Direction direction, lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                  const lw_layout* output);
lw_status setup(Direction direction, lw_operator_t op, const void* input, void* scales, void* zero_points,
                void* output);

// Creates one operator, and runs it on the whole tensor or on each tile of the given shape.
lw_status run_quantizer(const Quantizer& quantizer, const Operands& operands, const Runner& run = run_here,
                        const Dims& tile = {});

}  // namespace lanewise::test
