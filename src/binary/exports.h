// What other families may use of the binary operators.
#pragma once

#include "src/binary/kinds.h"
#include "src/core/engine/program.h"

namespace lanewise {

// Any kind but the logical ones, with alpha 1, of two values of a type that the kind has a vector kernel for.
// The result has that type, or is bool.
Operation binary_operation(Isa isa, lw_binary_kind kind, lw_datatype type = lw_f32);

}  // namespace lanewise
