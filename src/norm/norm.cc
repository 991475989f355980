// Layer norm and RMS norm, over any trailing axes.
#include <algorithm>
#include <cmath>

#include "src/core/engine/nodes.h"
#include "src/core/engine/planned_operator.h"

namespace lanewise {

lw_status check_epsilon(const char* name, float epsilon) {
  return epsilon >= 0 && std::isfinite(epsilon) ? kOk
                                                : refuse("%s is %g: must be finite and not negative", name, epsilon);
}

lw_status check_norm_kept(lw_norm_kind kind) {
  return check_kept(kind, kind == lw_norm_layer ? "layer_norm" : "rms_norm");
}

bool has_norm_kernels(Isa isa, lw_datatype type) {
  return kModelFloats.has(type) && kernels_of<NormKernels>(isa).normalize[type] != nullptr;
}

Value add_norm(Program& program, const NormNodes& norm, Value x) {
  const NormKernels& kernels = kernels_of<NormKernels>(program.isa());
  const bool reports = norm.statistics != nullptr;
  Params params;
  params.norm = {norm.epsilon, reports, norm.weight != nullptr, norm.bias != nullptr};
  const Value statistics = program.reduce(kernels.measure[norm.kind][x.type], params, lw_f32, {x},
                                          reports ? kNormStatistics : kScalingStatistics);
  program.last_node().is_for_pieces = !reports;
  if (reports) *norm.statistics = statistics;

  Node& node = program.add_node(Role::kRowFunction, params);
  node.kernel = kernels.normalize[x.type];
  node.whole_rows = reports ? nullptr : kernels.whole_rows[norm.kind][x.type];
  node.any_stride_count = kScalingStatistics;
  program.add_input(x);
  for (size_t i = 0; i < kScalingStatistics; ++i) program.add_input(statistics[i]);
  for (const Value* affine : {norm.weight, norm.bias}) {
    if (affine != nullptr) program.add_input(*affine);
  }
  return program.add_output(x.type);
}

namespace {

// Which tensors there are is known only at setup, so the program is built and planned there, when that changes.
class Norm : public PlannedOperator<6, 12> {
 public:
  lw_status configure(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output, float epsilon,
                      uint32_t flags) {
    LW_TRY(check_enum("kind", kind, lw_norm_rms + 1));
    LW_TRY(check_norm_kept(kind));
    LW_TRY(check_format("input", input, kActivationTypes));
    LW_TRY(check_format("output", output, kActivationTypes));
    LW_TRY(check_datatype("weight_type", weight_type, kModelFloats));
    LW_TRY(check_epsilon("epsilon", epsilon));
    isa_ = current_isa();
    kind_ = kind;
    input_ = input, output_ = output, weight_type_ = weight_type;
    epsilon_ = epsilon;
    return check_flags(flags, 0);
  }

  lw_status plan(size_t batch_size, size_t channels, size_t input_stride, size_t output_stride) {
    planned_for_ = kNotPlanned;
    last_axes_ = 1;
    return read_row_tensors(input_.datatype, output_.datatype, batch_size, channels, input_stride, output_stride,
                            &tensors_[kInput], &tensors_[kOutput]);
  }

  lw_status plan(const lw_layout* input, int axis, const lw_layout* output) {
    planned_for_ = kNotPlanned;
    LW_TRY(read_layout("input", input, input_.datatype, Access::kRead, &tensors_[kInput]));
    LW_TRY(read_layout("output", output, output_.datatype, Access::kWrite, &tensors_[kOutput]));
    LW_TRY(check_same_shape(tensors_[kOutput], tensors_[kInput]));
    size_t back;
    LW_TRY(read_axis(axis, tensors_[kInput].shape, &back));
    last_axes_ = smaller(back + 1, tensors_[kInput].shape.rank);
    return kOk;
  }

  lw_status bind(const void* input, const void* weight, const void* bias, void* output, float* mean,
                 float* inverse_deviation) {
    if (mean != nullptr && kind_ == lw_norm_rms) return refuse("mean_out is given: must be NULL for RMS norm");
    const void* const optional[kOptionals] = {weight, bias, mean, inverse_deviation};
    const void* data[2 + kOptionals] = {output, input};
    size_t count = 2;
    unsigned given = 0;
    for (size_t i = 0; i < kOptionals; ++i) {
      if (optional[i] == nullptr) continue;
      data[count++] = optional[i];
      given |= 1U << i;
    }
    if (given != planned_for_) LW_TRY(plan_for(given));

    const size_t first_statistic = count - (mean != nullptr ? 1 : 0) - (inverse_deviation != nullptr ? 1 : 0);
    LW_TRY(check_bindings(tensors_, data, first_statistic));
    for (size_t k = first_statistic; k < count; ++k) {
      LW_TRY(check_data(tensors_[k], data[k]));
      for (size_t other = 0; other < k; ++other) {
        LW_TRY(check_overlap(tensors_[k], data[k], tensors_[other], data[other], /*may_coincide=*/false));
      }
    }
    plan_.bind(data);
    return kOk;
  }

