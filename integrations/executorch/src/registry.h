#pragma once

#include <string_view>

#include "integrations/executorch/src/operator.h"

namespace lanewise::et {

// The row of that name, in any family; null if there is none.
const Operator* find_operator(std::string_view name);

}  // namespace lanewise::et
