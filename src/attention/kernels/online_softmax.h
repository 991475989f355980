// The arithmetic of the online softmax, which prefill and decode share. A row keeps the largest score so far, and the
// sums of its weights and of its weighted values, both relative to that score. A larger score shrinks the two sums.
#pragma once

#include <cfloat>

#include "src/attention/table.h"
#include "src/core/math/exp.h"
#include "src/core/math/log.h"
#include "src/core/math/tanh.h"
#include "src/core/simd/multipliers.h"

namespace lanewise::LW_ISA {

// e^x for x <= 0, and exactly 1 at 0. A weight below 2^-63 changes no sum, but its products could be subnormal, which
// some CPUs compute a hundred times slower. So such a weight is flushed to 0, with no extra instruction: the scale 2^n
// is built 2^64 times too small, so that its exponent field is 0 where x is clamped, and the polynomial's coefficients
// are 2^64 times too large.
template <class V>
LW_INLINE V weight_of(V x) {
  constexpr auto& kTwiceExp = Coefficients<Precision::kSingle>::kExp;
  constexpr float kBoost = 0x1p63f;
  x = in_step(at_least(x, -63 * kLn2));
  auto [n, scale] = nearest_octave<-64>(x, V(kLog2E));
  const V r = in_step(fma(n, -kLn2, x));
  V sum = kTwiceExp[5] * kBoost;
  repeat<5>([&](auto i) LW_INLINE_LAMBDA { sum = in_step(fma(sum, r, kTwiceExp[4 - i] * kBoost)); });
  return scale * sum;
}

// What is subtracted from a row's scores: their maximum, or 0 while all are -inf, as -inf - -inf is NaN.
template <class V>
LW_INLINE V center_for(V maximum) {
  return select(maximum != -kInfinity, maximum, 0);
}

// Caps `count` scores, a multiple of a register's.
[[gnu::noinline]] inline void cap_scores(float* scores, size_t count, float softcap) {
  for_each_step<float, kIsVector ? 2 : 1>(count, [&](auto step) LW_INLINE_LAMBDA {
    if constexpr (kIsFull<decltype(step.count)>) {
      store(scores, Tanh<Precision::kSingle>()(load(scores, step) / softcap) * softcap, step);
    }
  });
}

// The fast path makes two assumptions, which the two flags below turn off. A row's own result shows whether one of them
// may have been wrong, and the row is then computed again with that flag. A level of care is a set of these flags. So a
// row's result does not depend on which rows were computed with it, or on which blocks they skipped.
struct Care {
  // Masks often spell "hidden" as -3.4e38, so the fast path takes any entry below -1e30 for -inf, and skips blocks of
  // them. That is wrong for a row whose every score is that low. With this flag, only -inf hides a key.
  static constexpr uint8_t kLiteralMask = 2;

  // The fast path multiplies a hidden key's value by a weight of 0, which gives NaN if that value is NaN or infinite.
  // With this flag, terms of weight 0 are left out.
  static constexpr uint8_t kGuardedValues = 1;

  static constexpr uint8_t kLevels = 4;

  LW_INLINE bool guards_values() const { return (level & kGuardedValues) != 0; }

  // The level at which to compute a row again, or this one if its result stands.
  LW_INLINE uint8_t level_for(const Problem& problem, float maximum, float sum, bool has_nan) const {
    if (sum != sum) return level;  // A NaN score makes the row NaN at any level.
    const bool has_added_mask = problem.mask.data != nullptr && problem.mask.type != lw_bool;
    if (has_added_mask && (level & kLiteralMask) == 0 && maximum <= -1e20f) return kLiteralMask;
    return has_nan ? level | kGuardedValues : level;
  }

  uint8_t level;
};

// What the entries of a mask mean, once they are F32. Those of a bool mask are then 0 and 1.
struct MaskRule {
  LW_INLINE MaskRule(const Problem& problem, Care care)
      : hidden_below(problem.mask.type == lw_bool ? 1 : ((care.level & Care::kLiteralMask) != 0 ? -FLT_MAX : -1e30f)),
        neutral(problem.mask.type == lw_bool ? 1 : 0) {}

