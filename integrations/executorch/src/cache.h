#pragma once

#include "integrations/executorch/src/strided_tensor.h"

namespace lanewise::et {

// Writes [batch, tokens, heads, size] into a cache of that form, from token `start` on. False if they do not fit.
bool write_tokens(const StridedTensor& tokens, const StridedTensor& cache, int64_t start);

}  // namespace lanewise::et
