// Lanewise's one-shot calls, on ExecuTorch's threads. Each returns false if Lanewise refuses it.
#pragma once

#include "integrations/executorch/src/constant.h"

namespace lanewise::et {

extern const lw_executor kThreads;

// LW_FLAG_FAST_MATH for an F16 result, if the app has asked for it.
uint32_t math_flags(const StridedTensor& out);

inline bool succeeded(lw_status status) { return status == lw_status_success; }

bool run_unary(lw_unary_kind kind, const lw_unary_params* params, const StridedTensor& in, const StridedTensor& out,
               const lw_range* range = nullptr);
bool run_binary(lw_binary_kind kind, const StridedTensor& a, const StridedTensor& b, const StridedTensor& out,
                const lw_scalar* alpha = nullptr);

bool run_reduce(lw_reduce_kind kind, const StridedTensor& in, const StridedTensor& out);

constexpr lw_node input_node(int32_t number) { return {lw_node_input, number, 0, 0, 0, {}}; }

// The graph's last node is its one output. Graphs compute in F32, so give them only types for which `is_float` holds.
template <size_t NodeCount, typename... Inputs>
bool run_fused(const lw_node (&nodes)[NodeCount], const StridedTensor& out, const Inputs&... in) {
  const uint32_t last = NodeCount - 1;
  const lw_graph graph = {sizeof...(in), NodeCount, 1, nodes, &last};
  const lw_tensor inputs[] = {in.tensor()...}, result = out.tensor();
  return succeeded(lw_run_fused_nd(&graph, inputs, &result, math_flags(out), &kThreads));
}

// Casts, and broadcasts `from` to the shape of `to`.
bool run_copy(const StridedTensor& from, const StridedTensor& to);
bool run_fill(const Scalar& value, const StridedTensor& to);

}  // namespace lanewise::et
