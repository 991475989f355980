// What quantize, dynamic quantize and dequantize compute, one element at a time.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <vector>

#include "test/support/quantizer.h"
#include "test/support/tensor.h"

namespace lanewise::test {

// For each element, the row-major index of its scale.
std::vector<size_t> scale_indices(const lw_scheme& scheme, const Dims& dims);

// Fills the output, and for dynamic quantize the scales and zero points too.
void compute_reference(const Quantizer& quantizer, const Operands& operands);

}  // namespace lanewise::test
