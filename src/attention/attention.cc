// Attention's public calls, which check their arguments and gather them into a Problem.
#include <cmath>

#include "src/attention/tasks.h"
#include "src/core/runtime/arguments.h"
#include "src/core/runtime/isa.h"
#include "src/core/runtime/operator.h"
#include "src/core/runtime/tensor.h"

namespace lanewise {
namespace {

constexpr TypeSet kCacheTypes = kModelFloats | TypeSet(lw_s8), kMaskTypes = kModelFloats | TypeSet(lw_bool);

lw_status check_params(const lw_attention_params* params, uint32_t flags) {
  if (params == nullptr) return missing("params");
  if (!(params->scale > 0 && std::isfinite(params->scale))) {
    return refuse("params.scale is %g: must be positive and finite", params->scale);
  }
  if (!(params->softcap >= 0 && std::isfinite(params->softcap))) {
    return refuse("params.softcap is %g: must be positive and finite, or 0 for none", params->softcap);
  }
  if (params->window != 0 && (flags & LW_FLAG_CAUSAL) == 0) {
    return refuse("params.window is %zu: must be 0 without LW_FLAG_CAUSAL", params->window);
  }
  return kOk;
}

// Refuses an argument that is missing where it is needed, or given where it does not apply.
lw_status check_presence(const char* name, const void* argument, bool is_allowed, bool is_needed, const char* reason) {
  if (argument == nullptr && is_needed) return fail(lw_status_null_pointer, "%s is NULL: %s requires it", name, reason);
  return argument == nullptr || is_allowed ? kOk : refuse("%s is given: must be NULL without %s", name, reason);
}

lw_status check_shape(const Tensor& tensor, const Shape& expected, const char* axes) {
  if (tensor.shape == expected) return kOk;
  return refuse("%s has shape %s: must be %s, which is %s", tensor.name, tensor.shape.text().c_str(), axes,
                expected.text().c_str());
}

lw_status check_broadcasts_to(const Tensor& tensor, const Shape& shape, const char* axes) {
  if (tensor.shape.broadcasts_to(shape)) return kOk;
  return refuse("%s has shape %s: must broadcast to %s, which is %s", tensor.name, tensor.shape.text().c_str(), axes,
                shape.text().c_str());
}

// `missing_axes` is 1 for a tensor that has no columns.
HeadTensor by_heads(const Tensor& tensor, const void* data, size_t missing_axes = 0) {
  const auto stride = [&](size_t back) {
    if (back < missing_axes || tensor.count == 0) return ptrdiff_t{0};
    return tensor.stride_from_end(back - missing_axes) * static_cast<ptrdiff_t>(element_size(tensor.type));
  };
  // Heads of size 0 may have no data, but prefetches still add offsets to their address, which is undefined for null.
  static constexpr char kNothing = 0;
  if (tensor.count == 0) data = &kNothing;
  return {static_cast<char*>(const_cast<void*>(data)), stride(3), stride(2), stride(1), stride(0), tensor.type};
}

class Attention : public lw_operator {
 public:
  lw_status configure(const lw_attention_params* params, lw_datatype query, lw_datatype key_value, lw_datatype mask,
                      lw_datatype output, uint32_t flags) {
    LW_TRY(check_kept(kAttention));
    LW_TRY(check_flags(flags, LW_FLAG_CAUSAL | LW_FLAG_ZERO_MASKED_ROWS));
    LW_TRY(check_params(params, flags));
    LW_TRY(check_datatype("query", query, kModelFloats));
    LW_TRY(check_datatype("key_value", key_value, kCacheTypes));
    LW_TRY(check_datatype("mask", mask, kMaskTypes | TypeSet(lw_datatype_undefined)));
    LW_TRY(check_datatype("output", output, kModelFloats));
    query_type_ = query, cache_type_ = key_value, mask_type_ = mask, output_type_ = output;
    const Isa isa = current_isa();
    kernels_ = &kernels_of<AttentionKernels>(isa);
    problem_.casts = &kernels_of<CastKernels>(isa);
    problem_.params = *params;
    problem_.is_causal = (flags & LW_FLAG_CAUSAL) != 0;
    problem_.zeroes_masked_rows = (flags & LW_FLAG_ZERO_MASKED_ROWS) != 0;
    return kOk;
  }

