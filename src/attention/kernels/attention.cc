// Attention's kernels. Prefill and the parts of decode have headers of their own; this merges and finishes those parts.
#include "src/attention/kernels/decode.h"
#include "src/attention/kernels/prefill.h"

namespace lanewise::LW_ISA {
namespace {

[[maybe_unused]] void prefill(const Problem& problem, const Rows& rows) { Prefill(problem, rows).run(); }

[[maybe_unused]] void decode_part(const Problem& problem, const Rows& rows, size_t part, float* result) {
  DecodePart parts(problem, rows);
  if (part >= parts.count()) return;
  parts.load_queries();
  parts.run(part, Care{0}, result);
}

// Adds the state of the next part to that of the parts before it.
void merge(size_t rows, size_t stride, const DecodeState<float>& total, const DecodeState<const float>& next) {
  for (size_t row = 0; row < rows; ++row) {
    const float maximum = larger(total.maxima[row], next.maxima[row]);
    const F32<1> center = center_for(F32<1>(maximum));
    const F32<1> shrink = weight_of(total.maxima[row] - center), share = weight_of(next.maxima[row] - center);
    total.maxima[row] = maximum;
    total.sums[row] = first_of(fma(total.sums[row], shrink, next.sums[row] * share));
    for (Step<1> step = {row * stride, {}}; step.index < (row + 1) * stride; step.index += kLanes<float>) {
      store(total.results, fma(load(total.results, step), shrink, load(next.results, step) * share), step);
    }
  }
}

// Normalises and stores a row, unless it needs more care. Returns the level at which its result stands.
uint8_t finish(const Problem& problem, const Rows& rows, size_t row, Care care, const DecodeState<float>& state) {
  const size_t size = problem.values.size, head = problem.head_of(rows, 0) + row;
  const float sink = problem.sinks != nullptr ? problem.sinks[head] : -kInfinity;
  float* const results = state.results + row * padded_size(size);
  F32<1> log_sum = 0;
  const F32<1> factor = finish_rows(problem, state.maxima[row], state.sums[row], sink, &log_sum);
  I32<1> largest = 0;
  for_each_step<float, 1>(size, [&](auto step) LW_INLINE_LAMBDA {
    const F32<1> sum = load(results, step);
    largest = maximum_magnitude(largest, sum);
    store(results, normalized(sum, factor), step);
  });
  const uint8_t level = care.level_for(problem, state.maxima[row], state.sums[row], any(is_nan(as<float>(largest))));
  if (level != care.level) return level;
  transfer(*problem.casts, 1, size, tokens_of(problem.output, rows.batch, head, 0), floats_at(results, 0));
  if (problem.log_sums != nullptr) problem.log_sum(rows.batch, head, 0) = first_of(log_sum);
  return level;
}

[[maybe_unused]] void decode(const Problem& problem, const Rows& rows, const float* found) {
  constexpr size_t kStateFloats = 2 * kMostDecodeRows + kMostDecodeFloats;
  alignas(kCacheLine) float total[kStateFloats], next[kStateFloats];
  const size_t floats = part_floats(rows.count, problem.values.size);
  DecodePart parts(problem, rows);
  parts.load_queries();  // Before any result is stored, so that the output may be the query.
  uint8_t levels[kMostDecodeRows] = {};
  unsigned pending = 1;
  for (Care care = {0}; (pending >> care.level) != 0; ++care.level, found = nullptr) {
    if ((pending >> care.level & 1) == 0) continue;
    found != nullptr ? static_cast<void>(std::memcpy(total, found, floats * sizeof(float))) : parts.run(0, care, total);
    for (size_t part = 1; part < parts.count(); ++part) {
      if (found == nullptr) parts.run(part, care, next);
      merge(rows.count, padded_size(problem.values.size), DecodeState<float>::in(total),
            DecodeState<const float>::in(found != nullptr ? found + part * floats : next));
    }
    for (size_t row = 0; row < rows.count; ++row) {
      if (levels[row] == care.level)
        pending |= 1U << (levels[row] = finish(problem, rows, row, care, DecodeState<float>::in(total)));
    }
  }
}

constexpr AttentionKernels make_table() {
  return {prefill, Prefill::tile_rows, kPanelRows, kLanes<float>, decode, decode_part};
}

}  // namespace

template <>
const AttentionKernels& kernels() {
  static constexpr AttentionKernels kTable = kAttention.is_kept ? make_table() : AttentionKernels{};
  return kTable;
}

}  // namespace lanewise::LW_ISA
