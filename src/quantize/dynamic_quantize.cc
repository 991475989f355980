// Dynamic quantize: find a few scales, then quantize their elements while those are still in the cache.
#include "src/quantize/code_range.h"
#include "src/quantize/one_scale.h"
#include "src/quantize/quantizer.h"

namespace lanewise {
namespace {

// Kernels of two inputs. They run once for each scale and not for each element, so they need no vectors.
template <float (CodeRange::*kRule)(float, float) const>
void apply_rule(const Tile& tile, const Operand* operands, const Params& params) {
  const CodeRange range = *params.as<const CodeRange*>();
  auto* y = operands[0].row<float>(0);
  const auto *a = operands[1].row<float>(0), *b = operands[2].row<float>(0);
  for (size_t i = 0; i < tile.columns; ++i) y[i] = (range.*kRule)(a[i], b[i]);
}

// The elements that share a scale are a row, and a reduction finds their bounds.
class DynamicQuantizer : public Quantizer {
 public:
  lw_status configure(lw_datatype input, lw_datatype output, const lw_scheme* scheme, lw_convention convention,
                      const lw_range* output_range, uint32_t flags) {
    LW_TRY(check_kept(kDynamicQuantize));
    if (convention == lw_convention_multiplier) {
      return refuse("convention is multiplier: dynamic quantize finds divisors, so it must be onnx, pytorch or tflite");
    }
    LW_TRY(configure_quantize(input, output, scheme, convention, output_range, flags));
    kernels_ = &kernels_of<QuantizeKernels>(isa_);
    return range_.configure(scheme_, output_type_, limits_);
  }

  lw_status plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output) {
    LW_TRY(read_tensors(input, scales, output, Access::kWrite));
    is_one_token_ = is_one_token();
    if (is_one_token_) return kOk;
    // A channel is spread over the whole tensor, so nothing is gained by going on with it at once.
    is_fused_ = scheme_.policy != lw_per_channel && tensors_[kScales].count > 1;
    // Threads can keep to whole bytes of 4-bit zero points only if they meet them in order.
    const size_t leader = kNibbles.has(scheme_.zero_point_type) ? kScales : kInput;
    for (const Groups groups : kBothGroups) {
      if (!tensors_.has(groups)) continue;
      Grid& grid = finder_.plan_of(groups).grid;
      tensors_.find_loops(groups, grid.outer, grid.inner);
      grid.arrange_rows(tensors_.all(), leader, Grid::RowOrder::kAny);
      // Groups that lie side by side are quantized faster across them than along each.
      is_fused_ &= !grid.is_transposed() && grid.columns() > 1;
      // Groups go to different threads, so they must not share the bytes of a 4-bit output.
      is_fused_ &= !kNibbles.has(output_type_) || (grid.outer.has_even_strides(kOutput) && grid.inner.rank() == 1);
    }
    build_finder();
    for (const Groups groups : kBothGroups) {
      Plan& plan = finder_.plan_of(groups);
      LW_TRY(tensors_.has(groups) ? plan.resolve(finder_.program, tensors_.all()) : plan.resolve_nothing());
    }
    return is_fused_ ? kOk : plan_groups(usual_);
  }

  lw_status bind(const void* input, void* scales, void* zero_points, void* output) {
    LW_TRY(check_pointers(input, scales, zero_points, output));
    for (size_t written = kScales; written < tensors_.count(); ++written) {
      for (size_t other = 0; other < written; ++other) {
        LW_TRY(check_overlap(tensors_[written], data_[written], tensors_[other], data_[other], /*may_coincide=*/false));
      }
    }
    if (is_one_token_) return kOk;
    finder_.bind(data_);
    if (!is_fused_) usual_.bind(data_);
    return kOk;
  }

  lw_status compute(const Threads& threads) const {
    if (is_one_token_) {
      in_default_float_mode([this] { quantize_one_token(); });
      return kOk;
    }
    finder_.run(threads);
    if (!is_symmetric()) clear_unused_nibble(tensors_[kZeroPoints], data_[kZeroPoints]);
    if (!is_fused_) usual_.run(threads);
    clear_unused_nibble(tensors_[kOutput], data_[kOutput]);
    return kOk;
  }

 private:
  // A decode step quantizes one short row of F32 to bytes. A plan would spend most of that time on its calls for the
  // one scale, so this case has none.
  bool is_one_token() const {
    const size_t count = tensors_[kInput].count;
    return tensors_[kScales].count == 1 && count != 0 && Threads::is_small(count, kQuantizeCost) &&
           input_type_ == lw_f32 && TypeSet(lw_s8, lw_u8).has(output_type_) && !limits_.is_set &&
           scheme_.scale_type == lw_f32 && tensors_[kInput].is_row_major && tensors_[kOutput].is_row_major;
  }

