// Layer norm and RMS norm.
#include <cmath>

#include "src/operators/rows.h"

namespace lanewise {
namespace {

class Norm : public RowOperator {
 public:
  lw_status configure(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output, float epsilon,
                      uint32_t flags) {
    const Isa isa = current_isa();
    LW_TRY(check_enum("kind", kind, lw_norm_rms + 1));
    const bool is_direct = input.datatype == output.datatype && kModelFloats.has(input.datatype) &&
                           kernels_of<RowKernels>(isa).norms[input.datatype].normalize != nullptr;
    const lw_datatype computed = is_direct ? input.datatype : lw_f32;
    LW_TRY(open(isa, input, output, computed));
    passes_ = kernels_->norms[computed];
    LW_TRY(check_datatype("weight_type", weight_type, kModelFloats));
    if (!(epsilon >= 0 && std::isfinite(epsilon))) {
      return refuse("epsilon is %g: must be finite and not negative", epsilon);
    }
    kind_ = kind;
    epsilon_ = epsilon;
    weight_port_.open_input(isa, plain(weight_type), lw_f32);
    return check_flags(flags, 0);
  }

  lw_status bind(const void* input, const void* weight, const void* bias, void* output) {
    weight_ = weight;
    bias_ = bias;
    LW_TRY(RowOperator::bind(input, output));
    LW_TRY(check_per_channel("weight", weight));
    return check_per_channel("bias", bias);
  }

  void compute(const Threads& threads) const {
    split(threads, 8, [&](RowBatch& batch, size_t begin, size_t end) {
      Reader weights, biases;
      weights.open(weight_port_, weight_);
      biases.open(weight_port_, bias_);
      batch.for_each(begin, end, 0, [&] {
        find_statistics(batch);
        batch.for_each_chunk([&](RowBatch::Chunk chunk) {
          const RowParams params = {1, 0, weight_ != nullptr ? read_channels(weights, chunk) : nullptr,
                                    bias_ != nullptr ? read_channels(biases, chunk) : nullptr};
          passes_.normalize(chunk.extent, batch.read(chunk), batch.target(chunk), batch.begin(), params);
          batch.commit(chunk);
        });
      });
    });
  }

 private:
  lw_status check_per_channel(const char* name, const void* data) const {
    if (data == nullptr) return kOk;
    const lw_layout layout = {1, &tensors_.input.shape.dims[1], nullptr};
    Tensor tensor;
    LW_TRY(read_layout(name, &layout, weight_port_.stored, Access::kRead, &tensor));
    return check_binding(tensor, data, tensors_.output, output_);
  }

  static const float* read_channels(Reader& reader, RowBatch::Chunk chunk) {
    const Placement placement = {static_cast<ptrdiff_t>(chunk.column), {0, 1}};
    return reader.read(placement, {1, chunk.extent.columns}, Reader::Form::kRows).row<float>(0);
  }

  // variance = E[d^2] - E[d]^2 is accurate only about a center near the mean. Zero usually is one; a row for which it
  // is not is measured again about the mean just found, and the mean of what is left then corrects that.
  void find_statistics(RowBatch& batch) const {
    const double share = 1 / static_cast<double>(batch.channels());
    batch.reduce(kind_ == lw_norm_layer ? passes_.sum_deviations : passes_.sum_squares);
    const auto is_off_center = [&](const RowState& row) {
      return 8 * row.sum * row.sum * share > row.sum_of_squares || std::isinf(row.sum_of_squares);
    };
    if (kind_ == lw_norm_layer && std::any_of(batch.begin(), batch.end(), is_off_center)) {
      for (RowState& row : batch) row = {0, 0, is_off_center(row) ? static_cast<float>(row.sum * share) : 0, 0, 0};
      batch.reduce(passes_.sum_deviations);
    }
    for (RowState& row : batch) {
      const double residual = row.sum * share;
      const double variance = larger(row.sum_of_squares * share - residual * residual, 0.0);
      row.correction = static_cast<float>(residual);
      row.scale = static_cast<float>(1 / std::sqrt(variance + epsilon_));
    }
  }

  NormKernels passes_;
  lw_norm_kind kind_;
  double epsilon_;
  Port weight_port_;
  const void *weight_, *bias_;
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_norm_nc(lw_norm_kind kind, lw_format input, lw_datatype weight_type, lw_format output,
                            float epsilon, uint32_t flags, lw_operator_t* op_out) {
  return create<Norm>(__func__, Family::kNorm, op_out,
                      [&](Norm& op) { return op.configure(kind, input, weight_type, output, epsilon, flags); });
}

lw_status lw_reshape_norm_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                             size_t output_stride) {
  return reshape<Norm>(__func__, Family::kNorm, op,
                       [&](Norm& self) { return self.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_setup_norm_nc(lw_operator_t op, const void* input, const void* weight, const void* bias, void* output) {
  return setup<Norm>(__func__, Family::kNorm, op, [&](Norm& self) { return self.bind(input, weight, bias, output); });
}
