// Folds: combining the registers of a vector, or the lanes of a register, until one is left.
#pragma once

#include "src/core/simd/vec.h"

namespace lanewise::LW_ISA {

// Combines the upper half of the registers with the lower half until one is left. combine gets Vecs.
template <class T, size_t N, class Combine>
LW_INLINE Vec<T, 1> fold_registers(Vec<T, N> x, Combine combine) {
  if constexpr (N == 1) {
    return x;
  } else {
    return fold_registers(combine(slice<0, N / 2>(x), slice<N / 2, N / 2>(x)), combine);
  }
}

template <class V>
LW_INLINE auto least_register(V x) {
  return fold_registers(x, [](auto a, auto b) LW_INLINE_LAMBDA { return minimum(a, b); });
}

template <class V>
LW_INLINE auto greatest_register(V x) {
  return fold_registers(x, [](auto a, auto b) LW_INLINE_LAMBDA { return maximum(a, b); });
}

// Combines the upper half of the lanes with the lower half until one is left, so the order depends on the number of
// lanes alone. combine gets plain numbers or the compiler's vectors, and may use operators only.
template <class T, size_t N, class Combine>
LW_INLINE T fold(Vec<T, N> x, Combine combine) {
  if constexpr (N == 1) {
    return native::fold(x.regs[0], combine);
  } else {
    return fold(each<Vec<T, N / 2>>(combine, slice<0, N / 2>(x), slice<N / 2, N / 2>(x)), combine);
  }
}

namespace detail {

// Of two registers that hold runs of kWidth lanes, the lower or the upper half of each run. Runs of at most a quadword
// stay in their quadwords: each takes those of the first register, and then those of the second.
template <class T, size_t kWidth, size_t kHalf>
struct HalvesOfRuns {
  static constexpr size_t of(size_t lane) {
    constexpr size_t kScope = kWidth * sizeof(T) > 16 ? kLanes<T> : 16 / sizeof(T);
    const size_t within = lane % kScope,
                 source = within / (kWidth / 2) * kWidth + within % (kWidth / 2) + kHalf * kWidth / 2;
    return source / kScope * kLanes<T> + (lane - within) + source % kScope;
  }
};

template <class V>
struct Halves {
  V lower, upper;
};

// Each register holds runs of N lanes.
template <class T, size_t N>
LW_INLINE Halves<Vec<T, N / 2>> halve_runs(Vec<T, N> x) {
  Vec<T, N / 2> halves[2];
  repeat<N>([&](auto i) LW_INLINE_LAMBDA {
    halves[i % 2].regs[i / 2] = native::shuffle<HalvesOfRuns<T, N, i % 2>>(x.regs[i / 2 * 2], x.regs[i / 2 * 2 + 1]);
  });
  return {halves[0], halves[1]};
}

// Shuffles are cheap only if they move whole quadwords or stay within them. Halving runs down to single lanes with
// those leaves the registers' lanes in transposed order, so the registers go in transposed.
template <class T, size_t N>
LW_INLINE Vec<T, N> in_order_of_runs(Vec<T, N> x) {
  constexpr size_t kSide = smaller(16 / sizeof(T), N), kQuadwords = N / kSide;
  Vec<T, N> reordered;
  repeat<N>([&](auto i) LW_INLINE_LAMBDA { reordered.regs[i % kSide * kQuadwords + i / kSide] = x.regs[i]; });
  return reordered;
}

template <class T, size_t N, class Combine>
LW_INLINE Vec<T, 1> fold_runs(Vec<T, N> x, Combine combine) {
  if constexpr (N == 1) {
    return x;
  } else {
    auto [lower, upper] = halve_runs(x);
    return fold_runs(combine(lower, upper), combine);
  }
}

}  // namespace detail

// Lane i is fold() of register i, for as many registers as one has lanes. That takes two shuffles a register, where
// folding each by itself takes one for every halving. combine gets Vecs.
template <class T, size_t N, class Combine>
LW_INLINE Vec<T, 1> fold_rows(Vec<T, N> x, Combine combine) {
  return detail::fold_runs(detail::in_order_of_runs(x), combine);
}

template <class T, size_t N>
LW_INLINE T sum_of(Vec<T, N> x) {
  return fold(x, [](auto a, auto b) LW_INLINE_LAMBDA { return a + b; });
}

// Backends differ if a lane is NaN, and between zeros of opposite signs.
template <class T, size_t N>
LW_INLINE T largest_of(Vec<T, N> x) {
  return fold(x, [](auto a, auto b) LW_INLINE_LAMBDA { return b > a ? b : a; });
}

// Lanes that add up to the sum of the bytes. Which lane takes which bytes differs between the vector backends.
template <size_t N>
LW_INLINE I32<N> sum_bytes(Vec<uint8_t, N> x) {
  return each<I32<N>>(LW_NATIVE(sum_bytes), x);
}

}  // namespace lanewise::LW_ISA
