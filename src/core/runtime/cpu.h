// What this CPU can run, and how it is built.
#pragma once

#include <cstddef>

#include "src/core/base/isa_list.h"

namespace lanewise {

// Whether every core has the ISA's instructions, and the operating system allows them. Slow: keep the answer.
bool cpu_supports(Isa isa);

// A field is 0 where it is not known.
struct Chip {
  size_t kinds_of_core = 0, largest_cache_bytes = 0;
};
Chip examine_chip();

}  // namespace lanewise
