// A norm's first pass, which finds the statistics of each row.
#pragma once

#include "src/core/loops/codec.h"
#include "src/core/loops/reduction.h"
#include "src/core/loops/sum.h"
#include "src/norm/kernels/moments.h"

namespace lanewise::LW_ISA {

struct MomentsCarry {
  Progress progress;
  Moments moments;
  SavedSum saved[2];
};

// Adds a piece of a row to the carry's sums, with the carry's prescale and center.
template <class T>
[[gnu::noinline]] void add_piece(const Tile& tile, const T* x, bool is_layer, MomentsCarry& carry) {
  Moments& moments = carry.moments;
  const float prescale = moments.prescale, offset = -moments.center;
  sum_piece(
      tile, carry.saved,
      [&](auto step, RunningSum& values, RunningSum& squares) LW_INLINE_LAMBDA {
        const auto deviations = fill_unused(fma(Codec<T>().read(x, step), prescale, offset), 0, step);
        values.add(deviations);
        squares.add_squares(deviations);
      },
      [&](double values, double squares) LW_INLINE_LAMBDA {
        moments.sum += is_layer ? values : 0;
        moments.sum_of_squares += squares;
      });
}

// The same for the usual case, a whole row with prescale 1 and center 0. It gives the same bits. read(step) gives the
// elements, with zeros in any unused lanes.
template <bool kIsLayer, class Read>
LW_INLINE Moments first_pass(size_t size, Read read) {
  Moments moments;
  sum_row(
      size,
      [&](auto step, RunningSum& values, RunningSum& squares) LW_INLINE_LAMBDA {
        const auto elements = read(step);
        if constexpr (kIsLayer) values.add(elements);
        squares.add_squares(elements);
      },
      [&](double values, double squares) LW_INLINE_LAMBDA {
        if constexpr (kIsLayer) moments.sum += values;
        moments.sum_of_squares += squares;
      });
  return moments;
}

// The passes after the first, over a whole row.
template <class T>
[[gnu::noinline]] Moments measure_again(Moments moments, size_t size, const T* x, bool is_layer, float epsilon) {
  MomentsCarry carry;
  carry.moments = moments;
  while (carry.moments.prepare_another_pass(1 / static_cast<double>(size), epsilon))
    add_piece({1, size}, x, is_layer, carry);
  return carry.moments;
}

// One pass over a register's worth of rows that have at most one block, and that share their folds.
template <class T, bool kIsLayer>
LW_INLINE Sums sum_band(Operand rows, size_t size, const float* centers) {
  F32<kLanes<float>> values;
  const auto squares_of = [&](size_t i) LW_INLINE_LAMBDA {
    RunningSum sum, squares;
    for_each_step<float, kSumRegisters, kSumRegisters>(size, [&](auto step) LW_INLINE_LAMBDA {
      auto deviations = Codec<T>().read(rows.row<T>(i), step);
      if constexpr (kIsLayer) sum.add(deviations = fill_unused(deviations - centers[i], 0, step));
      squares.add_squares(deviations);
    });
    values.regs[i] = sum.last_block().regs[0];
    return squares.last_block();
  };
  Sums sums = {0, fold_band(squares_of, Plus())};
  if constexpr (kIsLayer) sums.values = fold_rows(values, Plus());
  return sums;
}

// The engine repeats the pass for all of a tile's rows until every one is settled. A settled row is not summed again,
// and returns the moments that it has.
template <class T>
LW_INLINE Moments measure_piece(const Tile& tile, const T* x, bool is_layer, float epsilon, MomentsCarry& carry) {
  if (carry.progress == Progress::kFresh && tile.is_first) carry.moments = {};
  if (carry.progress != Progress::kSettled) {
    add_piece(tile, x, is_layer, carry);
    if (tile.is_last) {
      const bool repeats = carry.moments.prepare_another_pass(1 / static_cast<double>(tile.row_length), epsilon);
      carry.progress = repeats ? Progress::kRepeat : Progress::kSettled;
    }
  }
  return carry.moments;
}

template <class T, bool kIsLayer>
[[gnu::noinline]] void measure(const Tile& tile, const Operand* operands, const Params& bytes) {
  const auto params = bytes.as<NormParams>();
  const float epsilon = params.epsilon;
  const bool is_whole = tile.is_first && tile.is_last;
  const Operand* const others = operands + (params.has_statistics ? kStatistics : kScalingStatistics);
  const Operand carries = others[0], source = others[1];
  const size_t size = tile.columns;
  const double share = 1 / static_cast<double>(tile.row_length);
  for (size_t top = 0; top < tile.rows; top += kMostBandRows) {
    const size_t count = smaller(kMostBandRows, tile.rows - top);
    MomentsOfRows rows;
    size_t i = 0;
    if constexpr (kIsVector) {
      const auto sum_rows = [&](const float* centers) LW_INLINE_LAMBDA {
        return sum_band<T, kIsLayer>({source.row<char>(top + i), source.row_stride, 0}, size, centers);
      };
      while (i + kLanes<float> <= count && is_whole && size <= kSumBlock &&
             rows.measure_together<kIsLayer>(i, share, sum_rows)) {
        i += kLanes<float>;
      }
    }
    for (; i < count; ++i) {
      const T* x = source.row<T>(top + i);
      if (likely(is_whole)) {
        const Moments moments =
            first_pass<kIsLayer>(size, [x](auto step) LW_INLINE_LAMBDA { return Codec<T>().read(x, step); });
        rows.set(i, moments);
        if (unlikely(!moments.are_accurate(share, epsilon)))
          rows.set(i, measure_again(moments, size, x, kIsLayer, epsilon));
      } else {
        rows.set(i, measure_piece(tile, x, kIsLayer, epsilon, *carries.row<MomentsCarry>(top + i)));
      }
    }
    if (tile.is_last) rows.write_statistics(operands, top, count, share, params);
  }
}

// The same for a band of whole rows that are sums, which it computes and stores on the way. The norm has no further
// outputs. The sum's operands come last: its F32 result, perhaps that result as T too, and the addends.
template <class T, size_t kAddends, bool kIsLayer>
void measure_sums(const Tile& tile, const Operand* operands, const Params& bytes) {
  const auto params = bytes.as<NormParams>();
  const bool has_narrow_sum = !std::is_same_v<T, float> && params.has_narrow_sum;
  enum : size_t { kOutput = kScalingStatistics, kX, kSums };
  const Operand *const sums = operands + kSums, *const addends = sums + (has_narrow_sum ? 2 : 1);
  const size_t size = tile.columns;
  const double share = 1 / static_cast<double>(size);
  MomentsOfRows rows;
  for (size_t i = 0; i < tile.rows; ++i) {
    float* const x = sums[0].row<float>(i);
    T *const narrow = has_narrow_sum ? sums[1].row<T>(i) : nullptr, *const y = operands[kOutput].template row<T>(i);
    const T *a = addends[0].row<T>(i), *b = addends[1].row<T>(i), *c = addends[kAddends - 1].template row<T>(i);
    const Moments moments = first_pass<kIsLayer>(size, [&](auto step) LW_INLINE_LAMBDA {
      F32<decltype(step)::kRegisters> sum = 0;
      static_assert(kGrainOfSums % kSumLanes == 0, "So that no step is partial");
      if constexpr (kIsFull<decltype(step.count)>) {
        sum = Codec<T>().read(a, step) + Codec<T>().read(b, step);
        if constexpr (kAddends == 3) sum = sum + Codec<T>().read(c, step);
        store_in_order(x, sum, step);
        if (has_narrow_sum) Codec<T>().write(narrow, sum, step);
        if (params.prefetches_output) prefetch(y, step);
      }
      return sum;
    });
    rows.set(i, moments);
    if (unlikely(!moments.are_accurate(share, params.epsilon)))
      rows.set(i, measure_again(moments, size, x, kIsLayer, params.epsilon));
  }
  rows.write_statistics(operands, 0, tile.rows, share, params);
}

}  // namespace lanewise::LW_ISA
