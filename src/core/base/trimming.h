// What a trimmed build keeps. LANEWISE_ONLY_OPERATORS and LANEWISE_ONLY_TYPES are lists of names, with commas between.
// The tables of kernels leave everything else null, and create refuses it.
#pragma once

#include <string_view>

#include "src/core/base/datatype.h"

#define LW_SPELL(...) #__VA_ARGS__
#define LW_EXPAND_AND_SPELL(...) LW_SPELL(__VA_ARGS__)

namespace lanewise {

// An operator as users name it, such as "gelu" or "softmax". Declare it constexpr, so that no run searches the list.
struct OperatorName {
  constexpr explicit OperatorName(const char* name) : text(name), is_kept(is_listed(name)) {}

  const char* text;
  bool is_kept;

 private:
  static constexpr bool is_listed([[maybe_unused]] std::string_view name) {
#ifdef LANEWISE_ONLY_OPERATORS
    for (std::string_view rest = LW_EXPAND_AND_SPELL(LANEWISE_ONLY_OPERATORS) ","; !rest.empty();) {
      if (rest.substr(0, rest.find(',')) == name) return true;
      rest.remove_prefix(rest.find(',') + 1);
    }
    return false;
#else
    return true;
#endif
  }
};

// Whether any of the operators is kept.
template <class... Names>
constexpr bool keeps_any(Names... names) {
  return (OperatorName(names).is_kept || ...);
}

// The types that operators accept. F32 is always one, as nearly everything is computed in it.
#ifdef LANEWISE_ONLY_TYPES
inline constexpr TypeSet kKeptTypes(LANEWISE_ONLY_TYPES, lw_f32, lw_datatype_undefined,
                                    keeps_any("select") ? lw_bool : lw_f32);
constexpr bool keeps(lw_datatype type) { return kKeptTypes.has(type); }
#else
inline constexpr TypeSet kKeptTypes = kUnpackedReals | kComplexes | kNibbles | TypeSet(lw_datatype_undefined);
constexpr bool keeps(lw_datatype) { return true; }
#endif

// The types that have casts, which include those on the way between kept ones. A cast to or from an
// integer may pass through several other types, and working out exactly which would save too little to be worth it.
constexpr TypeSet types_with_casts() {
  TypeSet types = kKeptTypes;
  if (types.has(lw_qs8) || types.has(lw_s4)) types = types | TypeSet(lw_s8);
  if (types.has(lw_qu8) || types.has(lw_u4)) types = types | TypeSet(lw_u8);
  const bool leaves_the_floats = kKeptTypes.meets(kIntegers | kNibbles | kComplexes | TypeSet(lw_bool, lw_f64)) ||
                                 keeps_any("quantize", "dequantize", "dynamic_quantize", "fused");
  if (leaves_the_floats) types = types | kArithmeticIntegers | TypeSet(lw_bool, lw_f64);
  return types.meets(kComplexes) ? types | kComplexes : types;
}
inline constexpr TypeSet kCastableTypes = types_with_casts();

}  // namespace lanewise
