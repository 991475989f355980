// Unary operators and casts. With strides and broadcasting, a cast is also a copy, a transpose or a fill.
#include <cmath>

#include "src/core/engine/one_shot.h"
#include "src/core/engine/planned_operator.h"
#include "src/unary/code_table.h"
#include "src/unary/exports.h"

namespace lanewise {

lw_status check_unary_params(const char* name, lw_unary_kind kind, const lw_unary_params* params) {
  if (!takes_params(kind)) {
    return params == nullptr ? kOk : refuse("%s is given: must be NULL for %s", name, lw_unary_name(kind));
  }
  if (params == nullptr) return fail(lw_status_null_pointer, "%s is NULL: %s requires it", name, lw_unary_name(kind));
  const auto check_finite = [name](const char* field, float value) {
    return std::isfinite(value) ? kOk : refuse("%s.%s is %g: must be finite, not NaN or infinite", name, field, value);
  };
  switch (kind) {
    case lw_unary_clamp:
      if (params->clamp.min <= params->clamp.max) return kOk;
      return refuse("%s.clamp is [%g, %g]: min must not be above max, and neither may be NaN", name, params->clamp.min,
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

namespace {

constexpr TypeSet kCastTypes = kUnpackedReals | kComplexes;

// These two go from a type of kModelFloats to itself.
LW_INLINE Kernel find_function(Isa isa, lw_unary_kind kind, lw_datatype type) {
  return find_kernel<UnaryKernels>(isa, [=](auto& table) LW_INLINE_LAMBDA { return table.function[kind][type]; });
}

Operation find_operation(Isa isa, lw_unary_kind kind, const lw_unary_params* given, lw_datatype type, uint32_t flags) {
  const lw_unary_params params = given != nullptr ? *given : lw_unary_params{};
  kind = kernel_kind(kind, params);
  Kernel kernel = nullptr;
  if ((flags & LW_FLAG_FAST_MATH) != 0) {
    kernel = find_kernel<UnaryKernels>(isa, [&](auto& table) { return table.fast_math[kind][type]; });
  }
  Operation operation = Operation::elementwise(kernel != nullptr ? kernel : find_function(isa, kind, type), params);
  operation.can_stream = type == lw_f32;
  return operation;
}

LW_INLINE lw_status check_kind(lw_unary_kind kind, const lw_unary_params* params) {
  LW_TRY(check_enum("kind", kind, kUnaryKindCount));
  LW_TRY(check_kept(kUnaryKinds[kind].name));
  return params != nullptr || takes_params(kind) ? check_unary_params("params", kind, params) : kOk;
}

lw_status check_arguments(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                          uint32_t flags) {
  LW_TRY(check_kind(kind, params));
  const bool is_cast = kind == lw_unary_convert;
  LW_TRY(check_format("input", input, is_cast ? kCastTypes : kActivationTypes));
  LW_TRY(check_format("output", output, is_cast ? kCastTypes : kActivationTypes));
  if (kComplexes.has(input.datatype) && !(kComplexes | TypeSet(lw_bool)).has(output.datatype)) {
    return refuse("output.datatype is %s: a complex input, %s, cannot be cast to a real type",
                  info(output.datatype).name, info(input.datatype).name);
  }
  return check_flags(flags, LW_FLAG_FAST_MATH | (is_cast ? LW_FLAG_SATURATE : 0));
}

size_t cost_of(lw_unary_kind kind, size_t widest_element) { return kUnaryKinds[kind].cost + widest_element; }

class Unary : public PlannedOperator<2, 2 + kMostCastNodes> {
 public:
  lw_status configure(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                      const lw_range* output_range, uint32_t flags) {
    LW_TRY(check_arguments(kind, params, input, output, flags));
    Limits limits;
    LW_TRY(find_limits(output_range, flags, output.datatype, &limits));
    // Between integers even the type's own limits matter, as a cast without them wraps.
    limits.is_set |= kIntegers.has(input.datatype) && kIntegers.has(output.datatype) &&
                     (output_range != nullptr || (flags & LW_FLAG_SATURATE) != 0);

    program_.start(current_isa());
    Value x = program_.load(kInput, input.datatype);
    if (kind == lw_unary_convert) {
      program_.store(kOutput, output.datatype, add_cast(program_, x, input, output, limits));
    } else {
      // A kernel of the tensors' own type widens and narrows in registers.
      const bool is_one_float_type = input.datatype == output.datatype && kModelFloats.has(input.datatype);
      if (!is_one_float_type) x = add_conversion(program_, x, input, plain(lw_f32));
      x = program_.apply(find_operation(program_.isa(), kind, params, x.type, flags), x.type, {x});
      store_as(program_, kOutput, output, x, limits);
    }
    program_.cost = cost_of(kind, widest_element());
    const bool is_between_codes = kQuantizeds.has(input.datatype) && kQuantizeds.has(output.datatype);
    return is_between_codes ? table_.replace(program_, plan_, input, output) : kOk;
  }

  lw_status plan(size_t batch_size, size_t channels, size_t input_stride, size_t output_stride) {
    LW_TRY(read_row_tensors(program_.tensor_types[kInput], program_.tensor_types[kOutput], batch_size, channels,
                            input_stride, output_stride, &tensors_[kInput], &tensors_[kOutput]));
    return plan_.resolve_elementwise(program_, tensors_, 2);
  }

  lw_status plan(const lw_layout* input, const lw_layout* output) {
    LW_TRY(read(kInput, "input", input));
    LW_TRY(read(kOutput, "output", output));
    const Shape &from = tensors_[kInput].shape, &to = tensors_[kOutput].shape;
    if (!from.broadcasts_to(to)) {
      return refuse("input has shape %s: must broadcast to the shape of output, %s", from.text().c_str(),
                    to.text().c_str());
    }
    return plan_.resolve_elementwise(program_, tensors_, 2);
  }

  lw_status bind(const void* input, void* output) { return bind_all({output, input}); }

 private:
  static constexpr size_t kInput = 1;

  size_t widest_element() const {
    size_t widest = 1;
    for (const size_t size : program_.sizes) widest = larger(widest, size);
    return widest;
  }

  CodeTable table_;
};

// For a one-shot with no parameters, range or flags.
bool run_unary_directly(lw_unary_kind kind, const lw_tensor& input, const lw_tensor& output,
                        const lw_executor* executor) {
  const lw_datatype type = input.format.datatype;
  const bool is_copy = kind == lw_unary_convert;
  if (!is_plain(input.format, is_copy ? kFloats | kIntegers : kModelFloats) ||
      !is_plain(output.format, TypeSet(type)) || check_kind(kind, nullptr) != kOk) {
    return false;
  }
  const Isa isa = current_isa();
  const size_t size = element_size(type);
  return run_directly(is_copy ? Operation::store(kernels_of<CastKernels>(isa).move[size_class(size)])
                              : Operation::elementwise(find_function(isa, kind, type), lw_unary_params{}),
                      cost_of(kind, size), {&output, &input}, executor);
}

lw_status create_unary(const char* call, lw_unary_kind kind, const lw_unary_params* params, lw_format input,
                       lw_format output, const lw_range* output_range, uint32_t flags, lw_operator_t* op_out) {
  return create<Unary>(call, op_out,
                       [&](Unary& op) { return op.configure(kind, params, input, output, output_range, flags); });
}

lw_status setup_unary(const char* call, lw_operator_t op, const void* input, void* output) {
  return setup<Unary>(call, op, [&](Unary& unary) { return unary.bind(input, output); });
}

}  // namespace

Operation unary_operation(Isa isa, lw_unary_kind kind, const lw_unary_params& params, lw_datatype type) {
  return find_operation(isa, kind, &params, type, 0);
}

bool has_half_lanes(Isa isa, lw_unary_kind kind) {
  return kind >= lw_unary_exp && overrides_of<UnaryKernels>(isa).fast_math[kind][lw_f16] != nullptr;
}

Operation half_lane_operation(Isa isa, lw_unary_kind kind, const lw_unary_params& params) {
  return find_operation(isa, kind, &params, lw_f16, LW_FLAG_FAST_MATH);
}

}  // namespace lanewise

using namespace lanewise;

const char* lw_unary_name(lw_unary_kind kind) {
  return static_cast<size_t>(kind) < kUnaryKindCount ? kUnaryKinds[kind].name.text : nullptr;
}

lw_status lw_create_unary_nc(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                             const lw_range* output_range, uint32_t flags, lw_operator_t* op_out) {
  return create_unary(__func__, kind, params, input, output, output_range, flags, op_out);
}

lw_status lw_create_unary_nd(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                             const lw_range* output_range, uint32_t flags, lw_operator_t* op_out) {
  return create_unary(__func__, kind, params, input, output, output_range, flags, op_out);
}

lw_status lw_reshape_unary_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                              size_t output_stride) {
  return reshape<Unary>(__func__, op,
                        [&](Unary& unary) { return unary.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_reshape_unary_nd(lw_operator_t op, const lw_layout* input, const lw_layout* output) {
  return reshape<Unary>(__func__, op, [&](Unary& unary) { return unary.plan(input, output); });
}

lw_status lw_setup_unary_nc(lw_operator_t op, const void* input, void* output) {
  return setup_unary(__func__, op, input, output);
}

lw_status lw_setup_unary_nd(lw_operator_t op, const void* input, void* output) {
  return setup_unary(__func__, op, input, output);
}

lw_status lw_run_unary_nc(lw_unary_kind kind, const lw_unary_params* params, lw_format input, lw_format output,
                          const lw_range* output_range, uint32_t flags, size_t batch_size, size_t channels,
                          size_t input_stride, size_t output_stride, const void* input_data, void* output_data,
                          struct pthreadpool* threadpool) {
  if (params == nullptr && output_range == nullptr && flags == 0 && input_stride >= channels &&
      output_stride >= channels) {
    const size_t dims[] = {batch_size, channels};
    const ptrdiff_t strides[][2] = {{static_cast<ptrdiff_t>(input_stride), 1},
                                    {static_cast<ptrdiff_t>(output_stride), 1}};
    if (run_unary_directly(
            kind, {input, {2, dims, input_stride == channels ? nullptr : strides[0]}, const_cast<void*>(input_data)},
            {output, {2, dims, output_stride == channels ? nullptr : strides[1]}, output_data},
            PoolExecutor(threadpool).get())) {
      return kOk;
    }
  }
  return run_once<Unary>(__func__, PoolExecutor(threadpool).get(), [&](Unary& op) {
    LW_TRY(op.configure(kind, params, input, output, output_range, flags));
    LW_TRY(op.plan(batch_size, channels, input_stride, output_stride));
    return op.bind(input_data, output_data);
  });
}

lw_status lw_run_unary_nd(lw_unary_kind kind, const lw_unary_params* params, const lw_tensor* input,
                          const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                          const lw_executor* executor) {
  if (params == nullptr && output_range == nullptr && flags == 0 && input != nullptr && output != nullptr &&
      run_unary_directly(kind, *input, *output, executor)) {
    return kOk;
  }
  return run_once<Unary>(__func__, executor, [&](Unary& op) {
    LW_TRY(check_given("input", input));
    LW_TRY(check_given("output", output));
    LW_TRY(op.configure(kind, params, input->format, output->format, output_range, flags));
    LW_TRY(op.plan(&input->layout, &output->layout));
    return op.bind(input->data, output->data);
  });
}
