// A sum or a product of two 8-bit codes is far cheaper in fixed point than in F32. For most scales it gives the very
// same code for every pair, and there are few enough pairs to try them all.
#pragma once

#include "src/binary/table.h"

namespace lanewise {

struct BinaryForm {
  const Forms* forms;
  Params params;
};

// The cheapest of the table's forms that gives the results of `exact`, which is the kind's own form for a quantized
// type. That may be `exact` itself. It takes some 20 to 60 microseconds.
BinaryForm cheapest_form(const BinaryKernels& table, lw_binary_kind kind, lw_datatype type, const BinaryForm& exact);

}  // namespace lanewise
