// What each unary kind computes, in double, and how closely docs/numerics.md says that it does.
#pragma once

#include <lanewise.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "test/reference/tolerance.h"

namespace lanewise::test {

// Every kind that the library names. The functions below throw for one that has no reference yet.
std::vector<lw_unary_kind> unary_kinds();

// A kind with its parameters.
struct UnaryFunction {
  // With typical parameters, if the kind takes any.
  explicit UnaryFunction(lw_unary_kind function_kind);
  UnaryFunction(lw_unary_kind function_kind, lw_unary_params function_params)
      : kind(function_kind), params(function_params) {}

  const char* name() const { return lw_unary_name(kind); }
  const lw_unary_params* params_or_null() const { return params ? &*params : nullptr; }

  RealFunction reference() const;
  // For F32, F16 or BF16 to the same type.
  Tolerance tolerance(lw_datatype type, uint32_t flags = 0) const;
  // Whether the F32 result at x, or the decaying tail within it, is itself subnormal.
  bool must_be_subnormal(double x) const;

  lw_unary_kind kind;
  std::optional<lw_unary_params> params;
};

// C++17 can initialise only a union's first member in place.
lw_unary_params clamp_params(float min, float max);
lw_unary_params leaky_relu_params(float negative_slope);
lw_unary_params hardsigmoid_params(float alpha, float beta);
lw_unary_params elu_params(float alpha);

}  // namespace lanewise::test
