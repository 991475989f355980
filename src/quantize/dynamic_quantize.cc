// Dynamic quantize: find a few scales, then quantize their elements while those are still in the cache.
#include "src/quantize/code_range.h"
#include "src/quantize/quantizer.h"

namespace lanewise {
namespace {

// Kernels of two inputs. They run once for each scale and not for each element, so they need no vectors.
template <float (CodeRange::*kRule)(float, float) const>
void apply_rule(const Tile& tile, const Operand* operands, const Params& params) {
  const CodeRange range = *params.code_range;
  auto* y = operands[0].row<float>(0);
  const auto *a = operands[1].row<float>(0), *b = operands[2].row<float>(0);
  for (size_t i = 0; i < tile.columns; ++i) y[i] = (range.*kRule)(a[i], b[i]);
}

constexpr Forms kScaleRule = {apply_rule<&CodeRange::scale>, nullptr, nullptr};
constexpr Forms kZeroPointRule = {apply_rule<&CodeRange::zero_point>, nullptr, nullptr};

// The elements that share a scale are a row, and a reduction finds their bounds.
class DynamicQuantizer : public Quantizer {
 public:
  lw_status configure(lw_datatype input, lw_datatype output, const lw_scheme* scheme, lw_convention convention,
                      const lw_range* output_range, uint32_t flags) {
    LW_TRY(check_kept(OperatorName::dynamic_quantize, "dynamic_quantize"));
    if (convention == lw_convention_multiplier) {
      return refuse("convention is multiplier: dynamic quantize finds divisors, so it must be onnx, pytorch or tflite");
    }
    LW_TRY(configure_quantize(input, output, scheme, convention, output_range, flags));
    return range_.configure(scheme_, output_type_, limits_);
  }

  lw_status plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output) {
    LW_TRY(read_tensors(input, scales, output, Access::kWrite));
    // A channel is spread over the whole tensor, so nothing is gained by going on with it at once.
    is_fused_ = scheme_.policy != lw_per_channel && tensors_[kScales].count > 1;
    // Threads can keep to whole bytes of 4-bit zero points only if they meet them in order.
    const size_t leader = kNibbles.has(scheme_.zero_point_type) ? kScales : kInput;
    for (const Part part : kParts) {
      if (!tensors_.has(part)) continue;
      Grid& grid = plan_of(part).grid;
      tensors_.find_loops(part, grid.outer, grid.inner);
      grid.arrange_rows(tensors_.all(), leader, Grid::RowOrder::kAny);
      // Groups that lie side by side are quantized faster across them than along each.
      is_fused_ &= !grid.is_transposed() && grid.columns() > 1;
      // Groups go to different threads, so they must not share the bytes of a 4-bit output.
      is_fused_ &= !kNibbles.has(output_type_) || (grid.outer.has_even_strides(kOutput) && grid.inner.rank() == 1);
    }
    build_finder();
    for (const Part part : kParts) {
      LW_TRY(tensors_.has(part) ? plan_of(part).resolve(finder_, tensors_.all()) : plan_of(part).resolve_nothing());
    }
    return is_fused_ ? kOk : plan_parts();
  }

  lw_status bind(const void* input, void* scales, void* zero_points, void* output) {
    LW_TRY(check_pointers(input, scales, zero_points, output));
    for (size_t written = kScales; written < tensors_.count(); ++written) {
      for (size_t other = 0; other < written; ++other) {
        LW_TRY(check_overlap(tensors_[written], data_[written], tensors_[other], data_[other], /*may_coincide=*/false));
      }
    }
    for (Plan& plan : finder_plans_) plan.bind(data_);
    if (!is_fused_) bind_parts();
    return kOk;
  }

  void compute(const Threads& threads) const {
    for (const Plan& plan : finder_plans_) plan.run(threads);
    if (!is_symmetric()) clear_unused_nibble(tensors_[kZeroPoints], data_[kZeroPoints]);
    if (!is_fused_) run_parts(threads);
    clear_unused_nibble(tensors_[kOutput], data_[kOutput]);
  }

 private:
  Plan& plan_of(Part part) { return finder_plans_[static_cast<size_t>(part)]; }

  // The program that finds the scales and, if it is fused, goes on to the codes.
  void build_finder() {
    finder_.start(isa_);
    finder_.cost = is_fused_ ? 6 : 2;
    finder_.shares_rows = !is_fused_;
    const Reduction* const bounds_of = kernels_of<QuantizeKernels>(isa_).bounds;
    const bool needs_f32 = is_fused_ || bounds_of[input_type_].along_rows == nullptr;
    const Value x = load_as(finder_, kInput, plain(input_type_), needs_f32 ? lw_f32 : input_type_);
    const Value bounds = finder_.reduce(bounds_of[x.type], {}, lw_f32, {x}, 2);
    Params params;
    params.code_range = &range_;
    const Value scales = finder_.map(kScaleRule, params, lw_f32, {bounds[0], bounds[1]});
    store_as(finder_, kScales, plain(scheme_.scale_type), scales);
    Value zero_points = scales;
    if (!is_symmetric()) {
      zero_points = finder_.map(kZeroPointRule, params, lw_f32, {bounds[0], scales});
      store_as(finder_, kZeroPoints, plain(scheme_.zero_point_type), zero_points);
    }
    if (is_fused_) add_quantize(finder_, x, scales, zero_points, /*is_wide=*/false);
  }

  CodeRange range_;
  bool is_fused_;
  ProgramOf<kNodes + 4> finder_;
  PlanOf<kCalls + 4> finder_plans_[2];  // By Part.
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_dynamic_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                        lw_convention convention, const lw_range* output_range, uint32_t flags,
                                        lw_operator_t* op_out) {
  return create<DynamicQuantizer>(__func__, Family::kDynamicQuantize, op_out, [&](DynamicQuantizer& op) {
    return op.configure(input, output, scheme, convention, output_range, flags);
  });
}

lw_status lw_reshape_dynamic_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                         const lw_layout* output) {
  return reshape<DynamicQuantizer>(__func__, Family::kDynamicQuantize, op,
                                   [&](DynamicQuantizer& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_dynamic_quantize_nd(lw_operator_t op, const void* input, void* scales_out, void* zero_points_out,
                                       void* output) {
  return setup<DynamicQuantizer>(__func__, Family::kDynamicQuantize, op, [&](DynamicQuantizer& self) {
    return self.bind(input, scales_out, zero_points_out, output);
  });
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
