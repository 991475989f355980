// What other families may use of the reductions.
#pragma once

#include "src/core/engine/program.h"
#include "src/reduce/kinds.h"

namespace lanewise {

// A sum, mean, min or max of `*x`, which this first casts to F32 if its type has no kernel. `*result` gets the type of
// the result: that of x, except that a sum or mean of floats or codes is F32.
Operation reduce_operation(Program& program, lw_reduce_kind kind, Value* x, lw_datatype* result,
                           Quantization codes = {});

// Two reductions can apply a function to F32 values as they read them: a sum or mean their squares, and a max their
// magnitudes. The kernel is null for any other pair, and in the scalar backend.
Operation reduce_operation_after(Isa isa, lw_unary_kind function, lw_reduce_kind kind);

}  // namespace lanewise
