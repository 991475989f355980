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

// A row's center is what is subtracted before the exponential: its maximum. In a fully masked row that is -inf, and the
// differences are NaN. If such rows are to give zeros, their center is 0, so that every exponential is 0.
template <size_t N>
LW_INLINE F32<N> center_for(F32<N> maxima, bool zeroes_masked_rows) {
  maxima = maxima + 0;  // Turns -0 into +0, as the order of the comparisons decides which one is found.
  return zeroes_masked_rows ? select(maxima != -kInfinity, maxima, 0) : maxima;
}

// The center is a number, or a vector with one for each lane.
template <class Center>
struct ExponentAround {
  Center center;
  float multiplier;

  template <class V>
  LW_INLINE V operator()(V x) const {
    const bool is_scaled = bit_cast<uint32_t>(multiplier) != bit_cast<uint32_t>(1.0f);
    return is_scaled ? (x - center) * multiplier : x - center;
  }
};
using Exponent = ExponentAround<float>;

// e^x for x <= 0. The range reduction uses ln 2 as a single F32, and not the usual two. Subtracting the maximum has
// already rounded x, and the error that this adds is of the same order.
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

// The same for a step. The end of a row often leaves half of the registers empty, and those get zeros.
template <size_t N, class Count>
LW_INLINE F32<N> exp_of_negative(F32<N> x, [[maybe_unused]] Step<N, Count> step) {
  if constexpr (kIsVector && !kIsFull<Count> && N > 1) {
    if (step.count <= x.kSize / 2) {
      F32<N> powers = 0;
      set_slice<0>(powers, exp_of_negative(slice<0, N / 2>(x)));
      return powers;
    }
  }
  return exp_of_negative(x);
}

// Adds a step's exponentials to `sum`, and returns them. At the maximum, log-softmax is -log(1 + the other terms), and
// those could round away if they were added to 1. So there the maximum's own term is counted apart, in `ones`.
// Few steps of a long row have the maximum, so with kIsLong the others skip that. Its one partial step matters little.
template <bool kIsLog, bool kIsLong = false, class V, class Step>
LW_INLINE V add_exponentials(V exponents, Step step, RunningSum& sum, RunningSum& ones) {
  const V powers = kIsLong ? exp_of_negative(exponents) : exp_of_negative(exponents, step);
  constexpr bool kMaySkip = kIsLong && kIsVector && kIsFull<decltype(step.count)>;
  if (kIsLog && (!kMaySkip || unlikely(any(fold_registers(exponents, Greater()) >= 0)))) {
    const auto is_maximum = fill_unused(exponents, -1, step) >= 0;
    ones.add(select(is_maximum, 1, 0));
    sum.add(select(is_maximum, 0, fill_unused(powers, 0, step)));
  } else {
    sum.add(fill_unused(powers, 0, step));
  }
  return powers;
}

// For softmax, 1 / sum, which the last pass multiplies by. For log-softmax, log(sum), which the last pass subtracts.
// The maximum's own term is 1, so only a fully masked row has a smaller sum. Raising that to 1 avoids 1 / 0.
template <bool kIsLog, size_t N>
LW_INLINE auto divisor_for(Vec<double, N> sums) {
  sums = at_least(sums, 1);
  return kIsLog ? Log1p<Precision::kSingle>()(to_float(sums - 1)) : 1 / to_float(sums);
}

template <bool kIsLog>
LW_INLINE float divisor_of(double sum) {
  return first_of(divisor_for<kIsLog>(Vec<double, kIsVector ? 2 : 1>(sum)));
}

// Adds up the sums of a row's chunks (core/loops/sum.h). It keeps a subtotal for each part of the row, so that one
// thread adds in the same order as several would.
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
