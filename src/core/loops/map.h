// The loops of the kernels that have one input.
#pragma once

#include "lanewise.h"
#include "src/core/loops/codec.h"

namespace lanewise::LW_ISA {

inline constexpr size_t kPageFloats = 4096 / sizeof(float);

// y = function(x), in vectors.
template <class In, class Out, size_t kMost = kUnroll, class Function>
LW_INLINE void map_vectors(const Tile& tile, const Operand* operands, Function function, Quantization format = {},
                           [[maybe_unused]] bool streams = false) {
  const Operand target = operands[0], source = operands[1];  // Copies cannot alias the output, so stay in registers.
  const Codec<In> in(format);
  const Codec<Out> out(format);
  using Lane = typename Codec<In>::Lane;
  const bool may_repeat = target.data != source.data;
  for_each_row_step<Lane, kMost>(tile.rows, tile.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
    return [&, x = source.row<In>(row), y = target.row<Out>(row)](auto step) LW_INLINE_LAMBDA {
      auto result = function(in.read(x, step));
      if constexpr (kHasStreams && std::is_same_v<Out, float> && result.kRegisters > 1) {
        if (unlikely(streams)) {
          prefetch(x + kPageFloats, step);  // The hardware stops at the end of a page.
          return stream(y, result, step);
        }
      }
      out.write(y, result, step);
    };
  });
}

// The kernel of a function from src/core/math/.
template <class Function, class T>
void unary_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  if constexpr (std::is_empty_v<Function>) {
    map_vectors<T, T>(tile, operands, Function(), {}, tile.streams);
  } else {
    map_vectors<T, T>(tile, operands, Function(params.as<lw_unary_params>()), {}, tile.streams);
  }
}

}  // namespace lanewise::LW_ISA
