// Layer norm and RMS norm, over any trailing axes.
#include <algorithm>
#include <cmath>

#include "src/core/engine/planned_operator.h"
#include "src/norm/exports.h"
#include "src/norm/table.h"

namespace lanewise {

lw_status check_epsilon(const char* name, float epsilon) {
  return epsilon >= 0 && std::isfinite(epsilon) ? kOk
                                                : refuse("%s is %g: must be finite and not negative", name, epsilon);
}

lw_status check_norm_kept(lw_norm_kind kind) { return check_kept(kNormNames[kind]); }

bool has_norm_kernel(Isa isa, lw_norm_kind kind, lw_datatype type) {
  return kModelFloats.has(type) && kernels_of<NormKernels>(isa).norm[kind][type].whole_rows != nullptr;
}

Operation norm_operation(Isa isa, lw_norm_kind kind, lw_datatype type, float epsilon, bool uses_weight,
                         bool uses_bias) {
  return Operation::along_rows(kernels_of<NormKernels>(isa).norm[kind][type],
                               NormParams{epsilon, false, uses_weight, uses_bias, false, false});
}

bool has_norm_from_f32(Isa isa, size_t columns) {
  return kernels_of<CastKernels>(isa).lanes > 1 && columns > kPieceGrain && columns % kGrainOfSums == 0;
}

Operation norm_from_f32(const Operation& norm, Isa isa, lw_norm_kind kind, lw_datatype type, Summation sum,
                        bool prefetches) {
  if (sum.type != type || sum.addends > kMostAddends) sum = {};
  auto params = norm.params.as<NormParams>();
  params.has_narrow_sum = sum.has_narrow_result;
  params.prefetches_output = prefetches;
  return Operation::along_rows(kernels_of<NormKernels>(isa).from_f32[kind][type][sum.addends - 1], params);
}

namespace {

// Which of the optional tensors to plan for.
struct Expected {
  bool weight, bias, statistics;
};

// A norm that is planned for the expected tensors. Setup may leave out any of them.
class Norm : public PlannedOperator<6, 12> {
 public:
  lw_status configure(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output, float epsilon,
                      uint32_t flags, Expected expected) {
    LW_TRY(check_enum("kind", kind, kNormKindCount));
    LW_TRY(check_norm_kept(kind));
    LW_TRY(check_format("input", input, kActivationTypes));
    LW_TRY(check_format("output", output, kActivationTypes));
    LW_TRY(check_datatype("weight_type", weight_type, kModelFloats));
    LW_TRY(check_epsilon("epsilon", epsilon));
    LW_TRY(check_flags(flags, 0));
    kind_ = kind;
    tensor_count_ = 2;
    const bool is_expected[kOptionals] = {expected.weight, expected.bias, expected.statistics, expected.statistics};
    for (size_t i = 0; i < kOptionals; ++i) index_of_[i] = is_expected[i] ? tensor_count_++ : kAbsent;

    program_.start(current_isa());
    program_.cost = 8;
    // A kernel of the tensors' own type widens and narrows in registers.
    const bool is_one_type = input.datatype == output.datatype && has_norm_kernel(program_.isa(), kind, input.datatype);
    const Value x = load_as(program_, kInput, input, is_one_type ? input.datatype : lw_f32);
    const Value weight = expected.weight ? load_as(program_, index_of_[kWeight], plain(weight_type), lw_f32) : x;
    const Value bias = expected.bias ? load_as(program_, index_of_[kBias], plain(weight_type), lw_f32) : x;
    const Value y =
        program_.apply(norm_operation(program_.isa(), kind, x.type, epsilon, false, false), x.type, {x, weight, bias});
    params_ = &program_.last_node().params;
    Value statistics[2];
    for (size_t i = 0; expected.statistics && i < 2; ++i) statistics[i] = program_.add_output(lw_f32);
    store_as(program_, kOutput, output, y);
    for (size_t i = 0; expected.statistics && i < 2; ++i) program_.store(index_of_[kMean + i], lw_f32, statistics[i]);
    return kOk;
  }

  lw_status plan(size_t batch_size, size_t channels, size_t input_stride, size_t output_stride) {
    LW_TRY(read_row_tensors(program_.tensor_types[kInput], program_.tensor_types[kOutput], batch_size, channels,
                            input_stride, output_stride, &tensors_[kInput], &tensors_[kOutput]));
    return plan_over(1);
  }

