// Sums and means of rows of floats.
//
// A float sum has one order on every ISA and in every layout. In each block of 128 elements, element i goes to lane
// i % 16, and the lanes are folded in halves, all in F32. The blocks of a part, and then the parts, are added in order
// in F64. No term meets more than 11 roundings to F32, so the error does not grow with the length.
#pragma once

#include "src/core/loops/codec.h"
#include "src/core/loops/reduction.h"
#include "src/core/loops/sum.h"
#include "src/reduce/table.h"

namespace lanewise::LW_ISA {

// An F32 that is read as its square, rounded.
struct Squared {
  float root;
};

template <>
struct Codec<Squared> {
  template <class Step>
  LW_INLINE auto read(const Squared* row, Step step) const {
    const auto x = load(&row->root, step);
    return x * x;
  }
};

template <class T>
struct FloatSum {
  struct Carry {
    double earlier_parts, part;
  };
  static constexpr size_t kResults = 1;

  LW_INLINE static Carry start() { return {0, 0}; }

  LW_INLINE static void add(Carry& carry, const char* data, const Tile& tile, const Params&) {
    const auto* x = reinterpret_cast<const T*>(data);
    for_each_part(
        tile, [&]() LW_INLINE_LAMBDA { carry = {carry.earlier_parts + carry.part, 0}; },
        [&](size_t begin, size_t end) LW_INLINE_LAMBDA {
          if constexpr (kIsVector) {
            for (; begin + kBlocksAtOnce * kSumBlock <= end; begin += kBlocksAtOnce * kSumBlock) {
              float sums[kLanes<float>];
              const auto of_each = [&](size_t i) LW_INLINE_LAMBDA { return of_whole_block(x + begin + i * kSumBlock); };
              store(sums, fold_band<kBlocksAtOnce>(of_each, Plus()), Step<1>{});
              repeat<kBlocksAtOnce>([&](auto i) LW_INLINE_LAMBDA { carry.part += sums[i]; });
            }
          }
          for (; begin < end; begin += kSumBlock)
            carry.part += sum_of(of_block(x + begin, smaller(kSumBlock, end - begin)));
        });
  }

  LW_INLINE static void append(Carry& carry, Carry next) { carry = {carry.earlier_parts + carry.part, next.part}; }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile& tile,
                               const Params& params) {
    *results[0].row<float>(row) = static_cast<float>((carry.earlier_parts + carry.part) * factor_of(tile, params));
  }

  // A row of one block is mostly overhead, so such rows skip the carry and share their folds.
  static void along(const Tile& tile, const Operand* operands, const Params& params) {
    if constexpr (kIsVector) {
      if (has_whole_bands(tile) && tile.columns <= kSumBlock) {
        const Operand y = operands[0], x = operands[kResults + 1];
        const size_t size = tile.columns;
        const double factor = factor_of(tile, params);
        return for_each_band(tile.rows, [&](Step<1> band) LW_INLINE_LAMBDA {
          const auto of_row = [&](size_t i) LW_INLINE_LAMBDA { return of_block(x.row<T>(band.index + i), size); };
          store(y.row<float>(0), to_float(to_double(fold_band(of_row, Plus())) * factor), band);
        });
      }
    }
    along_rows<FloatSum>(tile, operands, params);
  }

  // Here a register holds one lane of many rows' sums.
  static void across_rows(const Tile& tile, const Operand* operands, const Params& params) {
    if constexpr (kIsVector) {
      const bool is_one_block = tile.is_first && tile.is_last && tile.columns <= kSumBlock;
      const size_t most_rows = is_one_block ? kRowsAcross : kRowsOfManyBlocks;
      for (size_t top = 0; top < tile.rows; top += most_rows) {
        const size_t rows = smaller(most_rows, tile.rows - top);
        if (is_one_block) {
          across_one_block(tile, operands, top, rows, factor_of(tile, params));
        } else {
          across_blocks(tile, operands, top, rows, params);
        }
      }
    }
  }