 private:
  static constexpr size_t kInput = 1;
  enum Optional : size_t { kWeight, kBias, kMeanOut, kInverseDeviationOut, kOptionals };
  static constexpr unsigned kNotPlanned = 1U << kOptionals;

  // Bit i of `given` says whether optional tensor i is there. Those that are follow the input in tensors_.
  lw_status plan_for(unsigned given) {
    static constexpr const char* kNames[kOptionals] = {"weight", "bias", "mean_out", "inverse_deviation_out"};
    planned_for_ = kNotPlanned;
    const Shape& shape = tensors_[kInput].shape;
    Shape per_row = shape;
    std::fill_n(per_row.dims + shape.rank - last_axes_, last_axes_, 1);
    const lw_layout of_a_row = {last_axes_, shape.dims + shape.rank - last_axes_, nullptr};
    const lw_layout of_statistics = {shape.rank, per_row.dims, nullptr};
    size_t count = 2, index_of[kOptionals] = {};
    for (size_t i = 0; i < kOptionals; ++i) {
      if ((given >> i & 1) == 0) continue;
      index_of[i] = count++;
      const bool is_statistic = i >= kMeanOut;
      LW_TRY(read_layout(kNames[i], is_statistic ? &of_statistics : &of_a_row, is_statistic ? lw_f32 : weight_type_,
                         Access::kRead, &tensors_[index_of[i]]));
    }

    build(index_of);
    if (tensors_[kInput].count == 0 && (given >> kMeanOut) == 0) {
      plan_.resolve_nothing();
    } else {
      plan_.grid.cover_rows(shape, tensors_, count, (AxisSet{1} << last_axes_) - 1, kOutput);
      LW_TRY(plan_.resolve(program_, tensors_));
    }
    planned_for_ = given;
    return kOk;
  }

  // An index of 0 stands for a tensor that is not there.
  void build(const size_t (&index_of)[kOptionals]) {
    program_.start(isa_);
    program_.cost = 8;
    // A kernel of the tensors' own type widens and narrows in registers.
    const bool is_one_type = input_.datatype == output_.datatype && has_norm_kernels(isa_, input_.datatype);
    const Value x = load_as(program_, kInput, input_, is_one_type ? input_.datatype : lw_f32);
    Value affine[2];
    for (const size_t i : {kWeight, kBias}) {
      if (index_of[i] != 0) affine[i] = load_as(program_, index_of[i], plain(weight_type_), lw_f32);
    }
    const size_t mean = index_of[kMeanOut], inverse_deviation = index_of[kInverseDeviationOut];
    Value statistics = x;
    const NormNodes norm = {kind_, epsilon_, index_of[kWeight] != 0 ? &affine[kWeight] : nullptr,
                            index_of[kBias] != 0 ? &affine[kBias] : nullptr,
                            mean != 0 || inverse_deviation != 0 ? &statistics : nullptr};
    store_as(program_, kOutput, output_, add_norm(program_, norm, x));
    if (mean != 0) program_.store(mean, lw_f32, statistics[kMean]);
    if (inverse_deviation != 0) program_.store(inverse_deviation, lw_f32, statistics[kInverseDeviation]);
  }

  Isa isa_;
  lw_norm_kind kind_;
  lw_format input_, output_;
  lw_datatype weight_type_;
  float epsilon_;
  size_t last_axes_;  // How many make up a row.
  unsigned planned_for_;
};

lw_status create_norm(const char* call, lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output,
                      float epsilon, uint32_t flags, lw_operator_t* op_out) {
  return create<Norm>(call, Family::kNorm, op_out,
                      [&](Norm& op) { return op.configure(kind, input, weight_type, output, epsilon, flags); });
}

lw_status setup_norm(const char* call, lw_operator_t op, const void* input, const void* weight, const void* bias,
                     void* output, float* mean_out, float* inverse_deviation_out) {
  return setup<Norm>(call, Family::kNorm, op, [&](Norm& self) {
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
  return reshape<Norm>(__func__, Family::kNorm, op,
                       [&](Norm& self) { return self.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_reshape_norm_nd(lw_operator_t op, const lw_layout* input, int axis, const lw_layout* output) {
  return reshape<Norm>(__func__, Family::kNorm, op, [&](Norm& self) { return self.plan(input, axis, output); });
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
    LW_TRY(op.configure(kind, input->format, weight_type, output->format, epsilon, flags));
    LW_TRY(op.plan(&input->layout, axis, &output->layout));
    return op.bind(input->data, weight, bias, output->data, mean_out, inverse_deviation_out);
  });
}
