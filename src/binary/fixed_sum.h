// A sum of two 8-bit codes is far cheaper in fixed point than in F32. For most scales it gives the very same code for
// every pair, and there are few enough pairs to try them all.
#pragma once

#include "src/binary/table.h"

namespace lanewise {

// Looks for parameters with which `fixed` gives the results of `exact`, a kernel of a * a_factor + b * b_factor whose
// parameters are `params`. It takes some 20 to 60 microseconds.
bool find_fixed_sum(Kernel fixed, Kernel exact, const BinaryParams& params, double a_factor, double b_factor,
                    FixedSum* found);

}  // namespace lanewise
