// Prefill's microkernels. They work on a panel: a few registers whose lanes are rows of attention. A panel's queries,
// scores and results are stored transposed, one line of registers for each column or key. So a key or a value is only
// ever a source of scalars, and is read where it lies, with no packing. Every sum runs down one lane, in the order of
// its index, so neither the width of a register nor the shape of a microkernel changes a bit.
#pragma once

#include "src/attention/kernels/lookahead.h"
#include "src/attention/kernels/online_softmax.h"
#include "src/core/simd/multipliers.h"
#include "src/core/simd/transpose.h"

namespace lanewise::LW_ISA {

// A microkernel keeps kPanelLines lines of kPanelRegisters sums in registers. Beside them it needs one line of the
// other operand and, to multiply by lane, a register of scalars for each line:
//   AVX2      4 x 3 sums + 3 + 1 of 16 registers
//   AVX-512   8 x 3 sums + 3 + 1 of 32
//   AArch64   4 x 4 sums + 4 + 4 of 32
inline constexpr size_t kPanelRegisters = kMultipliesByLane ? 4 : 3;
inline constexpr size_t kPanelRows = kPanelRegisters * kLanes<float>;

// A narrower panel takes more lines, as it would otherwise have too few sums to hide their latency. Sizes are multiples
// of kLineGroup, and a count of lines that does not divide that is used only where two fit, with 4 for the rest.
inline constexpr size_t kLineGroup = 8;
template <size_t N>
inline constexpr size_t kPanelLines = !kIsVector || (kMultipliesByLane && N > 1) ? 4
                                      : N == 1 || kRegisterCount >= 32           ? 8
                                                                                 : 12 / N;

// Covers [0, count) with calls of body(first, the number of lines as a constant). The last may pass `count`, but not
// the next multiple of kLineGroup.
template <size_t N, class Body>
LW_INLINE void for_each_microtile(size_t count, Body body) {
  constexpr size_t kLines = kPanelLines<N>;
  constexpr bool kDivides = kLineGroup % kLines == 0;
  const size_t end = kDivides ? count : count - count % (2 * kLines);
  size_t first = 0;
  for (; first < end; first += kLines) body(first, std::integral_constant<size_t, kLines>());
  if constexpr (!kDivides) {
    for (; first < count; first += 4) body(first, std::integral_constant<size_t, 4>());
  }
}

template <size_t N>
inline constexpr Step<N> kLine = {};

// scores[key] = the sum over the columns of keys[key][column] * queries[column]. The last key is repeated to fill the
// last microtile.
template <size_t N>
void multiply_by_keys(const float* queries, size_t size, const Operand& keys, size_t count, float* scores) {
  constexpr size_t kWidth = F32<N>::kSize;
  for_each_microtile<N>(count, [=, source = keys](size_t first, auto lines) LW_INLINE_LAMBDA {
    constexpr size_t kLines = lines;
    const float* key[kLines];
    F32<N> sums[kLines];
    repeat<kLines>([&](auto i) LW_INLINE_LAMBDA {
      key[i] = source.row<float>(smaller<size_t>(first + i, count - 1));
      sums[i] = 0;
    });
    LW_KEEP_LOOP
    for (size_t column = 0; column < size; column += Multipliers::kCount) {
      Multipliers scalars[kLines];
      repeat<kLines>([&](auto i) LW_INLINE_LAMBDA { scalars[i] = Multipliers(key[i] + column); });
      repeat<Multipliers::kCount>([&](auto j) LW_INLINE_LAMBDA {
        const F32<N> line = load(queries + (column + j) * kWidth, kLine<N>);
        repeat<kLines>([&](auto i) LW_INLINE_LAMBDA { sums[i] = scalars[i].template add_product<j>(line, sums[i]); });
      });
    }
    repeat<kLines>([&](auto i) LW_INLINE_LAMBDA { store(scores + (first + i) * kWidth, sums[i], kLine<N>); });
  });
}

// results[column] = results[column] * shrink + the sum over the keys of values[key][column] * weights[key].
template <size_t N>
void multiply_by_values(const float* weights, size_t count, const Operand& values, size_t size, const float* shrink,
                        float* results, Lookahead& ahead) {
  constexpr size_t kWidth = F32<N>::kSize, kFour = Multipliers::kCount;
  for_each_microtile<N>(size, [=, &ahead, source = values](size_t first, auto lines) LW_INLINE_LAMBDA {
    constexpr size_t kLines = lines;
    ahead.consume(2 * count * kLines * sizeof(float));  // For the keys too.
    F32<N> sums[kLines];
    repeat<kLines>([&](auto i) LW_INLINE_LAMBDA { sums[i] = 0; });
    const auto add_key = [&](size_t key) LW_INLINE_LAMBDA {
      const F32<N> line = load(weights + key * kWidth, kLine<N>);
      repeat<kLines>([&](auto i) LW_INLINE_LAMBDA {
        const Multipliers scalars(source.row<float>(key) + first + i / kFour * kFour);
        sums[i] = scalars.template add_product<i % kFour>(line, sums[i]);
      });
    };
    size_t key = 0;
    if constexpr (kMultipliesByLane) {  // There a key takes fewer loads, so the loop's own instructions show.
      LW_KEEP_LOOP
      for (; has_room_for<4>(key, count); key += 4) repeat<4>([&](auto i) LW_INLINE_LAMBDA { add_key(key + i); });
    }
    LW_KEEP_LOOP
    for (; key + 2 <= count; key += 2) add_key(key), add_key(key + 1);
    if (key != count) add_key(key);
    const F32<N> factor = load(shrink, kLine<N>);
    repeat<kLines>([&](auto i) LW_INLINE_LAMBDA {
      float* const line = results + (first + i) * kWidth;
      store(line, fma(load(line, kLine<N>), factor, sums[i]), kLine<N>);
    });
  });
}

// The same, but a weight of 0 leaves its term out. Lines are `width` floats long.
[[gnu::cold]] inline void multiply_by_values_with_care(size_t width, const float* weights, size_t count,
                                                       const Operand& values, size_t size, const float* shrink,
                                                       float* results) {
  for (size_t column = 0; column < size; ++column) {
    for (Step<1> lanes = {}; lanes.index < width; lanes.index += kLanes<float>) {
      F32<1> sum = 0;
      for (size_t key = 0; key < count; ++key) {
        const F32<1> weight = load(weights + key * width, lanes);
        sum = fma(weight, select(weight != 0, values.row<float>(key)[column], 0), sum);
      }
      store(results + column * width, fma(load(results + column * width, lanes), load(shrink, lanes), sum), lanes);
    }
  }
}

// A panel's rows, as far as the softmax is concerned.
struct PanelSoftmax {
  float maxima[kPanelRows], sums[kPanelRows];
  // What rounding has taken from the sums. Hundreds of like blocks may all round one way, here and in the results, and
  // only one of those two errors fits the bound.
  float lost[kPanelRows];
  float shrink[kPanelRows];  // By how much the last block has shrunk what came before it.
};

// Turns a block's scores into weights.
template <size_t N>
void find_weights(float* scores, size_t count, PanelSoftmax& rows) {
  constexpr size_t kWidth = F32<N>::kSize;
  const F32<N> earlier = load(rows.maxima, kLine<N>);
  F32<N> maximum = earlier, other = earlier;
  for (size_t key = 0; key < count; key += 2) {
    maximum = at_least(maximum, load(scores + key * kWidth, kLine<N>));
    other = at_least(other, load(scores + smaller(key + 1, count - 1) * kWidth, kLine<N>));
  }
  maximum = at_least(maximum, other);
  const F32<N> center = center_for(maximum), shrink = weight_of(earlier - center);
  store(rows.maxima, maximum, kLine<N>);
  store(rows.shrink, shrink, kLine<N>);

  F32<N> sum = 0;
  const auto weigh = [&](auto keys, float* lines) LW_INLINE_LAMBDA {
    F32<N * keys> x;
    repeat<keys>([&](auto i) LW_INLINE_LAMBDA { set_slice<i * N>(x, load(lines + i * kWidth, kLine<N>) - center); });
    x = weight_of(x);
    store(lines, x, kLine<N * keys>);
    repeat<keys>([&](auto i) LW_INLINE_LAMBDA { sum = sum + slice<i * N, N>(x); });
  };
  // The exponential is one long chain of operations, so a narrow panel takes several keys at once.
  constexpr size_t kKeys = kIsVector ? larger<size_t>(4 / N, 1) : 1;
  size_t key = 0;
  LW_KEEP_LOOP
  for (; key + kKeys <= count; key += kKeys) {
    weigh(std::integral_constant<size_t, kKeys>(), scores + key * kWidth);
  }
  LW_KEEP_LOOP
  for (; kKeys > 1 && key < count; ++key) weigh(std::integral_constant<size_t, 1>(), scores + key * kWidth);
  const F32<N> factor = load(rows.shrink, kLine<N>), before = load(rows.sums, kLine<N>) * factor, after = before + sum;
  store(rows.sums, after, kLine<N>);
  const F32<N> lost = fma(load(rows.lost, kLine<N>), factor, sum - (after - before));
  store(rows.lost, select(abs(lost) < 0x1p-60f, 0, lost), kLine<N>);  // Shrunk again, it could become subnormal.
}

struct PanelKernels {
  decltype(&multiply_by_keys<1>) by_keys;
  decltype(&find_weights<1>) weights;
  decltype(&multiply_by_values<1>) by_values;
};

template <size_t... kIndex>
LW_INLINE const PanelKernels& panel_kernels(size_t registers, std::index_sequence<kIndex...>) {
  static constexpr PanelKernels kByWidth[] = {
      {multiply_by_keys<kIndex + 1>, find_weights<kIndex + 1>, multiply_by_values<kIndex + 1>}...};
  return kByWidth[registers - 1];
}

LW_INLINE const PanelKernels& panel_kernels(size_t registers) {
  return panel_kernels(registers, std::make_index_sequence<kPanelRegisters>());
}

}  // namespace lanewise::LW_ISA
