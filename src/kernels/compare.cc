// The kernels of precision compare.
#include "src/kernels/sum.h"
#include "src/kernels/tables.h"
#include "src/simd/access.h"

namespace lanewise::LW_ISA {
namespace {

// Eight lanes on every ISA, so that the sums have one order.
constexpr size_t kRegisters = 8 / kLanes<double>;
using Lanes = Vec<double, kRegisters>;

template <class T, class Step>
LW_INLINE Lanes load_lanes(const void* data, Step step) {
  if constexpr (std::is_same_v<T, float>) {
    return load_as_double(static_cast<const float*>(data), step);
  } else {
    return load(static_cast<const double*>(data), step);
  }
}

// Unused lanes load as a pair of zeros, which adds nothing.
template <class T>
void sum_pairs(size_t count, const void* golden_data, const void* actual_data, const MatchRule& match_rule,
               PairSums& sums) {
  const MatchRule rule = match_rule;
  const double allowed_per_power = rule.ulps * rule.ulp_unit;
  Lanes errors = 0, errors_squared = 0, golden_squared = 0, actual_squared = 0, products = 0, mismatches = 0;
  Lanes max_error = 0, max_per_power = 0, max_golden = 0, max_actual = 0, max_relative = sums.max_relative_error;
  for_each_step<double, kRegisters, kRegisters>(count, [&](auto step) LW_INLINE_LAMBDA {
    const Lanes golden = load_lanes<T>(golden_data, step);
    const Lanes actual = load_lanes<T>(actual_data, step);
    const Lanes error = abs(actual - golden);
    const Lanes size = abs(golden);
    errors = errors + error;
    errors_squared = fma(error, error, errors_squared);
    golden_squared = fma(golden, golden, golden_squared);
    actual_squared = fma(actual, actual, actual_squared);
    products = fma(golden, actual, products);
    max_error = at_least(max_error, error);
    if constexpr (std::is_same_v<T, double>) {
      max_golden = at_least(max_golden, size);
      max_actual = at_least(max_actual, abs(actual));
    }

    // Negating the exponent field inverts a power of two.
    const Lanes power =
        at_most(at_least(as<double>(bits_of(golden) & bit_cast<int64_t>(double{kInfinity})), rule.least_power),
                rule.greatest_power);
    const Lanes per_power = error * as<double>(2 * bit_cast<int64_t>(1.0) - bits_of(power));
    max_per_power = at_least(max_per_power, per_power);
    const auto beyond = (per_power > allowed_per_power) & (error > size * rule.relative + rule.absolute);
    mismatches = select(beyond, mismatches + 1, mismatches);

    // Divide only for a new record.
    if (unlikely(any(fma(-max_relative, size, error) > 0))) {
      max_relative = at_least(max_relative, select(size > 0, error / size, 0));
    }
  });
  sums = {sum_of(errors),
          sum_of(errors_squared),
          sum_of(golden_squared),
          sum_of(actual_squared),
          sum_of(products),
          largest_of(max_error),
          largest_of(max_relative),
          largest_of(max_per_power) / rule.ulp_unit,
          largest_of(max_golden),
          largest_of(max_actual),
          static_cast<size_t>(sum_of(mismatches))};
}

// The exact value of the largest error, which decides which element is the worst.
LW_INLINE double largest_error(size_t count, const float* golden, const float* actual) {
  Lanes largest = 0;
  for_each_step<double, kRegisters, kRegisters>(count, [&](auto step) LW_INLINE_LAMBDA {
    largest = at_least(largest, abs(load_as_double(actual, step) - load_as_double(golden, step)));
  });
  return largest_of(largest);
}

// sum_pairs in F32 lanes, for twice the speed. It gives up where they could miss the report's accuracy or decide a
// match otherwise: for extreme values, errors as large as the values, and errors at the very edge of the tolerance.
bool try_sum_pairs(size_t count, const float* golden, const float* actual, const MatchRule& rule, PairSums& sums) {
  RunningSum errors, errors_squared, golden_squared, actual_squared;
  for_each_sum_step(
      count,
      [&](auto step) LW_INLINE_LAMBDA {
        const auto g = load(golden, step), a = load(actual, step);
        errors.add(abs(a - g));
        errors_squared.add_squares(a - g);
        golden_squared.add_squares(g);
        actual_squared.add_squares(a);
      },
      errors, errors_squared, golden_squared, actual_squared);
  const double e2 = errors_squared.total(count), g2 = golden_squared.total(count), a2 = actual_squared.total(count);
  if (!(g2 + a2 < kInfinity && smaller(g2, a2) >= larger(e2, 0x1p-80))) return false;

  const auto relative = static_cast<float>(rule.relative), absolute = static_cast<float>(rule.absolute);
  const auto allowed_per_power = static_cast<float>(rule.ulps * rule.ulp_unit);
  const auto least_power = bit_cast<int32_t>(static_cast<float>(rule.least_power)),
             greatest_power = bit_cast<int32_t>(static_cast<float>(rule.greatest_power));
  // None of these is negative, so their bits are in order too, and integer maxima leave the multipliers free.
  I32<1> max_error = 0, max_relative = 0, max_per_power = 0;
  F32<1> sure_mismatches = 0, possible_mismatches = 0;
  for_each_step<float, 1>(count, [&](auto step) LW_INLINE_LAMBDA {
    const F32<1> size = abs(load(golden, step)), error = abs(load(actual, step) - load(golden, step));
    const I32<1> power = clamp(bits_of(size) & bit_cast<int32_t>(kInfinity), least_power, greatest_power);
    max_error = maximum(max_error, bits_of(error));
    max_relative = maximum(max_relative, bits_of(select(size > 0, error / size, 0)));
    max_per_power = maximum(max_per_power, bits_of(error * as<float>(2 * bit_cast<int32_t>(1.0f) - power)));
    const I32<1> allowed =
        maximum(bits_of(fma(size, relative, absolute)), bits_of(as<float>(power) * allowed_per_power));
    constexpr int32_t kMargin = 8;
    sure_mismatches = select(error > as<float>(allowed + kMargin), sure_mismatches + 1, sure_mismatches);
    possible_mismatches =
        select(error > as<float>(maximum(allowed - kMargin, 0)), possible_mismatches + 1, possible_mismatches);
  });
  const float error = largest_of(as<float>(max_error)), mismatches = sum_of(sure_mismatches);
  const double relative_error = largest_of(as<float>(max_relative)),
               ulp_error = largest_of(as<float>(max_per_power)) / rule.ulp_unit;
  if (mismatches != sum_of(possible_mismatches) || !(relative_error + ulp_error < kInfinity)) return false;
  if (error != 0 && error < 0x1p-50f) return false;

  // Floats within a factor of two of each other have an exact difference.
  const bool needs_exact_error = relative_error >= 0.5 && error >= static_cast<float>(sums.max_error);
  sums = {errors.total(count),
          e2,
          g2,
          a2,
          (g2 + a2 - e2) / 2,
          needs_exact_error ? largest_error(count, golden, actual) : error,
          relative_error,
          ulp_error,
          0,
          0,
          static_cast<size_t>(mismatches)};
  return true;
}

void sum_f32_pairs(size_t count, const void* golden, const void* actual, const MatchRule& rule, PairSums& sums) {
  if (rule.fits_f32 &&
      try_sum_pairs(count, static_cast<const float*>(golden), static_cast<const float*>(actual), rule, sums))
    return;
  sum_pairs<float>(count, golden, actual, rule, sums);
}

bool differ(size_t bytes, const void* a, const void* b) {
  if constexpr (!kIsVector) return std::memcmp(a, b, bytes) != 0;
  Vec<uint8_t, 1> seen = 0;
  for_each_step<uint8_t>(bytes, [&](auto step) LW_INLINE_LAMBDA {
    const auto difference = load(static_cast<const uint8_t*>(a), step) ^ load(static_cast<const uint8_t*>(b), step);
    repeat<difference.kRegisters>([&](auto i) LW_INLINE_LAMBDA { seen = seen | slice<i, 1>(difference); });
  });
  return largest_of(seen) != 0;
}

template <size_t kSize>
size_t count_unequal(size_t count, const void* a, const void* b) {
  size_t unequal = 0;
  for (size_t at = 0; at < count * kSize; at += kSize) {
    unequal +=
        std::memcmp(static_cast<const uint8_t*>(a) + at, static_cast<const uint8_t*>(b) + at, kSize) != 0 ? 1 : 0;
  }
  return unequal;
}

constexpr CompareKernels make_table() {
  return {sum_f32_pairs,
          sum_pairs<double>,
          differ,
          {count_unequal<1>, count_unequal<2>, count_unequal<4>, count_unequal<8>, count_unequal<16>}};
}

}  // namespace

template <>
const CompareKernels& kernels() {
  static constexpr CompareKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
