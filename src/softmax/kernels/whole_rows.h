// Softmax of whole rows. Short rows are taken several at a time, and long ones are software-pipelined. Both give the
// same bits as the three separate passes of softmax.cc.
#pragma once

#include "src/softmax/kernels/terms.h"
#include "src/softmax/table.h"

namespace lanewise::LW_ISA {

// A short row would spend most of its time on horizontal reductions and on its tail. So the horizontal reductions of a
// band's rows are made together, with a row in each lane. Each row's tail is loaded once into a buffer and padded with
// -inf, so that the passes work on whole registers.
template <bool kIsLog>
class SoftmaxBand {
 public:
  static constexpr size_t kMostRows = 16, kMostColumns = 512;
  static_assert(kMostColumns <= kSumChunk);

  LW_INLINE SoftmaxBand(const Operand* operands, size_t top, size_t rows, size_t columns, float multiplier)
      : target_{operands[0].row<char>(top), operands[0].row_stride, 0},
        source_{operands[1].row<char>(top), operands[1].row_stride, 0},
        ahead_{operands[2].row<char>(top + rows), operands[2].row_stride, 0},
        rows_(rows),
        columns_(columns),
        whole_(columns - columns % kSumLanes),
        multiplier_(multiplier) {}

  LW_INLINE void find_centers(bool zeroes_masked_rows) {
    float maxima[kMostRows][kLanes<float>];
    for (size_t i = 0; i < rows_; ++i) {
      const float* x = source_.row<float>(i);
      Lanes greatest = -kInfinity, others = -kInfinity;
      if (whole_ != columns_) {
        greatest = fill_unused(load(x, last_step()), -kInfinity, last_step());
        store(ends_[i], greatest, kAllLanes);
      }
      size_t column = whole_ % (2 * kSumLanes);
      if (column != 0) others = load(x, kAllLanes);
      for (; column < whole_; column += 2 * kSumLanes) {
        greatest = at_least(greatest, load(x + column, kAllLanes));
        others = at_least(others, load(x + column + kSumLanes, kAllLanes));
      }
      store(maxima[i], fold_registers(at_least(greatest, others), Greater()), Step<1>{});
    }
    for_each_register_of_rows([&](Step<1> step) LW_INLINE_LAMBDA {
      store(centers_, center_for(fold_rows(rows_of(maxima, step.index), Greater()), zeroes_masked_rows), step);
    });
  }

  // Softmax keeps the exponentials in the output, for the last pass to scale. Log-softmax does not need them again.
  LW_INLINE void find_divisors() {
    constexpr size_t kSums = kIsLog ? 2 : 1;
    float last_blocks[kSums][kMostRows][kLanes<float>];
    double blocks[kSums][kMostRows][kLanes<double>];
    const bool has_blocks = columns_ > kSumBlock;
    for (size_t i = 0; i < rows_; ++i) {
      const float *x = source_.row<float>(i), *next_band = ahead_.row<float>(i);
      float* y = target_.row<float>(i);
      const Exponent exponent = {centers_[i], multiplier_};
      RunningSum sums[2];
      const auto body = [&](auto step) LW_INLINE_LAMBDA {
        constexpr bool kIsEnd = !kIsFull<decltype(step.count)>;
        const Step<decltype(step)::kRegisters> whole = {kIsEnd ? 0 : step.index, {}};
        const auto powers =
            add_exponentials<kIsLog>(exponent(load(kIsEnd ? ends_[i] : x, whole)), step, sums[0], sums[1]);
        if constexpr (!kIsLog) store(kIsEnd ? ends_[i] : y, powers, whole);
        prefetch(next_band, step);  // This pass is compute-bound, so prefetching is free.
      };
      for_each_sum_step(columns_, body, sums[0], sums[1]);
      repeat<kSums>([&](auto k) LW_INLINE_LAMBDA {
        store(last_blocks[k][i], sums[k].last_block(), Step<1>{});
        if (has_blocks) store(blocks[k][i], sums[k].earlier_blocks(), Step<1>{});
      });
    }
    for_each_register_of_rows([&](Step<1> step) LW_INLINE_LAMBDA {
      Vec<double, 2> sum = 0;
      repeat<kSums>([&](auto k) LW_INLINE_LAMBDA {
        Vec<double, 2> earlier = 0;
        repeat<2>([&](auto half) LW_INLINE_LAMBDA {
          if (has_blocks)
            set_slice<half>(earlier, fold_rows(rows_of(blocks[k], step.index + half * kLanes<double>), Plus()));
        });
        sum = sum + (to_double(fold_rows(rows_of(last_blocks[k], step.index), Plus())) + earlier);
      });
      store(divisors_, divisor_for<kIsLog>(sum), step);
    });
  }

  LW_INLINE void finish() const {
    for (size_t i = 0; i < rows_; ++i) {
      float* y = target_.row<float>(i);
      const float* from = kIsLog ? source_.row<float>(i) : y;
      const auto result = [exponent = Exponent{centers_[i], multiplier_}, divisor = divisors_[i]](auto values)
                              LW_INLINE_LAMBDA { return kIsLog ? exponent(values) - divisor : values * divisor; };
      size_t column = 0;
      LW_KEEP_LOOP
      for (; has_room_for<F32<kUnroll>::kSize>(column, whole_); column += F32<kUnroll>::kSize) {
        store(y + column, result(load(from + column, Step<kUnroll>{})), Step<kUnroll>{});
      }
#pragma GCC unroll 1
      for (; column < whole_; column += kSumLanes) store(y + column, result(load(from + column, kAllLanes)), kAllLanes);
      if (whole_ != columns_) store(y, result(load(ends_[i], kAllLanes)), last_step());
    }
  }

