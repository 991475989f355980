// What other families may use of the binary operators.
#pragma once

#include "src/binary/kinds.h"
#include "src/core/engine/program.h"

namespace lanewise {

// Any kind but the logical ones, of two F32 values, with alpha 1; or a comparison of two values of one wider type.
// The result is F32 or bool.
Operation binary_operation(Isa isa, lw_binary_kind kind, lw_datatype type = lw_f32);

}  // namespace lanewise
