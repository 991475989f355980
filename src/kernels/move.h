// Kernels that move elements without changing them.
#pragma once

#include "src/kernels/tables.h"
#include "src/simd/access.h"

namespace lanewise::LW_ISA {

template <size_t kSize>
struct Opaque {
  uint8_t bytes[kSize];
};

LW_INLINE void copy_bytes(size_t size, const uint8_t* from, uint8_t* to) {
  if constexpr (kIsVector) {
    for_each_step<uint8_t>(size, [&](auto step) LW_INLINE_LAMBDA { store(to, load(from, step), step); });
  } else {
    std::memmove(to, from, size);
  }
}

inline void copy_kernel(Extent extent, Source source, Target target, const MapParams& params) {
  const size_t size = params.element_size;
  for (size_t row = 0; row < extent.rows; ++row) {
    copy_bytes(extent.columns * size, source.row<uint8_t>(row * size), target.row<uint8_t>(row * size));
  }
}

inline void stream_kernel(Extent extent, Source source, Target target, const MapParams& params) {
  constexpr size_t kLine = 64;  // Only whole cache lines are streamed: a partial one is flushed at great cost.
  const size_t size = extent.columns * params.element_size;
  for (size_t row = 0; row < extent.rows; ++row) {
    const auto* from = source.row<uint8_t>(row * params.element_size);
    auto* to = target.row<uint8_t>(row * params.element_size);
    const size_t head = smaller(size, (0 - reinterpret_cast<uintptr_t>(to)) % kLine);
    const size_t end = size - (size - head) % kLine;
    copy_bytes(head, from, to);
    for (size_t i = head; i < end; i += kLanes<uint8_t>) stream(to, load(from, Step<1>{i, {}}), Step<1>{i, {}});
    copy_bytes(size - end, from + end, to + end);
  }
}

template <size_t kSize>
LW_INLINE void copy_elements(Extent extent, const Opaque<kSize>* from, Steps from_steps, Opaque<kSize>* to,
                             Steps to_steps) {
  for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(extent.rows); ++row) {
    for (ptrdiff_t column = 0; column < static_cast<ptrdiff_t>(extent.columns); ++column) {
      std::memcpy(to + row * to_steps.row + column * to_steps.column,
                  from + row * from_steps.row + column * from_steps.column, kSize);
    }
  }
}

// One square, from contiguous columns to contiguous rows. Narrow elements pass through 32-bit lanes.
template <class T>
LW_INLINE void transpose_square(const T* from, ptrdiff_t from_column, T* to, ptrdiff_t to_row) {
  constexpr ptrdiff_t kSide = kLanes<int32_t>;
  I32<kSide> square;
  repeat<kSide>([&](auto i) LW_INLINE_LAMBDA {
    square.regs[i] = load_extended(from + ptrdiff_t{i} * from_column, Step<1>{}).regs[0];
  });
  transpose(square);
  repeat<kSide>([&](auto i)
                    LW_INLINE_LAMBDA { store_saturated(to + ptrdiff_t{i} * to_row, slice<i, 1>(square), Step<1>{}); });
}

template <size_t kSize>
void rearrange_kernel(Extent extent, const void* from_data, Steps from_steps, void* to_data, Steps to_steps) {
  const auto* from = static_cast<const Opaque<kSize>*>(from_data);
  auto* to = static_cast<Opaque<kSize>*>(to_data);
  if (from_steps.column == 1 && to_steps.column == 1) {
    MapParams params;
    params.element_size = kSize;
    return copy_kernel(extent, {from, from_steps.row}, {to, to_steps.row}, params);
  }
  if constexpr (kIsVector && kSize <= 4) {
    using T = std::conditional_t<kSize == 4, int32_t, std::conditional_t<kSize == 2, int16_t, int8_t>>;
    constexpr size_t kSide = kLanes<int32_t>;
    if (from_steps.row == 1 && to_steps.column == 1 && extent.rows >= kSide && extent.columns >= kSide) {
      // The last square of a ragged edge overlaps the one before it.
      for (size_t c = 0; c < extent.columns; c += kSide) {
        for (size_t r = 0; r < extent.rows; r += kSide) {
          const auto column = static_cast<ptrdiff_t>(smaller(c, extent.columns - kSide));
          const auto row = static_cast<ptrdiff_t>(smaller(r, extent.rows - kSide));
          transpose_square(static_cast<const T*>(from_data) + column * from_steps.column + row, from_steps.column,
                           static_cast<T*>(to_data) + row * to_steps.row + column, to_steps.row);
        }
      }
      return;
    }
  }
  copy_elements(extent, from, from_steps, to, to_steps);
}

// Each row is written in whole pieces, and the next row overwrites the excess.
template <class T, size_t kPieceBytes>
LW_INLINE void fill_rows_by(Extent extent, Source values, T* to) {
  constexpr size_t kCount = kPieceBytes / sizeof(T);
  for (size_t row = 0; row < extent.rows; ++row, to += extent.columns) {
    const T value = read_unaligned<T>(values.row<T>(row));
    T piece[kCount];
    for (T& element : piece) element = value;
    for (size_t column = 0; column < extent.columns; column += kCount) std::memcpy(to + column, piece, kPieceBytes);
  }
}

template <class T>
void fill_rows_kernel(Extent extent, Source values, void* to) {
  if (extent.columns * sizeof(T) <= 32) return fill_rows_by<T, 16>(extent, values, static_cast<T*>(to));
  fill_rows_by<T, larger<size_t>(kLanes<uint8_t>, 16)>(extent, values, static_cast<T*>(to));
}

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

}  // namespace lanewise::LW_ISA
