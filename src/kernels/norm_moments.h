// From the sums over a row to the statistics of a norm, for any finite row.
//
// A pass sums d = x * prescale - center, and d^2, in F32 lanes. The variance is then E[d^2] - E[d]^2, which is accurate
// only if the squares stay within F32's range and the center is near the mean. The first pass has prescale 1 and center
// 0, which suits nearly every row. The sums tell when it did not, and the row is then measured again.
#pragma once

#include <cfloat>

#include "src/kernels/tables.h"
#include "src/simd/target.h"

namespace lanewise::LW_ISA {

struct Moments {
  float prescale = 1, center = 0;
  double sum = 0, sum_of_squares = 0;  // RMS norm leaves `sum` at 0.
  int passes = 1;

  // Whether the sums can be used. `share` is 1 / the row's length.
  LW_INLINE bool are_accurate(double share, float epsilon) const {
    return !overflowed() && !underflowed(share, epsilon) && !is_off_center(share);
  }

  // If another pass would be more accurate, prepares for it and returns true.
  LW_INLINE bool prepare_another_pass(double share, float epsilon) {
    constexpr int kMostPasses = 6;  // One for the scale, and each other gains the center some 20 bits.
    // The largest float shrinks to 2^58, whose squares a lane can sum. The least grows to 2^-59, with a normal square.
    constexpr float kShrink = 0x1p-70f, kGrow = 0x1p90f;
    Moments next = {prescale, center, 0, 0, passes + 1};
    if (prescale == 1 && (overflowed() || underflowed(share, epsilon))) {
      next.prescale = overflowed() ? kShrink : kGrow;
      next.center *= next.prescale;
    } else if (!overflowed() && is_off_center(share)) {
      next.center = static_cast<float>(center + sum * share);
    }
    if (passes == kMostPasses || (next.prescale == prescale && next.center == center)) return false;
    *this = next;
    return true;
  }

  LW_INLINE void write_statistics(const Operand* results, size_t row, double share, float epsilon,
                                  bool writes_all) const {
    const auto write = [&](NormStatistic which, double value)
                           LW_INLINE_LAMBDA { *results[which].row<float>(row) = static_cast<float>(value); };
    const double residual = sum * share;
    const double variance = larger(sum_of_squares * share - residual * residual, 0.0);
    const double inverse_deviation = 1 / __builtin_sqrt(variance + double{epsilon} * prescale * prescale);
    // Only a shrunken row with no variance gets a finite scale beyond F32, and it must still give zeros.
    const bool is_too_large = inverse_deviation > FLT_MAX && epsilon > 0;
    const float scale = is_too_large ? FLT_MAX : static_cast<float>(inverse_deviation);
    write(kPrescale, prescale);
    write(kOffset, -center);
    write(kScale, scale);
    write(kShift, -static_cast<float>(residual) * scale);
    if (!writes_all) return;
    write(kMean, (center + residual) / prescale);
    write(kInverseDeviation, inverse_deviation * prescale);
  }

 private:
  // Also true of a row that is not finite, which a second pass then leaves as it is.
  LW_INLINE bool overflowed() const { return !(sum_of_squares < kInfinity); }

  // Around a center of 2^-20 or more, floats lie too far apart for the square of a deviation to underflow. Squares that
  // epsilon dwarfs are no loss, but the mean of a tiny row must still be found, unless its results will be tiny too.
  LW_INLINE bool underflowed(double share, float epsilon) const {
    if (likely(sum_of_squares * share >= 0x1p-100) || __builtin_fabsf(center) >= 0x1p-20f) return false;
    return epsilon < (sum == 0 ? 0x1p-70f : 0x1p20f);
  }

  // Whether E[d]^2 would cancel more than an eighth of E[d^2].
  LW_INLINE bool is_off_center(double share) const { return 8 * sum * sum * share > sum_of_squares; }
};

}  // namespace lanewise::LW_ISA
