// The kernels that make both passes of layer norm and RMS norm, and the table of all.
#include "src/core/loops/stored_type.h"
#include "src/norm/kernels/measure.h"
#include "src/norm/kernels/normalize.h"

namespace lanewise::LW_ISA {
namespace {

// The two passes on one band after another, with the statistics on the stack. The norm's operands may follow some of a
// sum's, which the first pass gets after its own.
[[maybe_unused, gnu::noinline]] void in_bands(const Tile& tile, const Operand* sum, size_t sum_operands,
                                              const Params& params, Kernel first_pass, Kernel last_pass) {
  float statistics[kScalingStatistics][kMostBandRows];
  const size_t further_outputs = params.as<NormParams>().has_statistics ? kStatistics - kScalingStatistics : 0;
  const Operand *const outputs = sum + sum_operands, *const inputs = outputs + 1 + further_outputs;
  const size_t band = band_height(tile.rows, tile.columns);
  Operand measuring[kStatistics + 2 + (2 + kMostAddends)], normalizing[4 + kScalingStatistics];
  for (size_t i = 0; i < kScalingStatistics; ++i)
    measuring[i] = normalizing[4 + i] = {reinterpret_cast<char*>(statistics[i]), sizeof(float), 0};
  for (size_t top = 0; top < tile.rows; top += band) {
    const auto from_top = [top](const Operand& operand) {
      return Operand{operand.row<char>(top), operand.row_stride, 0};
    };
    normalizing[0] = from_top(outputs[0]);
    for (size_t i = 0; i < 3; ++i) normalizing[1 + i] = from_top(inputs[i]);
    Operand* next = measuring + kScalingStatistics;
    for (size_t i = 0; i < further_outputs; ++i) *next++ = from_top(outputs[1 + i]);
    *next++ = normalizing[0];  // Whole rows have no carries, so their place has the output, for prefetching.
    *next++ = from_top(inputs[0]);
    for (size_t i = 0; i < sum_operands; ++i) *next++ = from_top(sum[i]);
    const Tile rows = {smaller(band, tile.rows - top), tile.columns};
    first_pass(rows, measuring, params);
    last_pass(rows, normalizing, params);
  }
}

template <class In, class Out, bool kIsLayer>
void whole_rows(const Tile& tile, const Operand* operands, const Params& params) {
  in_bands(tile, operands, 0, params, measure<In, kIsLayer>, normalize<In, Out>);
}

template <class T, size_t kAddends, bool kIsLayer>
void whole_rows_of_sum(const Tile& tile, const Operand* operands, const Params& params) {
  const size_t sums = params.as<NormParams>().has_narrow_sum ? 2 : 1;
  in_bands(tile, operands, sums + kAddends, params, measure_sums<T, kAddends, kIsLayer>, normalize<float, T>);
}

// The moments of one row that is not contiguous.
[[maybe_unused, gnu::noinline]] Moments measure_strided(size_t size, Operand x, bool is_layer, float epsilon) {
  float row[kSumBlock];
  for (size_t column = 0; column < size; ++column) row[column] = *x.column<float>(column);
  MomentsCarry carry;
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

template <class In, class Out, bool kIsLayer>
constexpr RowFunction describe(Kernel with_previous_node = nullptr) {
  RowFunction function = {};
  function.whole_rows = whole_rows<In, Out, kIsLayer>;
  function.with_previous_node = with_previous_node;
  if constexpr (kIsVector && std::is_same_v<Out, float>) function.across_rows = across_rows<kIsLayer>;
  function.longest_across = kSumBlock;
  function.passes[0] = {{measure<In, kIsLayer>, nullptr, nullptr, sizeof(MomentsCarry), true}, kScalingStatistics};
  function.last_pass = normalize<In, Out>;
  return function;
}

template <lw_norm_kind kKind>
constexpr void add_kind(NormKernels& table) {
  for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
    using T = Stored<type>;
    constexpr bool kIsLayer = kKind == lw_norm_layer, kIsKept = kNormNames[kKind].is_kept;
    if constexpr (kIsKept && (kIsVector || type == lw_f32)) table.norm[kKind][type] = describe<T, T, kIsLayer>();
    if constexpr (kIsKept && kIsVector && keeps_any("fused")) {
      RowFunction* const by_addends = table.from_f32[kKind][type];
      by_addends[0] = describe<float, T, kIsLayer>();
      by_addends[1] = describe<float, T, kIsLayer>(whole_rows_of_sum<T, 2, kIsLayer>);
      by_addends[2] = describe<float, T, kIsLayer>(whole_rows_of_sum<T, 3, kIsLayer>);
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
