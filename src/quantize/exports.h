// What other families may use of quantize.
#pragma once

#include "src/core/engine/program.h"

namespace lanewise {

inline constexpr bool kQuantizesQuotients = keeps_any("quantize") || keeps_any("dynamic_quantize");

// sat(rne(x / divisor) + zero point), from two F32 values to QS8 or QU8. A trimmed build may lack it, as above.
Value add_codes_of_quotient(Program& program, Value x, Value divisor, lw_format codes);

}  // namespace lanewise
