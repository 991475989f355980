// Lists of kinds, taken from the library's names so that no test can skip a new one.
#pragma once

#include <lanewise.h>

#include <vector>

namespace lanewise::test {

template <typename Kind>
std::vector<Kind> named_kinds(const char* (*name)(Kind)) {
  std::vector<Kind> kinds;
  while (name(static_cast<Kind>(kinds.size())) != nullptr) kinds.push_back(static_cast<Kind>(kinds.size()));
  return kinds;
}

inline std::vector<lw_binary_kind> binary_kinds() { return named_kinds(lw_binary_name); }
inline std::vector<lw_reduce_kind> reduce_kinds() { return named_kinds(lw_reduce_name); }

}  // namespace lanewise::test
