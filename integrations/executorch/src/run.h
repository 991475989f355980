// Lanewise's one-shot calls, on views and on ExecuTorch's threads. Each returns false if Lanewise refuses it.
#pragma once

#include "integrations/executorch/src/strided_tensor.h"

namespace lanewise::et {

extern const lw_executor kThreads;

inline bool succeeded(lw_status status) { return status == lw_status_success; }

bool run_unary(lw_unary_kind kind, const lw_unary_params* params, const StridedTensor& in, const StridedTensor& out,
               const lw_range* range = nullptr);
bool run_binary(lw_binary_kind kind, const StridedTensor& a, const StridedTensor& b, const StridedTensor& out,
                const lw_scalar* alpha = nullptr);

// Casts, and broadcasts `from` to the shape of `to`.
bool run_copy(const StridedTensor& from, const StridedTensor& to);
bool run_fill(const Scalar& value, const StridedTensor& to);

}  // namespace lanewise::et
