// Requantizing is a straight line, rounded and clamped. That needs only tables of 16 entries, which are far cheaper
// than one of 256 on most ISAs.
#pragma once

#include "lanewise.h"
#include "src/unary/table.h"

namespace lanewise {

// The line from each input code to the output code nearest in value, within [least, greatest]. It is exact in real
// numbers, so at a tie it may differ from F32 arithmetic, and its slope stops at 16: check it before use.
Line line_between(lw_format input, lw_format output, int least, int greatest);

// The two slopes from the input's zero point that best fit a table of results, such as that of leaky_relu.
// Check them before use.
Bend bend_through(const uint8_t* table, lw_format input, lw_format output);

}  // namespace lanewise
