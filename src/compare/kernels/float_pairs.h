// A comparison's sums in F32 lanes, for twice the speed of F64 ones. It gives up, and leaves the pairs to F64, where
// F32 could miss the report's accuracy or decide a match otherwise: for extreme values, errors as large as the values,
// and errors at the very edge of the tolerance.
#pragma once

#include "src/compare/table.h"
#include "src/core/loops/sum.h"

namespace lanewise::LW_ISA {

class FloatPairs {
 public:
  FloatPairs(size_t count, const float* golden, const float* actual, const MatchRule& rule)
      : count_(count), golden_(golden), actual_(actual), rule_(rule) {}

  // As CompareKernels::sum_f32, or false with `result` untouched.
  bool try_sum(PairSums& result) const {
    PairSums sums = {};
    find_sums(sums);
    if (!(sums.golden_squared + sums.actual_squared < kInfinity)) {
      result = sums;  // The caller looks for infinities and NaN, which would spoil F64 sums too.
      return true;
    }
    // The product comes from the three sums of squares, and would cancel if the errors outweighed the values.
    const double least_square = smaller(sums.golden_squared, sums.actual_squared);
    if (least_square < larger(sums.error_squared, kLeastSumOfSquares)) return false;

    const bool misses_a_zero = find_maxima(sums);
    if (!(sums.max_relative_error + sums.max_ulp_error < kInfinity)) return false;
    if (sums.max_error > 0 && sums.max_error < kLeastError) return false;

    // If a maximum is within its tolerance by more than F32's rounding errors, there are no mismatches to count.
    constexpr double kSurely = 1 - 0x1p-20;
    const bool all_match = sums.max_error <= rule_.absolute * kSurely || sums.max_ulp_error <= rule_.ulps * kSurely ||
                           (!misses_a_zero && sums.max_relative_error <= rule_.relative * kSurely);
    if (!all_match && !count_mismatches(sums)) return false;

    // The report names the pair with the largest error, so an error that may be the largest must be exact. It already
    // is if the relative error is below a half, since floats within a factor of two have an exact difference.
    if (sums.max_relative_error >= 0.5 && sums.max_error >= static_cast<float>(result.max_error)) {
      sums.max_error = exact_max_error();
    }
    result = sums;
    return true;
  }

 private:
  // Below these, squares that underflow F32 could be a noticeable part of their sum.
  static constexpr double kLeastSumOfSquares = 0x1p-80, kLeastError = 0x1p-50;

  // Calls visit(|golden|, the error, golden's power of two within the rule's limits).
  template <class Visit>
  LW_INLINE void for_each_pair(Visit visit) const {
    const auto least = bit_cast<int32_t>(static_cast<float>(rule_.least_power));
    const auto greatest = bit_cast<int32_t>(static_cast<float>(rule_.greatest_power));
    for_each_step<float, 1>(count_, [&](auto step) LW_INLINE_LAMBDA {
      const F32<1> golden = load(golden_, step);
      const I32<1> power = clamp(bits_of(golden) & bit_cast<int32_t>(kInfinity), least, greatest);
      visit(abs(golden), abs(load(actual_, step) - golden), as<float>(power));
    });
  }

  void find_sums(PairSums& sums) const {
    RunningSum errors, errors_squared, golden_squared, actual_squared;
    for_each_sum_step(
        count_,
        [&](auto step) LW_INLINE_LAMBDA {
          const auto golden = load(golden_, step), actual = load(actual_, step);
          errors.add(abs(actual - golden));
          errors_squared.add_squares(actual - golden);
          golden_squared.add_squares(golden);
          actual_squared.add_squares(actual);
        },
        errors, errors_squared, golden_squared, actual_squared);
    sums.error = errors.total(count_);
    sums.error_squared = errors_squared.total(count_);
    sums.golden_squared = golden_squared.total(count_);
    sums.actual_squared = actual_squared.total(count_);
    sums.product = (sums.golden_squared + sums.actual_squared - sums.error_squared) / 2;
  }

  // Returns whether a golden zero has an error, which no relative error shows.
  bool find_maxima(PairSums& sums) const {
    // Floats that are not negative have the order of their bits, and integer maxima leave the multipliers free.
    I32<1> error = 0, relative = 0, per_power = 0;
    F32<1> error_at_zero = 0;
    for_each_pair([&](F32<1> size, F32<1> distance, F32<1> power) LW_INLINE_LAMBDA {
      error = maximum(error, bits_of(distance));
      relative = maximum(relative, bits_of(select(size > 0, distance / size, 0)));
      per_power = maximum(per_power, bits_of(distance * as<float>(2 * bit_cast<int32_t>(1.0f) - bits_of(power))));
      error_at_zero = error_at_zero + select(size > 0, 0, distance);
    });
    sums.max_error = largest_of(as<float>(error));
    sums.max_relative_error = largest_of(as<float>(relative));
    sums.max_ulp_error = largest_of(as<float>(per_power)) / rule_.ulp_unit;
    return any(error_at_zero > 0);
  }

  // The tolerance is rounded here, so this counts twice: with it a few ULPs wider, and a few narrower. Returns whether
  // the two counts agree, and so are the true one.
  bool count_mismatches(PairSums& sums) const {
    constexpr int32_t kMargin = 8;
    const auto relative = static_cast<float>(rule_.relative), absolute = static_cast<float>(rule_.absolute);
    const auto per_power = static_cast<float>(rule_.ulps * rule_.ulp_unit);
    F32<1> sure = 0, possible = 0;
    for_each_pair([&](F32<1> size, F32<1> error, F32<1> power) LW_INLINE_LAMBDA {
      const I32<1> allowed = maximum(bits_of(fma(size, relative, absolute)), bits_of(power * per_power));
      sure = select(error > as<float>(allowed + kMargin), sure + 1, sure);
      possible = select(error > as<float>(maximum(allowed - kMargin, 0)), possible + 1, possible);
    });
    sums.mismatches = static_cast<size_t>(sum_of(sure));
    return sum_of(sure) == sum_of(possible);
  }

  double exact_max_error() const {
    Vec<double, 1> largest = 0;
    for_each_step<double, 1>(count_, [&](auto step) LW_INLINE_LAMBDA {
      largest = at_least(largest, abs(load_as_double(actual_, step) - load_as_double(golden_, step)));
    });
    return largest_of(largest);
  }

  size_t count_;
  const float *golden_, *actual_;
  const MatchRule& rule_;
};

}  // namespace lanewise::LW_ISA
