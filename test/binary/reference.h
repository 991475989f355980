// What a binary operator computes, one element at a time.
#pragma once

#include <lanewise.h>

#include <optional>

#include "test/reference/cast.h"
#include "test/support/tensor.h"

namespace lanewise::test {

inline constexpr lw_datatype kBinaryTypes[] = {lw_s8,  lw_u8,  lw_s16, lw_s32,  lw_s64, lw_f16, lw_bf16,
                                               lw_f32, lw_f64, lw_c64, lw_c128, lw_qs8, lw_qu8};
inline constexpr lw_binary_kind kBinaryKinds[] = {
    lw_binary_add,     lw_binary_subtract, lw_binary_rsub,      lw_binary_multiply,           lw_binary_divide,
    lw_binary_minimum, lw_binary_maximum,  lw_binary_copysign,  lw_binary_squared_difference, lw_binary_prelu,
    lw_binary_swiglu,  lw_binary_geglu,    lw_binary_geglu_tanh};

constexpr lw_scalar integer_alpha(int64_t value) { return {lw_s64, 0, 0, value}; }
constexpr lw_scalar real_alpha(double value) { return {lw_f64, value, 0, 0}; }
constexpr lw_scalar complex_alpha(double real, double imaginary) { return {lw_c128, real, imaginary, 0}; }

struct Binary {
  lw_binary_kind kind;
  std::optional<lw_scalar> alpha = std::nullopt;
  std::optional<lw_range> range = std::nullopt;
};

inline bool takes_alpha(lw_binary_kind kind) { return kind <= lw_binary_rsub; }
inline bool is_gated(lw_binary_kind kind) { return kind >= lw_binary_swiglu; }

lw_datatype promote(lw_datatype a, lw_datatype b);
bool can_cast(lw_datatype from, lw_datatype to);
bool is_valid(const Binary& binary, lw_datatype a, lw_datatype b, lw_datatype output);

// Whether the result's bits are specified. Complex products and quotients are only accurate.
bool is_exact(const Binary& binary, lw_datatype promoted);

// The result in the promoted type's arithmetic. For a gated kind, `a` is the gate after its activation.
Number apply(const Binary& binary, lw_datatype promoted, const Number& a, const Number& b);

// Fills `output`. The gated kinds are specified as the F32 unary operator's result times b, so they call it.
void compute_reference(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& output);

}  // namespace lanewise::test
