// Unary operators and casts: one chain of kernels over [batch_size, channels].
#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/runtime/chain.h"
#include "src/runtime/line.h"
#include "src/runtime/operator.h"
#include "src/runtime/tensor.h"

namespace lanewise {
namespace {

constexpr TypeSet kCastTypes = kUnpackedReals | kComplexes;

lw_status check_finite(const char* field, float value) {
  return std::isfinite(value) ? kOk : refuse("params.%s is %g: must be finite, not NaN or infinite", field, value);
}

lw_status check_params(lw_unary_kind kind, const lw_unary_params* params) {
  const bool takes_params =
      kind == lw_unary_clamp || kind == lw_unary_leaky_relu || kind == lw_unary_hardsigmoid || kind == lw_unary_elu;
  if (!takes_params)
    return params == nullptr ? kOk : refuse("params is given: must be NULL for %s", lw_unary_name(kind));
  if (params == nullptr) return fail(lw_status_null_pointer, "params is NULL: %s requires it", lw_unary_name(kind));
  switch (kind) {
    case lw_unary_clamp:
      if (params->clamp.min <= params->clamp.max) return kOk;
      return refuse("params.clamp is [%g, %g]: min must not be above max, and neither may be NaN", params->clamp.min,
                    params->clamp.max);
    case lw_unary_leaky_relu:
      return check_finite("leaky_relu.negative_slope", params->leaky_relu.negative_slope);
    case lw_unary_hardsigmoid:
      LW_TRY(check_finite("hardsigmoid.alpha", params->hardsigmoid.alpha));
      return check_finite("hardsigmoid.beta", params->hardsigmoid.beta);
    default:
      return check_finite("elu.alpha", params->elu.alpha);
  }
}

class Unary : public lw_operator {
 public:
  lw_status configure(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                      const lw_range* output_range, uint32_t flags) {
    LW_TRY(check_enum("kind", kind, kUnaryKindCount));
    LW_TRY(check_params(kind, params));
    const bool is_cast = kind == lw_unary_convert;
    LW_TRY(check_format("input", input, is_cast ? kCastTypes : kActivationTypes));
    LW_TRY(check_format("output", output, is_cast ? kCastTypes : kActivationTypes));
    if (kComplexes.has(input.datatype) && !(kComplexes | TypeSet(lw_bool)).has(output.datatype)) {
      return refuse("output.datatype is %s: a complex input, %s, cannot be cast to a real type",
                    info(output.datatype).name, info(input.datatype).name);
    }
    LW_TRY(check_flags(flags, LW_FLAG_FAST_MATH | (is_cast ? LW_FLAG_SATURATE : 0)));
    Limits limits;
    LW_TRY(find_limits(output_range, flags, output.datatype, &limits));
    // Between integers even the type's own limits matter, as a cast without them wraps.
    limits.is_set |= kIntegers.has(input.datatype) && kIntegers.has(output.datatype) &&
                     (output_range != nullptr || (flags & LW_FLAG_SATURATE) != 0);

    const Isa isa = current_isa();
    chain_.start(isa, input.datatype);
    if (is_cast) {
      chain_.append_cast(input, output, limits);
    } else {
      append_function(isa, kind, params, input, output, limits, (flags & LW_FLAG_FAST_MATH) != 0);
    }
    cost_ = chain_.widest_element() + kUnaryKinds[kind].cost;
    if (kQuantizeds.has(input.datatype) && kQuantizeds.has(output.datatype)) tabulate(isa, input, output);
    return kOk;
  }

  lw_status plan(size_t batch_size, size_t channels, size_t input_stride, size_t output_stride) {
    LW_TRY(tensors_.reshape(chain_.input(), chain_.output(), batch_size, channels, input_stride, output_stride));
    const bool is_one_row = tensors_.input.is_dense && tensors_.output.is_dense;
    extent_ = is_one_row ? Extent{1, tensors_.input.count} : Extent{batch_size, channels};
    chain_.stream_if_large(is_one_row ? extent_.columns : 0);
    is_small_ = tensors_.input.count != 0 && Threads::is_small(tensors_.input.count, cost_);
    return kOk;
  }

  lw_status bind(const void* input, void* output) {
    source_ = {input, tensors_.input.strides[0]};
    target_ = {output, tensors_.output.strides[0]};
    return check_binding(tensors_.input, input, tensors_.output, output);
  }

  // A small job is mostly overhead, so it takes the shortest way.
  void compute(const Threads& threads) const {
    if (!is_small_) return compute_in_parts(threads);
    in_default_float_mode([this] { chain_.run(extent_, source_, target_); });
  }

 private:
  [[gnu::noinline]] void compute_in_parts(const Threads& threads) const {
    const size_t input_size = element_size(chain_.input()), output_size = element_size(chain_.output());
    if (extent_.rows == 1) {
      constexpr size_t kGrain = 256;  // Whole vectors and cache lines.
      return threads.split(extent_.columns, cost_, kGrain, [&](size_t begin, size_t end) {
        chain_.run({1, end - begin}, {source_.row<char>(0) + begin * input_size, 0},
                   {target_.row<char>(0) + begin * output_size, 0});
        chain_.finish();
      });
    }
    threads.split(extent_.rows, cost_ * smaller(extent_.columns, kTaskCost), 1, [&](size_t begin, size_t end) {
      chain_.run({end - begin, extent_.columns}, {source_.row<char>(begin * input_size), source_.stride},
                 {target_.row<char>(begin * output_size), target_.stride});
    });
  }

