// Checks of the arguments that several families take.
#pragma once

#include <cmath>

#include "lanewise.h"
#include "src/core/base/datatype.h"
#include "src/core/base/inline.h"
#include "src/core/base/trimming.h"
#include "src/core/runtime/errors.h"

namespace lanewise {

// A one-shot call on a small tensor spends much of its time on checks, so their usual case is inline.
[[gnu::cold]] lw_status refuse_datatype(const char* name, const char* field, lw_datatype type, TypeSet allowed);
[[gnu::cold]] lw_status refuse_flags(uint32_t flags, uint32_t allowed);
[[gnu::cold]] lw_status refuse_enum(const char* name, int value, size_t count);
[[gnu::cold]] lw_status refuse_left_out(const char* name);
lw_status check_any_format(const char* name, lw_format format, TypeSet allowed);

// Messages call the argument `name`, or `name` and `field` run together.
inline lw_status check_datatype(const char* name, lw_datatype type, TypeSet allowed, const char* field = "") {
  return allowed.has(type) && keeps(type) ? kOk : refuse_datatype(name, field, type, allowed);
}

// Whether a format is valid and allowed, and has no scale.
inline bool is_plain(lw_format format, TypeSet allowed) {
  return (bit_cast<int32_t>(format.scale) | format.zero_point) == 0 && (allowed - kQuantizeds).has(format.datatype) &&
         keeps(format.datatype);
}

inline lw_status check_format(const char* name, lw_format format, TypeSet allowed) {
  return is_plain(format, allowed) ? kOk : check_any_format(name, format, allowed);
}

inline lw_status check_flags(uint32_t flags, uint32_t allowed) {
  return (flags & ~allowed) == 0 ? kOk : refuse_flags(flags, allowed);
}

inline lw_status check_enum(const char* name, int value, size_t count) {
  return static_cast<size_t>(value) < count ? kOk : refuse_enum(name, value, count);
}

inline lw_status check_kept([[maybe_unused]] const OperatorName& name) {
#ifdef LANEWISE_ONLY_OPERATORS
  if (!name.is_kept) return refuse_left_out(name.text);
#endif
  return kOk;
}

// Checks that a one-shot call's tensor is there.
inline lw_status check_given(const char* name, const lw_tensor* tensor) {
  return tensor != nullptr ? kOk : missing(name);
}

// Limits on stored values, each a value of the output's type.
struct Limits {
  double low = -HUGE_VAL, high = HUGE_VAL;
  bool is_set = false;  // Whether they exclude anything.
};

// Combines output_range, rounded inward, with LW_FLAG_SATURATE. An integer type's limits are at most its own.
lw_status find_limits(const lw_range* output_range, uint32_t flags, lw_datatype output, Limits* limits);

}  // namespace lanewise
