// The loops of the kernels that have one input.
#pragma once

#include "src/core/base/tables.h"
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
    map_vectors<T, T>(tile, operands, Function(params.unary), {}, tile.streams);
  }
}

// For a function that is one long chain of dependent operations, and has few constants. The 32 registers of AVX-512
// hold six such chains, which gains some 8% on rows that are long enough.
template <class Function, class T>
void wide_unary_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  constexpr size_t kChains = 6, kLongRow = 1024;
  if (tile.columns < kLongRow) return unary_kernel<Function, T>(tile, operands, params);
  map_vectors<T, T, kChains>(tile, operands, Function(), {}, tile.streams);
}

template <size_t kRegisters, class Function>
LW_INLINE void map_bytes(const Tile& tile, const Operand* operands, Function function) {
  const Operand target = operands[0], source = operands[1];
  const size_t rows = tile.rows, columns = tile.columns;
  for (size_t row = 0; row < rows; ++row) {
    const auto* x = source.row<uint8_t>(row);
    auto* y = target.row<uint8_t>(row);
    for_each_step<uint8_t, kRegisters>(columns,
                                       [&](auto step) LW_INLINE_LAMBDA { store(y, function(load(x, step)), step); });
  }
}

template <size_t kRegisters = kUnroll>
void lookup_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  const ByteTable table(params.table);
  map_bytes<kRegisters>(tile, operands, [&](auto x) LW_INLINE_LAMBDA { return table[x]; });
}

template <size_t kRegisters>
void line_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  const Line& line = *params.line;
  const NibbleTable rises(line.rise), ranks(line.rank), bases(line.base), thresholds(line.threshold);
  const NibbleTable least(line.least_rise), greatest(line.greatest_rise);
  map_bytes<kRegisters>(tile, operands, [&](auto x) LW_INLINE_LAMBDA {
    const auto low = x & 15, high = x >> 4;
    const auto minus_carry =
        each<decltype(x)>([](auto a, auto b) LW_INLINE_LAMBDA { return native::Reg<uint8_t>(a > b); },
                          as<int8_t>(ranks[low]), as<int8_t>(thresholds[high]));
    return bases[high] + clamp(rises[low] - minus_carry, least[high], greatest[high]);
  });
}

// y = round((x - input_zero) * slope) + output_zero, saturated, with one slope on each side of the input's zero. A
// slope is its multiplier times 2^(shift - 15).
template <size_t kRegisters>
void bend_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  const auto bend = params.bend;
  const auto shift = static_cast<int16_t>(1 << bend.shift);
  map_bytes<kRegisters>(tile, operands, [&](auto x) LW_INLINE_LAMBDA {
    const auto follow = [&](auto words) LW_INLINE_LAMBDA {
      using Words = decltype(words);
      const Words offset = words - bend.input_zero;
      const Words slope = select_by_sign(offset, Words(bend.multipliers[0]), Words(bend.multipliers[1]));
      return multiply_fractions(offset * shift, slope) + bend.output_zero;
    };
    return through_words(x ^ bend.input_flip, follow) ^ bend.output_flip;
  });
}

}  // namespace lanewise::LW_ISA
