#include "tools/sweep/tally.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "test/reference/codec.h"

namespace lanewise::sweep {
namespace {

using test::bit_cast;

constexpr double kSmallestSubnormal = std::numeric_limits<float>::denorm_min();

// Passes a result only if, by its estimate, it is neither a violation nor the worst so far. In doubt it does not pass.
// Its tests are joined by & and |, because branches would keep the loops over them from being vectorised.
struct Screen {
  double ulps, smallest_ulp, zero_below, min, max;
  double flat_from;  // An estimate of this magnitude may stand for a result that must be exactly 1 or -1.

  bool small_error(double output, double estimate) const {
    // An estimate just above a power of two may stand for a true result below it, whose ULP is half as large.
    const auto binade = bit_cast<double>(bit_cast<uint64_t>(estimate * (1 - 0x1p-30)) & (uint64_t{0x7FF} << 52));
    const double error = std::fabs(std::min(std::max(output, -kOverflow), kOverflow) - estimate);
    const double allowed = ulps * std::max(binade * 0x1p-23, smallest_ulp);
    const bool may_be_zero = std::fabs(estimate) < zero_below;
    return (error <= allowed) | (may_be_zero & (output == 0));
  }

  template <bool kCorrectlyRounded>
  bool keeps_contract(double output, double estimate) const {
    const bool small = small_error(output, estimate);
    const bool nan = std::isnan(output);
    const bool nan_expected = std::isnan(estimate);
    const bool rounded = bit_cast<uint64_t>(output) == bit_cast<uint64_t>(double{static_cast<float>(estimate)});
    const bool same_sign = std::copysign(1.0, output) * estimate > kSmallestSubnormal;
    const bool same_zero = (output == 0) & (std::copysign(1.0, output) == std::copysign(1.0, estimate));
    const bool flat_if_due = (std::fabs(estimate) < flat_from) | (std::fabs(output) == 1);
    const bool in_range = (same_sign | same_zero) & (output >= min) & (output <= max) & flat_if_due;
    return (small & (kCorrectlyRounded ? rounded : in_range)) | (nan & nan_expected);
  }

  bool sets_no_record(double output, double estimate) const {
    const bool small = small_error(output, estimate);
    const bool either_nan = std::isunordered(output, estimate);
    return small | either_nan;
  }
};

using Marks = std::array<int32_t, kBlockSize>;

template <bool (Screen::*kPasses)(double, double) const>
[[gnu::always_inline]] inline bool mark_failing(Screen screen, const Block& block, const Floats& outputs,
                                                Marks& marks) {
  int32_t any = 0;
  for (size_t i = 0, count = block.count; i < count; i++) {
    marks[i] = (screen.*kPasses)(outputs[i], block.estimates[i]) ? 0 : 1;
    any |= marks[i];
  }
  return any != 0;
}

LANEWISE_VECTORISED bool mark_suspects(Screen screen, bool error_only, bool correctly_rounded, const Block& block,
                                       const Floats& outputs, Marks& marks) {
  if (error_only) return mark_failing<&Screen::sets_no_record>(screen, block, outputs, marks);
  if (correctly_rounded) return mark_failing<&Screen::keeps_contract<true>>(screen, block, outputs, marks);
  return mark_failing<&Screen::keeps_contract<false>>(screen, block, outputs, marks);
}

bool differ(float a, float b) {
  return bit_cast<uint32_t>(a) != bit_cast<uint32_t>(b) && !(std::isnan(a) && std::isnan(b));
}

LANEWISE_VECTORISED uint32_t count_differing(const Floats& a, const Floats& b, size_t count) {
  uint32_t total = 0;
  for (size_t i = 0; i < count; i++) total += differ(a[i], b[i]) ? 1 : 0;
  return total;
}

}  // namespace

void Tally::add(const Block& block, const Floats& outputs) {
  const bool error_only = scope_ == Scope::kErrorOnly;
  Screen screen{findings_.largest_error + kEstimateError,
                std::max(tolerance_.smallest_ulp(), kSmallestSubnormal),
                0,
                tolerance_.min,
                tolerance_.max,
                test::kInfinity};
  if (std::fabs(block.inputs[0]) < tolerance_.flat_below) screen.flat_from = 1 - (0.25 + kEstimateError) * 0x1p-24;
  if (!error_only && !tolerance_.correctly_rounded()) {
    screen.ulps = std::min(screen.ulps, tolerance_.ulps - kEstimateError);
  }
  if (tolerance_.subnormals_may_be_zero) screen.zero_below = std::numeric_limits<float>::min();
  if (block.inputs[0] < test::kTailStart) screen.zero_below = std::max(screen.zero_below, 0.999 * tolerance_.tail);

  Marks marks;
  const bool any = mark_suspects(screen, error_only, tolerance_.correctly_rounded(), block, outputs, marks);
  if (tolerance_.is_exact_at(block.inputs[0])) {
    marks[0] = 1;  // Such an input has a mantissa of zero, so it can only be the first of its block.
  } else if (!any) {
    return;
  }
  for (size_t i = 0; i < block.count; i++) {
    if (marks[i] == 0) continue;
    const test::Verdict verdict = test::judge(reference_, tolerance_, lw_f32, block.inputs[i], outputs[i]);
    if (verdict.fault != test::Fault::kNone && !error_only) {
      findings_.faults[static_cast<size_t>(verdict.fault)].add(block.inputs[i]);
    }
    if (verdict.error > findings_.largest_error && std::isfinite(verdict.error)) {
      findings_.largest_error = verdict.error;
      findings_.worst_input = block.inputs[i];
    }
  }
}

void count_differences(const Block& block, const Floats& a, const Floats& b, Occurrences& differences) {
  const uint32_t total = count_differing(a, b, block.count);
  if (total != 0 && differences.count == 0) {
    size_t i = 0;
    while (!differ(a[i], b[i])) i++;
    differences.first_input = block.inputs[i];
  }
  differences.count += total;
}

}  // namespace lanewise::sweep