  lw_status plan(const lw_layout* input, int axis, const lw_layout* output) {
    LW_TRY(read(kInput, "input", input));
    LW_TRY(read(kOutput, "output", output));
    LW_TRY(check_same_shape(tensors_[kOutput], tensors_[kInput]));
    size_t back;
    LW_TRY(read_axis(axis, tensors_[kInput].shape, &back));
    return plan_over(smaller(back + 1, tensors_[kInput].shape.rank));
  }

  lw_status bind(const void* input, const void* weight, const void* bias, void* output, float* mean,
                 float* inverse_deviation) {
    if (mean != nullptr && kind_ == lw_norm_rms) return refuse("mean_out is given: must be NULL for RMS norm");
    const void* const optional[kOptionals] = {weight, bias, mean, inverse_deviation};
    const void* data[2 + kOptionals] = {output, input};
    LW_TRY(check_bindings(tensors_, data, 2));
    uint32_t absent = 0;
    for (size_t i = 0; i < kOptionals; ++i) {
      const size_t k = index_of_[i];
      if (k == kAbsent) continue;
      // An absent tensor is never accessed, but the walker still adds offsets to its pointer, which is undefined for
      // NULL. So it gets a dummy address.
      data[k] = optional[i] != nullptr ? optional[i] : this;
      absent |= (optional[i] == nullptr ? 1U : 0U) << k;
      if (optional[i] == nullptr) continue;
      if (is_too_large_[i]) return refuse("%s is given: its size overflows", tensors_[k].name);
      LW_TRY(check_optional(k, i >= kMean, data, absent));
    }
    *params_ = NormParams{params_->as<NormParams>().epsilon,
                          index_of_[kMean] != kAbsent,
                          weight != nullptr,
                          bias != nullptr,
                          mean != nullptr,
                          inverse_deviation != nullptr};
    has_work_ = tensors_[kInput].count != 0 || mean != nullptr || inverse_deviation != nullptr;
    plan_.bind(data);
    plan_.leave_out(absent);
    return kOk;
  }

  lw_status compute(const Threads& threads) const { return has_work_ ? PlannedOperator::compute(threads) : kOk; }

 private:
  static constexpr size_t kInput = 1;
  enum Optional : size_t { kWeight, kBias, kMean, kInverseDeviation, kOptionals };
  static constexpr uint8_t kAbsent = 0;

  // An empty axis counts as 1, as it does where a layout is read.
  static bool overflows(const lw_layout& layout, lw_datatype type) {
    size_t count = 1;
    for (size_t axis = 0; axis < layout.rank; ++axis) count *= std::max<size_t>(layout.dims[axis], 1);
    return count > size_t{PTRDIFF_MAX} >> size_class(element_size(type));
  }

  // A row consists of the last `axes` axes.
  lw_status plan_over(size_t axes) {
    static constexpr const char* kNames[kOptionals] = {"weight", "bias", "mean_out", "inverse_deviation_out"};
    static constexpr lw_layout kScalar = {};
    const Shape& shape = tensors_[kInput].shape;
    Shape per_row = shape;
    std::fill_n(per_row.dims + shape.rank - axes, axes, 1);
    const lw_layout of_a_row = {axes, shape.dims + shape.rank - axes, nullptr};
    const lw_layout of_statistics = {shape.rank, per_row.dims, nullptr};
    for (size_t i = 0; i < kOptionals; ++i) {
      const size_t k = index_of_[i];
      if (k == kAbsent) continue;
      // Its elements may be wider than the input's, and so too many to address. That is a fault only if it is given.
      const lw_layout& layout = i >= kMean ? of_statistics : of_a_row;
      is_too_large_[i] = overflows(layout, program_.tensor_types[k]);
      LW_TRY(read(k, kNames[i], is_too_large_[i] ? &kScalar : &layout));
    }
    plan_.grid.cover_rows(shape, tensors_, tensor_count_, (AxisSet{1} << axes) - 1, kOutput);
    plan_.grid.turn_if_faster(program_.casts().lanes);
    return plan_.resolve(program_, tensors_);
  }

  // The output may be the weight or the bias itself. A statistic must be apart from all the tensors before it.
  lw_status check_optional(size_t k, bool is_statistic, const void* const* data, uint32_t absent) const {
    LW_TRY(check_data(tensors_[k], data[k]));
    if (!is_statistic) return check_overlap(tensors_[kOutput], data[kOutput], tensors_[k], data[k]);
    for (size_t other = 0; other < k; ++other) {
      if ((absent >> other & 1) != 0) continue;
      LW_TRY(check_overlap(tensors_[k], data[k], tensors_[other], data[other], /*may_coincide=*/false));
    }
    return kOk;
  }

