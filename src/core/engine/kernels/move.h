// Kernels that move elements without changing them.
#pragma once

#include "src/core/base/kernel.h"
#include "src/core/simd/access.h"
#include "src/core/simd/transpose.h"

namespace lanewise::LW_ISA {

inline void copy_rows(size_t rows, size_t bytes, Operand to, Operand from) {
  constexpr size_t kLongRow = 2048;  // From here on the C library's call pays, as it knows this CPU's best way.
  if (from.row_stride == 0 && to.row_stride == static_cast<ptrdiff_t>(bytes) && bytes < kCacheLine) {
    // One short row repeated: each copy doubles what is there.
    std::memmove(to.data, from.data, bytes);
    for (size_t done = 1; done < rows; done *= 2) {
      std::memcpy(to.row<char>(done), to.data, smaller(done, rows - done) * bytes);
    }
  } else if (!kIsVector || bytes >= kLongRow) {
    for (size_t row = 0; row < rows; ++row) std::memmove(to.row<char>(row), from.row<char>(row), bytes);
  } else {
    for_each_row_step<uint8_t>(rows, bytes, /*may_repeat=*/true, [&](size_t row) LW_INLINE_LAMBDA {
      return [x = from.row<uint8_t>(row), y = to.row<uint8_t>(row)](auto step)
                 LW_INLINE_LAMBDA { store(y, load(x, step), step); };
    });
  }
}

template <class T>
void fill_rows(size_t rows, size_t columns, Operand to, Operand values) {
  size_t done = 0;
  if (columns < kLanes<T> && to.row_stride == static_cast<ptrdiff_t>(columns * sizeof(T))) {
    // Short rows with no gaps take a whole register each, as the next row overwrites the excess.
    for (; (rows - done) * columns >= kLanes<T>; ++done) {
      store(to.row<T>(done), Vec<T, 1>(read_unaligned<T>(values.row<T>(done))), Step<1>{});
    }
  }
  for_each_row_step<T>(rows - done, columns, /*may_repeat=*/true, [&](size_t row) LW_INLINE_LAMBDA {
    return [y = to.row<T>(done + row), value = read_unaligned<T>(values.row<T>(done + row))](auto step)
               LW_INLINE_LAMBDA { store(y, decltype(load(y, step))(value), step); };
  });
}

// From a column-major source to a row-major target, in bands that use each cache line of the source up at once. A
// microtile is kBlocks squares of registers wide. Where the size is no multiple of it, the last one overlaps the one
// before.
template <class T, size_t kWidth, size_t kBlocks = 1>
void transpose(size_t rows, size_t columns, Operand to, Operand from) {
  constexpr size_t kHeight = kQuadwordLanes<T>, kWide = kBlocks * kWidth, kLine = kCacheLine / sizeof(T);
  constexpr size_t kBand = sizeof(T) < 4 ? kLine : 4 * kLine;
  for (size_t top = 0; top < rows; top += kBand) {
    const size_t bottom = smaller(top + kBand, rows);
    for (size_t left = 0; left < columns; left += kWide) {
      const size_t column = smaller(left, columns - kWide);
      const char* const source = from.at(0, column);
      char* const target = to.at(0, column);
#pragma GCC unroll 1
      for (size_t next = top; next < bottom; next += kHeight) {
        const auto row = static_cast<ptrdiff_t>(smaller(next, rows - kHeight));
        repeat<kBlocks>([&](auto block) LW_INLINE_LAMBDA {
          constexpr auto kFirst = static_cast<ptrdiff_t>(block * kWidth);
          transpose_lines<T, kWidth>(source + kFirst * from.column_stride + row * ptrdiff_t{sizeof(T)},
                                     from.column_stride, target + row * to.row_stride + kFirst * ptrdiff_t{sizeof(T)},
                                     to.row_stride);
        });
      }
    }
  }
}

// Writing whole cache lines is faster than writing halves. It takes more lines of the source at once, though, and L1
// cannot hold those if they are a multiple of 4 KB apart, or as many as narrow elements need.
template <class T>
LW_INLINE void transpose_registers(size_t rows, size_t columns, Operand to, Operand from) {
  if constexpr (sizeof(T) >= 4) {
    constexpr size_t kLine = kCacheLine / sizeof(T);
    const bool overlaps_little = columns % kLine == 0 || columns >= 4 * kLine;
    if (overlaps_little && from.column_stride % 4096 != 0)
      return transpose<T, kLanes<T>, kLine / kLanes<T>>(rows, columns, to, from);
  }
  transpose<T, kLanes<T>>(rows, columns, to, from);
}

// Short rows are taken down the columns, in stretches that stay in the cache until the other columns have used them.
template <class T>
void move_elements(size_t rows, size_t columns, Operand to, Operand from) {
  constexpr size_t kShortRow = 8, kLongStretch = 256, kShortStretch = 64, kMostStretchBytes = 12288;
  if (columns < smaller(rows, kShortRow)) {
    return move_elements<T>(columns, rows, {to.data, to.column_stride, to.row_stride},
                            {from.data, from.column_stride, from.row_stride});
  }
  const size_t apart = larger(magnitude(from.column_stride), magnitude(to.column_stride));
  const size_t stretch = apart <= kMostStretchBytes / kLongStretch ? kLongStretch : kShortStretch;
  for (size_t first = 0; first < columns; first += stretch) {
    const auto count = static_cast<ptrdiff_t>(smaller(stretch, columns - first));
    for (size_t row = 0; row < rows; ++row) {
      const char* const x = from.at(row, first);
      char* const y = to.at(row, first);
#pragma GCC unroll 4
      for (ptrdiff_t i = 0; i < count; ++i)
        write_unaligned(y + i * to.column_stride, read_unaligned<T>(x + i * from.column_stride));
    }
  }
}

// Between planes and pixels of fewer channels than a quadword holds, as in an RGB image. The pixels have no gaps, so a
// quadword may run on into the next pixels: reading those is harmless, and what it writes there is overwritten next.
// The last few pixels have none after them, and go one element at a time.
template <class T, bool kToPlanes>
void transpose_pixels(size_t pixels, size_t channels, Operand to, Operand from) {
  constexpr size_t kSide = kQuadwordLanes<T>, kAtOnce = kToPlanes ? kLanes<T> : kSide;
  size_t done = 0;
  for (; done + kAtOnce + kSide <= pixels; done += kAtOnce) {
    if constexpr (kToPlanes) {
      transpose_lines<T, kAtOnce>(from.at(0, done), from.column_stride, to.at(0, done), to.row_stride, kAtOnce,
                                  channels);
    } else {
      transpose_lines<T, kAtOnce>(from.at(done, 0), from.column_stride, to.at(done, 0), to.row_stride, channels);
    }
  }
  to.data = kToPlanes ? to.at(0, done) : to.at(done, 0);
  from.data = kToPlanes ? from.at(0, done) : from.at(done, 0);
  move_elements<T>(kToPlanes ? channels : pixels - done, kToPlanes ? pixels - done : channels, to, from);
}

template <class T>
void move_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  constexpr ptrdiff_t kSize = sizeof(T);
  const Operand to = operands[0], from = operands[1];
  const size_t rows = tile.rows, columns = tile.columns;
  if (to.column_stride == kSize) {
    if (from.column_stride == kSize) return copy_rows(rows, columns * kSize, to, from);
    if constexpr (kIsVector && std::is_integral_v<T>) {
      if (from.column_stride == 0) return fill_rows<T>(rows, columns, to, from);
      if (from.row_stride == kSize && rows >= kQuadwordLanes<T>) {
        if (columns >= kLanes<T>) return transpose_registers<T>(rows, columns, to, from);
        if (columns >= kQuadwordLanes<T>) return transpose<T, kQuadwordLanes<T>>(rows, columns, to, from);
        if (to.row_stride == static_cast<ptrdiff_t>(columns) * kSize)
          return transpose_pixels<T, false>(rows, columns, to, from);
      } else if (from.row_stride == kSize && from.column_stride == static_cast<ptrdiff_t>(rows) * kSize) {
        return transpose_pixels<T, true>(columns, rows, to, from);
      }
    }
  } else if (to.row_stride == kSize && rows > 1) {
    const Operand turned[] = {{to.data, to.column_stride, kSize}, {from.data, from.column_stride, from.row_stride}};
    return move_kernel<T>({columns, rows}, turned, params);
  }
  move_elements<T>(rows, columns, to, from);
}

// Only whole cache lines are streamed: a partial one is flushed at great cost.
inline void stream_kernel(const Tile& tile, const Operand* operands, const Params&) {
  const size_t size = tile.columns * static_cast<size_t>(operands[0].column_stride);
  for (size_t row = 0; row < tile.rows; ++row) {
    auto* to = operands[0].row<uint8_t>(row);
    const auto* from = operands[1].row<uint8_t>(row);
    const size_t head = smaller(size, (0 - reinterpret_cast<uintptr_t>(to)) % kCacheLine);
    const size_t end = size - (size - head) % kCacheLine;
    if (head != 0) std::memmove(to, from, head);
    for (size_t i = head; i < end; i += kLanes<uint8_t>) stream(to, load(from, Step<1>{i, {}}), Step<1>{i, {}});
    if (end != size) std::memmove(to + end, from + end, size - end);
  }
}

}  // namespace lanewise::LW_ISA
