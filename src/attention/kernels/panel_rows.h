// Moves rows of F32 into the lines of a panel, and back. Each call takes one register's worth of rows, which may lie
// anywhere. `width` is the length of a line.
#pragma once

#include "src/attention/kernels/online_softmax.h"
#include "src/core/simd/transpose.h"

namespace lanewise::LW_ISA {

using RegisterSquare = F32<kLanes<float>>;

template <class Count>
LW_INLINE bool covers(Step<1, Count> step, [[maybe_unused]] size_t column) {
  if constexpr (kIsFull<Count>) {
    return true;
  } else {
    return column < step.count;
  }
}

// lines[column][row] = rows[row][column] * factor.
[[gnu::noinline]] inline void rows_to_lines(float* const* rows, size_t columns, float factor, float* lines,
                                            size_t width) {
  for_each_step<float, 1>(columns, [&](auto step) LW_INLINE_LAMBDA {
    RegisterSquare square;
    repeat<kLanes<float>>([&](auto i) LW_INLINE_LAMBDA { set_slice<i>(square, load(rows[i], step) * factor); });
    square = transposed(square);
    repeat<kLanes<float>>([&](auto i) LW_INLINE_LAMBDA {
      if (covers(step, i)) store(lines + (step.index + i) * width, slice<i, 1>(square), Step<1>{});
    });
  });
}

// rows[row][column] = normalized(lines[column][row], factors[row]). Returns the largest magnitude among each row's
// lines.
[[gnu::noinline]] inline I32<1> lines_to_rows(const float* lines, size_t width, size_t columns, F32<1> factors,
                                              float* const* rows) {
  I32<1> largest = 0;
  for_each_step<float, 1>(columns, [&](auto step) LW_INLINE_LAMBDA {
    RegisterSquare square;
    repeat<kLanes<float>>([&](auto i) LW_INLINE_LAMBDA {
      const F32<1> sums = covers(step, i) ? load(lines + (step.index + i) * width, Step<1>{}) : F32<1>(0);
      largest = maximum_magnitude(largest, sums);
      set_slice<i>(square, normalized(sums, factors));
    });
    square = transposed(square);
    repeat<kLanes<float>>([&](auto i) LW_INLINE_LAMBDA { store(rows[i], slice<i, 1>(square), step); });
  });
  return largest;
}

}  // namespace lanewise::LW_ISA
