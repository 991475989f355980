// The reductions that work on integers or plain bits, and so give the same result in any order.
#pragma once

#include "src/core/loops/reduction.h"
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
      constexpr size_t kStretch = kMostTerms * kLanes<uint8_t>;
      for (size_t first = 0; first < tile.columns; first += kStretch) {
        const size_t size = smaller(kStretch, tile.columns - first);
        WordSums<1> sums;
        for_each_step<uint8_t>(size, [&](auto step) LW_INLINE_LAMBDA {
          const auto codes = load(x + first, step);
          repeat<codes.kRegisters>([&](auto i) LW_INLINE_LAMBDA { sums.add(slice<i, 1>(codes)); });
        });
        const auto even = regrouped<uint32_t>(sums.even()), odd = regrouped<uint32_t>(sums.odd);
        // Unused lanes load as code 0, which is not the lowest if codes have a sign.
        carry += sum_of((even & 0xFFFF) + (even >> 16) + (odd & 0xFFFF) + (odd >> 16)) -
                 (0 - size) % kLanes<uint8_t> * kBias;
      }
    } else {
      for (size_t i = 0; i < tile.columns; ++i) carry += x[i] ^ kBias;
    }
  }

  LW_INLINE static void append(Carry& carry, Carry next) { carry += next; }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile& tile,
                               const Params& params) {
    const auto sum = params.as<SumParams>();
    const auto length = static_cast<int64_t>(tile.row_length);
    const auto steps = static_cast<double>(static_cast<int64_t>(carry) - length * (sum.codes.zero_point + kBias));
    const double scale = sum.codes.scale;
    *results[0].row<float>(row) =
        static_cast<float>(steps * (sum.is_mean ? scale / static_cast<double>(length) : scale));
  }

  static void across_rows(const Tile& shared_tile, const Operand* operands, const Params& shared_params) {
    const Tile tile = shared_tile;  // Copies cannot alias the results, so what follows from them is computed once.
    const Params params = shared_params;
    const Operand x = operands[kResults + 1];
    if constexpr (kIsVector) {
      for (size_t top = 0; top < tile.rows; top += kRowsAcross) {
        const size_t rows = smaller(kRowsAcross, tile.rows - top);
        Carry carries[kRowsAcross];
        for (size_t i = 0; i < rows; ++i) carries[i] = resume<CodeSum>(tile, operands, top + i);
        for (size_t left = 0; left < tile.columns; left += kMostTerms) {
          const size_t right = smaller(left + kMostTerms, tile.columns);
          uint16_t sums[2][kRowsAcross / 2];  // Of the even rows, and of the odd ones.
          for_each_step<uint8_t, 2>(rows, [&](auto step) LW_INLINE_LAMBDA {
            const auto read = [&](size_t column) LW_INLINE_LAMBDA {
              return load(reinterpret_cast<const uint8_t*>(x.at(top, column)), step);
            };
            constexpr size_t kRegisters = decltype(read(0))::kRegisters;
            WordSums<kRegisters> words;
            for (size_t column = left; column < right; ++column) words.add(read(column));
            store(sums[0], words.even(), Step<kRegisters>{step.index / 2, {}});
            store(sums[1], words.odd, Step<kRegisters>{step.index / 2, {}});
          });
          for (size_t i = 0; i < rows; ++i) carries[i] += sums[i % 2][i / 2];
        }
        for (size_t i = 0; i < rows; ++i) finish_or_save<CodeSum>(carries[i], tile, operands, top + i, params);
      }
    }
  }

 private:
  static constexpr int kBias = -kLowest<Code>;
  static constexpr size_t kMostTerms = 256;  // Of bytes, that a 16-bit lane can sum.

  // Sums the two bytes of each 16-bit lane with no unpacking. The sum of whole lanes wraps, but it is the even bytes'
  // sum plus 256 times the odd ones', so the even sum can be taken from it at the end.
  template <size_t N>
  struct WordSums {
    Vec<uint16_t, N> whole = 0, odd = 0;

    LW_INLINE void add(Vec<uint8_t, N> codes) {
      const auto words = regrouped<uint16_t>(codes ^ kBias);
      whole = whole + words;
      odd = odd + (words >> 8);
    }
    LW_INLINE Vec<uint16_t, N> even() const { return whole - (odd << 8); }
  };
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
