// What a binary operator computes, one element at a time.
#pragma once

#include <lanewise.h>

#include <optional>

#include "test/reference/binary.h"
#include "test/reference/cast.h"
#include "test/reference/kinds.h"
#include "test/support/tensor.h"

namespace lanewise::test {

// The operand types that can also be the result of arithmetic, and then all of them.
inline constexpr lw_datatype kNumberTypes[] = {lw_s8,  lw_u8,  lw_s16, lw_s32,  lw_s64, lw_f16, lw_bf16,
                                               lw_f32, lw_f64, lw_c64, lw_c128, lw_qs8, lw_qu8};
inline constexpr lw_datatype kBinaryTypes[] = {lw_s8,  lw_u8,  lw_s16, lw_s32,  lw_s64, lw_f16, lw_bf16,
                                               lw_f32, lw_f64, lw_c64, lw_c128, lw_qs8, lw_qu8, lw_bool};

constexpr lw_scalar integer_alpha(int64_t value) { return {lw_s64, 0, 0, value}; }
constexpr lw_scalar real_alpha(double value) { return {lw_f64, value, 0, 0}; }
constexpr lw_scalar complex_alpha(double real, double imaginary) { return {lw_c128, real, imaginary, 0}; }

struct Binary {
  lw_binary_kind kind;
  std::optional<lw_scalar> alpha = std::nullopt;
  std::optional<lw_range> range = std::nullopt;
};

// The output that goes with a promoted type.
inline lw_datatype usual_output(lw_binary_kind kind, lw_datatype promoted) {
  return gives_bool(kind) ? lw_bool : promoted;
}

lw_datatype promote(lw_datatype a, lw_datatype b);
bool can_cast(lw_datatype from, lw_datatype to);
bool is_valid(const Binary& binary, lw_datatype a, lw_datatype b, lw_datatype output);

// Whether the result's bits are specified. Complex products and quotients are only accurate.
bool is_exact(const Binary& binary, lw_datatype promoted);

// The result in the promoted type's arithmetic, but not for pow. For a gated kind, `a` is the gate after its
// activation.
Number apply(const Binary& binary, lw_datatype promoted, const Number& a, const Number& b);

// Fills `output`. The gated kinds are specified as the F32 unary operator's result times b, so they call it.
// pow's F32 result is only bounded, so it is the library's for dense F32 operands, checked against that bound.
void compute_reference(const Binary& binary, const Tensor& a, const Tensor& b, const Tensor& output);

}  // namespace lanewise::test
