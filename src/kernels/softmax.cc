// Softmax and log-softmax, in three passes over a row: its maximum, the sum of the exponentials, and the result.
#include "src/kernels/sum.h"
#include "src/kernels/tables.h"
#include "src/math/exp.h"
#include "src/math/log1p.h"

namespace lanewise::LW_ISA {
namespace {

// With a NaN in the row this may be anything, as the sum will be NaN.
LW_INLINE float maximum_of(size_t size, const float* x, float so_far) {
  F32<kUnroll> wide = so_far;
  F32<1> narrow = so_far;
  for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA {
    const auto values = fill_unused(load(x, step), -kInfinity, step);
    if constexpr (values.kRegisters == kUnroll) {
      wide = at_least(wide, values);
    } else {
      narrow = at_least(narrow, values);
    }
  });
  repeat<kUnroll>([&](auto i) LW_INLINE_LAMBDA { narrow = at_least(narrow, slice<i, 1>(wide)); });
  return largest_of(narrow) + 0.0f;  // The addition settles the sign of a zero.
}

// Subtracting a fully masked row's maximum gives NaN. Subtracting 0 gives exponentials of 0.
LW_INLINE float center_for(float maximum, bool zeroes_masked_rows) {
  return zeroes_masked_rows && maximum == -kInfinity ? 0 : maximum;
}

struct Exponent {
  float center, multiplier;

