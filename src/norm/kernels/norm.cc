// The two passes of layer norm and RMS norm.
#include "src/core/loops/codec.h"
#include "src/core/loops/reduction.h"
#include "src/core/loops/stored_type.h"
#include "src/core/loops/sum.h"
#include "src/norm/kernels/moments.h"

namespace lanewise::LW_ISA {
namespace {

struct Carry {
  Progress progress;
  Moments moments;
  SavedSum saved[2];
};

// Adds a piece of a row to the carry's sums, with the carry's prescale and center.
template <class T>
[[gnu::noinline]] void add_piece(const Tile& tile, const T* x, bool is_layer, Carry& carry) {
  Moments& moments = carry.moments;
  const float prescale = moments.prescale, offset = -moments.center;
  sum_piece(
      tile, carry.saved,
      [&](auto step, RunningSum& values, RunningSum& squares) LW_INLINE_LAMBDA {
        const auto deviations = fill_unused(fma(Codec<T>().read(x, step), prescale, offset), 0, step);
        values.add(deviations);
        squares.add_squares(deviations);
      },
      [&](double values, double squares) LW_INLINE_LAMBDA {
        moments.sum += is_layer ? values : 0;
        moments.sum_of_squares += squares;
      });
}

// The same for the usual case, a whole row with prescale 1 and center 0. It gives the same bits.
template <class T, bool kIsLayer>
LW_INLINE Moments first_pass(size_t size, const T* x) {
  Moments moments;
  sum_row(
      size,
      [&](auto step, RunningSum& values, RunningSum& squares) LW_INLINE_LAMBDA {
        const auto elements = Codec<T>().read(x, step);
        if constexpr (kIsLayer) values.add(elements);
        squares.add_squares(elements);
      },
      [&](double values, double squares) LW_INLINE_LAMBDA {
        if constexpr (kIsLayer) moments.sum += values;
        moments.sum_of_squares += squares;
      });
  return moments;
}

// The passes after the first, over a whole row.
template <class T>
[[gnu::noinline]] Moments measure_again(Moments moments, size_t size, const T* x, bool is_layer, float epsilon) {
  Carry carry;
  carry.moments = moments;
  while (carry.moments.prepare_another_pass(1 / static_cast<double>(size), epsilon))
    add_piece({1, size}, x, is_layer, carry);
  return carry.moments;
}

// One pass over a register's worth of rows that have at most one block, and that share their folds.
template <class T, bool kIsLayer>
LW_INLINE Sums sum_band(Operand rows, size_t size, const float* centers) {
  F32<kLanes<float>> values;
  const auto squares_of = [&](size_t i) LW_INLINE_LAMBDA {
    RunningSum sum, squares;
    for_each_step<float, kSumRegisters, kSumRegisters>(size, [&](auto step) LW_INLINE_LAMBDA {
      auto deviations = Codec<T>().read(rows.row<T>(i), step);
      if constexpr (kIsLayer) sum.add(deviations = fill_unused(deviations - centers[i], 0, step));
      squares.add_squares(deviations);
    });
    values.regs[i] = sum.last_block().regs[0];
    return squares.last_block();
  };
  Sums sums = {0, fold_band(squares_of, Plus())};
  if constexpr (kIsLayer) sums.values = fold_rows(values, Plus());
  return sums;
}

// The engine repeats the pass for all of a tile's rows until every one is settled. A settled row is not summed again,
// and returns the moments that it has.
template <class T>
LW_INLINE Moments measure_piece(const Tile& tile, const T* x, bool is_layer, float epsilon, Carry& carry) {
  if (carry.progress == Progress::kFresh && tile.is_first) carry.moments = {};
  if (carry.progress != Progress::kSettled) {
    add_piece(tile, x, is_layer, carry);
    if (tile.is_last) {
      const bool repeats = carry.moments.prepare_another_pass(1 / static_cast<double>(tile.row_length), epsilon);
      carry.progress = repeats ? Progress::kRepeat : Progress::kSettled;
    }
  }
  return carry.moments;
}

template <class T, bool kIsLayer>
[[gnu::noinline]] void measure(const Tile& tile, const Operand* operands, const Params& bytes) {
  const auto params = bytes.as<NormParams>();
  const float epsilon = params.epsilon;
  const bool is_whole = tile.is_first && tile.is_last;
  const Operand* const others = operands + (params.has_statistics ? kStatistics : kScalingStatistics);
  const Operand carries = others[0], source = others[1];
  const size_t size = tile.columns;
  const double share = 1 / static_cast<double>(tile.row_length);
  for (size_t top = 0; top < tile.rows; top += kMostBandRows) {
    const size_t count = smaller(kMostBandRows, tile.rows - top);
    MomentsOfRows rows;
    size_t i = 0;
    if constexpr (kIsVector) {
      const auto sum_rows = [&](const float* centers) LW_INLINE_LAMBDA {
        return sum_band<T, kIsLayer>({source.row<char>(top + i), source.row_stride, 0}, size, centers);
      };
      while (i + kLanes<float> <= count && is_whole && size <= kSumBlock &&
             rows.measure_together<kIsLayer>(i, share, sum_rows)) {
        i += kLanes<float>;
      }
    }
    for (; i < count; ++i) {
      const T* x = source.row<T>(top + i);
      if (likely(is_whole)) {
        const Moments moments = first_pass<T, kIsLayer>(size, x);
        rows.set(i, moments);
        if (unlikely(!moments.are_accurate(share, epsilon)))
          rows.set(i, measure_again(moments, size, x, kIsLayer, epsilon));
      } else {
        rows.set(i, measure_piece(tile, x, kIsLayer, epsilon, *carries.row<Carry>(top + i)));
      }
    }
    if (tile.is_last) rows.write_statistics(operands, top, count, share, params);
  }
}

[[maybe_unused]] LW_INLINE bool has_bits_of(float x, float other) {
  return bit_cast<uint32_t>(x) == bit_cast<uint32_t>(other);
}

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
template <class T>
LW_INLINE size_t normalize_usual_row(size_t columns, const T* x, float scale, float shift, const float* weight,
                                     const float* bias, T* y) {
  constexpr size_t kWide = F32<kShortChainUnroll>::kSize;
  Step<kShortChainUnroll> step = {};
  if (bias != nullptr) {
    for (; has_room_for<kWide>(step.index, columns); step.index += kWide) {
      Codec<T>().write(y, fma(fma(Codec<T>().read(x, step), scale, shift), load(weight, step), load(bias, step)), step);
    }
  } else if (has_bits_of(shift, -0.0f)) {
    for (; has_room_for<kWide>(step.index, columns); step.index += kWide) {
      Codec<T>().write(y, Codec<T>().read(x, step) * scale * load(weight, step), step);
    }
  }
  return step.index;
}

template <class T>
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
    T* y = target.row<T>(row);
    const T* x = source.row<T>(row);
    const float *weight = weights.row<float>(row), *bias = biases.row<float>(row);
    const float prescale = statistics[kPrescale][row], offset = statistics[kOffset][row];
    const float scale = statistics[kScale][row], shift = statistics[kShift][row];
    const bool is_prescaled = !has_bits_of(prescale, 1);
    const auto results = [&](auto step) LW_INLINE_LAMBDA {
      auto values = Codec<T>().read(x, step);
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
      Codec<T>().write(y, results(step), step);
    });
    if (overhang != 0) Codec<T>().write(y, last, last_step);
  }
}

