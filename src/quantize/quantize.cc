// Quantize and dequantize with given scales.
#include "src/quantize/quantizer.h"

#include "src/core/engine/direct_call.h"

namespace lanewise {
namespace {

constexpr TypeSet kCodeTypes = TypeSet(lw_s8, lw_u8, lw_s16, lw_u16) | kQuantizeds | kNibbles | kFloat8s;

constexpr size_t kQuantizeCost = 6;

// QS8 and QU8 are plain bytes here, as their scales come from a tensor.
lw_datatype as_codes(lw_datatype type) { return kQuantizeds.has(type) ? info(type).storage : type; }

// With one scale for everything, the calls that would convert it and its zero point cost more than a small job's
// kernel. So this does their work, and then calls that kernel.
void with_one_scale(const Tile& tile, const Operand* operands, const Params& params) {
  const auto [kernel, split_inverse, zero_point_type, inverts_scale, wants_real_zero_point] = params.per_tensor;
  float scale = *operands[2].row<float>(0);
  if (inverts_scale) scale = 1 / scale;
  int32_t integer = 0;
  if (zero_point_type == lw_s8) integer = int32_t{*operands[3].row<int8_t>(0)};
  if (zero_point_type == lw_u8) integer = *operands[3].row<uint8_t>(0);
  if (zero_point_type == lw_s32) integer = *operands[3].row<int32_t>(0);
  auto real = static_cast<float>(integer);
  float high = 0, low = __builtin_nanf("");  // The divider is the quicker way for a few elements.
  constexpr size_t kWorthAnInverse = 256;
  const auto one = [](auto& value) { return Operand{reinterpret_cast<char*>(&value), 0, 0}; };
  if (split_inverse != nullptr && tile.rows * tile.columns >= kWorthAnInverse) {
    const Operand parts[] = {one(high), one(low), one(scale)};
    split_inverse({1, 1}, parts, params);
  }
  Operand converted[6];  // Given a list that is mostly zeros, g++ would first clear it by a slow string instruction.
  converted[0] = operands[0], converted[1] = operands[1], converted[2] = one(scale);
  converted[3] = wants_real_zero_point ? one(real) : one(integer);
  converted[4] = one(high), converted[5] = one(low);
  kernel(tile, converted, params);
}

constexpr Forms kWithOneScale = {with_one_scale, nullptr, with_one_scale};

// For a one-shot quantize with no range or flags: from F32 to bytes, with one F32 scale.
bool run_if_small(const lw_scheme& scheme, lw_convention convention, const lw_tensor& input, const void* scale,
                  const void* zero_point, const lw_tensor& output, const lw_executor* executor) {
  const lw_datatype codes = output.format.datatype;
  if (!keeps(OperatorName::quantize) || static_cast<size_t>(convention) >= kConventionCount ||
      input.format.datatype != lw_f32 || (codes != lw_s8 && codes != lw_u8) || scheme.policy != lw_per_tensor ||
      scheme.axis != 0 || scheme.group_size != 0 || scheme.scale_type != lw_f32 ||
      scheme.zero_point_type != (zero_point != nullptr ? codes : lw_datatype_undefined)) {
    return false;
  }
  SmallCall<2, 2> call;
  if (!call.read({&output, &input}, kQuantizeCost, executor) || !has_the_shape_of(input, output) ||
      !call.is_contiguous(1) || !call.read_scalar(0, scale, sizeof(float)) ||
      (zero_point != nullptr && !call.read_scalar(1, zero_point, 1))) {
    return false;
  }
  const QuantizeKernels& kernels = kernels_of<QuantizeKernels>(current_isa());
  Params params;
  params.per_tensor = {kernels.quantize[convention][codes].rest_per_row, kernels.split_inverse[convention][codes],
                       scheme.zero_point_type, convention == lw_convention_pytorch,
                       convention == lw_convention_multiplier};
  return call.run(with_one_scale, params);
}

}  // namespace

void clear_unused_nibble(const Tensor& tensor, const void* data) {
  if (kNibbles.has(tensor.type) && tensor.count % 2 != 0) {
    static_cast<uint8_t*>(const_cast<void*>(data))[tensor.count / 2] &= 0x0F;
  }
}

lw_status check_unscaled(const lw_tensor* input, const lw_tensor* output) {
  LW_TRY(check_given("input", input));
  LW_TRY(check_given("output", output));
  const auto check = [](const char* name, lw_format format) {
    constexpr const char* kRule = "must be 0, as scales and zero points come from their own tensors";
    if (format.scale != 0) return refuse("%s.scale is %g: %s", name, format.scale, kRule);
    return format.zero_point == 0
               ? kOk
               : refuse("%s.zero_point is %ld: %s", name, static_cast<long>(format.zero_point), kRule);
  };
  LW_TRY(check("input", input->format));
  return check("output", output->format);
}

// ---- Create ----

lw_status Quantizer::read_scheme(const lw_scheme* scheme, lw_datatype codes, bool takes_real_zero_points) {
  LW_TRY(check_scheme(scheme));
  scheme_ = *scheme;
  scheme_.zero_point_type = as_codes(scheme->zero_point_type);
  TypeSet allowed(lw_datatype_undefined);
  if (!kFloat8s.has(codes)) allowed = allowed | TypeSet(codes, lw_s32, takes_real_zero_points ? lw_f32 : lw_s32);
  if (scheme_.zero_point_type == codes && allowed.has(codes)) return kOk;  // Even if a trimmed build has only QS8.
  return check_datatype("scheme.zero_point_type", scheme_.zero_point_type, allowed);
}

lw_status Quantizer::configure_quantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                        lw_convention convention, const lw_range* output_range, uint32_t flags) {
  LW_TRY(check_datatype("input", input, kModelFloats));
  LW_TRY(check_datatype("output", output, kCodeTypes));
  LW_TRY(check_enum("convention", convention, kConventionCount));
  output = as_codes(output);
  const bool multiplies = convention == lw_convention_multiplier;
  LW_TRY(read_scheme(scheme, output, multiplies));
  LW_TRY(check_flags(flags, LW_FLAG_SATURATE));
  LW_TRY(find_limits(output_range, flags, output, &limits_));
  limits_.is_set |= kNibbles.has(output);  // The kernels saturate to a byte.

  isa_ = current_isa();
  input_type_ = input, output_type_ = output;
  dequantizes_ = false;
  convention_ = convention;
  const DatatypeInfo& codes = info(info(output).storage);
  usual_zero_points_ = {codes.lowest, codes.highest, scheme_.zero_point_type == lw_s32 && !multiplies};
  build(program_, /*is_wide=*/false);
  return kOk;
}

