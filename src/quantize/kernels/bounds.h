// The range of zero and the finite values, for dynamic quantization. The sign of a zero bound may differ between ISAs,
// and changes no scale or zero point.
#pragma once

#include "src/core/loops/codec.h"
#include "src/core/loops/reduction.h"

namespace lanewise::LW_ISA {

template <class T>
struct FiniteBounds {
  struct Carry {
    float low, high;
  };
  static constexpr size_t kResults = 2;

  LW_INLINE static Carry start() { return {0, 0}; }

  LW_INLINE static void add(Carry& carry, const char* data, const Tile& tile, const Params&) {
    const auto* x = reinterpret_cast<const T*>(data);
    Carry bounds = of_row(tile.columns, x, [](auto v) LW_INLINE_LAMBDA { return v; });
    if (unlikely(!(bounds.low > -kInfinity && bounds.high < kInfinity))) {
      bounds = of_row(tile.columns, x, [](auto v) LW_INLINE_LAMBDA { return finite_or_zero(v); });
    }
    append(carry, bounds);
  }

  LW_INLINE static void append(Carry& carry, Carry next) {
    carry = {smaller(carry.low, next.low), larger(carry.high, next.high)};
  }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile&, const Params&) {
    *results[0].row<float>(row) = carry.low;
    *results[1].row<float>(row) = carry.high;
  }

  static void across_rows(const Tile& tile, const Operand* operands, const Params& params) {
    constexpr size_t kColumnsAtOnce = 8;  // Few enough streams for the hardware to prefetch.
    const Operand x = operands[kResults + 1];
    for (size_t top = 0; top < tile.rows; top += kRowsAcross) {
      const size_t rows = smaller(kRowsAcross, tile.rows - top);
      float lows[kRowsAcross] = {}, highs[kRowsAcross] = {};
      for (size_t left = 0; left < tile.columns; left += kColumnsAtOnce) {
        const size_t right = smaller(left + kColumnsAtOnce, tile.columns);
        for_each_step<float>(rows, [&](auto step) LW_INLINE_LAMBDA {
          auto low = load(lows, padded(step)), high = load(highs, padded(step));
          for (size_t column = left; column < right; ++column) {
            const auto values = finite_or_zero(Codec<T>().read(reinterpret_cast<const T*>(x.at(top, column)), step));
            low = at_most(low, values);
            high = at_least(high, values);
          }
          store(lows, low, padded(step));
          store(highs, high, padded(step));
        });
      }
      for (size_t i = 0; i < rows; ++i) {
        Carry carry = resume<FiniteBounds>(tile, operands, top + i);
        append(carry, {lows[i], highs[i]});
        finish_or_save<FiniteBounds>(carry, tile, operands, top + i, params);
      }
    }
  }

 private:
  template <class V>
  LW_INLINE static V finite_or_zero(V x) {
    return select(abs(x) < kInfinity, x, 0);
  }

  template <class Bits, size_t kChains, size_t N>
  LW_INLINE static void raise(Vec<Bits, kChains>& maxima, Vec<Bits, N> x) {
    if constexpr (kChains == N) {
      maxima = maximum(maxima, x);
    } else {
      set_slice<0>(maxima, maximum(slice<0, 1>(maxima), greatest_register(x)));
    }
  }

  // Compared as signed integers, the greatest bits are those of the greatest positive float; as unsigned ones, those
  // of the most negative. Integer maxima have no NaN rules and a short latency, and non-finite values come out on top.
  template <class Filter>
  LW_INLINE static Carry of_row(size_t size, const T* x, Filter filter) {
    // A little Arm core runs in order, and would wait for each level of a tree, so there each register has maxima of
    // its own.
    constexpr size_t kChains = kIsNeon64 ? kUnroll : 1;
    I32<kChains> positive = 0;
    Vec<uint32_t, kChains> negative = bit_cast<uint32_t>(-0.0f);
    for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA {
      const auto values = filter(Codec<T>().read(x, step));
      raise(positive, as<int32_t>(values));
      raise(negative, as<uint32_t>(values));
    });
    return {bit_cast<float>(largest_of(negative)), bit_cast<float>(largest_of(positive))};
  }
};

}  // namespace lanewise::LW_ISA