 private:
  static constexpr size_t kBlocksAtOnce = smaller<size_t>(kLanes<float>, 8);

  // Each of these rows also keeps two F64 totals, and twice as many would pass the library's bound on the stack.
  static constexpr size_t kRowsOfManyBlocks = kRowsAcross / 2;

  // The sums of one block of many rows, each folded as far as four lanes. It gives the bits of sum_block_across(),
  // which needs no memory, but jumps between the columns and so suits only rows that are in L1.
  class FourLanes {
    static constexpr size_t kCount = 4;

   public:
    template <size_t kRows>
    using Memory = float[kCount + 1][kRows];  // The last is for a lane that goes ahead.

    template <size_t kRows>
    LW_INLINE explicit FourLanes(Memory<kRows>& memory) : memory_(reinterpret_cast<float*>(memory)), stride_(kRows) {}

    // Takes the lanes in their order, so that the columns are read as a few streams that each run forward. Lanes i and
    // i + 8 are summed side by side in registers, and meet lanes i + 4 and i + 12 in memory. At some strides, though,
    // the 16 streams of a pair would all fall in one set of L1, which has 8 ways. There the first of them goes ahead.
    [[gnu::noinline]] void sum(size_t rows, Operand x, size_t size) const {
      constexpr size_t kHalf = kSumLanes / 2;
      const bool goes_apart = x.column_stride * kHalf % 4096 == 0 && size > kSumBlock / 2;
      const auto read = [x](size_t column, auto step)
                            LW_INLINE_LAMBDA { return Codec<T>().read(x.column<T>(column), step); };
      const auto sum_of_lane = [&](size_t lane, auto step) LW_INLINE_LAMBDA {
        const auto add = [&](auto sum, size_t column) LW_INLINE_LAMBDA { return sum + read(column, step); };
        return sum_lane_across<decltype(read(0, step))>(lane, size, add);
      };
      // These rows take the usual loop, in which each lane starts from its first term.
      const size_t usual_rows = goes_apart || size < kSumLanes ? 0 : rows - rows % F32<kUnroll>::kSize;
      for (size_t lane = 0; lane < smaller(larger(size, kCount), kHalf); ++lane) {
        float *const sums = sums_of(lane % kCount), *const ahead = sums_of(kCount);
        const auto keep = [&](auto pair, auto step) LW_INLINE_LAMBDA {
          store(sums, lane < kCount ? pair : load(sums, padded(step)) + pair, padded(step));
        };
        for (Step<kUnroll> step = {}; step.index < usual_rows; step.index += F32<kUnroll>::kSize) {
          auto low = read(lane, step), high = read(lane + kHalf, step);
          size_t i = lane + kSumLanes;
          for (; i + kHalf < size; i += kSumLanes) low = low + read(i, step), high = high + read(i + kHalf, step);
          keep((i < size ? low + read(i, step) : low) + high, step);
        }
        if (goes_apart) {
          for_each_step<float>(
              rows, [&](auto step) LW_INLINE_LAMBDA { store(ahead, sum_of_lane(lane, step), padded(step)); });
        }
        for_each_step<float>(rows - usual_rows, [&](auto step) LW_INLINE_LAMBDA {
          step.index += usual_rows;
          const auto low = goes_apart ? load(ahead, padded(step)) : sum_of_lane(lane, step);
          keep(low + sum_of_lane(lane + kHalf, step), step);
        });
      }
    }

    LW_INLINE Vec<double, 2> folded(size_t row) const {
      const auto lane = [&](size_t i) LW_INLINE_LAMBDA { return load(sums_of(i), Step<1>{row, {}}); };
      return to_double((lane(0) + lane(2)) + (lane(1) + lane(3)) + 0);  // As in any sum from +0, -0 becomes +0.
    }

   private:
    LW_INLINE float* sums_of(size_t lane) const { return memory_ + lane * stride_; }

    float* const memory_;
    const size_t stride_;
  };