lw_status Quantizer::configure_dequantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                          uint32_t flags) {
  LW_TRY(check_kept(OperatorName::dequantize, "dequantize"));
  LW_TRY(check_datatype("input", input, kCodeTypes | TypeSet(lw_s32, lw_f32)));
  LW_TRY(check_datatype("output", output, kModelFloats));
  input = as_codes(input);
  LW_TRY(read_scheme(scheme, input, true));
  LW_TRY(check_flags(flags, LW_FLAG_SATURATE));
  LW_TRY(find_limits(nullptr, flags, output, &limits_));

  isa_ = current_isa();
  input_type_ = input, output_type_ = output;
  dequantizes_ = true;
  // The subtraction must be exact before it is rounded, so terms that F32 does not hold go through F64.
  const bool is_always_wide = input == lw_s32 && !is_symmetric();
  usual_zero_points_ = {-0x1p24, 0x1p24, scheme_.zero_point_type == lw_s32 && !is_always_wide};
  build(program_, is_always_wide);
  return kOk;
}

void Quantizer::build(Program& program, bool is_wide) const {
  program.start(isa_);
  program.cost = kQuantizeCost;
  const Value x = program.load(kInput, input_type_), stored_scales = program.load(kScales, scheme_.scale_type);
  const Value zero_points = is_symmetric() ? x : program.load(kZeroPoints, scheme_.zero_point_type);
  const Value scales = add_conversion(program, stored_scales, lw_f32);
  if (dequantizes_) return add_dequantize(program, x, scales, zero_points, is_wide);
  add_quantize(program, add_conversion(program, x, lw_f32), scales, zero_points, is_wide);
}

// Adds the kernel, which takes its zero points as `zero_point_type`.
Value Quantizer::add_kernel(Program& program, const Forms& forms, Kernel split_inverse, lw_datatype type, Value x,
                            Value scales, Value zero_points, lw_datatype zero_point_type) const {
  const bool inverts_scale = !dequantizes_ && convention_ == lw_convention_pytorch;
  const lw_datatype given = is_symmetric() ? lw_datatype_undefined : zero_points.type;
  if (scheme_.policy == lw_per_tensor && forms.rest_per_row != nullptr &&
      TypeSet(lw_datatype_undefined, lw_s8, lw_u8, lw_s32).has(given)) {
    Params params;
    params.per_tensor = {forms.rest_per_row, split_inverse, given, inverts_scale, zero_point_type == lw_f32};
    if (is_symmetric()) return program.map(kWithOneScale, params, type, {x, scales});
    return program.map(kWithOneScale, params, type, {x, scales, zero_points});
  }
  if (inverts_scale) scales = program.map(kernels_of<QuantizeKernels>(isa_).reciprocal, {}, lw_f32, scales);
  zero_points =
      is_symmetric() ? program.constant({}, zero_point_type) : add_conversion(program, zero_points, zero_point_type);
  if (split_inverse == nullptr) return program.map(forms, {}, type, {x, scales, zero_points});
  const Value inverse = program.map(split_inverse, {}, lw_f32, scales);
  program.add_output(lw_f32);
  return program.map(forms, {}, type, {x, scales, zero_points, inverse[0], inverse[1]});
}

