// Kernels from one 8-bit code to another.
#pragma once

#include "src/core/simd/access.h"
#include "src/unary/table.h"

namespace lanewise::LW_ISA {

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
  const ByteTable table(params.as<const uint8_t*>());
  map_bytes<kRegisters>(tile, operands, [&](auto x) LW_INLINE_LAMBDA { return table[x]; });
}

template <size_t kRegisters>
void line_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  const Line& line = *params.as<const Line*>();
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
  const auto bend = params.as<Bend>();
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