// The two passes on one band after another, with the statistics on the stack.
template <class T, bool kIsLayer>
void whole_rows(const Tile& tile, const Operand* operands, const Params& params) {
  float statistics[kScalingStatistics][kMostBandRows];
  const size_t further_outputs = params.as<NormParams>().has_statistics ? kStatistics - kScalingStatistics : 0;
  const Operand* const inputs = operands + 1 + further_outputs;
  const size_t band = band_height(tile.rows, tile.columns);
  Operand measuring[kStatistics + 2], normalizing[4 + kScalingStatistics];
  for (size_t i = 0; i < kScalingStatistics; ++i)
    measuring[i] = normalizing[4 + i] = {reinterpret_cast<char*>(statistics[i]), sizeof(float), 0};
  for (size_t top = 0; top < tile.rows; top += band) {
    const auto from_top = [top](const Operand& operand) {
      return Operand{operand.row<char>(top), operand.row_stride, 0};
    };
    normalizing[0] = from_top(operands[0]);
    for (size_t i = 0; i < 3; ++i) normalizing[1 + i] = from_top(inputs[i]);
    Operand* next = measuring + kScalingStatistics;
    for (size_t i = 0; i < further_outputs; ++i) *next++ = from_top(operands[1 + i]);
    *next++ = {};  // Whole rows have no carries.
    *next = normalizing[1];
    const Tile rows = {smaller(band, tile.rows - top), tile.columns};
    measure<T, kIsLayer>(rows, measuring, params);
    normalize<T>(rows, normalizing, params);
  }
}

