// The loops that turn a description of a reduction into its kernels. A description R has:
//
//   Carry                                     what one piece of a row hands to the next
//   kResults                                  how many values a row gives
//   start()                                   the carry of no elements
//   add(carry, x, tile, params)               takes in a piece, which starts at x
//   append(carry, next)                       takes in the carry of the part that follows
//   finish(carry, results, row, tile, params) writes the row's values
#pragma once

#include "src/core/base/kernel.h"
#include "src/core/simd/access.h"

namespace lanewise::LW_ISA {

template <class R>
LW_INLINE typename R::Carry resume(const Tile& tile, const Operand* operands, size_t row) {
  return tile.is_first ? R::start() : *operands[R::kResults].template row<typename R::Carry>(row);
}

template <class R>
LW_INLINE void finish_or_save(typename R::Carry carry, const Tile& tile, const Operand* operands, size_t row,
                              const Params& params) {
  if (tile.is_last) return R::finish(carry, operands, row, tile, params);
  *operands[R::kResults].template row<typename R::Carry>(row) = carry;
}

template <class R>
void along_rows(const Tile& shared_tile, const Operand* shared_operands, const Params& shared_params) {
  // Copies cannot alias the results, so they stay in registers.
  const Tile tile = shared_tile;
  const Params params = shared_params;
  Operand operands[R::kResults + 2];
  repeat<R::kResults + 2>([&](auto i) LW_INLINE_LAMBDA { operands[i] = shared_operands[i]; });
  for (size_t row = 0; row < tile.rows; ++row) {
    auto carry = resume<R>(tile, operands, row);
    R::add(carry, operands[R::kResults + 1].template row<char>(row), tile, params);
    finish_or_save<R>(carry, tile, operands, row, params);
  }
}

template <class R>
void merge_parts(const Tile& tile, const Operand* operands, const Params& params) {
  for (size_t row = 0; row < tile.rows; ++row) {
    auto carry = R::start();
    LW_KEEP_LOOP
    for (size_t part = 0; part < tile.columns; ++part) {
      R::append(carry, read_unaligned<typename R::Carry>(operands[R::kResults].at(row, part)));
    }
    R::finish(carry, operands, row, tile, params);
  }
}

// With one lane there is nothing to gain from going across rows, so the scalar backend has no such kernels.
template <class R>
constexpr Reduction reduction_of(Kernel across_rows = nullptr) {
  return {along_rows<R>, kIsVector ? across_rows : nullptr, merge_parts<R>, sizeof(typename R::Carry), false};
}

// Goes across rows, for a reduction whose input, carry and result are each one T. of_columns(read, begin, end) gives
// the carries of some columns, where read(column) is a vector of rows; combine() joins two; result() finishes them.
template <class T, size_t kRegisters, class OfColumns, class Combine, class Result>
LW_INLINE void combine_across(const Tile& tile, const Operand* operands, OfColumns of_columns, Combine combine,
                              Result result) {
  constexpr size_t kColumnsAtOnce = 32;  // Enough to repay the rest, and few enough pages for the TLB.
  const Operand x = operands[2];
  T* const results = operands[0].row<T>(0);
  // A tile of whole rows has no carries, so they wait in the place of the results.
  T* const carries = tile.is_first && tile.is_last ? results : operands[1].row<T>(0);
  for (size_t left = 0; left < tile.columns; left += kColumnsAtOnce) {
    const size_t right = smaller(left + kColumnsAtOnce, tile.columns);
    const bool starts = tile.is_first && left == 0, ends = tile.is_last && right == tile.columns;
    for_each_step<T, kRegisters>(tile.rows, [&](auto step) LW_INLINE_LAMBDA {
      const auto read = [&](size_t column)
                            LW_INLINE_LAMBDA { return load(reinterpret_cast<const T*>(x.at(0, column)), step); };
      auto carry = of_columns(read, left, right);
      if (!starts) carry = combine(carry, load(carries, step));
      store(ends ? results : carries, ends ? result(carry) : carry, step);
    });
  }
}

// The same lanes as a step, but all of them, for buffers that are padded to whole registers.
template <size_t N, class Count>
LW_INLINE Step<N> padded(Step<N, Count> step) {
  return {step.index, {}};
}

// A kernel that goes across rows keeps this many of them in its buffers.
inline constexpr size_t kRowsAcross = 256;

}  // namespace lanewise::LW_ISA
