// The arithmetic that every form of softmax shares.
#pragma once

#include "src/core/loops/sum.h"
#include "src/core/math/exp.h"
#include "src/core/math/log1p.h"

namespace lanewise::LW_ISA {

struct Greater {
  template <class V>
  LW_INLINE V operator()(V a, V b) const {
    return at_least(a, b);
  }
};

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
  return largest_of(narrow);
}

// Subtracting a fully masked row's maximum gives NaN. Subtracting 0 gives exponentials of 0.
LW_INLINE F32<1> center_for(F32<1> maxima, bool zeroes_masked_rows) {
  maxima = maxima + 0;  // This settles the sign of a zero.
  return zeroes_masked_rows ? select(maxima != -kInfinity, maxima, 0) : maxima;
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

// What the last pass multiplies by, from the sum; or for a logarithm subtracts, from what the sum has above 1.
template <bool kIsLog>
LW_INLINE F32<1> divisor_for(F32<1> sums) {
  return kIsLog ? Log1p<Precision::kSingle>()(sums) : 1 / sums;
}

// The maximum alone gives 1, so only a fully masked row sums to less.
template <bool kIsLog>
LW_INLINE float divisor_of(double sum) {
  return first_of(divisor_for<kIsLog>(static_cast<float>(larger(sum, 1.0) - (kIsLog ? 1 : 0))));
}

// The sum of a row's chunks, part by part, as threads that shared the row would find it.
class Total {
 public:
  LW_INLINE void add(double chunk, size_t row_length) {
    part_ += chunk;
    if (unlikely(row_length > kShortestPart) && ++chunks_ * kSumChunk == part_length(row_length)) {
      parts_ += part_;
      part_ = 0, chunks_ = 0;
    }
  }
  LW_INLINE double value() const { return parts_ + part_; }

 private:
  double parts_ = 0, part_ = 0;
  size_t chunks_ = 0;
};

}  // namespace lanewise::LW_ISA