  template <class V>
  LW_INLINE V operator()(V x) const {
    const bool is_scaled = bit_cast<uint32_t>(multiplier) != bit_cast<uint32_t>(1.0f);
    return is_scaled ? (x - center) * multiplier : x - center;
  }
};

// The subtraction of the maximum has rounded x already. Beside that error, ln 2 as one F32 reduces it well enough.
template <class V>
LW_INLINE V exp_of_negative(V x) {
  if constexpr (!kIsVector && V::kSize > 1) {  // Scalar code for it is long, so there is only one copy.
#pragma GCC unroll 1
    for (float& lane : x.regs) lane = first_of(exp_of_negative(F32<1>(lane)));
    return x;
  } else {
    auto [r, half_scale] = reduce_by_ln2<false>(at_least(x, kExpLowest));
    return half_scale * polynomial(r, Coefficients<Precision::kSingle>::kExp);
  }
}

// Returns a step's exponentials. For a logarithm, the maximum's own term of 1 is summed apart: beside it the others
// could round away, and they are all of the result.
template <bool kIsLog, class V, class Step>
LW_INLINE V add_exponentials(V exponents, Step step, RunningSum& sum, RunningSum& ones) {
  const V powers = exp_of_negative(exponents);
  if constexpr (kIsLog) {
    const auto is_maximum = fill_unused(exponents, -1, step) >= 0;
    ones.add(select(is_maximum, 1, 0));
    sum.add(select(is_maximum, 0, fill_unused(powers, 0, step)));
  } else {
    sum.add(fill_unused(powers, 0, step));
  }
  return powers;
}

// The maximum alone gives 1, so only a fully masked row sums to less. A logarithm is taken of what lies above that 1.
template <bool kIsLog>
LW_INLINE float rounded_sum(double sum) {
  return static_cast<float>(larger(sum, 1.0) - (kIsLog ? 1 : 0));
}

// From that, what the last pass multiplies by, or subtracts.
template <bool kIsLog>
LW_INLINE F32<1> divisor_for(F32<1> sums) {
  return kIsLog ? Log1p<Precision::kSingle>()(sums) : 1 / sums;
}

// Between the last two passes, the exponentials wait in the output.
template <bool kIsLog>
void whole_rows(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand target = operands[0], source = operands[1], ahead = operands[2];
  const size_t rows = tile.rows, size = tile.columns;
  const auto [multiplier, zeroes_masked_rows] = params.softmax;
  const size_t band = band_height(rows, size);
  for (size_t top = 0; top < rows; top += band) {
    const size_t count = smaller(band, rows - top);
    float centers[kMostBandRows], divisors[kMostBandRows];
    for (size_t i = 0; i < count; ++i) {
      centers[i] = center_for(maximum_of(size, source.row<float>(top + i), -kInfinity), zeroes_masked_rows);
    }
    for (size_t i = 0; i < count; ++i) {
      const auto* x = source.row<float>(top + i);
      const auto* next_band = ahead.row<float>(top + i + smaller(band, rows));
      auto* y = target.row<float>(top + i);
      const Exponent exponent = {centers[i], multiplier};
      double sum = 0;
      sum_row(
          size,
          [&](auto step, RunningSum& others, RunningSum& ones) LW_INLINE_LAMBDA {
            const auto powers = add_exponentials<kIsLog>(exponent(load(x, step)), step, others, ones);
            if constexpr (!kIsLog) store(y, powers, step);
            prefetch(next_band, step);  // This pass is arithmetic, and leaves the memory idle.
          },
          [&](double others, double ones) LW_INLINE_LAMBDA { sum += kIsLog ? ones + others : others; });
      divisors[i] = rounded_sum<kIsLog>(sum);
    }
    if constexpr (kIsLog) {
      for_each_step<float, 1>(
          count, [&](auto step) LW_INLINE_LAMBDA { store(divisors, divisor_for<kIsLog>(load(divisors, step)), step); });
    }
    for (size_t i = 0; i < count; ++i) {
      const auto* x = source.row<float>(top + i);
      auto* y = target.row<float>(top + i);
      const Exponent exponent = {centers[i], multiplier};
      const float divisor = kIsLog ? divisors[i] : 1 / divisors[i];
      for_each_step<float>(size, [&](auto step) LW_INLINE_LAMBDA {
        store(y, kIsLog ? exponent(load(x, step)) - divisor : load(y, step) * divisor, step);
      });
    }
  }
}

// ---- The passes by themselves. With nowhere to keep a row's exponentials, they compute them twice. ----

void find_center(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand centers = operands[0], carries = operands[1], source = operands[2];
  for (size_t row = 0; row < tile.rows; ++row) {
    float& maximum = *carries.row<float>(row);
    maximum = maximum_of(tile.columns, source.row<float>(row), tile.is_first ? -kInfinity : maximum);
    if (tile.is_last) *centers.row<float>(row) = center_for(maximum, params.softmax.zeroes_masked_rows);
  }
}

struct SumCarry {
  double chunks;
  SavedSum saved[2];
};

template <bool kIsLog>
void find_divisor(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand divisors = operands[0], carries = operands[1], source = operands[2], centers = operands[3];
  for (size_t row = 0; row < tile.rows; ++row) {
    SumCarry& carry = *carries.row<SumCarry>(row);
    if (tile.is_first) carry.chunks = 0;
    const auto* x = source.row<float>(row);
    const Exponent exponent = {*centers.row<float>(row), params.softmax.multiplier};
    sum_piece(
        tile, carry.saved,
        [&](auto step, RunningSum& others, RunningSum& ones)
            LW_INLINE_LAMBDA { add_exponentials<kIsLog>(exponent(load(x, step)), step, others, ones); },
        [&](double others, double ones) LW_INLINE_LAMBDA { carry.chunks += kIsLog ? ones + others : others; });
    if (tile.is_last) *divisors.row<float>(row) = first_of(divisor_for<kIsLog>(rounded_sum<kIsLog>(carry.chunks)));
  }
}

template <bool kIsLog>
void finish(const Tile& tile, const Operand* operands, const Params& params) {
  for (size_t row = 0; row < tile.rows; ++row) {
    auto* y = operands[0].row<float>(row);
    const auto* x = operands[1].row<float>(row);
    const Exponent exponent = {*operands[2].row<float>(row), params.softmax.multiplier};
    const float divisor = *operands[3].row<float>(row);
    for_each_step<float>(tile.columns, [&](auto step) LW_INLINE_LAMBDA {
      const auto exponents = exponent(load(x, step));
      store(y, kIsLog ? exponents - divisor : exp_of_negative(exponents) * divisor, step);
    });
  }
}

template <bool kIsLog>
constexpr Reduction kDivisor = {find_divisor<kIsLog>, nullptr, nullptr, sizeof(SumCarry), false};

constexpr SoftmaxKernels make_table() {
  return {{whole_rows<false>, whole_rows<true>},
          {find_center, nullptr, nullptr, sizeof(float), false},
          {kDivisor<false>, kDivisor<true>},
          {finish<false>, finish<true>}};
}

}  // namespace

template <>
const SoftmaxKernels& kernels() {
  static constexpr SoftmaxKernels kTable = keeps(OperatorName::softmax) ? make_table() : SoftmaxKernels{};
  return kTable;
}

}  // namespace lanewise::LW_ISA
