// A sum of two 8-bit codes is far cheaper in fixed point than in F32. For most scales it gives the very same code for
// every pair, and there are few enough pairs to try them all.
#pragma once

#include "src/core/base/tables.h"

namespace lanewise {

// Looks for parameters with which `fixed` gives the results of `exact`, a kernel of a * a_factor + b * b_factor whose
// parameters are `params`. Replaces those if it finds any. Takes some 20 to 60 microseconds.
bool find_fixed_sum(Kernel fixed, Kernel exact, double a_factor, double b_factor, Params* params);

}  // namespace lanewise
