// Sums of F32 that have one order on every ISA: 16 lanes over blocks of 128 elements, the blocks added in F64, and the
// lanes folded in halves. A lane takes only 8 terms in F32, so the error does not grow with the length.
#pragma once

#include "src/core/base/kernel.h"
#include "src/core/simd/access.h"

namespace lanewise::LW_ISA {

inline constexpr size_t kSumLanes = 16, kSumRegisters = kSumLanes / kLanes<float>;
inline constexpr size_t kSumBlock = 128;
static_assert(kPieceGrain % kSumBlock == 0, "A piece of a row must end where a block does");

// Softmax and the norms finish their lanes after each chunk of this many elements, and add up the chunks' totals.
inline constexpr size_t kSumChunk = 2048;
static_assert(kPartGrain % kSumChunk == 0, "A part of a row must end where a chunk does");

// The norms take each of their passes over a band of rows that stays in L1, so that one row's fold and division overlap
// the next row's work.
inline constexpr size_t kMostBandRows = 32;
LW_INLINE size_t band_height(size_t rows, size_t columns) {
  constexpr size_t kBandElements = 4096;
  return rows == 1 ? 1 : smaller(larger<size_t>(kBandElements / columns, 1), kMostBandRows);
}

struct Plus {
  template <class V>
  LW_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

// A RunningSum between two blocks.
struct SavedSum {
  double lanes[16];
};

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

  // The two terms of that, each folded as far as one register.
  LW_INLINE F32<1> last_block() const { return fold_registers(block_, Plus()); }
  LW_INLINE Vec<double, 1> earlier_blocks() const { return fold_registers(blocks_, Plus()); }

  LW_INLINE void save(SavedSum& saved) const { store(saved.lanes, blocks_, kAllLanes); }
  LW_INLINE void restore(const SavedSum& saved) { blocks_ = load(saved.lanes, kAllLanes); }

 private:
  static constexpr Step<16 / kLanes<double>> kAllLanes = {};

  template <size_t kIndex, class V>
  LW_INLINE static F32<kSumRegisters> part(V x) {
    return slice<kIndex * kSumRegisters, kSumRegisters>(x);
  }

  F32<kSumRegisters> block_ = 0;
  Vec<double, 16 / kLanes<double>> blocks_ = 0;
};

// ---- The same sums for rows that lie side by side, one in each lane of a V ----

// Folds of_lane(0) to of_lane(15) in halves, of which those from `used` on are zero. Taking them in bit-reversed order
// makes the fold a binary counter: the k-th is added to one waiting sum for each trailing 1 of k.
template <class OfLane>
LW_INLINE auto fold_lanes(size_t used, OfLane of_lane) {
  static constexpr uint8_t kReversed[kSumLanes] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
  constexpr size_t kDepth = 4;
  size_t depth = 0;
  while (depth < kDepth && size_t{1} << depth < used) ++depth;
  decltype(of_lane(0)) waiting[kDepth + 1];
  for (size_t k = 0;; ++k) {
    auto sum = of_lane(size_t{kReversed[k]} >> (kDepth - depth));
    size_t level = 0;
    for (; (k >> level & 1) != 0; ++level) sum = sum + waiting[level];
    if (level == depth) return sum;
    waiting[level] = sum;
  }
}

// add(sum, column) returns the sum with that column's terms added. It gets each column once, in no particular order.
template <class V, class Add>
LW_INLINE V sum_lane_across(size_t begin, size_t end, Add add) {
  V sum = 0;
#pragma GCC unroll 1
  for (size_t column = begin; column < end; column += kSumLanes) sum = add(sum, column);
  return sum;
}

// The sums of columns [begin, end), which are at most one block.
template <class V, class Add>
LW_INLINE V sum_block_across(size_t begin, size_t end, Add add) {
  return fold_lanes(end - begin,
                    [&](size_t lane) LW_INLINE_LAMBDA { return sum_lane_across<V>(begin + lane, end, add); });
}

// The same for one chunk, which is not empty, as RunningSum::total() gives it.
template <class V, class Add>
LW_INLINE auto sum_chunk_across(size_t begin, size_t end, Add add) {
  const size_t last_block = end - 1 - (end - 1 - begin) % kSumBlock;
  auto last = to_double(sum_block_across<V>(last_block, end, add));
  if (last_block == begin) return last;
  return last + fold_lanes(kSumLanes, [&](size_t lane) LW_INLINE_LAMBDA {
           decltype(to_double(V())) blocks = 0;
           for (size_t block = begin; block < last_block; block += kSumBlock)
             blocks = blocks + to_double(sum_lane_across<V>(block + lane, block + kSumBlock, add));
           return blocks;
         });
}

// ---- Walking along a row ----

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

// Walks a whole row chunk by chunk, with two fresh sums for each. body(step, first, second) adds to the sums, and
// end_chunk(first total, second total) takes their results.
template <class Body, class EndChunk>
LW_INLINE void sum_row(size_t size, Body body, EndChunk end_chunk) {
  for (size_t done = 0; done < size; done += kSumChunk) {
    const size_t count = smaller(kSumChunk, size - done);
    RunningSum first, second;
    for_each_sum_step(
        count,
        [&](auto step) LW_INLINE_LAMBDA {
          step.index += done;
          body(step, first, second);
        },
        first, second);
    end_chunk(first.total(count), second.total(count));
  }
}

// The same for a piece of a row, which may begin or end inside a chunk.
template <class Body, class EndChunk>
LW_INLINE void sum_piece(const Tile& tile, SavedSum (&saved)[2], Body body, EndChunk end_chunk) {
  for (size_t done = 0; done < tile.columns;) {
    const size_t before = (tile.start + done) % kSumChunk, count = smaller(kSumChunk - before, tile.columns - done);
    RunningSum first, second;
    if (before != 0) first.restore(saved[0]), second.restore(saved[1]);
    for_each_sum_step(
        count,
        [&](auto step) LW_INLINE_LAMBDA {
          step.index += done;
          body(step, first, second);
        },
        first, second);
    done += count;
    if (before + count == kSumChunk || tile.start + done == tile.row_length) {
      end_chunk(first.total(before + count), second.total(before + count));
    } else {
      first.end_block(), second.end_block();
      first.save(saved[0]), second.save(saved[1]);
    }
  }
}

}  // namespace lanewise::LW_ISA
