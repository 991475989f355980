// The passes of softmax and the norms.
#include "src/kernels/codec.h"
#include "src/kernels/sum.h"
#include "src/kernels/tables.h"
#include "src/math/exp.h"
#include "src/math/log1p.h"
#include "src/simd/access.h"

namespace lanewise::LW_ISA {
namespace {

// Makes a kernel of a function that passes over one row.
template <auto kPass, class T = float>
void row_kernel(Extent extent, Source source, Target target, RowState* states, const RowParams& row_params) {
  const RowParams params = row_params;  // A copy cannot alias the output, so it stays in registers.
  for (size_t row = 0; row < extent.rows; ++row) {
    kPass(extent.columns, source.row<T>(row), target.row<T>(row), states[row], params);
  }
}

// With a NaN in the row this may be anything, as the sum will be NaN.
LW_INLINE void find_maximum(size_t size, const float* x, float*, RowState& state, RowParams) {
  F32<kUnroll> wide = state.center;
  F32<1> narrow = state.center;
  for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA {
    const auto values = fill_unused(load(x, step), -kInfinity, step);
    if constexpr (values.kRegisters == kUnroll) {
      wide = at_least(wide, values);
    } else {
      narrow = at_least(narrow, values);
    }
  });
  repeat<kUnroll>([&](auto i) LW_INLINE_LAMBDA { narrow = at_least(narrow, slice<i, 1>(wide)); });
  state.center = largest_of(narrow) + 0.0f;  // The addition settles the sign of a zero.
}

// One step of reduction is enough beside the rounding error that x already has.
template <class V>
LW_INLINE V exp_of_negative(V x) {
  auto [r, half_scale] = reduce_by_ln2<false>(at_least(x, kExpLowest));
  return half_scale * polynomial(r, Coefficients<Precision::kSingle>::kExp);
}

LW_INLINE void exponentiate(size_t size, const float* x, float* y, RowState& state, RowParams params) {
  const float center = state.center;
  const bool is_scaled = bit_cast<uint32_t>(params.multiplier) != bit_cast<uint32_t>(1.0f);
  RunningSum sum;
  for_each_sum_step(
      size,
      [&](auto step) LW_INLINE_LAMBDA {
        auto exponent = load(x, step) - center;
        if (is_scaled) exponent = exponent * params.multiplier;
        const auto power = exp_of_negative(exponent);
        store(y, power, step);
        prefetch(x + params.next_rows, step);
        sum.add(fill_unused(power, 0, step));
      },
      sum);
  state.sum += sum.total(size);
}

// The maximum's term, 1, is summed apart. Beside it the others could round away, and they are all of its logarithm.
LW_INLINE void sum_exponentials(size_t size, const float* x, float*, RowState& state, RowParams params) {
  const float center = state.center;
  RunningSum ones, others;
  for_each_sum_step(
      size,
      [&](auto step) LW_INLINE_LAMBDA {
        const auto exponent = fill_unused((load(x, step) - center) * params.multiplier, -kInfinity, step);
        ones.add(select(exponent >= 0, 1, 0));
        others.add(select(exponent >= 0, 0, exp_of_negative(exponent)));
      },
      ones, others);
  state.sum += ones.total(size) + others.total(size);
}

// The maximum alone gives 1, so only a fully masked row sums to less.
LW_INLINE double sum_of_powers(const RowState& state) { return larger(state.sum, 1.0); }

LW_INLINE void rescale(size_t size, const float* x, float* y, RowState& state, RowParams) {
  const float scale = 1 / static_cast<float>(sum_of_powers(state));
  for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA { store(y, load(x, step) * scale, step); });
}

LW_INLINE void subtract_log_sum(size_t size, const float* x, float* y, RowState& state, RowParams params) {
  const float center = state.center;
  const float log_sum = first_of(Log1p<Precision::kSingle>()(F32<1>(static_cast<float>(sum_of_powers(state) - 1))));
  for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA {
    store(y, (load(x, step) - center) * params.multiplier - log_sum, step);
  });
}

template <class T>
LW_INLINE void sum_squares(size_t size, const T* x, T*, RowState& state, RowParams) {
  RunningSum squares;
  for_each_sum_step(size, [&](auto step) LW_INLINE_LAMBDA { squares.add_squares(Codec<T>().read(x, step)); }, squares);
  state.sum_of_squares += squares.total(size);
}

template <class T>
LW_INLINE void sum_deviations(size_t size, const T* x, T*, RowState& state, RowParams) {
  const float center = state.center;
  RunningSum values, squares;
  for_each_sum_step(
      size,
      [&](auto step) LW_INLINE_LAMBDA {
        const auto deviations = fill_unused(Codec<T>().read(x, step) - center, 0, step);
        values.add(deviations);
        squares.add_squares(deviations);
      },
      values, squares);
  state.sum += values.total(size);
  state.sum_of_squares += squares.total(size);
}

template <class T>
LW_INLINE void normalize(size_t size, const T* x, T* y, RowState& state, RowParams params) {
  const float center = state.center, scale = state.scale, shift = -state.correction * scale;
  for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA {
    auto values = fma(Codec<T>().read(x, step) - center, scale, shift);
    if (params.weight != nullptr && params.bias != nullptr) {
      values = fma(values, load(params.weight, step), load(params.bias, step));
    } else if (params.weight != nullptr) {
      values = values * load(params.weight, step);
    } else if (params.bias != nullptr) {
      values = values + load(params.bias, step);
    }
    Codec<T>().write(y, values, step);
  });
}

template <class T>
constexpr NormKernels kNormKernels = {row_kernel<sum_squares<T>, T>, row_kernel<sum_deviations<T>, T>,
                                      row_kernel<normalize<T>, T>};

constexpr RowKernels make_table() {
  RowKernels table{};
  table.find_maximum = row_kernel<find_maximum>;
  table.exponentiate = row_kernel<exponentiate>;
  table.sum_exponentials = row_kernel<sum_exponentials>;
  table.rescale = row_kernel<rescale>;
  table.subtract_log_sum = row_kernel<subtract_log_sum>;
  table.norms[lw_f32] = kNormKernels<float>;
  if constexpr (kIsVector) {
    table.norms[lw_f16] = kNormKernels<Half>;
    table.norms[lw_bf16] = kNormKernels<BFloat>;
  }
  return table;
}

}  // namespace

template <>
const RowKernels& kernels() {
  static constexpr RowKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
