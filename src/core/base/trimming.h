// What a trimmed build keeps. LANEWISE_ONLY_OPERATORS and LANEWISE_ONLY_TYPES are lists of the names below, so the
// compiler points out a misspelt one. The tables of kernels leave the rest null, and create refuses it.
#pragma once

#include "src/binary/kinds.h"
#include "src/core/base/datatype.h"
#include "src/unary/kinds.h"

namespace lanewise {

// The kinds of each family are in the order of its enum in lanewise.h.
namespace operator_names {

#define LW_NAME(name, ...) name,
// clang-format off
enum Name {
  LW_UNARY_KINDS(LW_NAME)
  LW_BINARY_KINDS(LW_NAME)
  sum, mean, min, max, any, all, argmin, argmax,
  layer_norm, rms_norm,
  softmax, select, quantize, dequantize, dynamic_quantize, compare, fused
};
// clang-format on
#undef LW_NAME

constexpr bool is_listed([[maybe_unused]] Name name) {
#ifdef LANEWISE_ONLY_OPERATORS
  constexpr Name kListed[] = {LANEWISE_ONLY_OPERATORS};
  bool found = false;
  for (const Name listed : kListed) found |= listed == name;
  return found;
#else
  return true;
#endif
}

constexpr bool is_listed(Name first, int kind) { return is_listed(static_cast<Name>(first + kind)); }

}  // namespace operator_names

using OperatorName = operator_names::Name;

template <class... Others>
constexpr bool keeps(OperatorName name, Others... others) {
  return (operator_names::is_listed(name) || ... || keeps(others));
}
constexpr bool keeps(lw_unary_kind kind) { return is_listed(OperatorName::convert, kind); }
constexpr bool keeps(lw_binary_kind kind) { return is_listed(OperatorName::add, kind); }
constexpr bool keeps(lw_reduce_kind kind) { return is_listed(OperatorName::sum, kind); }
constexpr bool keeps(lw_norm_kind kind) { return is_listed(OperatorName::layer_norm, kind); }

// Whether the kind's kernel is built, for itself or because another operator is computed with it.
constexpr bool needs_kernel(lw_unary_kind kind) {
  switch (kind) {
    case lw_unary_convert:
    case lw_unary_square:
      return keeps(kind) || keeps(OperatorName::fused);
    case lw_unary_relu:
      return keeps(kind) || keeps(lw_unary_leaky_relu);
    default:
      return keeps(kind);
  }
}

// The types that operators accept. F32 is always one, as nearly everything is computed in it.
#ifdef LANEWISE_ONLY_TYPES
inline constexpr TypeSet kKeptTypes(LANEWISE_ONLY_TYPES, lw_f32, lw_datatype_undefined,
                                    keeps(OperatorName::select) ? lw_bool : lw_f32);
constexpr bool keeps(lw_datatype type) { return kKeptTypes.has(type); }
#else
inline constexpr TypeSet kKeptTypes = kUnpackedReals | kComplexes | kNibbles | TypeSet(lw_datatype_undefined);
constexpr bool keeps(lw_datatype) { return true; }
#endif

// The types that have casts, which include those on the way between kept ones. Routes that leave the floats and codes
// pass through many, and telling which would save too little to be worth it.
constexpr TypeSet types_with_casts() {
  using Name = OperatorName;
  TypeSet types = kKeptTypes;
  if (types.has(lw_qs8) || types.has(lw_s4)) types = types | TypeSet(lw_s8);
  if (types.has(lw_qu8) || types.has(lw_u4)) types = types | TypeSet(lw_u8);
  const bool leaves_the_floats = kKeptTypes.meets(kIntegers | kNibbles | kComplexes | TypeSet(lw_bool, lw_f64)) ||
                                 keeps(Name::quantize, Name::dequantize, Name::dynamic_quantize, Name::fused);
  if (leaves_the_floats) types = types | kArithmeticIntegers | TypeSet(lw_bool, lw_f64);
  return types.meets(kComplexes) ? types | kComplexes : types;
}
inline constexpr TypeSet kCastableTypes = types_with_casts();

// The types that binary kernels compute in: the kept ones, and those to which two of them promote.
inline constexpr TypeSet kComputedTypes =
    kKeptTypes | TypeSet(kKeptTypes.has(lw_s8) && kKeptTypes.has(lw_u8) ? lw_s16 : lw_f32,
                         kKeptTypes.has(lw_c64) && kKeptTypes.has(lw_f64) ? lw_c128 : lw_f32);

}  // namespace lanewise
