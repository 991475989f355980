// The loops that turn a description of a reduction into its kernels. A description R has:
//
//   Carry                                     what one piece of a row hands to the next
//   kResults                                  how many values a row gives
//   start()                                   the carry of no elements
//   add(carry, x, tile)                       takes in a piece, which starts at x
//   append(carry, next)                       takes in the carry of the part that follows
//   finish(carry, results, row, tile, params) writes the row's values
#pragma once

#include "src/kernels/kernel.h"
#include "src/simd/access.h"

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
void along_rows(const Tile& shared_tile, const Operand* operands, const Params& params) {
  const Tile tile = shared_tile;  // A copy cannot alias the results, so it stays in registers.
  for (size_t row = 0; row < tile.rows; ++row) {
    auto carry = resume<R>(tile, operands, row);
    R::add(carry, operands[R::kResults + 1].template row<char>(row), tile);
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

// The same lanes as a step, but all of them, for buffers that are padded to whole registers.
template <size_t N, class Count>
LW_INLINE Step<N> padded(Step<N, Count> step) {
  return {step.index, {}};
}

// A kernel that goes across rows keeps this many of them in its buffers.
inline constexpr size_t kRowsAcross = 256;

}  // namespace lanewise::LW_ISA
