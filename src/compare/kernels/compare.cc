// The kernels of precision compare.
#include "src/compare/kernels/float_pairs.h"
#include "src/compare/table.h"
#include "src/core/simd/access.h"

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

// The sums in F64 lanes. Unused lanes load as a pair of zeros, which adds nothing.
//
// `power` is the power of two that sets a golden value's ULP (see MatchRule). Errors are measured per power, and
// turned into ULPs once, at the end.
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

    const Lanes power =
        at_most(at_least(as<double>(bits_of(golden) & bit_cast<int64_t>(double{kInfinity})), rule.least_power),
                rule.greatest_power);
    // Negating the exponent inverts a power of two, with no division.
    const Lanes per_power = error * as<double>(2 * bit_cast<int64_t>(1.0) - bits_of(power));
    max_per_power = at_least(max_per_power, per_power);
    const auto beyond = (per_power > allowed_per_power) & (error > size * rule.relative + rule.absolute);
    mismatches = select(beyond, mismatches + 1, mismatches);

    // error / size passes the running maximum only if error - maximum * size is positive, so the division is rare.
    // Zero counts as positive here, since a tiny difference underflows to it.
    if (unlikely(any((fma(-max_relative, size, error) >= 0) & (error > 0)))) {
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

void sum_f32_pairs(size_t count, const void* golden, const void* actual, const MatchRule& rule, PairSums& sums) {
  const FloatPairs pairs(count, static_cast<const float*>(golden), static_cast<const float*>(actual), rule);
  if (!rule.fits_f32 || !pairs.try_sum(sums)) sum_pairs<float>(count, golden, actual, rule, sums);
}

template <class T>
PairsAside set_aside(size_t count, const void* const from[2], double mask, void* const to[2]) {
  using V = Vec<T, 1>;
  const T *golden_in = static_cast<const T*>(from[0]), *actual_in = static_cast<const T*>(from[1]);
  T *golden_out = static_cast<T*>(to[0]), *actual_out = static_cast<T*>(to[1]);
  V golden_nonfinite = 0, actual_nonfinite = 0, broken = 0, masked = 0;
  for_each_step<T, 1>(count, [&](auto step) LW_INLINE_LAMBDA {
    const V golden = load(golden_in, step), actual = load(actual_in, step);
    const auto golden_is_finite = abs(golden) < kInfinity, actual_is_finite = abs(actual) < kInfinity;
    const auto is_finite = golden_is_finite & actual_is_finite, is_unequal = golden != actual;
    const auto is_unmasked = is_unequal | (golden != static_cast<T>(mask));
    const auto has_a_number = (abs(golden) >= 0) | (abs(actual) >= 0);  // NaN matches NaN.
    golden_nonfinite = golden_nonfinite + select(golden_is_finite, 0, 1);
    actual_nonfinite = actual_nonfinite + select(actual_is_finite, 0, 1);
    broken = broken + select(is_finite, 0, select(is_unequal & has_a_number, 1, 0));
    masked = masked + select(is_unmasked, 0, 1);
    store(golden_out, select(is_finite & is_unmasked, golden, 0), step);
    store(actual_out, select(is_finite & is_unmasked, actual, 0), step);
  });
  const auto total = [](V counts) LW_INLINE_LAMBDA { return static_cast<size_t>(sum_of(counts)); };
  return {total(golden_nonfinite), total(actual_nonfinite), total(broken), total(masked)};
}

bool differ(size_t bytes, const void* a, const void* b) {
  if constexpr (!kIsVector) return std::memcmp(a, b, bytes) != 0;
  Vec<uint8_t, kUnroll> seen = 0;
  for_each_step<uint8_t>(bytes, [&](auto step) LW_INLINE_LAMBDA {
    const auto difference = load(static_cast<const uint8_t*>(a), step) ^ load(static_cast<const uint8_t*>(b), step);
    repeat<difference.kRegisters>([&](auto i) LW_INLINE_LAMBDA { seen.regs[i] |= difference.regs[i]; });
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
          sum_pairs<float>,
          sum_pairs<double>,
          set_aside<float>,
          set_aside<double>,
          differ,
          {count_unequal<1>, count_unequal<2>, count_unequal<4>, count_unequal<8>, count_unequal<16>}};
}

}  // namespace

template <>
const CompareKernels& kernels() {
  static constexpr CompareKernels kTable = kCompare.is_kept ? make_table() : CompareKernels{};
  return kTable;
}

}  // namespace lanewise::LW_ISA