void Quantizer::add_quantize(Program& program, Value x, Value scales, Value zero_points, bool is_wide) const {
  const QuantizeKernels& kernels = kernels_of<QuantizeKernels>(isa_);
  const lw_datatype codes = is_wide ? lw_s32 : (kFloat8s.has(output_type_) ? lw_f32 : info(output_type_).storage);
  const Forms& forms = is_wide ? kernels.quantize_wide[convention_] : kernels.quantize[convention_][codes];
  const lw_datatype zero_point_type = is_wide || convention_ == lw_convention_multiplier ? lw_f32 : lw_s32;
  store_as(program, kOutput, plain(output_type_),
           add_kernel(program, forms, is_wide ? nullptr : kernels.split_inverse[convention_][codes], codes, x, scales,
                      zero_points, zero_point_type),
           {limits_.low, limits_.high, limits_.is_set || is_wide});
}

void Quantizer::add_dequantize(Program& program, Value x, Value scales, Value zero_points, bool is_wide) const {
  const QuantizeKernels& kernels = kernels_of<QuantizeKernels>(isa_);
  const lw_datatype codes = kFloat8s.has(x.type) || x.type == lw_s32 ? lw_f32 : x.type;
  const Forms& forms = is_wide ? kernels.dequantize_wide : kernels.dequantize[codes];
  x = add_conversion(program, x, is_wide ? lw_f64 : codes);
  store_as(program, kOutput, plain(output_type_),
           add_kernel(program, forms, nullptr, lw_f32, x, scales, zero_points, is_wide ? lw_f64 : lw_f32), limits_);
}

// ---- Reshape ----

lw_status Quantizer::plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output) {
  LW_TRY(read_tensors(input, scales, output, Access::kRead));
  return plan_parts();
}

lw_status Quantizer::read_tensors(const lw_layout* input, const lw_layout* scales, const lw_layout* output,
                                  Access scale_access) {
  return tensors_.reshape(scheme_, {input_type_, output_type_}, scale_access, input, scales, output);
}

lw_status Quantizer::plan_parts() {
  for (const Part part : kParts) LW_TRY(plan_part(program_, part, plans_[static_cast<size_t>(part)]));
  return kOk;
}

lw_status Quantizer::plan_part(const Program& program, Part part, Plan& plan) const {
  if (tensors_[kOutput].count == 0 || !tensors_.has(part)) return plan.resolve_nothing();
  if (scheme_.policy == lw_per_tensor && plan.resolve_dense(program, tensors_.all(), tensors_.count())) return kOk;
  tensors_.find_loops(part, plan.grid.outer, plan.grid.outer);
  plan.grid.arrange_elements(tensors_.all());
  return plan.resolve(program, tensors_.all());
}

// ---- Setup ----

lw_status Quantizer::bind(const void* input, const void* scales, const void* zero_points, void* output) {
  LW_TRY(check_pointers(input, scales, zero_points, output));
  bind_parts();
  return kOk;
}

lw_status Quantizer::check_pointers(const void* input, const void* scales, const void* zero_points, void* output) {
  if (is_symmetric() && zero_points != nullptr) {
    return refuse("zero_points is given: must be NULL, as scheme.zero_point_type is undefined");
  }
  data_[kOutput] = output, data_[kInput] = input, data_[kScales] = scales, data_[kZeroPoints] = zero_points;
  return check_bindings(tensors_.all(), data_, tensors_.count());
}

void Quantizer::bind_parts() {
  for (Plan& plan : plans_) plan.bind(data_);
}

// ---- Run ----

void Quantizer::compute(const Threads& threads) const {
  if (tensors_[kOutput].count == 0) return;  // There may still be any number of zero points.
  usual_zero_points_.is_set&& has_outlying_zero_point() ? run_wide(threads) : run_parts(threads);
  clear_unused_nibble(tensors_[kOutput], data_[kOutput]);
}

void Quantizer::run_parts(const Threads& threads) const {
  for (const Plan& plan : plans_) plan.run(threads);
}