  void quantize_one_token() const {
    const QuantizeKernels& kernels = *kernels_;
    const Tile row = {1, tensors_[kInput].count};
    const auto at = [](const void* data) { return Operand{static_cast<char*>(const_cast<void*>(data)), 0, 0}; };
    float low = 0, high = 0;
    const Operand measuring[] = {at(&low), at(&high), at(nullptr), at(data_[kInput])};
    kernels.bounds[lw_f32].along_rows(row, measuring, {});

    const float scale = range_.scale(low, high);
    const int32_t zero_point = is_symmetric() ? 0 : static_cast<int32_t>(range_.zero_point(low, scale));
    write_unaligned(at(data_[kScales]).data, scale);
    if (scheme_.zero_point_type == lw_s32) {
      write_unaligned(at(data_[kZeroPoints]).data, zero_point);
    } else if (!is_symmetric()) {
      write_unaligned(at(data_[kZeroPoints]).data, static_cast<uint8_t>(zero_point));
    }

    const Operand quantizing[] = {at(data_[kOutput]), at(data_[kInput]), at(&scale), at(&zero_point)};
    with_one_scale(row, quantizing, one_scale_of(kernels, convention_, output_type_, lw_s32));
  }

  // The program that finds the scales and, if it is fused, goes on to the codes.
  void build_finder() {
    Program& program = finder_.program;
    program.start(isa_);
    program.cost = is_fused_ ? 6 : 2;
    program.shares_rows = !is_fused_;
    const Reduction* const bounds_of = kernels_->bounds;
    const bool needs_f32 = is_fused_ || bounds_of[input_type_].along_rows == nullptr;
    const Value x = load_as(program, kInput, plain(input_type_), needs_f32 ? lw_f32 : input_type_);
    const Value bounds = program.apply(Operation::along_rows(bounds_of[x.type], {}), lw_f32, {x});
    program.add_output(lw_f32);
    const CodeRange* const params = &range_;
    const Value scales =
        program.apply(Operation::elementwise(apply_rule<&CodeRange::scale>, params), lw_f32, {bounds[0], bounds[1]});
    store_as(program, kScales, plain(scheme_.scale_type), scales);
    Value zero_points = scales;
    if (!is_symmetric()) {
      zero_points = program.apply(Operation::elementwise(apply_rule<&CodeRange::zero_point>, params), lw_f32,
                                  {bounds[0], scales});
      store_as(program, kZeroPoints, plain(scheme_.zero_point_type), zero_points);
    }
    if (is_fused_) add_quantize(program, x, scales, zero_points, /*is_wide=*/false);
  }

  CodeRange range_;
  const QuantizeKernels* kernels_;
  bool is_one_token_, is_fused_;
  GroupedProgram<kNodes + 4> finder_;
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_dynamic_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                        lw_convention convention, const lw_range* output_range, uint32_t flags,
                                        lw_operator_t* op_out) {
  return create<DynamicQuantizer>(__func__, op_out, [&](DynamicQuantizer& op) {
    return op.configure(input, output, scheme, convention, output_range, flags);
  });
}

lw_status lw_reshape_dynamic_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                         const lw_layout* output) {
  return reshape<DynamicQuantizer>(__func__, op,
                                   [&](DynamicQuantizer& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_dynamic_quantize_nd(lw_operator_t op, const void* input, void* scales_out, void* zero_points_out,
                                       void* output) {
  return setup<DynamicQuantizer>(
      __func__, op, [&](DynamicQuantizer& self) { return self.bind(input, scales_out, zero_points_out, output); });
}

lw_status lw_run_dynamic_quantize_nd(const lw_scheme* scheme, lw_convention convention, const lw_tensor* input,
                                     const lw_layout* scales_layout, void* scales_out, void* zero_points_out,
                                     const lw_tensor* output, const lw_range* output_range, uint32_t flags,
                                     const lw_executor* executor) {
  return run_once<DynamicQuantizer>(__func__, executor, [&](DynamicQuantizer& op) {
    LW_TRY(check_unscaled(input, output));
    LW_TRY(op.configure(input->format.datatype, output->format.datatype, scheme, convention, output_range, flags));
    LW_TRY(op.plan(&input->layout, scales_layout, &output->layout));
    return op.bind(input->data, scales_out, zero_points_out, output->data);
  });
}
