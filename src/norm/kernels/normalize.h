// A norm's last pass, which applies each row's statistics, and any weight and bias.
#pragma once

#include "src/core/loops/codec.h"
#include "src/norm/kernels/moments.h"

namespace lanewise::LW_ISA {

LW_INLINE bool has_bits_of(float x, float other) { return bit_cast<uint32_t>(x) == bit_cast<uint32_t>(other); }

// The result for an x that has its prescale. The statistics are numbers, or vectors with one for each lane.
template <class V, class S, class Read>
LW_INLINE V normalized(V x, S offset, S scale, S shift, NormParams params, Read weight_or_bias) {
  x = fma(x + offset, scale, shift);
  if (params.uses_weight && params.uses_bias) return fma(x, weight_or_bias(0), weight_or_bias(1));
  if (params.uses_weight) return x * weight_or_bias(0);
  return params.uses_bias ? x + weight_or_bias(1) : x;
}

// The usual rows of a layer norm with a weight and a bias, and of an RMS norm with a weight, have no prescale or
// offset, and the second no shift. They get loops without those tests and that arithmetic, with the same bits. Returns
// how many columns it has done.
template <class In, class Out>
LW_INLINE size_t normalize_usual_row(size_t columns, const In* x, float scale, float shift, const float* weight,
                                     const float* bias, Out* y) {
  constexpr size_t kWide = F32<kShortChainUnroll>::kSize;
  Step<kShortChainUnroll> step = {};
  if (bias != nullptr) {
    for (; has_room_for<kWide>(step.index, columns); step.index += kWide) {
      Codec<Out>().write(y, fma(fma(Codec<In>().read(x, step), scale, shift), load(weight, step), load(bias, step)),
                         step);
    }
  } else if (has_bits_of(shift, -0.0f)) {
    for (; has_room_for<kWide>(step.index, columns); step.index += kWide) {
      Codec<Out>().write(y, Codec<In>().read(x, step) * scale * load(weight, step), step);
    }
  }
  return step.index;
}

template <class In, class Out>
[[gnu::noinline]] void normalize(const Tile& tile, const Operand* operands, const Params& bytes) {
  const auto params = bytes.as<NormParams>();
  const Operand target = operands[0], source = operands[1], weights = operands[2], biases = operands[3];
  const float* statistics[kScalingStatistics];  // Each is contiguous from row to row.
  repeat<kScalingStatistics>([&](auto i) LW_INLINE_LAMBDA { statistics[i] = operands[4 + i].template row<float>(0); });
  const size_t rows = tile.rows, columns = tile.columns;
  // A partial register is slow, so a row ends in a whole one that overlaps the one before. That is computed first, as
  // the output may be an input.
  const size_t overhang = columns > kLanes<float> ? columns % kLanes<float> : 0;
  const Step<1> last_step = {columns - kLanes<float>, {}};
  for (size_t row = 0; row < rows; ++row) {
    Out* y = target.row<Out>(row);
    const In* x = source.row<In>(row);
    const float *weight = weights.row<float>(row), *bias = biases.row<float>(row);
    const float prescale = statistics[kPrescale][row], offset = statistics[kOffset][row];
    const float scale = statistics[kScale][row], shift = statistics[kShift][row];
    const bool is_prescaled = !has_bits_of(prescale, 1);
    const auto results = [&](auto step) LW_INLINE_LAMBDA {
      auto values = Codec<In>().read(x, step);
      if (unlikely(is_prescaled)) values = values * prescale;
      return normalized(values, offset, scale, shift, params,
                        [&](size_t which) LW_INLINE_LAMBDA { return load(which == 0 ? weight : bias, step); });
    };
    const F32<1> last = overhang != 0 ? results(last_step) : 0;
    size_t done = 0;
    if (kIsVector && columns > kSumBlock && params.uses_weight && !is_prescaled && has_bits_of(offset, -0.0f))
      done = normalize_usual_row(columns, x, scale, shift, weight, params.uses_bias ? bias : nullptr, y);
    for_each_step<float>(columns - overhang - done, [&](auto step) LW_INLINE_LAMBDA {
      step.index += done;
      Codec<Out>().write(y, results(step), step);
    });
    if (overhang != 0) Codec<Out>().write(y, last, last_step);
  }
}

}  // namespace lanewise::LW_ISA
