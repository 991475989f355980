#pragma once

#include "lanewise.h"
#include "tools/io/error.h"

namespace encoder {

// For a chain of steps joined by ||, which stops at the first that fails.
inline void check(bool failed) {
  if (failed) throw lanewise::io::Error(lw_last_error());
}

}  // namespace encoder
