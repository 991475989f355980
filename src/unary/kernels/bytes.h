// Kernels from one 8-bit code to another.
#pragma once

#include "src/core/simd/access.h"
#include "src/core/simd/widening.h"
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

// round(offset * slope), with one slope on each side of zero. A slope is its multiplier times 2^(shift - 15).
template <class Words>
LW_INLINE Words bent(Words offset, const Bend& bend) {
  const Words slope = select_by_sign(offset, Words(bend.multipliers[0]), Words(bend.multipliers[1]));
  return multiply_fractions(offset * static_cast<int16_t>(1 << bend.shift), slope);
}

// AArch64 widens and narrows codes of either sign in one instruction, so between formats of one type it flips none.
template <class Code, size_t kRegisters>
LW_INLINE void bend_without_flips(const Tile& tile, const Operand* operands, const Bend& bend) {
  const auto less_input_zero = static_cast<int16_t>(bend.input_flip - bend.input_zero);
  const auto output_zero = static_cast<int16_t>(bend.output_zero - bend.output_flip);
  map_bytes<kRegisters>(tile, operands, [&](auto x) LW_INLINE_LAMBDA {
    return as<uint8_t>(narrowed<Code>(bent(widened(as<Code>(x)) + less_input_zero, bend) + output_zero));
  });
}

// y = bent(x - input_zero) + output_zero, saturated.
template <size_t kRegisters>
void bend_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  const auto bend = params.as<Bend>();
  if constexpr (kIsNeon64) {
    if (bend.input_flip != 0 && bend.output_flip != 0)
      return bend_without_flips<int8_t, kRegisters>(tile, operands, bend);
    if (bend.input_flip == bend.output_flip) return bend_without_flips<uint8_t, kRegisters>(tile, operands, bend);
  }
  map_bytes<kRegisters>(tile, operands, [&](auto x) LW_INLINE_LAMBDA {
    const auto follow = [&](auto words)
                            LW_INLINE_LAMBDA { return bent(words - bend.input_zero, bend) + bend.output_zero; };
    return through_words(x ^ bend.input_flip, follow) ^ bend.output_flip;
  });
}

}  // namespace lanewise::LW_ISA
