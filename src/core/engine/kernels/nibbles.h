// Between 4-bit codes and one code to a byte.
#pragma once

#include "src/core/base/kernel.h"
#include "src/core/simd/access.h"

namespace lanewise::LW_ISA {

// Nibbles move four to a lane, and one at a time at the ends of a run.
inline void unpack_nibbles(size_t count, const uint8_t* tensor, size_t first, bool is_signed, uint8_t* codes) {
  // (code ^ 8) - 8 extends a sign; written so that no borrow crosses from one byte to the next.
  const uint32_t ones = is_signed ? 0x01010101 : 0;
  const auto extend = [=](auto nibbles)
                          LW_INLINE_LAMBDA { return ((nibbles ^ (0x08 * ones)) + 0x78 * ones) ^ (0x80 * ones); };
  const auto unpack_one = [&](size_t i) LW_INLINE_LAMBDA {
    const size_t shift = (first + i) % 2 * 4;
    codes[i] = static_cast<uint8_t>(extend((tensor[(first + i) / 2] >> shift) & 0x0FU));
  };
  const size_t head = first % 2, quads = (count - head) / 4;
  if (head != 0) unpack_one(0);
  for_each_step<int32_t>(quads, [&](auto step) LW_INLINE_LAMBDA {
    auto x = as<uint32_t>(load_extended(reinterpret_cast<const uint16_t*>(tensor + (first + head) / 2), step));
    x = (x | x << 8) & 0x00FF00FF;
    store(reinterpret_cast<uint32_t*>(codes + head), extend((x | x << 4) & 0x0F0F0F0F), step);
  });
  for (size_t i = head + 4 * quads; i < count; ++i) unpack_one(i);
}

inline void pack_nibbles(size_t count, const uint8_t* codes, uint8_t* tensor, size_t first) {
  const auto pack_one = [&](size_t i) LW_INLINE_LAMBDA {
    const size_t shift = (first + i) % 2 * 4;
    uint8_t& byte = tensor[(first + i) / 2];
    byte = static_cast<uint8_t>((byte & (0xF0 >> shift)) | (codes[i] & 0x0F) << shift);
  };
  const size_t head = first % 2, quads = (count - head) / 4;
  if (head != 0) pack_one(0);
  for_each_step<int32_t>(quads, [&](auto step) LW_INLINE_LAMBDA {
    auto x = load(reinterpret_cast<const int32_t*>(codes + head), step) & 0x0F0F0F0F;
    x = (x | x >> 4) & 0x00FF00FF;
    store_saturated(reinterpret_cast<uint16_t*>(tensor + (first + head) / 2), (x | x >> 8) & 0xFFFF, step);
  });
  for (size_t i = head + 4 * quads; i < count; ++i) pack_one(i);
}

// Calls visit(count, bytes, the index of the first code in its tensor) for each run of neighbouring codes.
template <class Visit>
LW_INLINE void for_each_run(const Tile& tile, Operand bytes, Operand codes, const char* tensor, Visit visit) {
  const size_t length = codes.column_stride == 1 ? tile.columns : 1;
  for (size_t row = 0; row < tile.rows; ++row) {
    for (size_t column = 0; column < tile.columns; column += length) {
      visit(length, bytes.row<uint8_t>(row) + column, static_cast<size_t>(codes.at(row, column) - tensor));
    }
  }
}

template <bool kIsSigned>
void unpack_kernel(const Tile& tile, const Operand* operands, const Params&) {
  for_each_run(tile, operands[0], operands[1], operands[2].data, [&](size_t count, uint8_t* bytes, size_t first) {
    unpack_nibbles(count, operands[2].row<uint8_t>(0), first, kIsSigned, bytes);
  });
}

inline void pack_kernel(const Tile& tile, const Operand* operands, const Params&) {
  for_each_run(tile, operands[1], operands[0], operands[2].data, [&](size_t count, uint8_t* bytes, size_t first) {
    pack_nibbles(count, bytes, operands[2].row<uint8_t>(0), first);
  });
}

}  // namespace lanewise::LW_ISA
