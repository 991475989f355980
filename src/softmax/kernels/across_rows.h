// Softmax with a row in each lane, for rows that are very short or that lie side by side. It needs no horizontal
// reduction and no transpose, and gives the same bits as the three separate passes of softmax.cc.
#pragma once

#include "src/softmax/kernels/terms.h"
#include "src/softmax/table.h"

namespace lanewise::LW_ISA {

inline constexpr size_t kLongestAcross = kShortestPart;  // A longer row's chunks are added part by part.

template <bool kIsLog, class Step>
LW_INLINE void softmax_across(size_t columns, Operand target, Operand source, SoftmaxParams params, Step rows) {
  using V = F32<Step::kRegisters>;
  const auto x = [&](size_t column) LW_INLINE_LAMBDA { return load(source.column<float>(column), rows); };

  V maxima = -kInfinity;
  for (size_t column = 0; column < columns; ++column) maxima = at_least(maxima, x(column));
  ExponentAround<V> exponent = {center_for(maxima, params.zeroes_masked_rows), params.multiplier};

  decltype(to_double(maxima)) sums = 0;
  for (size_t first = 0; first < columns; first += kSumChunk) {
    V ones = 0;  // See add_exponentials(). A count is exact in any order.
    const auto add = [&](V sum, size_t column) LW_INLINE_LAMBDA {
      V exponents = exponent(x(column)), powers = exp_of_negative(exponents);
      if constexpr (kIsLog) {
        ones = ones + select(exponents >= 0, 1, 0);
        return sum + select(exponents >= 0, 0, powers);
      } else {
        store(target.column<float>(column), powers, rows);
        return sum + powers;
      }
    };
    auto others = sum_chunk_across<V>(first, smaller(first + kSumChunk, columns), add);
    if constexpr (kIsLog) others = to_double(ones) + others;
    sums = sums + others;
  }

  V divisors = divisor_for<kIsLog>(sums);
  for (size_t column = 0; column < columns; ++column) {
    float* const y = target.column<float>(column);
    store(y, kIsLog ? exponent(x(column)) - divisors : load(y, rows) * divisors, rows);
  }
}

template <bool kIsLog>
void across_rows(const Tile& tile, const Operand* operands, const Params& params) {
  if constexpr (kIsVector) {
    for_each_step<float>(tile.rows, [&](auto rows) LW_INLINE_LAMBDA {
      softmax_across<kIsLog>(tile.columns, operands[0], operands[1], params.as<SoftmaxParams>(), rows);
    });
  }
}

}  // namespace lanewise::LW_ISA
