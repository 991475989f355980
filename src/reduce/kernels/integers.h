// The reductions that work on integers or plain bits, and so give the same result in any order.
#pragma once

#include "src/core/loops/reduction.h"
#include "src/core/loops/sum.h"
#include "src/core/simd/transpose.h"
#include "src/reduce/table.h"

namespace lanewise::LW_ISA {

struct WrappingSum {
  using Carry = uint64_t;
  static constexpr size_t kResults = 1;

  LW_INLINE static Carry start() { return 0; }

  LW_INLINE static void add(Carry& carry, const char* data, const Tile& tile, const Params&) {
    Vec<uint64_t, 1> lanes = 0;
    const auto plus = [](auto a, auto b) LW_INLINE_LAMBDA { return a + b; };
    for_each_step<uint64_t>(tile.columns, [&](auto step) LW_INLINE_LAMBDA {
      lanes = lanes + fold_registers(load(reinterpret_cast<const uint64_t*>(data), step), plus);
    });
    carry += sum_of(lanes);
  }

  LW_INLINE static void append(Carry& carry, Carry next) { carry += next; }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile&, const Params&) {
    write_unaligned(results[0].row<char>(row), carry);
  }
};

// The sum or mean of the values that 8-bit codes stand for, from the exact sum of the codes.
template <class Code>
struct CodeSum {
  using Carry = uint64_t;  // Of the codes, each counted from the lowest.
  static constexpr size_t kResults = 1;

  LW_INLINE static Carry start() { return 0; }

  LW_INLINE static void add(Carry& carry, const char* data, const Tile& tile, const Params&) {
    const auto* x = reinterpret_cast<const uint8_t*>(data);
    if constexpr (kIsVector) {
      for (size_t first = 0; first < tile.columns; first += kMostCodes) {
        const size_t size = smaller(kMostCodes, tile.columns - first);
        carry += static_cast<uint64_t>(sum_of(sum_codes(x + first, size)) - excess_of(size));
      }
    } else {
      for (size_t i = 0; i < tile.columns; ++i) carry += x[i] ^ kBias;
    }
  }

  LW_INLINE static void append(Carry& carry, Carry next) { carry += next; }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile& tile,
                               const Params& params) {
    const Scaling scaling(tile, params);
    *results[0].row<float>(row) =
        static_cast<float>(static_cast<double>(static_cast<int64_t>(carry) - scaling.zero) * scaling.factor);
  }

  static void along(const Tile& tile, const Operand* operands, const Params& params) {
    if constexpr (kIsVector) {
      if (has_whole_bands(tile) && tile.columns <= kMostCodes) {
        const Operand y = operands[0], x = operands[kResults + 1];
        const size_t size = tile.columns;
        const Scaling scaling(tile, params);
        return for_each_band(tile.rows, [&](Step<1> band) LW_INLINE_LAMBDA {
          const auto of_row = [&](size_t i)
                                  LW_INLINE_LAMBDA { return sum_codes(x.row<uint8_t>(band.index + i), size); };
          store(y.row<float>(0), scaling(fold_band(of_row, Plus()) - excess_of(size)), band);
        });
      }
    }
    along_rows<CodeSum>(tile, operands, params);
  }

  static void across_rows(const Tile& shared_tile, const Operand* operands, const Params& shared_params) {
    const Tile tile = shared_tile;  // Copies cannot alias the results, so what follows from them is computed once.
    const Params params = shared_params;
    const Operand x = operands[kResults + 1];
    if constexpr (kIsVector) {
      for (size_t top = 0; top < tile.rows; top += kRowsAcross) {
        const size_t rows = smaller(kRowsAcross, tile.rows - top);
        int32_t sums[kRowsAcross];
        if (tile.is_first && tile.is_last && tile.columns <= kMostCodes) {
          sum_across(rows, {x.row<char>(top), 0, x.column_stride}, tile.columns, sums);
          const Scaling scaling(tile, params);
          for_each_step<float, 1>(rows, [&, y = operands[0].row<float>(top)](auto step)
                                            LW_INLINE_LAMBDA { store(y, scaling(load(sums, padded(step))), step); });
          continue;
        }
        Carry carries[kRowsAcross];
        for (size_t i = 0; i < rows; ++i) carries[i] = resume<CodeSum>(tile, operands, top + i);
        for (size_t left = 0; left < tile.columns; left += kMostCodes) {
          sum_across(rows, {x.at(top, left), 0, x.column_stride}, smaller(kMostCodes, tile.columns - left), sums);
          for (size_t i = 0; i < rows; ++i) carries[i] += static_cast<uint64_t>(sums[i]);
        }
        for (size_t i = 0; i < rows; ++i) finish_or_save<CodeSum>(carries[i], tile, operands, top + i, params);
      }
    }
  }

 private:
  static constexpr int kBias = -kLowest<Code>;
  static constexpr size_t kMostCodes = 1 << 16;  // F32 holds every sum of this many bytes.

  // From the sum of a row's codes to the result.
  struct Scaling {
    int64_t zero;  // The sum of a row of zeros.
    double factor;

    LW_INLINE Scaling(const Tile& tile, const Params& params) {
      const auto [is_mean, codes] = params.as<SumParams>();
      zero = static_cast<int64_t>(tile.row_length) * (codes.zero_point + kBias);
      factor = double{codes.scale} / (is_mean ? static_cast<double>(tile.row_length) : 1);
    }

    // For rows of at most kMostCodes.
    LW_INLINE F32<1> operator()(I32<1> sums) const {
      return to_float(to_double(to_float(sums - static_cast<int32_t>(zero))) * factor);
    }
  };

  // Lanes that add up to the sum of the codes, plus excess_of(size).
  LW_INLINE static I32<1> sum_codes(const uint8_t* x, size_t size) {
    I32<1> sums = 0;
    for_each_step<uint8_t>(size, [&](auto step) LW_INLINE_LAMBDA {
      sums = sums + fold_registers(sum_bytes(load(x, step) ^ kBias), Plus());
    });
    return sums;
  }

  // Unused lanes load as code 0, which is not the lowest if codes have a sign.
  LW_INLINE static int32_t excess_of(size_t size) { return static_cast<int32_t>((0 - size) % kLanes<uint8_t>) * kBias; }

  // Sums the two bytes of each 16-bit lane with no unpacking. The sum of whole lanes wraps, but it is the even bytes'
  // sum plus 256 times the odd ones', so the even sum can be taken from it at the end.
  [[gnu::noinline]] static void sum_across(size_t rows, Operand x, size_t size, int32_t* sums) {
    constexpr size_t kMostTerms = 256;  // Of bytes, that a 16-bit lane can sum.
    uint16_t recent[kRowsAcross];
    size_t left = 0;
    do {
      const size_t right = smaller(left + kMostTerms, size);
      for_each_step<uint8_t, 2>(rows, [&](auto step) LW_INLINE_LAMBDA {
        constexpr size_t kRegisters = decltype(step)::kRegisters;
        Vec<uint16_t, kRegisters> whole = 0, odd = 0;
#pragma GCC unroll 2
        for (size_t column = left; column < right; ++column) {
          const auto words = regrouped<uint16_t>(load(x.column<uint8_t>(column), step) ^ kBias);
          whole = whole + words, odd = odd + (words >> 8);
        }
        store(recent, in_turn(whole - (odd << 8), odd), Step<2 * kRegisters>{step.index, {}});
      });
      for (Step<1> step = {}; step.index < rows; step.index += kLanes<int32_t>)
        store(sums, load_extended(recent, step) + (left == 0 ? 0 : load(sums, step)), step);
      left = right;
    } while (left < size);
  }
};