[[gnu::noinline]] bool Quantizer::has_outlying_zero_point() const {
  const Tensor& tensor = tensors_[kZeroPoints];
  const auto is_outlying = [&](int32_t zero_point) {
    return zero_point < usual_zero_points_.low || zero_point > usual_zero_points_.high;
  };
  if (tensor.count == 1) return is_outlying(read_unaligned<int32_t>(data_[kZeroPoints]));
  Grid grid;
  grid.cover_elements(tensor.shape, &tensor, 1);
  int32_t least = 0, greatest = 0;
  grid.outer.for_each_rectangle(0, grid.outer.count(), [&](const Rectangle& rectangle) {
    const Operand zero_points = {static_cast<char*>(const_cast<void*>(data_[kZeroPoints])) + rectangle.offsets[0],
                                 grid[0].row_stride, grid[0].column_stride};
    for (size_t row = 0; row < rectangle.rows; ++row) {
      for (size_t column = 0; column < rectangle.columns; ++column) {
        const auto zero_point = read_unaligned<int32_t>(zero_points.at(row, column));
        least = smaller(least, zero_point);
        greatest = larger(greatest, zero_point);
      }
    }
  });
  return is_outlying(least) || is_outlying(greatest);
}

// Such zero points are rare, so they are planned for only when they are met.
[[gnu::noinline, gnu::cold]] void Quantizer::run_wide(const Threads& threads) const {
  ProgramOf<kNodes> program;
  in_default_float_mode([&] { build(program, /*is_wide=*/true); });
  for (const Part part : kParts) {
    PlanOf<kCalls> plan;
    plan_part(program, part, plan);  // It fails only if kNodes or kCalls is too small, and then runs nothing.
    plan.bind(data_);
    plan.run(threads);
  }
}

}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                lw_convention convention, const lw_range* output_range, uint32_t flags,
                                lw_operator_t* op_out) {
  return create<Quantizer>(__func__, Family::kQuantize, op_out, [&](Quantizer& op) {
    LW_TRY(check_kept(OperatorName::quantize, "quantize"));
    return op.configure_quantize(input, output, scheme, convention, output_range, flags);
  });
}

lw_status lw_reshape_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                 const lw_layout* output) {
  return reshape<Quantizer>(__func__, Family::kQuantize, op,
                            [&](Quantizer& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_quantize_nd(lw_operator_t op, const void* input, const void* scales, const void* zero_points,
                               void* output) {
  return setup<Quantizer>(__func__, Family::kQuantize, op,
                          [&](Quantizer& self) { return self.bind(input, scales, zero_points, output); });
}

lw_status lw_create_dequantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme, uint32_t flags,
                                  lw_operator_t* op_out) {
  return create<Quantizer>(__func__, Family::kDequantize, op_out,
                           [&](Quantizer& op) { return op.configure_dequantize(input, output, scheme, flags); });
}

lw_status lw_reshape_dequantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                   const lw_layout* output) {
  return reshape<Quantizer>(__func__, Family::kDequantize, op,
                            [&](Quantizer& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_dequantize_nd(lw_operator_t op, const void* input, const void* scales, const void* zero_points,
                                 void* output) {
  return setup<Quantizer>(__func__, Family::kDequantize, op,
                          [&](Quantizer& self) { return self.bind(input, scales, zero_points, output); });
}

lw_status lw_run_quantize_nd(const lw_scheme* scheme, lw_convention convention, const lw_tensor* input,
                             const lw_layout* scales_layout, const void* scales, const void* zero_points,
                             const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                             const lw_executor* executor) {
  if (output_range == nullptr && flags == 0 && (scales_layout == nullptr || scales_layout->rank == 0) &&
      scheme != nullptr && input != nullptr && output != nullptr &&
      run_if_small(*scheme, convention, *input, scales, zero_points, *output, executor)) {
    return kOk;
  }
  return run_once<Quantizer>(__func__, executor, [&](Quantizer& op) {
    LW_TRY(check_unscaled(input, output));
    LW_TRY(check_kept(OperatorName::quantize, "quantize"));
    LW_TRY(op.configure_quantize(input->format.datatype, output->format.datatype, scheme, convention, output_range,
                                 flags));
    LW_TRY(op.plan(&input->layout, scales_layout, &output->layout));
    return op.bind(input->data, scales, zero_points, output->data);
  });
}

lw_status lw_run_dequantize_nd(const lw_scheme* scheme, const lw_tensor* input, const lw_layout* scales_layout,
                               const void* scales, const void* zero_points, const lw_tensor* output, uint32_t flags,
                               const lw_executor* executor) {
  return run_once<Quantizer>(__func__, executor, [&](Quantizer& op) {
    LW_TRY(check_unscaled(input, output));
    LW_TRY(op.configure_dequantize(input->format.datatype, output->format.datatype, scheme, flags));
    LW_TRY(op.plan(&input->layout, scales_layout, &output->layout));
    return op.bind(input->data, scales, zero_points, output->data);
  });
}
