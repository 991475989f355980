// XNNPACK's operators, asked for in Lanewise's terms. Every function throws std::runtime_error if XNNPACK fails.
#pragma once

#include <lanewise.h>
#include <xnnpack.h>

#include <memory>
#include <string_view>

namespace lanewise::xnnpack {

using Operator = std::shared_ptr<xnn_operator>;

// Initialises XNNPACK, and keeps it from x86 extensions newer than a CPU of Lanewise's `isa` has. Call it first, and
// again only while no operator exists. XNNPACK is not limited for "scalar" or on other architectures.
void hold_to_isa(std::string_view isa);

void check(xnn_status status);

// These return null where XNNPACK has no such operator.
Operator create_unary(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output);
Operator create_binary(lw_binary_kind kind, lw_format a, lw_format b, lw_format output);

}  // namespace lanewise::xnnpack