  lw_status plan(const lw_layout* query, const lw_layout* key, const lw_layout* value, const lw_layout* mask,
                 const lw_layout* scales, const lw_layout* output) {
    LW_TRY(read_heads(kQuery, "query", query, query_type_));
    LW_TRY(read_heads(kKey, "key", key, cache_type_));
    LW_TRY(read_heads(kValue, "value", value, cache_type_));
    LW_TRY(read_heads(kOutput, "output", output, output_type_));
    const size_t *const of_query = tensors_[kQuery].shape.dims, *const of_key = tensors_[kKey].shape.dims;
    const size_t batch = of_query[0], heads = of_query[1], queries = of_query[2], size = of_query[3];
    const size_t key_heads = of_key[1], keys = of_key[2], value_size = tensors_[kValue].shape.dims[3];
    LW_TRY(check_shape(tensors_[kKey], {4, {batch, key_heads, keys, size}}, "[batch, key heads, keys, size]"));
    if (key_heads == 0 ? heads != 0 : heads % key_heads != 0) {
      return refuse("query has %zu heads: must be a multiple of the %zu heads of key", heads, key_heads);
    }
    LW_TRY(check_shape(tensors_[kValue], {4, {batch, key_heads, keys, value_size}},
                       "[batch, key heads, keys, value size]"));
    LW_TRY(check_shape(tensors_[kOutput], {4, {batch, heads, queries, value_size}},
                       "[batch, heads, queries, value size]"));

    LW_TRY(check_presence("mask", mask, has_mask(), has_mask(), "a type of mask at create"));
    if (has_mask()) {
      LW_TRY(read_layout("mask", mask, mask_type_, Access::kRead, &tensors_[kMask]));
      LW_TRY(check_broadcasts_to(tensors_[kMask], {4, {batch, heads, queries, keys}}, "[batch, heads, queries, keys]"));
    }
    LW_TRY(check_presence("scales", scales, is_quantized(), is_quantized(), "an s8 cache"));
    if (is_quantized()) {
      LW_TRY(read_layout("scales", scales, lw_f32, Access::kRead, &tensors_[kKeyScales]));
      LW_TRY(check_broadcasts_to(tensors_[kKeyScales], {3, {batch, key_heads, keys}}, "[batch, key heads, keys]"));
    }
    problem_.batch_size = batch, problem_.key_heads = key_heads, problem_.group = heads / larger<size_t>(key_heads, 1);
    problem_.queries = queries, problem_.key_capacity = keys;
    problem_.keys.size = size, problem_.values.size = value_size;
    return kOk;
  }

  lw_status bind(const void* query, const void* key, const void* value, const void* mask,
                 const lw_attention_extras* given, void* output) {
    const lw_attention_extras extras = given != nullptr ? *given : lw_attention_extras{};
    const void* const data[kTensors] = {output,
                                        extras.log_sums_out,
                                        query,
                                        key,
                                        value,
                                        mask,
                                        extras.key_scales,
                                        extras.value_scales,
                                        extras.key_zero_points,
                                        extras.value_zero_points,
                                        extras.key_counts,
                                        extras.positions,
                                        extras.sinks};
    uint32_t present = 1U << kOutput | 1U << kQuery | 1U << kKey | 1U << kValue | (has_mask() ? 1U << kMask : 0);
    LW_TRY(check_presence("mask", mask, has_mask(), false, "a type of mask at create"));
    LW_TRY(describe_extras(data, &present));
    LW_TRY(check_memory(data, present));

    const auto optional = [&](size_t k, size_t missing_axes) {
      return (present >> k & 1) != 0 ? by_heads(tensors_[k], data[k], missing_axes) : HeadTensor{};
    };
    problem_.query = by_heads(tensors_[kQuery], query), problem_.output = by_heads(tensors_[kOutput], output);
    problem_.mask = optional(kMask, 0);
    problem_.keys = {by_heads(tensors_[kKey], key), optional(kKeyScales, 1), optional(kKeyZeroPoints, 1),
                     problem_.keys.size};
    problem_.values = {by_heads(tensors_[kValue], value), optional(kValueScales, 1), optional(kValueZeroPoints, 1),
                       problem_.values.size};
    problem_.key_counts = extras.key_counts, problem_.positions = extras.positions;
    problem_.sinks = extras.sinks, problem_.log_sums = extras.log_sums_out;
    return kOk;
  }

