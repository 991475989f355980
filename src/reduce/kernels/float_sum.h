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
          for (; begin + kSumBlock <= end; begin += kSumBlock) carry.part += of_whole_block(x + begin);
          if (begin != end) carry.part += of_short_block(x + begin, end - begin);
        });
  }

  LW_INLINE static void append(Carry& carry, Carry next) { carry = {carry.earlier_parts + carry.part, next.part}; }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile& tile,
                               const Params& params) {
    const double total = carry.earlier_parts + carry.part;
    *results[0].row<float>(row) =
        static_cast<float>(params.as<SumParams>().is_mean ? total * share_of_each(tile) : total);
  }

  // A row of one block is mostly overhead, so it skips the carry.
  static void along(const Tile& tile, const Operand* operands, const Params& params) {
    if (!kIsVector || !tile.is_first || !tile.is_last || tile.columns > kSumBlock)
      return along_rows<FloatSum>(tile, operands, params);
    const Operand y = operands[0], x = operands[kResults + 1];
    const size_t rows = tile.rows, size = tile.columns;
    const double factor = params.as<SumParams>().is_mean ? share_of_each(tile) : 1;
    for (size_t row = 0; row < rows; ++row)
      *y.row<float>(row) = static_cast<float>(of_short_block(x.row<T>(row), size) * factor);
  }

  // Here a register holds one lane of many rows' sums.
  static void across_rows(const Tile& tile, const Operand* operands, const Params& params) {
    for (size_t top = 0; top < tile.rows; top += kRowsAcross) {
      const size_t rows = smaller(kRowsAcross, tile.rows - top);
      Operand x = operands[kResults + 1];
      x.data = x.row<char>(top);
      Folds folds;
      if (tile.is_first && tile.is_last && tile.columns <= kSumBlock) {
        finish_one_block(rows, of_block_across(rows, x, 0, tile.columns, folds), operands[0].row<float>(top), tile,
                         params);
        continue;
      }
      double earlier_parts[kRowsAcross], parts[kRowsAcross] = {};
      for (size_t i = 0; i < rows; ++i) {
        const Carry carry = resume<FloatSum>(tile, operands, top + i);
        earlier_parts[i] = carry.earlier_parts, parts[i] = carry.part;
      }
      const auto start_part = [&] {
        for (size_t i = 0; i < rows; ++i) earlier_parts[i] += parts[i], parts[i] = 0;
      };
      for_each_part(tile, start_part, [&](size_t begin, size_t end) {
        for (; begin < end; begin += kSumBlock) {
          const float* sums = of_block_across(rows, x, begin, smaller(kSumBlock, end - begin), folds);
          for_each_step<double, 1>(rows, [&](auto step) LW_INLINE_LAMBDA {
            store(parts, load(parts, padded(step)) + load_as_double(sums, padded(step)), padded(step));
          });
        }
      });
      for (size_t i = 0; i < rows; ++i) {
        finish_or_save<FloatSum>({earlier_parts[i], parts[i]}, tile, operands, top + i, params);
      }
    }
  }

 private:
  static constexpr size_t kSumLanes = 16, kFoldDepth = 4;
  using Lanes = F32<kSumRegisters>;
  using Folds = float[kFoldDepth + 1][kRowsAcross];

  // Infinite for a row of no elements, whose mean is then NaN.
  LW_INLINE static double share_of_each(const Tile& tile) { return 1 / static_cast<double>(tile.row_length); }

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

  LW_INLINE static float of_whole_block(const T* x) {
    if constexpr (!kIsVector) return of_short_block(x, kSumBlock);
    Lanes lanes = Codec<T>().read(x, Step<kSumRegisters>{});
    repeat<kIsVector ? kSumBlock / kSumLanes - 1 : 0>([&](auto i) LW_INLINE_LAMBDA {
      lanes = lanes + Codec<T>().read(x, Step<kSumRegisters>{(i + 1) * kSumLanes, {}});
    });
    return sum_of(lanes);
  }

  LW_INLINE static float of_short_block(const T* x, size_t size) {
    Lanes lanes = 0;
    for_each_step<float, kIsVector ? 4 * kSumRegisters : kSumRegisters, kSumRegisters>(
        size, [&](auto step) LW_INLINE_LAMBDA {
          const auto terms = Codec<T>().read(x, step);
          repeat<terms.kRegisters / kSumRegisters>(
              [&](auto i) LW_INLINE_LAMBDA { lanes = lanes + slice<i * kSumRegisters, kSumRegisters>(terms); });
        });
    return sum_of(lanes);
  }

  // The sums of one block of each row. Taking the lanes in bit-reversed order makes the fold a binary counter: lane k
  // is added to one waiting sum for each trailing 1 of k. Lanes past a short block's end would only add zeros.
  static const float* of_block_across(size_t rows, Operand x, size_t first, size_t size, Folds& waiting) {
    static constexpr uint8_t kReversed[kSumLanes] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    size_t depth = 1;
    while (depth < kFoldDepth && size_t{1} << depth < size) ++depth;
    // The first step of the fold joins two lanes, which are summed side by side in registers.
    const size_t pairs = size_t{1} << (depth - 1);
    for (size_t k = 0; k < pairs; ++k) {
      const size_t lane = kReversed[2 * k] >> (kFoldDepth - depth);
      const auto carries = static_cast<size_t>(__builtin_ctzl(~k));
      for_each_step<float>(rows, [&](auto step) LW_INLINE_LAMBDA {
        const auto read = [&](size_t i) LW_INLINE_LAMBDA {
          return Codec<T>().read(reinterpret_cast<T*>(x.at(0, first + i)), step);
        };
        decltype(read(0)) low = 0, high = 0;
        size_t i = lane;
        for (; i + pairs < size; i += kSumLanes) low = low + read(i), high = high + read(i + pairs);
        if (i < size) low = low + read(i);
        auto sum = low + high;
        for (size_t level = 0; level < carries; ++level) sum = sum + load(waiting[level], padded(step));
        store(waiting[carries], sum, padded(step));
      });
    }
    return waiting[depth - 1];
  }

  // As finish(), in vectors, since with few columns it is much of the work.
  static void finish_one_block(size_t rows, const float* sums, float* y, const Tile& tile, const Params& params) {
    const double factor = params.as<SumParams>().is_mean ? share_of_each(tile) : 1;
    for_each_step<double>(rows, [&](auto step) LW_INLINE_LAMBDA {
      store_as_float(y, load_as_double(sums, padded(step)) * factor, step);
    });
  }
};

}  // namespace lanewise::LW_ISA
