#include "src/quantize/quantizer.h"

#include "src/quantize/one_scale.h"

namespace lanewise {
namespace {

constexpr TypeSet kCodeTypes = TypeSet(lw_s8, lw_u8, lw_s16, lw_u16) | kQuantizeds | kNibbles | kFloat8s;

// QS8 and QU8 are plain bytes here, as their scales come from a tensor.
lw_datatype as_codes(lw_datatype type) { return kQuantizeds.has(type) ? info(type).storage : type; }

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
  build(usual_.program, /*is_wide=*/false);
  return kOk;
}

lw_status Quantizer::configure_dequantize(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                          uint32_t flags) {
  LW_TRY(check_kept(kDequantize));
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
  build(usual_.program, is_always_wide);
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
    const Operation operation = Operation::elementwise(
        kWithOneScale, OneScale{forms.rest_per_row, split_inverse, given, inverts_scale, zero_point_type == lw_f32});
    if (is_symmetric()) return program.apply(operation, type, {x, scales});
    return program.apply(operation, type, {x, scales, zero_points});
  }
  if (inverts_scale) scales = program.map(kernels_of<QuantizeKernels>(isa_).reciprocal, {}, lw_f32, scales);
  zero_points =
      is_symmetric() ? program.constant({}, zero_point_type) : add_conversion(program, zero_points, zero_point_type);
  if (split_inverse == nullptr) return program.apply(Operation::elementwise(forms, {}), type, {x, scales, zero_points});
  const Value inverse = program.map(split_inverse, {}, lw_f32, scales);
  program.add_output(lw_f32);
  return program.apply(Operation::elementwise(forms, {}), type, {x, scales, zero_points, inverse[0], inverse[1]});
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

lw_status Quantizer::read_tensors(const lw_layout* input, const lw_layout* scales, const lw_layout* output,
                                  Access scale_access) {
  return tensors_.reshape(scheme_, {input_type_, output_type_}, scale_access, input, scales, output);
}

lw_status Quantizer::plan_groups(Scaling& scaling) const {
  for (const Groups groups : kBothGroups) {
    Plan& plan = scaling.plan_of(groups);
    plan.resolve_nothing();
    if (tensors_[kOutput].count == 0 || !tensors_.has(groups)) continue;
    tensors_.find_loops(groups, plan.grid.outer, plan.grid.outer);
    plan.grid.arrange_elements(tensors_.all());
    LW_TRY(plan.resolve(scaling.program, tensors_.all()));
  }
  return kOk;
}

// ---- Setup ----

lw_status Quantizer::check_pointers(const void* input, const void* scales, const void* zero_points, void* output) {
  if (is_symmetric() && zero_points != nullptr) {
    return refuse("zero_points is given: must be NULL, as scheme.zero_point_type is undefined");
  }
  data_[kOutput] = output, data_[kInput] = input, data_[kScales] = scales, data_[kZeroPoints] = zero_points;
  return check_bindings(tensors_.all(), data_, tensors_.count());
}

}  // namespace lanewise