// any and all, which both look for a witness: a true element, or a false one.
template <class Bits, bool kIsAll>
struct Truth {
  using Carry = Bits;  // Not 0 once there is a witness.
  static constexpr size_t kResults = 1;

  LW_INLINE static Carry start() { return 0; }

  LW_INLINE static void add(Carry& carry, const char* data, const Tile& tile, const Params& params) {
    const auto* x = reinterpret_cast<const Bits*>(data);
    const Witnesses witnesses(params);
    const size_t size = tile.columns;
    if constexpr (kIsVector) {
      if (size >= kLanes<Bits>) {
        constexpr size_t kStretch = 32 * kLanes<Bits>;  // Between two looks at whether the rest can be skipped.
        const auto either = [](auto a, auto b) LW_INLINE_LAMBDA { return a | b; };
        // An element may count twice, so the last whole register stands in for a partial one.
        auto found = witnesses(load(x, Step<1>{size - kLanes<Bits>, {}}));
        for (size_t first = 0; first < size && carry == 0; first += kStretch) {
          for_each_step<Bits>(smaller(kStretch, size - first), [&](auto step) LW_INLINE_LAMBDA {
            if constexpr (kIsFull<decltype(step.count)>)
              found = found | fold_registers(witnesses(load(x + first, step)), either);
          });
          carry = fold(regrouped<uint64_t>(found), either) != 0 ? 1 : 0;
        }
        return;
      }
    }
    LW_KEEP_LOOP
    for (size_t i = 0; i < size; ++i) carry |= first_of(witnesses(Vec<Bits, 1>(read_unaligned<Bits>(x + i))));
  }

  LW_INLINE static void append(Carry& carry, Carry next) { carry |= next; }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile&, const Params&) {
    write_unaligned(results[0].row<char>(row), static_cast<Bits>((carry != 0) != kIsAll));
  }

  static void across_rows(const Tile& tile, const Operand* operands, const Params& params) {
    const Witnesses witnesses(params);
    combine_across<Bits, kUnroll>(
        tile, operands,
        [&](auto read, size_t begin, size_t end) LW_INLINE_LAMBDA {
          auto found = witnesses(read(begin));
          for (size_t column = begin + 1; column < end; ++column) found = found | witnesses(read(column));
          return found;
        },
        [](auto a, auto b) LW_INLINE_LAMBDA { return a | b; },
        [](auto found)
            LW_INLINE_LAMBDA { return select_by_value(found, decltype(found)(!kIsAll), decltype(found)(kIsAll)); });
  }

 private:
  struct Witnesses {
    Bits zero, mask;
    LW_INLINE explicit Witnesses(const Params& params)
        : zero(static_cast<Bits>(params.as<TruthParams>().zero)),
          mask(static_cast<Bits>(params.as<TruthParams>().mask)) {}

    // Only a byte can be a code, whose zero has other bits than 0, and only a wider type a float, with a sign to mask.
    template <class V>
    LW_INLINE V operator()(V x) const {
      x = sizeof(Bits) == 1 ? x ^ zero : x & mask;
      return kIsAll ? select_by_value(x, V(0), V(kHighest<Bits>)) : x;
    }
  };
};

}  // namespace lanewise::LW_ISA
