// One call of every operator on every combination of types that it accepts.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "test/support/nd_call.h"

namespace lanewise::test {

// `operators` are the call's names in LANEWISE_ONLY_OPERATORS. No input is subnormal, and the same calls come in the
// same order each time. Some have types that the whole library refuses too.
using VisitCall = std::function<void(const std::vector<std::string>& operators, const NdCall& call)>;
void for_each_catalogued_call(const VisitCall& visit);

}  // namespace lanewise::test
