#include "src/core/runtime/arguments.h"

#include "src/core/base/inline.h"
#include "src/core/runtime/errors.h"

namespace lanewise {

lw_status refuse_datatype(const char* name, const char* field, lw_datatype type, TypeSet allowed) {
  if (allowed.has(type)) {
    return fail(lw_status_unsupported_hardware,
                "%s%s is %s: this build leaves it out, so add it to LANEWISE_ONLY_TYPES", name, field, info(type).name);
  }
  Text value, choices;
  if (lw_datatype_name(type) != nullptr) {
    value.add("%s", info(type).name);
  } else {
    value.add("%d", static_cast<int>(type));
  }
  const char* separator = "";
  for (size_t i = 0; i < kDatatypeCount; ++i) {
    if (!allowed.has(static_cast<lw_datatype>(i))) continue;
    choices.add("%s%s", separator, kDatatypes[i].name);
    separator = ", ";
  }
  return refuse("%s%s is %s: must be one of %s", name, field, value.c_str(), choices.c_str());
}

lw_status check_any_format(const char* name, lw_format format, TypeSet allowed) {
  LW_TRY(check_datatype(name, format.datatype, allowed, ".datatype"));
  const DatatypeInfo& type = info(format.datatype);
  const auto zero_point = static_cast<long>(format.zero_point);
  if (!kQuantizeds.has(format.datatype)) {
    constexpr const char* kRule = "as only qs8 and qu8 have one";
    if (format.scale != 0) return refuse("%s.scale is %g: must be 0 for %s, %s", name, format.scale, type.name, kRule);
    if (zero_point != 0)
      return refuse("%s.zero_point is %ld: must be 0 for %s, %s", name, zero_point, type.name, kRule);
    return kOk;
  }
  if (!(format.scale >= 0x1p-126f && format.scale <= 0x1p126f)) {
    return refuse("%s.scale is %g: must lie in [2^-126, 2^126]", name, format.scale);
  }
  if (format.zero_point < type.lowest || format.zero_point > type.highest) {
    return refuse("%s.zero_point is %ld: must lie in [%g, %g] for %s", name, zero_point, type.lowest, type.highest,
                  type.name);
  }
  return kOk;
}

lw_status refuse_left_out(const char* name) {
  return fail(lw_status_unsupported_hardware,
              "function is %s: this build leaves it out, so add it to LANEWISE_ONLY_OPERATORS", name);
}

lw_status refuse_flags(uint32_t flags, uint32_t allowed) {
  return refuse("flags is 0x%lx: this operator does not take 0x%lx", static_cast<unsigned long>(flags),
                static_cast<unsigned long>(flags & ~allowed));
}

lw_status refuse_enum(const char* name, int value, size_t count) {
  return refuse("%s is %d: unknown, must lie in [0, %zu]", name, value, count - 1);
}

lw_status find_limits(const lw_range* output_range, uint32_t flags, lw_datatype output, Limits* limits) {
  const DatatypeInfo& type = info(output);
  const bool is_float = type.mantissa_bits != 0;
  // Limits round inward to what can be stored, and E4M3 has no infinity.
  const bool saturates =
      ((flags & LW_FLAG_SATURATE) != 0 && output != lw_bool) || (output == lw_f8e4m3fn && output_range != nullptr);
  const Limits whole = is_float ? Limits() : Limits{type.lowest, type.highest, false};
  *limits = saturates ? Limits{type.lowest, type.highest, is_float} : whole;
  if (output_range == nullptr) return kOk;

  const auto [min, max] = *output_range;
  if (std::isnan(min) || std::isnan(max)) return refuse("output_range is [%g, %g]: a limit must not be NaN", min, max);
  if (min > max) return refuse("output_range is [%g, %g]: min must not be above max", min, max);
  if (kComplexes.has(output) || output == lw_bool) {
    return refuse("output_range is given: must be NULL for %s, as a complex or bool output has no order", type.name);
  }
  const double low = larger(round_up_to(output, min), limits->low);
  const double high = smaller(round_down_to(output, max), limits->high);
  const bool is_past_64_bits = type.bits == 64 && !is_float && low == type.highest;
  if (low > high || is_past_64_bits) {
    return refuse("output_range is [%g, %g]: it holds no value that %s can store", min, max, type.name);
  }
  *limits = {low, high, low != whole.low || high != whole.high};
  return kOk;
}

}  // namespace lanewise
