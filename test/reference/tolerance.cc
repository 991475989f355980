#include "test/reference/tolerance.h"

#include <algorithm>
#include <cmath>

namespace lanewise::test {
namespace {

bool below_normal(lw_datatype type, double value) { return std::fabs(value) < ulp(type, 0) / ulp(type, 1); }

Verdict judge_against(double exact, const Tolerance& tolerance, lw_datatype type, double input, double output) {
  if (std::isnan(exact) || std::isnan(output)) {
    return std::isnan(exact) && std::isnan(output) ? Verdict{Fault::kNone, 0}
                                                   : Verdict{Fault::kSpecialValue, kInfinity};
  }
  if (output == 0) {
    if (input < kTailStart && std::fabs(exact) < tolerance.tail) return {Fault::kNone, 0};
    const double least_allowed = std::max(std::fabs(exact) - tolerance.ulps * ulp(type, exact), 0.0);
    if (tolerance.subnormals_may_be_zero && below_normal(type, least_allowed)) return {Fault::kNone, 0};
  }
  const double spacing = ulp(type, exact);
  const double error = ulp_error(type, output, exact) * spacing / std::max(spacing, tolerance.smallest_ulp());

  if (output < tolerance.min || output > tolerance.max) return {Fault::kRange, error};
  if (std::signbit(output) != std::signbit(exact) && (output != 0 || !tolerance.zero_has_either_sign)) {
    return {Fault::kSign, error};
  }
  const bool is_flat = std::fabs(input) < tolerance.flat_below && 1 - std::fabs(exact) <= ulp(type, 0.5) / 4;
  const bool is_exact_point = tolerance.is_exact_at(input) && exact == round_to(type, exact);
  if ((is_flat && std::fabs(output) != 1) || (is_exact_point && output != exact)) return {Fault::kSpecialValue, error};
  if (tolerance.correctly_rounded() || std::isinf(input)) {
    if (output == round_to(type, round_to(lw_f32, exact))) return {Fault::kNone, error};
    return {std::isinf(input) ? Fault::kSpecialValue : Fault::kBound, error};
  }
  return {error <= tolerance.ulps ? Fault::kNone : Fault::kBound, error};
}

}  // namespace

const char* describe(Fault fault) {
  static constexpr const char* kNames[] = {"correct", "wrong special value", "out of range", "wrong sign",
                                           "past the bound"};
  return kNames[static_cast<int>(fault)];
}

Verdict judge(const RealFunction& function, const Tolerance& tolerance, lw_datatype type, double input, double output) {
  const Verdict verdict = judge_against(function(input), tolerance, type, input, output);
  if (!tolerance.subnormals_may_be_zero || !below_normal(type, input)) return verdict;
  const double zero = std::copysign(0.0, input);
  const Verdict flushed = judge_against(function(zero), tolerance, type, zero, output);
  return flushed.fault == Fault::kNone && (verdict.fault != Fault::kNone || flushed.error < verdict.error) ? flushed
                                                                                                           : verdict;
}

}  // namespace lanewise::test
