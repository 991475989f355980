// The range of the finite values, for dynamic quantization.
#pragma once

#include "src/kernels/tables.h"
#include "src/simd/access.h"

namespace lanewise::LW_ISA {

template <class V>
LW_INLINE V finite_or_zero(V x) {
  return select(abs(x) < kInfinity, x, 0);
}

// Compared as signed integers, the greatest bits are those of the greatest positive float; as unsigned ones, those of
// the most negative. Integer maxima have no NaN rules and a short latency, and non-finite values come out on top.
template <class Filter>
LW_INLINE Bounds bound_row(size_t size, const float* x, Filter filter) {
  I32<1> positive = 0;
  Vec<uint32_t, 1> negative = bit_cast<uint32_t>(-0.0f);
  for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA {
    const auto values = filter(load(x, step));
    positive = maximum(positive, greatest_register(as<int32_t>(values)));
    negative = maximum(negative, greatest_register(as<uint32_t>(values)));
  });
  return {bit_cast<float>(largest_of(negative)), bit_cast<float>(largest_of(positive))};
}

inline void bound_rows(Extent extent, Source source, float* lows, float* highs) {
  for (size_t row = 0; row < extent.rows; ++row) {
    const auto* x = source.row<float>(row);
    Bounds bounds = bound_row(extent.columns, x, [](auto v) LW_INLINE_LAMBDA { return v; });
    if (unlikely(!(bounds.low > -kInfinity && bounds.high < kInfinity))) {
      bounds = bound_row(extent.columns, x, [](auto v) LW_INLINE_LAMBDA { return finite_or_zero(v); });
    }
    lows[row] = smaller(lows[row], bounds.low);
    highs[row] = larger(highs[row], bounds.high);
  }
}

// The sign of a zero bound may differ between ISAs, and changes no scale or zero point.
inline void bound_columns(Extent extent, Source source, float* lows, float* highs) {
  for_each_step<float>(extent.columns, [&](auto step) LW_INLINE_LAMBDA {
    auto low = load(lows, step);
    auto high = load(highs, step);
    for (size_t row = 0; row < extent.rows; ++row) {
      const auto x = finite_or_zero(load(source.row<float>(row), step));
      low = at_most(low, x);
      high = at_least(high, x);
    }
    store(lows, low, step);
    store(highs, high, step);
  });
}

}  // namespace lanewise::LW_ISA
