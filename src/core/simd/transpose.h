// Transposing in registers, for the vector backends. Shuffles are cheap only within a quadword of 16 bytes, so loads
// put each quadword in its place, and all of a register's quadwords are then transposed side by side.
#pragma once

#include "src/core/simd/fold.h"

namespace lanewise::LW_ISA {

template <class T>
inline constexpr size_t kQuadwordLanes = 16 / sizeof(T);

// Reads kQuadwordLanes elements from each of kWidth lines, and writes kQuadwordLanes lines of kWidth elements. kWidth
// is a register's lanes, or a quadword's. Strides count bytes.
//
// With fewer `lines_read`, the last stands in for the missing ones. Only the first `lines_written` are stored.
template <class T, size_t kWidth>
LW_INLINE void transpose_lines(const char* from, ptrdiff_t from_stride, char* to, ptrdiff_t to_stride,
                               size_t lines_read = kWidth, size_t lines_written = kQuadwordLanes<T>) {
  constexpr size_t kSide = kQuadwordLanes<T>;
  const ptrdiff_t quadword_stride = kWidth > kSide ? ptrdiff_t{kSide} * from_stride : 0;
  Vec<uint8_t, kSide> lines;
  repeat<kSide>([&](auto i) LW_INLINE_LAMBDA {
    lines.regs[i] = native::load_quadwords(
        from + static_cast<ptrdiff_t>(smaller<size_t>(i, lines_read - 1)) * from_stride, quadword_stride);
  });
  // A perfect shuffle rotates the bits of an element's index by one place, so log2(side) of them swap row and column.
  repeat<__builtin_ctz(kSide)>([&](auto) LW_INLINE_LAMBDA {
    const auto before = lines;
    repeat<kSide>([&](auto i) LW_INLINE_LAMBDA {
      lines.regs[i] = native::interleave<T, i % 2>(before.regs[i / 2], before.regs[i / 2 + kSide / 2]);
    });
  });
  repeat<kSide>([&](auto i) LW_INLINE_LAMBDA {
    const auto line = lines.regs[i];
    if (i < lines_written) std::memcpy(to + ptrdiff_t{i} * to_stride, &line, kWidth * sizeof(T));
  });
}

namespace detail {

// Each register holds runs of N lanes. Their lower halves make the first half of the result, and their upper the
// second.
template <class T, size_t N>
LW_INLINE Vec<T, N> split_runs(Vec<T, N> x) {
  if constexpr (N == 1) {
    return x;
  } else {
    auto [lower, upper] = halve_runs(x);
    Vec<T, N> result;
    set_slice<0>(result, split_runs(lower));
    set_slice<N / 2>(result, split_runs(upper));
    return result;
  }
}

}  // namespace detail

// The lanes of a and b in turn: a[0], b[0], a[1], b[1] and so on.
template <class T, size_t N>
LW_INLINE Vec<T, 2 * N> in_turn(Vec<T, N> a, Vec<T, N> b) {
  Vec<T, 2 * N> both;
  repeat<2 * N>([&](auto i) LW_INLINE_LAMBDA {
    both.regs[i] = native::shuffle<native::Interleaved<kLanes<T>, i % 2>>(a.regs[i / 2], b.regs[i / 2]);
  });
  return both;
}

// A square that is already in registers: lane j of register i becomes lane i of register j. It takes more shuffles than
// transpose_lines, but its lines may come from anywhere.
template <class T>
LW_INLINE Vec<T, kLanes<T>> transposed(Vec<T, kLanes<T>> square) {
  return detail::split_runs(detail::in_order_of_runs(square));
}

}  // namespace lanewise::LW_ISA