 private:
  using Lanes = F32<kSumRegisters>;
  static constexpr Step<kSumRegisters> kAllLanes = {};

  LW_INLINE Step<kSumRegisters, size_t> last_step() const { return {whole_, columns_ - whole_}; }

  template <class Body>
  LW_INLINE void for_each_register_of_rows(Body body) const {
#pragma GCC unroll 1
    for (size_t first = 0; first < rows_; first += kLanes<float>) body(Step<1>{first, {}});
  }

  // Loads one register for each of kLanes rows, from row `first` on. Past the band's end, its last row is repeated.
  template <class T>
  LW_INLINE Vec<T, kLanes<T>> rows_of(const T (*registers)[kLanes<T>], size_t first) const {
    if (likely(first + kLanes<T> <= rows_)) return load(registers[first], Step<kLanes<T>>{});
    Vec<T, kLanes<T>> rows;
    repeat<kLanes<T>>([&](auto i) LW_INLINE_LAMBDA {
      set_slice<i>(rows, load(registers[smaller(first + i, rows_ - 1)], Step<1>{}));
    });
    return rows;
  }

  const Operand target_, source_, ahead_;
  const size_t rows_, columns_, whole_;
  const float multiplier_;
  alignas(kCacheLine) float ends_[kMostRows][kSumLanes];
  float centers_[kMostRows], divisors_[kMostRows];
};

template <bool kIsLog>
[[gnu::noinline]] void short_rows(const Tile& tile, const Operand* operands, SoftmaxParams params) {
  using Band = SoftmaxBand<kIsLog>;
  for (size_t top = 0; top < tile.rows; top += Band::kMostRows) {
    Band band(operands, top, smaller(Band::kMostRows, tile.rows - top), tile.columns, params.multiplier);
    band.find_centers(params.zeroes_masked_rows);
    band.find_divisors();
    band.finish();
  }
}

// The first and the last pass are memory-bound, and the second is compute-bound. To overlap them, the loop over one
// row's exponentials also finds the next row's maximum, and finishes the row before.
template <bool kIsLog>
[[gnu::noinline]] void long_rows(const Tile& tile, const Operand* operands, SoftmaxParams params) {
  const Operand target = operands[0], source = operands[1], ahead = operands[2];
  const size_t rows = tile.rows, size = tile.columns;
  const float multiplier = params.multiplier;
  const bool prefetches = ahead.data != source.data;
  float maximum = maximum_of(size, source.row<float>(0), -kInfinity), center = 0, divisor = 0;
  const auto finisher = [&](size_t row) LW_INLINE_LAMBDA {
    return [x = source.row<float>(row), y = target.row<float>(row), exponent = Exponent{center, multiplier},
            divisor](auto step) LW_INLINE_LAMBDA {
      store(y, kIsLog ? exponent(load(x, step)) - divisor : load(y, step) * divisor, step);
    };
  };
  for (size_t row = 0; row < rows; ++row) {
    const auto finish_previous = finisher(row == 0 ? 0 : row - 1);
    center = first_of(center_for(F32<1>(maximum), params.zeroes_masked_rows));
    const float *x = source.row<float>(row), *next = source.row<float>(smaller(row + 1, rows - 1));
    const float* next_tile = ahead.row<float>(row + rows);
    float* y = target.row<float>(row);
    const Exponent exponent = {center, multiplier};
    F32<1> greatest = -kInfinity;
    Total total;
    sum_row(
        size,
        [&](auto step, RunningSum& others, RunningSum& ones) LW_INLINE_LAMBDA {
          greatest = at_least(greatest, fold_registers(fill_unused(load(next, step), -kInfinity, step), Greater()));
          const auto powers = add_exponentials<kIsLog, /*kIsLong=*/true>(exponent(load(x, step)), step, others, ones);
          if constexpr (!kIsLog) store(y, powers, step);
          if (row != 0) finish_previous(step);
          if (prefetches) prefetch(next_tile, step);
        },
        [&](double others, double ones) LW_INLINE_LAMBDA { total.add(kIsLog ? ones + others : others, size); });
    maximum = largest_of(greatest);
    divisor = divisor_of<kIsLog>(total.value());
  }
  for_each_step<float>(size, finisher(rows - 1));
}

template <bool kIsLog>
void whole_rows(const Tile& tile, const Operand* operands, const Params& params) {
  if constexpr (kIsVector) {
    constexpr size_t kFewestRows = 4;  // Folding a band costs as much as folding this many rows apart.
    if (tile.columns <= SoftmaxBand<kIsLog>::kMostColumns && tile.rows >= kFewestRows) {
      return short_rows<kIsLog>(tile, operands, params.as<SoftmaxParams>());
    }
  }
  long_rows<kIsLog>(tile, operands, params.as<SoftmaxParams>());
}

}  // namespace lanewise::LW_ISA
