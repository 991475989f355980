// In a graph of shape [N, C], a node may have the shape [N, 1]. A softmax, norm or reduction of that node works on rows
// of one element, and not on the grid's rows of C. To the engine it is therefore elementwise.
#pragma once

#include "src/core/engine/program.h"

namespace lanewise {

// Adds an operation along rows, from F32 to F32, that takes each element of x as a row of its own.
inline Value apply_to_rows_of_one(Program& program, const Operation& operation, Value x) {
  struct Inner {
    Kernel kernel;
    const Params* params;
  };
  const Kernel adapter = [](const Tile& tile, const Operand* operands, const Params& params) {
    const auto inner = params.as<Inner>();
    for (size_t row = 0; row < tile.rows; ++row) {
      const Operand output = {operands[0].row<char>(row), sizeof(float), sizeof(float)};
      const Operand input = {operands[1].row<char>(row), sizeof(float), sizeof(float)};
      // The input also stands in for the operands that go unused here: a carry, a tensor to prefetch, a weight, a bias.
      const Operand turned[] = {output, input, input, input};
      inner.kernel({tile.columns, 1}, turned, *inner.params);
    }
  };
  program.constant(operation.params, lw_u8);  // A node that only keeps the parameters, as they do not fit in Inner.
  return program.map(adapter, Inner{operation.kernel, &program.last_node().params}, lw_f32, x);
}

}  // namespace lanewise
