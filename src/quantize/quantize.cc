// Quantize and dequantize with given scales.
#include "src/core/engine/one_shot.h"
#include "src/quantize/one_scale.h"
#include "src/quantize/quantizer.h"

namespace lanewise {
namespace {

// S32 zero points are data, so only a run can tell whether the usual program holds for them. Reshape therefore plans
// the wide one too.
class WithGivenScales : public Quantizer {
 public:
  lw_status plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output) {
    LW_TRY(read_tensors(input, scales, output, Access::kRead));
    LW_TRY(plan_groups(usual_));
    return usual_zero_points_.is_set ? plan_wide() : kOk;
  }

  lw_status bind(const void* input, const void* scales, const void* zero_points, void* output) {
    LW_TRY(check_pointers(input, scales, zero_points, output));
    usual_.bind(data_);
    if (usual_zero_points_.is_set) wide_.bind(data_);
    return kOk;
  }

  // A one-shot has its data already, and so plans only the program that it will run.
  lw_status prepare_once(const lw_tensor& input, const lw_layout* scales_layout, const void* scales,
                         const void* zero_points, const lw_tensor& output) {
    LW_TRY(read_tensors(&input.layout, scales_layout, &output.layout, Access::kRead));
    LW_TRY(check_pointers(input.data, scales, zero_points, output.data));
    if (needs_wide()) build(usual_.program, /*is_wide=*/true);
    usual_zero_points_.is_set = false;
    LW_TRY(plan_groups(usual_));
    usual_.bind(data_);
    return kOk;
  }

  lw_status compute(const Threads& threads) const {
    (needs_wide() ? wide_ : usual_).run(threads);
    clear_unused_nibble(tensors_[kOutput], data_[kOutput]);
    return kOk;
  }

 private:
  lw_status plan_wide() {
    in_default_float_mode([&] { build(wide_.program, /*is_wide=*/true); });
    return plan_groups(wide_);
  }

  // An empty tensor may still have any number of zero points, which are then not worth reading.
  bool needs_wide() const {
    return usual_zero_points_.is_set && tensors_[kOutput].count != 0 && has_outlying_zero_point();
  }

  [[gnu::noinline]] bool has_outlying_zero_point() const {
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

  Scaling wide_;
};

class Quantize : public WithGivenScales {};
class Dequantize : public WithGivenScales {};

// Only the fields that run_directly reads. Given a list that is mostly zeros, g++ would first clear the whole struct by
// a slow string instruction.
LW_INLINE lw_tensor scalar_at(const void* data, lw_datatype type) {
  lw_tensor tensor;
  tensor.format.datatype = type, tensor.data = const_cast<void*>(data);
  tensor.layout.rank = 0, tensor.layout.dims = nullptr, tensor.layout.strides = nullptr;
  return tensor;
}

// For a one-shot quantize with no range or flags. It takes F32 to bytes, with one F32 scale.
bool run_quantize_directly(const lw_scheme& scheme, lw_convention convention, const lw_tensor& input, const void* scale,
                           const void* zero_point, const lw_tensor& output, const lw_executor* executor) {
  const lw_datatype codes = output.format.datatype;
  if (!kQuantize.is_kept || static_cast<size_t>(convention) >= kConventionCount ||
      !is_plain(input.format, TypeSet(lw_f32)) || !is_plain(output.format, TypeSet(lw_s8, lw_u8)) ||
      scheme.policy != lw_per_tensor || scheme.axis != 0 || scheme.group_size != 0 || scheme.scale_type != lw_f32 ||
      scheme.zero_point_type != (zero_point != nullptr ? codes : lw_datatype_undefined)) {
    return false;
  }
  const OneScale params =
      one_scale_of(kernels_of<QuantizeKernels>(current_isa()), convention, codes, scheme.zero_point_type);
  // A symmetric scheme's kernel reads no zero point, so there the scale stands in for it.
  const lw_tensor scales = scalar_at(scale, lw_f32),
                  zero_points = scalar_at(zero_point != nullptr ? zero_point : scale, lw_u8);
  return run_directly(Operation::elementwise(kWithOneScale, params), kQuantizeCost,
                      {&output, &input, &scales, &zero_points}, executor);
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                lw_convention convention, const lw_range* output_range, uint32_t flags,
                                lw_operator_t* op_out) {
  return create<Quantize>(__func__, op_out, [&](Quantize& op) {
    LW_TRY(check_kept(kQuantize));
    return op.configure_quantize(input, output, scheme, convention, output_range, flags);
  });
}

lw_status lw_reshape_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                 const lw_layout* output) {
  return reshape<Quantize>(__func__, op, [&](Quantize& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_quantize_nd(lw_operator_t op, const void* input, const void* scales, const void* zero_points,
                               void* output) {
  return setup<Quantize>(__func__, op, [&](Quantize& self) { return self.bind(input, scales, zero_points, output); });
}

lw_status lw_create_dequantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme, uint32_t flags,
                                  lw_operator_t* op_out) {
  return create<Dequantize>(__func__, op_out,
                            [&](Dequantize& op) { return op.configure_dequantize(input, output, scheme, flags); });
}

lw_status lw_reshape_dequantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                   const lw_layout* output) {
  return reshape<Dequantize>(__func__, op, [&](Dequantize& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_dequantize_nd(lw_operator_t op, const void* input, const void* scales, const void* zero_points,
                                 void* output) {
  return setup<Dequantize>(__func__, op,
                           [&](Dequantize& self) { return self.bind(input, scales, zero_points, output); });
}

lw_status lw_run_quantize_nd(const lw_scheme* scheme, lw_convention convention, const lw_tensor* input,
                             const lw_layout* scales_layout, const void* scales, const void* zero_points,
                             const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                             const lw_executor* executor) {
  if (output_range == nullptr && flags == 0 && (scales_layout == nullptr || scales_layout->rank == 0) &&
      scheme != nullptr && input != nullptr && output != nullptr &&
      run_quantize_directly(*scheme, convention, *input, scales, zero_points, *output, executor)) {
    return kOk;
  }
  return run_once<Quantize>(__func__, executor, [&](Quantize& op) {
    LW_TRY(check_unscaled(input, output));
    LW_TRY(check_kept(kQuantize));
    LW_TRY(op.configure_quantize(input->format.datatype, output->format.datatype, scheme, convention, output_range,
                                 flags));
    return op.prepare_once(*input, scales_layout, scales, zero_points, *output);
  });
}

lw_status lw_run_dequantize_nd(const lw_scheme* scheme, const lw_tensor* input, const lw_layout* scales_layout,
                               const void* scales, const void* zero_points, const lw_tensor* output, uint32_t flags,
                               const lw_executor* executor) {
  return run_once<Dequantize>(__func__, executor, [&](Dequantize& op) {
    LW_TRY(check_unscaled(input, output));
    LW_TRY(op.configure_dequantize(input->format.datatype, output->format.datatype, scheme, flags));
    return op.prepare_once(*input, scales_layout, scales, zero_points, *output);
  });
}
