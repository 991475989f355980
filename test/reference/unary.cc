#include "test/reference/unary.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <stdexcept>
#include <string>

#include "test/reference/fma.h"
#include "test/reference/kinds.h"

#ifdef __MINGW32__
#include <quadmath.h>
#endif

namespace lanewise::test {
namespace {

using Params = const lw_unary_params&;

// x * gate, where the gate closes faster than x grows.
double gated(double x, double gate) { return gate == 0 ? std::copysign(0.0, x) : x * gate; }

// Each formula avoids cancellation, so that it keeps its relative accuracy in the tails.
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
#ifdef __MINGW32__  // Its sin and cos are the x87 unit's, which knows too few digits of pi for large angles.
double sine(double x) { return static_cast<double>(sinq(x)); }
double cosine(double x) { return static_cast<double>(cosq(x)); }
#else
double sine(double x) { return std::sin(x); }
double cosine(double x) { return std::cos(x); }
#endif

double softplus(double x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::fabs(x))); }
double gelu(double x) { return gated(x, std::erfc(-x * M_SQRT1_2) / 2); }
double gelu_tanh(double x) { return gated(x, sigmoid(2 * std::sqrt(M_2_PI) * (x + 0.044715 * x * x * x))); }
double hardsigmoid(double x, Params p) {
  return clamp(exact_fma(p.hardsigmoid.alpha, static_cast<float>(x), p.hardsigmoid.beta), 0, 1);
}

bool sigmoid_is_subnormal(double x) { return x > -88 && x < -87; }

enum Trait : unsigned {
  kAnyZeroSign = 1,    // Where the result is zero.
  kDecayingTail = 2,   // A true result below 1e-35 there may be zero.
  kAbsoluteBound = 4,  // Or within 2.5e-7.
  kUnitRange = 8,      // In [-1, 1]; the sign is checked anyway.
  kEstimable = 16,     // LW_FLAG_FAST_MATH may take it from the hardware's estimate.
  kFlatTails = 32,     // Exactly 1 or -1 far from zero.
  kFlatPeak = 64       // Exactly 1 near zero.
};

constexpr double kCorrectlyRounded = 0;

struct Definition {
  lw_unary_kind kind;
  double (*function)(double x, Params params);
  double f32_ulps;
  unsigned traits = 0;
  bool (*must_be_subnormal)(double x) = nullptr;
};

// clang-format off
constexpr Definition kDefinitions[] = {
    {lw_unary_convert, [](double x, Params) { return x; }, kCorrectlyRounded},
    {lw_unary_abs, [](double x, Params) { return std::fabs(x); }, kCorrectlyRounded},
    {lw_unary_negate, [](double x, Params) { return -x; }, kCorrectlyRounded},
    {lw_unary_sign, [](double x, Params) { return x > 0 ? 1 : x < 0 ? -1 : x; }, kCorrectlyRounded},
    {lw_unary_square, [](double x, Params) { return x * x; }, kCorrectlyRounded, 0,
     [](double x) { return x * x < FLT_MIN; }},
    {lw_unary_round, [](double x, Params) { return std::rint(x); }, kCorrectlyRounded},
    {lw_unary_ceil, [](double x, Params) { return std::ceil(x); }, kCorrectlyRounded},
    {lw_unary_floor, [](double x, Params) { return std::floor(x); }, kCorrectlyRounded},
    {lw_unary_trunc, [](double x, Params) { return std::trunc(x); }, kCorrectlyRounded},
    {lw_unary_clamp, [](double x, Params p) { return clamp(x, p.clamp.min, p.clamp.max); }, kCorrectlyRounded},
    {lw_unary_relu, [](double x, Params) { return maximum(x, 0); }, kCorrectlyRounded},
    {lw_unary_leaky_relu, [](double x, Params p) { return x < 0 ? gated(x, p.leaky_relu.negative_slope) : x; },
     kCorrectlyRounded, kAnyZeroSign},
    {lw_unary_hardsigmoid, hardsigmoid, kCorrectlyRounded},
    {lw_unary_hardswish, [](double x, Params) { return gated(x, clamp(x + 3, 0, 6) / 6); }, 4},
    {lw_unary_reciprocal, [](double x, Params) { return 1 / x; }, kCorrectlyRounded, kEstimable,
     [](double x) { return 1 / std::fabs(x) < FLT_MIN; }},
    {lw_unary_sqrt, [](double x, Params) { return x < 0 ? kNan : std::sqrt(x); }, kCorrectlyRounded, kEstimable},
    {lw_unary_rsqrt, [](double x, Params) { return 1 / std::sqrt(x); }, 2, kEstimable},
    {lw_unary_exp, [](double x, Params) { return std::exp(x); }, 2, kDecayingTail},
    {lw_unary_expm1, [](double x, Params) { return std::expm1(x); }, 4},
    {lw_unary_log, [](double x, Params) { return std::log(x); }, 2},
    {lw_unary_log1p, [](double x, Params) { return std::log1p(x); }, 4},
    {lw_unary_sin, [](double x, Params) { return sine(x); }, 4, kUnitRange},
    {lw_unary_cos, [](double x, Params) { return cosine(x); }, 4, kUnitRange | kFlatPeak},
    {lw_unary_erf, [](double x, Params) { return std::erf(x); }, 4, kUnitRange | kFlatTails},
    {lw_unary_sigmoid, [](double x, Params) { return sigmoid(x); }, 4, kUnitRange | kDecayingTail | kFlatTails,
     sigmoid_is_subnormal},
    {lw_unary_tanh, [](double x, Params) { return std::tanh(x); }, 4, kUnitRange | kFlatTails},
    {lw_unary_elu, [](double x, Params p) { return x < 0 ? p.elu.alpha * std::expm1(x) : x; }, 4},
    {lw_unary_gelu, [](double x, Params) { return gelu(x); }, 4, kAbsoluteBound},
    {lw_unary_gelu_tanh, [](double x, Params) { return gelu_tanh(x); }, 4, kAbsoluteBound,
     [](double x) { return x > -10.1 && x < -10; }},
    {lw_unary_silu, [](double x, Params) { return gated(x, sigmoid(x)); }, 4, kDecayingTail, sigmoid_is_subnormal},
    {lw_unary_softplus, [](double x, Params) { return softplus(x); }, 4, kDecayingTail,
     [](double x) { return std::fabs(x) > 86 && std::fabs(x) < 87.5; }},
    {lw_unary_mish, [](double x, Params) { return gated(x, std::tanh(softplus(x))); }, 6, kDecayingTail},
};
// clang-format on

