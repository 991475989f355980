// From the sums over a row to the statistics of a norm, for any finite row.
//
// A pass sums d = x * prescale - center, and d^2, in F32 lanes. The variance is then E[d^2] - E[d]^2, which is accurate
// only if the squares stay within F32's range and the center is near the mean. The first pass has prescale 1 and center
// 0, which suits nearly every row. The sums tell when it did not, and the row is then measured again.
#pragma once

#include <cfloat>

#include "src/core/loops/sum.h"
#include "src/core/simd/access.h"
#include "src/norm/table.h"

namespace lanewise::LW_ISA {

struct Moments {
  float prescale = 1, center = 0;
  double sum = 0, sum_of_squares = 0;  // RMS norm leaves `sum` at 0.
  int passes = 1;

  static constexpr double kLeastMeanSquare = 0x1p-100;  // From here up, no square that matters has underflowed.

  // Whether E[d]^2 would cancel more than an eighth of E[d^2]. It takes numbers or vectors.
  template <class V>
  LW_INLINE static auto is_off_center(V sums, V squares, double share) {
    return 8 * sums * sums * share > squares;
  }

  // Whether the sums can be used. `share` is 1 / the row's length.
  LW_INLINE bool are_accurate(double share, float epsilon) const {
    return !overflowed() && !underflowed(share, epsilon) && !is_off_center(sum, sum_of_squares, share);
  }

  // If another pass would be more accurate, prepares for it and returns true.
  LW_INLINE bool prepare_another_pass(double share, float epsilon) {
    constexpr int kMostPasses = 6;  // One fixes the prescale; each other refines the center by some 20 bits.
    // The largest float shrinks to 2^58, whose squares a lane can sum. The least grows to 2^-59, with a normal square.
    constexpr float kShrink = 0x1p-70f, kGrow = 0x1p90f;
    Moments next = {prescale, center, 0, 0, passes + 1};
    if (prescale == 1 && (overflowed() || underflowed(share, epsilon))) {
      next.prescale = overflowed() ? kShrink : kGrow;
      next.center *= next.prescale;
    } else if (!overflowed() && is_off_center(sum, sum_of_squares, share)) {
      next.center = static_cast<float>(center + sum * share);
    }
    if (passes == kMostPasses || (next.prescale == prescale && next.center == center)) return false;
    *this = next;
    return true;
  }

 private:
  // Also true of a row that is not finite, which a second pass then leaves as it is.
  LW_INLINE bool overflowed() const { return !(sum_of_squares < kInfinity); }

  // Whether squares have underflowed, and that matters. Near a center of 2^-20 or more, floats lie too far apart for
  // the square of a deviation to underflow. Squares far below epsilon do not affect the variance. But they also tell
  // whether the center is near the mean, so a row with a nonzero sum is scaled up all the same, unless epsilon is so
  // large that its results are tiny too.
  LW_INLINE bool underflowed(double share, float epsilon) const {
    if (likely(sum_of_squares * share >= kLeastMeanSquare) || __builtin_fabsf(center) >= 0x1p-20f) return false;
    return epsilon < (sum == 0 ? 0x1p-70f : 0x1p20f);
  }
};

// What the first pass gives for each row. The last pass computes fma(x * prescale + offset, scale, shift).
enum Statistic : size_t { kPrescale, kOffset, kScale, kShift, kMean, kInverseDeviation, kStatistics };
inline constexpr size_t kScalingStatistics = kShift + 1;

// One pass's sums, for a row in each lane.
struct Sums {
  F32<1> values, squares;
};

// The moments of a few rows side by side, so that their roots and quotients take one vector.
class MomentsOfRows {
 public:
  LW_INLINE void set(size_t row, const Moments& moments) {
    prescales_[row] = moments.prescale, centers_[row] = moments.center;
    sums_[row] = moments.sum, squares_[row] = moments.sum_of_squares;
  }

  // Measures a register's worth of rows of at most one block, together. sum_rows(their centers) gives the Sums of their
  // deviations. A short row's mean is often far from 0 beside its spread, so this takes the second pass that Moments
  // would. Returns false if some row may need more, and all must then be measured one by one.
  template <bool kIsLayer, class SumRows>
  LW_INLINE bool measure_together(size_t first, double share, SumRows sum_rows) {
    const Step<1> rows = {first, {}};
    store(prescales_, F32<1>(1), rows);
    store(centers_, F32<1>(0), rows);
    for (int pass = 0; pass < 2; ++pass) {
      Sums found = sum_rows(centers_ + first);  // Not const, or g++ 12 would keep these in memory.
      if constexpr (!kIsLayer) found.values = 0;
      auto sums = to_double(found.values), squares = to_double(found.squares);
      if (any(is_nan(squares) | (squares >= kInfinity) | (squares * share < Moments::kLeastMeanSquare))) return false;
      store(sums_, sums, Step<decltype(sums)::kRegisters>{first, {}});
      store(squares_, squares, Step<decltype(sums)::kRegisters>{first, {}});
      auto is_off_center = Moments::is_off_center(sums, squares, share);
      if (!kIsLayer || !any(is_off_center)) return true;
      store(centers_, to_float(select(is_off_center, sums * share, 0)), rows);
    }
    return false;
  }

  // Writes rows [first, first + count) of the results, each of which is contiguous from row to row.
  LW_INLINE void write_statistics(const Operand* results, size_t first, size_t count, double share,
                                  NormParams params) const {
    const float epsilon = params.epsilon;
    const auto to = [&](Statistic which) LW_INLINE_LAMBDA { return results[which].row<float>(first); };
    float residuals[kMostBandRows], scales[kMostBandRows];
    for_each_step<double, 1>(count, [&](auto step) LW_INLINE_LAMBDA {
      const auto prescale = load_as_double(prescales_, step), residual = load(sums_, step) * share;
      const auto variance = at_least(load(squares_, step) * share - residual * residual, 0);
      const auto inverse_deviation = 1 / sqrt(variance + prescale * prescale * epsilon);
      store_as_float(residuals, residual, step);
      // A row that was scaled down and has no variance gets 1 / (prescale * sqrt(epsilon)), which may overflow F32. Its
      // results must be 0, and 0 * inf is NaN, so the scale is capped.
      store_as_float(scales, at_most(inverse_deviation, epsilon > 0 ? FLT_MAX : kInfinity), step);
      if (params.uses_mean) store_as_float(to(kMean), (load_as_double(centers_, step) + residual) / prescale, step);
      if (params.uses_inverse_deviation) store_as_float(to(kInverseDeviation), inverse_deviation * prescale, step);
    });
    size_t i = 0;
    for (; kIsVector && i + kLanes<float> <= count; i += kLanes<float>) {
      const Step<1> step = {i, {}};
      const F32<1> scale = load(scales, step);
      store(to(kPrescale), load(prescales_, step), step), store(to(kOffset), -load(centers_, step), step);
      store(to(kScale), scale, step), store(to(kShift), -load(residuals, step) * scale, step);
    }
    LW_KEEP_LOOP
    for (; i < count; ++i) {
      to(kPrescale)[i] = prescales_[i], to(kOffset)[i] = -centers_[i];
      to(kScale)[i] = scales[i], to(kShift)[i] = -residuals[i] * scales[i];
    }
  }

 private:
  float prescales_[kMostBandRows], centers_[kMostBandRows];
  double sums_[kMostBandRows], squares_[kMostBandRows];
};

}  // namespace lanewise::LW_ISA
