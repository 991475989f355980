// Checks of the arguments that several families take.
#pragma once

#include <cmath>

#include "lanewise.h"
#include "src/core/base/datatype.h"
#include "src/core/base/trimming.h"
#include "src/core/runtime/errors.h"

namespace lanewise {

// Messages call the argument `name`, or `name` and `field` run together.
lw_status check_datatype(const char* name, lw_datatype type, TypeSet allowed, const char* field = "");
lw_status check_format(const char* name, lw_format format, TypeSet allowed);
lw_status check_flags(uint32_t flags, uint32_t allowed);
lw_status check_enum(const char* name, int value, size_t count);

// For an OperatorName, or the kind of a family.
[[gnu::cold]] lw_status left_out(const char* name);
template <class Kind>
lw_status check_kept(Kind kind, const char* name) {
  return keeps(kind) ? lw_status_success : left_out(name);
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