const Definition& definition_of(lw_unary_kind kind) {
  for (const Definition& definition : kDefinitions) {
    if (definition.kind == kind) return definition;
  }
  throw std::invalid_argument("unary kind " + std::to_string(kind) + " has no reference in " __FILE__);
}

}  // namespace

std::vector<lw_unary_kind> unary_kinds() { return named_kinds(lw_unary_name); }

UnaryFunction::UnaryFunction(lw_unary_kind function_kind) : kind(function_kind) {
  if (kind == lw_unary_clamp) params = clamp_params(-1.3F, 2.7F);
  if (kind == lw_unary_leaky_relu) params = leaky_relu_params(0.01F);
  if (kind == lw_unary_hardsigmoid) params = hardsigmoid_params(1.0F / 6, 0.5F);
  if (kind == lw_unary_elu) params = elu_params(1);
}

RealFunction UnaryFunction::reference() const {
  return [function = definition_of(kind).function, p = params.value_or(lw_unary_params{})](double x) {
    return function(x, p);
  };
}

Tolerance UnaryFunction::tolerance(lw_datatype type, uint32_t flags) const {
  const Definition& definition = definition_of(kind);
  const auto has = [&](Trait trait) { return (definition.traits & trait) != 0; };
  const bool approximated = definition.f32_ulps != kCorrectlyRounded;

  Tolerance tolerance;
  if (approximated) tolerance.ulps = type == lw_f32 ? definition.f32_ulps : std::nextafter(1.0, 0.0);
  if (has(kAbsoluteBound)) tolerance.absolute = 2.5e-7;
  if (has(kDecayingTail)) tolerance.tail = 1e-35;
  if (has(kUnitRange)) {
    tolerance.min = -1;
    tolerance.max = 1;
  }
  if (kind == lw_unary_expm1) tolerance.min = -1;
  if (kind == lw_unary_elu && params->elu.alpha > 0) tolerance.min = round_to(type, -params->elu.alpha);
  tolerance.flat_below = has(kFlatTails) ? kInfinity : (has(kFlatPeak) ? 1 : 0);
  tolerance.zero_has_either_sign = has(kAnyZeroSign);
  if ((flags & LW_FLAG_FAST_MATH) != 0) {
    if (approximated || has(kEstimable)) tolerance.ulps = 6;
    if (has(kAbsoluteBound)) tolerance.absolute = 4 * ulp(type, 1);
    tolerance.is_exact_at_one = !has(kEstimable);
    tolerance.subnormals_may_be_zero = true;
  }
  return tolerance;
}

bool UnaryFunction::must_be_subnormal(double x) const {
  const auto holds = definition_of(kind).must_be_subnormal;
  return holds != nullptr && holds(x);
}

lw_unary_params clamp_params(float min, float max) { return {{min, max}}; }

lw_unary_params leaky_relu_params(float negative_slope) {
  lw_unary_params params{};
  params.leaky_relu = {negative_slope};
  return params;
}

lw_unary_params hardsigmoid_params(float alpha, float beta) {
  lw_unary_params params{};
  params.hardsigmoid = {alpha, beta};
  return params;
}

lw_unary_params elu_params(float alpha) {
  lw_unary_params params{};
  params.elu = {alpha};
  return params;
}

}  // namespace lanewise::test