  lw_norm_kind kind_;
  uint8_t tensor_count_, index_of_[kOptionals];
  Params* params_;  // The norm's, in its node.
  bool has_work_, is_too_large_[kOptionals];
};

// Which optional tensors there are is known only at setup, which does not plan. A plan for all of them serves every
// case, but an absent bias would still take room in the arena and make long rows slower. So the usual RMS norm, with at
// most a weight, has a plan of its own. A one-shot knows its tensors beforehand, and needs only one.
class CreatedNorm : public lw_operator {
 public:
  template <class... Arguments>
  lw_status configure(Arguments... arguments) {
    LW_TRY(general_.configure(arguments..., Expected{true, true, true}));
    return weight_only_.configure(arguments..., Expected{true, false, false});
  }

  template <class... Arguments>
  lw_status plan(Arguments... arguments) {
    LW_TRY(general_.plan(arguments...));
    return weight_only_.plan(arguments...);
  }

  lw_status bind(const void* input, const void* weight, const void* bias, void* output, float* mean,
                 float* inverse_deviation) {
    chosen_ = bias == nullptr && mean == nullptr && inverse_deviation == nullptr ? &weight_only_ : &general_;
    return chosen_->bind(input, weight, bias, output, mean, inverse_deviation);
  }

  lw_status compute(const Threads& threads) const { return chosen_->compute(threads); }

 private:
  Norm general_, weight_only_;
  Norm* chosen_;
};

lw_status create_norm(const char* call, lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output,
                      float epsilon, uint32_t flags, lw_operator_t* op_out) {
  return create<CreatedNorm>(
      call, op_out, [&](CreatedNorm& op) { return op.configure(kind, input, weight_type, output, epsilon, flags); });
}

lw_status setup_norm(const char* call, lw_operator_t op, const void* input, const void* weight, const void* bias,
                     void* output, float* mean_out, float* inverse_deviation_out) {
  return setup<CreatedNorm>(call, op, [&](CreatedNorm& self) {
    return self.bind(input, weight, bias, output, mean_out, inverse_deviation_out);
  });
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_norm_nc(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output,
                            float epsilon, uint32_t flags, lw_operator_t* op_out) {
  return create_norm(__func__, kind, input, weight_type, output, epsilon, flags, op_out);
}

lw_status lw_create_norm_nd(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output,
                            float epsilon, uint32_t flags, lw_operator_t* op_out) {
  return create_norm(__func__, kind, input, weight_type, output, epsilon, flags, op_out);
}

lw_status lw_reshape_norm_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                             size_t output_stride) {
  return reshape<CreatedNorm>(
      __func__, op, [&](CreatedNorm& self) { return self.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_reshape_norm_nd(lw_operator_t op, const lw_layout* input, int axis, const lw_layout* output) {
  return reshape<CreatedNorm>(__func__, op, [&](CreatedNorm& self) { return self.plan(input, axis, output); });
}

lw_status lw_setup_norm_nc(lw_operator_t op, const void* input, const void* weight, const void* bias, void* output) {
  return setup_norm(__func__, op, input, weight, bias, output, nullptr, nullptr);
}

lw_status lw_setup_norm_nd(lw_operator_t op, const void* input, const void* weight, const void* bias, void* output,
                           float* mean_out, float* inverse_deviation_out) {
  return setup_norm(__func__, op, input, weight, bias, output, mean_out, inverse_deviation_out);
}

lw_status lw_run_norm_nd(lw_norm_kind kind, const lw_tensor* input, int axis, lw_datatype weight_type,
                         const void* weight, const void* bias, const lw_tensor* output, float* mean_out,
                         float* inverse_deviation_out, float epsilon, uint32_t flags, const lw_executor* executor) {
  return run_once<Norm>(__func__, executor, [&](Norm& op) {
    LW_TRY(check_given("input", input));
    LW_TRY(check_given("output", output));
    const Expected expected = {weight != nullptr, bias != nullptr,
                               mean_out != nullptr || inverse_deviation_out != nullptr};
    LW_TRY(op.configure(kind, input->format, weight_type, output->format, epsilon, flags, expected));
    LW_TRY(op.plan(&input->layout, axis, &output->layout));
    return op.bind(input->data, weight, bias, output->data, mean_out, inverse_deviation_out);
  });
}