  void append_function(Isa isa, lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                       const Limits& limits, bool is_fast) {
    MapParams map_params = {};
    if (params != nullptr) map_params.unary = *params;
    // -inf * 0 would be NaN, where the function's limit is 0.
    if (kind == lw_unary_leaky_relu && params->leaky_relu.negative_slope == 0) kind = lw_unary_relu;

    const bool is_direct = input.datatype == output.datatype && kModelFloats.has(input.datatype);
    const lw_datatype type = is_direct ? input.datatype : lw_f32;
    MapKernel kernel = nullptr;
    if (is_fast) kernel = find_kernel<UnaryKernels>(isa, [&](auto& table) { return table.fast_math[kind][type]; });
    if (kernel == nullptr)
      kernel = find_kernel<UnaryKernels>(isa, [&](auto& table) { return table.function[kind][type]; });
    chain_.append_cast(input, plain(type));
    chain_.append(kernel, map_params, type);
    chain_.append_cast(plain(type), output, limits);
  }

  // Runs the chain on every code, and replaces it with the cheapest kernel that gives the same results.
  void tabulate(Isa isa, lw_format input, lw_format output) {
    std::iota(table_, table_ + 256, 0);
    chain_.run({1, 256}, {table_, 0}, {table_, 0});
    chain_.start(isa, input.datatype);
    const bool has_fast_tables = isa == Isa::kAvx512Vbmi;
    cost_ = has_fast_tables ? 2 : 6;

    const int first = static_cast<int>(info(input.datatype).lowest);
    const int first_result = static_cast<int>(info(output.datatype).lowest);
    const auto result = [&](int code) { return (table_[code & 0xFF] - first_result) % 256 + first_result; };
    const int low = result(first), high = result(first + 255);

    // A ReLU or clamp that keeps its format is a minimum and a maximum.
    bool is_clamp = input.datatype == output.datatype && low <= high;
    for (int code = first; is_clamp && code < first + 256; ++code)
      is_clamp = result(code) == std::clamp(code, low, high);
    if (is_clamp) return chain_.append_clamp({static_cast<double>(low), static_cast<double>(high), true});

    MapParams params;
    const MapKernel follow_line = kernels_of<UnaryKernels>(isa).follow_line;
    if (follow_line != nullptr && !has_fast_tables && low <= high) {
      line_ = line_between(input, output, low, high);
      params.line = &line_;
      if (gives_the_table(follow_line, params)) {
        cost_ = 2;
        return chain_.append(follow_line, params, output.datatype);
      }
    }
    params.table = table_;
    chain_.append(find_kernel<UnaryKernels>(isa, [](auto& table) { return table.lookup; }), params, output.datatype);
  }

  bool gives_the_table(MapKernel kernel, const MapParams& params) const {
    uint8_t codes[256];
    std::iota(codes, codes + 256, 0);
    kernel({1, 256}, {codes, 0}, {codes, 0}, params);
    return std::equal(codes, codes + 256, table_);
  }

  Chain chain_;
  size_t cost_;
  Extent extent_;
  bool is_small_;
  Source source_;
  Target target_;
  RowTensors tensors_;
  uint8_t table_[256];
  Line line_;
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

const char* lw_unary_name(lw_unary_kind kind) {
  return static_cast<size_t>(kind) < kUnaryKindCount ? kUnaryKinds[kind].name : nullptr;
}

lw_status lw_create_unary_nc(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                             const lw_range* output_range, uint32_t flags, lw_operator_t* op_out) {
  return create<Unary>(__func__, Family::kUnary, op_out,
                       [&](Unary& op) { return op.configure(kind, params, input, output, output_range, flags); });
}

lw_status lw_reshape_unary_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                              size_t output_stride) {
  return reshape<Unary>(__func__, Family::kUnary, op,
                        [&](Unary& unary) { return unary.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_setup_unary_nc(lw_operator_t op, const void* input, void* output) {
  return setup<Unary>(__func__, Family::kUnary, op, [&](Unary& unary) { return unary.bind(input, output); });
}

lw_status lw_run_unary_nc(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                          const lw_range* output_range, uint32_t flags, size_t batch_size, size_t channels,
                          size_t input_stride, size_t output_stride, const void* input_data, void* output_data,
                          struct pthreadpool* threadpool) {
  Unary op;
  lw_status status = kOk;
  in_default_float_mode([&] { status = op.configure(kind, params, input, output, output_range, flags); });
  if (status == kOk) status = op.plan(batch_size, channels, input_stride, output_stride);
  if (status == kOk) status = op.bind(input_data, output_data);
  if (status == kOk && threadpool != nullptr) status = check_pool(threadpool);
  if (status == kOk) op.compute(Threads(threadpool));
  return as_result_of(__func__, status);
}
