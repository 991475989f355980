// The one list of the kinds of reduction, in the order of lw_reduce_kind.
#pragma once

#include "src/core/base/trimming.h"

// X(name after lw_reduce_, input types, whether it has no value for an empty row)
#define LW_REDUCE_KINDS(X)                   \
  X(sum, kNumbers | TypeSet(lw_bool), false) \
  X(mean, kActivationTypes, false)           \
  X(min, kNumbers, true)                     \
  X(max, kNumbers, true)                     \
  X(any, kNumbers | TypeSet(lw_bool), false) \
  X(all, kNumbers | TypeSet(lw_bool), false) \
  X(argmin, kNumbers, true)                  \
  X(argmax, kNumbers, true)

namespace lanewise {

inline constexpr TypeSet kNumbers = kActivationTypes | kArithmeticIntegers;

struct ReduceKindInfo {
  OperatorName name;
  TypeSet inputs;
  bool needs_an_element;
};

#define LW_DESCRIBE(name, ...) {OperatorName(#name), __VA_ARGS__},
inline constexpr ReduceKindInfo kReduceKinds[] = {LW_REDUCE_KINDS(LW_DESCRIBE)};
#undef LW_DESCRIBE

inline constexpr size_t kReduceKindCount = sizeof(kReduceKinds) / sizeof(kReduceKinds[0]);

constexpr bool keeps(lw_reduce_kind kind) { return kReduceKinds[kind].name.is_kept; }

}  // namespace lanewise