  lw_status compute(const Threads& threads) const {
    for (size_t batch = 0; problem_.key_counts != nullptr && batch < problem_.batch_size; ++batch) {
      const int32_t count = problem_.key_counts[batch];
      if (count >= 0 && static_cast<size_t>(count) <= problem_.key_capacity) continue;
      return refuse("extras.key_counts[%zu] is %ld: must lie in [0, %zu], as key has that many", batch,
                    static_cast<long>(count), problem_.key_capacity);
    }
    const bool has_log_sums = problem_.log_sums != nullptr && tensors_[kLogSums].count != 0;
    if (tensors_[kOutput].count != 0 || has_log_sums) run_attention(*kernels_, problem_, threads);
    return kOk;
  }

 private:
  // The two that are written come first.
  enum Index : size_t {
    kOutput,
    kLogSums,
    kQuery,
    kKey,
    kValue,
    kMask,
    kKeyScales,
    kValueScales,
    kKeyZeroPoints,
    kValueZeroPoints,
    kKeyCounts,
    kPositions,
    kSinks,
    kTensors
  };

  bool has_mask() const { return mask_type_ != lw_datatype_undefined; }
  bool is_quantized() const { return cache_type_ == lw_s8; }

  lw_status read_heads(Index k, const char* name, const lw_layout* layout, lw_datatype type) {
    LW_TRY(read_layout(name, layout, type, k == kOutput ? Access::kWrite : Access::kRead, &tensors_[k]));
    if (layout->rank != 4) {
      return refuse("%s has shape %s: must have 4 axes, [batch, heads, tokens, size]", name,
                    tensors_[k].shape.text().c_str());
    }
    if (layout->dims[3] <= LW_MAX_HEAD_SIZE) return kOk;
    return refuse("%s has shape %s: a head's size must be at most %d", name, tensors_[k].shape.text().c_str(),
                  LW_MAX_HEAD_SIZE);
  }

  // Gives a Tensor, and a bit in `present`, to each array of the extras that the run will use.
  lw_status describe_extras(const void* const* data, uint32_t* present) {
    static constexpr const char* kOfCache[] = {"extras.key_scales", "extras.value_scales", "extras.key_zero_points",
                                               "extras.value_zero_points"};
    for (size_t k = kKeyScales; k <= kValueZeroPoints; ++k) {
      const bool is_scale = k < kKeyZeroPoints,
                 is_needed = is_scale && is_quantized() && tensors_[kKeyScales].count != 0;
      LW_TRY(check_presence(kOfCache[k - kKeyScales], data[k], is_quantized(), is_needed, "an s8 cache"));
      if (data[k] == nullptr) continue;
      tensors_[k] = tensors_[kKeyScales];
      tensors_[k].name = kOfCache[k - kKeyScales], tensors_[k].type = is_scale ? lw_f32 : lw_s8;
      *present |= 1U << k;
    }
    LW_TRY(check_presence("extras.positions", data[kPositions], problem_.is_causal, false, "LW_FLAG_CAUSAL"));

    const auto describe = [&](Index k, const char* name, lw_datatype type, size_t first_axis, size_t rank) {
      if (data[k] == nullptr) return kOk;
      *present |= 1U << k;
      const lw_layout layout = {rank, tensors_[kQuery].shape.dims + first_axis, nullptr};
      return read_layout(name, &layout, type, Access::kRead, &tensors_[k]);
    };
    LW_TRY(describe(kKeyCounts, "extras.key_counts", lw_s32, 0, 1));
    LW_TRY(describe(kPositions, "extras.positions", lw_s32, 0, 1));
    LW_TRY(describe(kSinks, "extras.sinks", lw_f32, 1, 1));
    return describe(kLogSums, "extras.log_sums_out", lw_f32, 0, 3);
  }

