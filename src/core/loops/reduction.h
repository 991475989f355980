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
  for (size_t left = 0, right; left < tile.columns; left = right) {
    right = tile.columns - left < 2 * kColumnsAtOnce ? tile.columns : left + kColumnsAtOnce;
    const bool starts = tile.is_first && left == 0, ends = tile.is_last && right == tile.columns;
    for_each_step<T, kRegisters>(tile.rows, [&](auto step) LW_INLINE_LAMBDA {
      const auto read = [&](size_t column) LW_INLINE_LAMBDA { return load(x.column<T>(column), step); };
      auto carry = of_columns(read, left, right);
      if (!starts) carry = combine(carry, load(carries, step));
      store(ends ? results : carries, ends ? result(carry) : carry, step);
    });
  }
}

// Folding a register's lanes takes as long as reading several more registers, so short rows share that work. Lane i of
// the result is the fold of the register of_row(i), for kRows rows. Any further lanes repeat those.
template <size_t kRows = kLanes<float>, class OfRow, class Combine>
LW_INLINE auto fold_band(OfRow of_row, Combine combine) {
  using T = typename decltype(of_row(0))::Element;
  Vec<T, kLanes<T>> square;
#pragma GCC unroll 1
  for (size_t i = 0; i < kRows; ++i) square.regs[i] = of_row(i).regs[0];
  repeat<kLanes<T> - kRows>([&](auto i) LW_INLINE_LAMBDA { square.regs[kRows + i] = square.regs[i]; });
  return fold_rows(square, combine);
}

// Whether for_each_band() can cover the tile.
LW_INLINE bool has_whole_bands(const Tile& tile) {
  return kIsVector && tile.is_first && tile.is_last && tile.rows >= kLanes<float>;
}

// Calls visit(a step) for each register's worth of rows. The last overlaps the one before, which does no harm: results
// can lie on their input only where rows have one element, and such a result reduces to itself.
template <class Visit>
LW_INLINE void for_each_band(size_t rows, Visit visit) {
  for (size_t top = 0; top < rows; top += kLanes<float>) visit(Step<1>{smaller(top, rows - kLanes<float>), {}});
}

// The same lanes as a step, but all of them, for buffers that are padded to whole registers.
template <size_t N, class Count>
LW_INLINE Step<N> padded(Step<N, Count> step) {
  return {step.index, {}};
}

// A kernel that goes across rows keeps this many of them in its buffers. With fewer, each visit to a column would end
// before the hardware's prefetcher had caught on.
inline constexpr size_t kRowsAcross = 512;

}  // namespace lanewise::LW_ISA
