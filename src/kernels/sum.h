// Sums of F32 that have one order on every ISA: 16 lanes over blocks of 128 elements, the blocks added in F64, and the
// lanes folded in halves. A lane takes only 8 terms in F32, so the error does not grow with the length.
#pragma once

#include "src/simd/access.h"

namespace lanewise::LW_ISA {

inline constexpr size_t kSumRegisters = 16 / kLanes<float>;
inline constexpr size_t kSumBlock = 128;

class RunningSum {
 public:
  template <size_t N>
  LW_INLINE void add(F32<N> terms) {
    repeat<N / kSumRegisters>([&](auto i) LW_INLINE_LAMBDA { block_ = block_ + part<i>(terms); });
  }
  template <size_t N>
  LW_INLINE void add_squares(F32<N> x) {
    repeat<N / kSumRegisters>([&](auto i) LW_INLINE_LAMBDA { block_ = fma(part<i>(x), part<i>(x), block_); });
  }
  LW_INLINE void end_block() {
    blocks_ = blocks_ + to_double(block_);
    block_ = 0;
  }

  // The last block is folded in F32, which is all the work that a short row needs.
  LW_INLINE double total(size_t size) const { return sum_of(block_) + (size > kSumBlock ? sum_of(blocks_) : 0); }

 private:
  template <size_t kIndex, class V>
  LW_INLINE static F32<kSumRegisters> part(V x) {
    return slice<kIndex * kSumRegisters, kSumRegisters>(x);
  }

  F32<kSumRegisters> block_ = 0;
  Vec<double, 16 / kLanes<double>> blocks_ = 0;
};

// Walks a row in whole groups of 16 lanes, and ends each of the sums' blocks but the last.
template <class Body, class... Sums>
LW_INLINE void for_each_sum_step(size_t size, Body body, Sums&... sums) {
  if constexpr (kIsVector) {
    constexpr size_t kMost = larger(kUnroll, kSumRegisters);
    size_t start = 0;
    for (; start + kSumBlock < size; start += kSumBlock) {
      for (size_t i = 0; i < kSumBlock; i += 2 * F32<kMost>::kSize) {
        body(Step<kMost>{start + i, {}});
        body(Step<kMost>{start + i + F32<kMost>::kSize, {}});
      }
      (sums.end_block(), ...);
    }
    for_each_step<float, kMost, kSumRegisters>(size - start, [&](auto step) LW_INLINE_LAMBDA {
      step.index += start;
      body(step);
    });
  } else {  // A body of 16 scalars is long, so there is only one.
    for (size_t i = 0; i < size; i += kSumRegisters) {
      if (i != 0 && i % kSumBlock == 0) (sums.end_block(), ...);
      body(Step<kSumRegisters, size_t>{i, smaller(kSumRegisters, size - i)});
    }
  }
}

}  // namespace lanewise::LW_ISA