  template <class V>
  LW_INLINE V apply(V scores, V entries) const {
    return select(entries < hidden_below, -kInfinity, scores + (entries - neutral));
  }

  float hidden_below, neutral;
};

// The keys of a block, counted from its first, that some rows of a mask leave visible.
struct MaskedBlock {
  KeyRange visible;
  bool changes_scores;  // Among those keys.
};

class MaskSurvey {
 public:
  LW_INLINE MaskSurvey(MaskRule rule, size_t keys) : rule_(rule), keys_(keys) {
    for (size_t i = 0; i < kKeyBlock; i += kLanes<float>) {
      store(is_visible_ + i, I32<1>(0), Step<1>{});
      store(changes_ + i, I32<1>(0), Step<1>{});
    }
  }

  [[gnu::noinline]] void add(const Operand& entries, size_t rows) {
    const MaskRule rule = rule_;
    for_each_step<float>(keys_, [&](auto step) LW_INLINE_LAMBDA {
      const Step<decltype(step)::kRegisters> whole = {step.index, {}};
      auto is_visible = load(is_visible_, whole), changes = load(changes_, whole);
      for (size_t row = 0; row < rows; ++row) {
        const auto x = load(entries.row<float>(row), step);
        is_visible = is_visible | bits_of(select(x < rule.hidden_below, 0, 1));
        changes = changes | (bits_of(x) ^ bit_cast<int32_t>(rule.neutral));
      }
      store(is_visible_, is_visible, whole);
      store(changes_, changes, whole);
    });
  }

  LW_INLINE MaskedBlock result() const {
    KeyRange visible = {0, keys_};
    if (keys_ == kKeyBlock && !has_any(is_visible_)) return {{0, 0}, false};
    while (visible.end != 0 && is_visible_[visible.end - 1] == 0) --visible.end;
    while (visible.begin < visible.end && is_visible_[visible.begin] == 0) ++visible.begin;
    if (visible.size() == kKeyBlock) return {visible, has_any(changes_)};
    int32_t changes = 0;
    for (size_t key = visible.begin; key < visible.end; ++key) changes |= changes_[key] & INT32_MAX;
    return {visible, changes != 0};
  }

 private:
  // Whether any of a block's flags is set. The sign bit is ignored, since some exporters compute a mask's zeros as 0 *
  // -3.4e38, which is -0, and changes no score.
  LW_INLINE static bool has_any(const int32_t* flags) {
    I32<1> all = 0;
    for (size_t i = 0; i < kKeyBlock; i += kLanes<float>) all = all | load(flags + i, Step<1>{});
    return (fold(all, [](auto a, auto b) LW_INLINE_LAMBDA { return a | b; }) & INT32_MAX) != 0;
  }

  MaskRule rule_;
  size_t keys_;
  alignas(kCacheLine) int32_t is_visible_[kKeyBlock], changes_[kKeyBlock];
};

// The bits of the largest magnitude so far. A NaN's are larger than any number's, so it stays.
LW_INLINE I32<1> maximum_magnitude(I32<1> so_far, F32<1> x) { return maximum(so_far, bits_of(abs(x))); }

// Adding 0 turns -0 into +0. The sign of a zero could otherwise depend on which blocks were skipped.
LW_INLINE F32<1> normalized(F32<1> sum, F32<1> factor) { return fma(sum, factor, 0); }

// Brings in the rows' sinks, if the problem has any. Returns the factor of each row's weighted values.
LW_INLINE F32<1> finish_rows(const Problem& problem, F32<1> maximum, F32<1> sum, F32<1> sink, F32<1>* log_sum) {
  F32<1> shrink = 1, center = center_for(maximum);
  if (problem.sinks != nullptr) {
    center = center_for(at_least(maximum, sink));
    shrink = weight_of(maximum - center);
    sum = fma(sum, shrink, weight_of(sink - center));
  }
  if (problem.log_sums != nullptr) *log_sum = center + Log<Precision::kSingle>()(sum);
  return select(sum != 0, shrink / sum, problem.zeroes_masked_rows ? 0 : __builtin_nanf(""));
}

}  // namespace lanewise::LW_ISA
