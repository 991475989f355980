#pragma once

#include "lanewise.hpp"
#include "tools/io/error.h"

namespace encoder {

// For a chain of steps joined by ||, which stops at the first that fails.
inline void check(bool failed) {
  if (failed) throw lanewise::io::Error(lw::last_error());
}

}  // namespace encoder