// The moments of one row that is not contiguous.
[[maybe_unused, gnu::noinline]] Moments measure_strided(size_t size, Operand x, bool is_layer, float epsilon) {
  float row[kSumBlock];
  for (size_t column = 0; column < size; ++column) row[column] = *x.column<float>(column);
  Carry carry;
  add_piece({1, size}, row, is_layer, carry);
  return measure_again(carry.moments, size, row, is_layer, epsilon);
}

// With a row in each lane, for F32 rows of at most one block.
template <bool kIsLayer>
void across_rows(const Tile& tile, const Operand* operands, const Params& bytes) {
  const auto params = bytes.as<NormParams>();
  const size_t further_outputs = params.has_statistics ? kStatistics - kScalingStatistics : 0, size = tile.columns;
  const Operand* const inputs = operands + 1 + further_outputs;
  const double share = 1 / static_cast<double>(size);
  float statistics[kScalingStatistics][kMostBandRows];
  Operand results[kStatistics];
  for (size_t i = 0; i < kScalingStatistics; ++i)
    results[i] = {reinterpret_cast<char*>(statistics[i]), sizeof(float), 0};
  for (size_t top = 0; top < tile.rows; top += kMostBandRows) {
    const size_t count = smaller(kMostBandRows, tile.rows - top);
    const auto from_top = [top](const Operand& operand) {
      return Operand{operand.row<char>(top), operand.row_stride, operand.column_stride};
    };
    const Operand y = from_top(operands[0]), x = from_top(inputs[0]);
    MomentsOfRows rows;
    for (size_t first = 0; first < count; first += kLanes<float>) {
      const auto sum_rows = [&](const float* centers) LW_INLINE_LAMBDA {
        const F32<1> center = load(centers, Step<1>{});
        auto both = sum_block_across<F32<2>>(0, size, [&](F32<2> sums, size_t column) LW_INLINE_LAMBDA {
          const F32<1> deviations = load(x.column<float>(column), Step<1>{first, {}}) - center;
          return join(slice<0, 1>(sums) + deviations, fma(deviations, deviations, slice<1, 1>(sums)));
        });
        return Sums{slice<0, 1>(both), slice<1, 1>(both)};
      };
      if (first + kLanes<float> <= count && rows.measure_together<kIsLayer>(first, share, sum_rows)) continue;
      for (size_t i = first; i < smaller(first + kLanes<float>, count); ++i)
        rows.set(i, measure_strided(size, {x.row<char>(i), 0, x.column_stride}, kIsLayer, params.epsilon));
    }
    for (size_t i = 0; i < further_outputs; ++i) results[kScalingStatistics + i] = from_top(operands[1 + i]);
    rows.write_statistics(results, 0, count, share, params);

    const Operand factors[] = {from_top(inputs[1]), from_top(inputs[2])};
    for_each_step<float, 2>(count, [&](auto step) LW_INLINE_LAMBDA {
      using V = F32<decltype(step)::kRegisters>;
      const V prescale = load(statistics[kPrescale], step), offset = load(statistics[kOffset], step);
      const V scale = load(statistics[kScale], step), shift = load(statistics[kShift], step);
      for (size_t column = 0; column < size; ++column) {
        const auto weight_or_bias = [&](size_t which) LW_INLINE_LAMBDA {
          const float* const values = factors[which].template column<float>(column);
          return factors[which].row_stride == 0 ? V(*values) : load(values, step);
        };
        const V values = load(x.column<float>(column), step) * prescale;
        store(y.column<float>(column), normalized(values, offset, scale, shift, params, weight_or_bias), step);
      }
    });
  }
}

template <lw_norm_kind kKind>
constexpr void add_kind(NormKernels& table) {
  for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
    using T = Stored<type>;
    if constexpr (kNormNames[kKind].is_kept && (kIsVector || type == lw_f32)) {
      constexpr bool kIsLayer = kKind == lw_norm_layer;
      RowFunction& function = table.norm[kKind][type];
      function.whole_rows = whole_rows<T, kIsLayer>;
      if constexpr (kIsVector && type == lw_f32) function.across_rows = across_rows<kIsLayer>;
      function.longest_across = kSumBlock;
      function.passes[0] = {{measure<T, kIsLayer>, nullptr, nullptr, sizeof(Carry), true}, kScalingStatistics};
      function.last_pass = normalize<T>;
    }
  });
}

constexpr NormKernels make_table() {
  NormKernels table{};
  add_kind<lw_norm_layer>(table);
  add_kind<lw_norm_rms>(table);
  return table;
}

}  // namespace

template <>
const NormKernels& kernels() {
  static constexpr NormKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
