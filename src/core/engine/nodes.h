// The nodes at the heart of each family, which the fused operator adds just as the family does. Each function is in its
// family's file.
#pragma once

#include "src/core/engine/program.h"

namespace lanewise {

// Messages call the parameters `name`.
lw_status check_unary_params(const char* name, lw_unary_kind kind, const lw_unary_params* params);
bool takes_params(lw_unary_kind kind);

// The kind whose kernel computes the function.
inline lw_unary_kind kernel_kind(lw_unary_kind kind, const lw_unary_params& params) {
  // -inf * 0 would be NaN, where the function's limit is 0.
  return kind == lw_unary_leaky_relu && params.leaky_relu.negative_slope == 0 ? lw_unary_relu : kind;
}

// x is F32, F16 or BF16, and so is the result.
Value add_unary(Program& program, lw_unary_kind kind, const lw_unary_params& params, Value x, bool is_fast = false);

// Any kind but the logical ones, of two F32 values, with alpha 1; or a comparison of two values of one wider type.
// The result is F32 or bool.
Value add_binary(Program& program, lw_binary_kind kind, Value a, Value b);

// sum, mean, min or max. The result has x's type, except that a sum or mean of floats or codes is F32.
Value add_reduce(Program& program, lw_reduce_kind kind, Value x, Quantization codes = {});

// Of F32. `source` is the tensor that x comes from, whose next rows are fetched while these are computed.
lw_status check_softmax_multiplier(const char* name, float multiplier);
inline constexpr uint32_t kSoftmaxFlags = LW_FLAG_LOG_SOFTMAX | LW_FLAG_ZERO_MASKED_ROWS;
Value add_softmax(Program& program, float multiplier, uint32_t flags, Value x, Value source);

lw_status check_epsilon(const char* name, float epsilon);
lw_status check_norm_kept(lw_norm_kind kind);
bool has_norm_kernels(Isa isa, lw_datatype type);

struct NormNodes {
  lw_norm_kind kind;
  float epsilon;
  const Value *weight, *bias;  // F32. Either may be null.
  Value* statistics;           // If not null, gets the first of the values of NormStatistic.
};

// x has a type for which has_norm_kernels holds, and so does the result.
Value add_norm(Program& program, const NormNodes& norm, Value x);

}  // namespace lanewise