  lw_status check_memory(const void* const* data, uint32_t present) const {
    for (size_t k = 0; k < kTensors; ++k) {
      if ((present >> k & 1) == 0) continue;
      LW_TRY(check_data(tensors_[k], data[k]));
      for (size_t written = 0; written < smaller<size_t>(k, kQuery); ++written) {
        if ((present >> written & 1) == 0) continue;
        const bool may_coincide = written == kOutput && k == kQuery && query_type_ == output_type_;
        LW_TRY(check_overlap(tensors_[written], data[written], tensors_[k], data[k], may_coincide));
      }
    }
    return kOk;
  }

  const AttentionKernels* kernels_;
  lw_datatype query_type_, cache_type_, mask_type_, output_type_;
  Tensor tensors_[kTensors];
  Problem problem_;
};

lw_status check_tensor(const char* name, const lw_tensor* tensor, TypeSet allowed) {
  LW_TRY(check_given(name, tensor));
  return check_format(name, tensor->format, allowed);
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_attention_nd(const lw_attention_params* params, lw_datatype query, lw_datatype key_value,
                                 lw_datatype mask, lw_datatype output, uint32_t flags, lw_operator_t* op_out) {
  return create<Attention>(__func__, op_out,
                           [&](Attention& op) { return op.configure(params, query, key_value, mask, output, flags); });
}

lw_status lw_reshape_attention_nd(lw_operator_t op, const lw_layout* query, const lw_layout* key,
                                  const lw_layout* value, const lw_layout* mask, const lw_layout* scales,
                                  const lw_layout* output) {
  return reshape<Attention>(__func__, op,
                            [&](Attention& self) { return self.plan(query, key, value, mask, scales, output); });
}

lw_status lw_setup_attention_nd(lw_operator_t op, const void* query, const void* key, const void* value,
                                const void* mask, const lw_attention_extras* extras, void* output) {
  return setup<Attention>(__func__, op,
                          [&](Attention& self) { return self.bind(query, key, value, mask, extras, output); });
}

lw_status lw_run_attention_nd(const lw_attention_params* params, const lw_tensor* query, const lw_tensor* key,
                              const lw_tensor* value, const lw_tensor* mask, const lw_layout* scales,
                              const lw_attention_extras* extras, const lw_tensor* output, uint32_t flags,
                              const lw_executor* executor) {
  return run_once<Attention>(__func__, executor, [&](Attention& op) {
    LW_TRY(check_tensor("query", query, kModelFloats));
    LW_TRY(check_tensor("key", key, kCacheTypes));
    LW_TRY(check_tensor("value", value, TypeSet(key->format.datatype)));
    if (mask != nullptr) LW_TRY(check_tensor("mask", mask, kMaskTypes));
    LW_TRY(check_tensor("output", output, kModelFloats));
    LW_TRY(op.configure(params, query->format.datatype, key->format.datatype,
                        mask != nullptr ? mask->format.datatype : lw_datatype_undefined, output->format.datatype,
                        flags));
    LW_TRY(op.plan(&query->layout, &key->layout, &value->layout, mask != nullptr ? &mask->layout : nullptr, scales,
                   &output->layout));
    return op.bind(query->data, key->data, value->data, mask != nullptr ? mask->data : nullptr, extras, output->data);
  });
}
