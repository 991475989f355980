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

// These return the enum's invalid value where XNNPACK has no counterpart.
xnn_datatype datatype_of(lw_format format);
xnn_unary_operator operator_of(lw_unary_kind kind);
xnn_binary_operator operator_of(lw_binary_kind kind);
xnn_reduce_operator operator_of(lw_reduce_kind kind);

xnn_unary_params params_of(lw_unary_kind kind, const lw_unary_params* params);
xnn_quantization_params quantization_of(lw_format format);

// These return null where XNNPACK has no such operator.
Operator create_unary(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output);
Operator create_binary(lw_binary_kind kind, lw_format a, lw_format b, lw_format output);
Operator create_reduce(lw_reduce_kind kind, lw_format input, lw_format output);

}  // namespace lanewise::xnnpack
