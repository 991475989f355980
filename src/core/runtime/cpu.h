// What this CPU can run.
#pragma once

#include "src/core/base/isa_list.h"

namespace lanewise {

// Whether every core has the ISA's instructions, and the operating system allows them. Slow: keep the answer.
bool cpu_supports(Isa isa);

}  // namespace lanewise