  [[gnu::noinline]] static void across_one_block(const Tile& tile, const Operand* operands, size_t top, size_t rows,
                                                 double factor) {
    const Operand x = operands[kResults + 1];
    float* const y = operands[0].row<float>(top);
    alignas(kCacheLine) typename FourLanes::template Memory<kRowsAcross> memory;
    const FourLanes lanes(memory);
    lanes.sum(rows, {x.row<char>(top), 0, x.column_stride}, tile.columns);
    for_each_step<float, 1>(
        rows, [&](auto step) LW_INLINE_LAMBDA { store(y, to_float(lanes.folded(step.index) * factor), step); });
  }

  [[gnu::noinline]] static void across_blocks(const Tile& tile, const Operand* operands, size_t top, size_t rows,
                                              const Params& params) {
    const Operand x = operands[kResults + 1];
    alignas(kCacheLine) typename FourLanes::template Memory<kRowsOfManyBlocks> memory;
    const FourLanes lanes(memory);
    double earlier_parts[kRowsOfManyBlocks], parts[kRowsOfManyBlocks];
    for (size_t i = 0; i < round_up(rows, kLanes<float>); ++i) {
      const Carry carry = i < rows ? resume<FloatSum>(tile, operands, top + i) : start();
      earlier_parts[i] = carry.earlier_parts, parts[i] = carry.part;
    }
    const auto start_part = [&] {
      for (size_t i = 0; i < rows; ++i) earlier_parts[i] += parts[i], parts[i] = 0;
    };
    for_each_part(tile, start_part, [&](size_t begin, size_t end) {
      for (; begin < end; begin += kSumBlock) {
        lanes.sum(rows, {x.at(top, begin), 0, x.column_stride}, smaller(kSumBlock, end - begin));
        for (Step<2> step = {}; step.index < rows; step.index += kLanes<float>)
          store(parts, load(parts, step) + lanes.folded(step.index), step);
      }
    });
    for (size_t i = 0; i < rows; ++i) {
      finish_or_save<FloatSum>({earlier_parts[i], parts[i]}, tile, operands, top + i, params);
    }
  }

  // What a sum is multiplied by. It is infinite for the mean of no elements, which is then NaN.
  LW_INLINE static double factor_of(const Tile& tile, const Params& params) {
    return params.as<SumParams>().is_mean ? 1 / static_cast<double>(tile.row_length) : 1;
  }

  // Calls visit(begin, end) for the tile's columns in each part, and start_part() before those that open one.
  template <class StartPart, class Visit>
  LW_INLINE static void for_each_part(const Tile& tile, StartPart start_part, Visit visit) {
    const size_t length = part_length(tile.row_length);
    size_t before = tile.start < length ? tile.start : tile.start % length;
    for (size_t begin = 0; begin < tile.columns; before = 0) {
      if (before == 0) start_part();
      const size_t end = begin + smaller(length - before, tile.columns - begin);
      visit(begin, end);
      begin = end;
    }
  }

  // These two give the lanes of a block, folded as far as one register.
  LW_INLINE static F32<1> of_whole_block(const T* x) {
    F32<kSumRegisters> lanes = Codec<T>().read(x, Step<kSumRegisters>{});
    repeat<kSumBlock / kSumLanes - 1>([&](auto i) LW_INLINE_LAMBDA {
      lanes = lanes + Codec<T>().read(x, Step<kSumRegisters>{(i + 1) * kSumLanes, {}});
    });
    return fold_registers(lanes, Plus());
  }

  LW_INLINE static F32<1> of_block(const T* x, size_t size) {
    RunningSum sum;
    for_each_step<float, kIsVector ? 4 * kSumRegisters : kSumRegisters, kSumRegisters>(
        size, [&](auto step) LW_INLINE_LAMBDA { sum.add(Codec<T>().read(x, step)); });
    return sum.last_block();
  }
};

}  // namespace lanewise::LW_ISA
