// Softmax and log-softmax, in three passes: the maximum, the sum of exponentials, and the result.
#include <cmath>

#include "src/operators/rows.h"

namespace lanewise {
namespace {

class Softmax : public RowOperator {
 public:
  lw_status configure(lw_format input, lw_format output, float input_multiplier, uint32_t flags) {
    LW_TRY(open(current_isa(), input, output));
    if (!(input_multiplier > 0 && std::isfinite(input_multiplier))) {
      return refuse("input_multiplier is %g: must be positive and finite", input_multiplier);
    }
    params_ = {input_multiplier, 0, nullptr, nullptr};
    is_log_ = (flags & LW_FLAG_LOG_SOFTMAX) != 0;
    zeroes_masked_rows_ = (flags & LW_FLAG_ZERO_MASKED_ROWS) != 0;
    return check_flags(flags, LW_FLAG_LOG_SOFTMAX | LW_FLAG_ZERO_MASKED_ROWS);
  }

  void compute(const Threads& threads) const {
    split(threads, 14, [&](RowBatch& batch, size_t begin, size_t end) {
      batch.for_each(begin, end, -kInfinity, [&] { compute_batch(batch); });
    });
  }

 private:
  void compute_batch(RowBatch& batch) const {
    batch.reduce(kernels_->find_maximum);
    if (zeroes_masked_rows_) {
      for (RowState& row : batch) row.center = row.center == -kInfinity ? 0 : row.center;
    }

    // The exponentials wait in the output if that is F32, or in its buffer if they fit. Else they are computed twice.
    const bool keeps_powers = !is_log_ && (output_port_.is_direct() || batch.channels() <= kBlockFloats);
    Block discarded;
    RowParams params = params_;
    params.next_rows = input_port_.is_direct() ? batch.distance_to_next() : 0;
    batch.for_each_chunk([&](RowBatch::Chunk chunk) {
      const Target powers = keeps_powers ? batch.target(chunk) : Target{discarded.bytes, 0};
      (is_log_ ? kernels_->sum_exponentials : kernels_->exponentiate)(chunk.extent, batch.read(chunk), powers,
                                                                      batch.begin(), params);
    });

    batch.for_each_chunk([&](RowBatch::Chunk chunk) {
      const Target target = batch.target(chunk);
      if (is_log_) {
        kernels_->subtract_log_sum(chunk.extent, batch.read(chunk), target, batch.begin(), params_);
      } else {
        if (!keeps_powers) {
          RowState spare = *batch.begin();  // So that nothing is summed twice. A row this long is alone in its batch.
          kernels_->exponentiate(chunk.extent, batch.read(chunk), target, &spare, params_);
        }
        kernels_->rescale(chunk.extent, target, target, batch.begin(), params_);
      }
      batch.commit(chunk);
    });
  }

  RowParams params_;
  bool is_log_, zeroes_masked_rows_;
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_softmax_nc(lw_format input, lw_format output, float input_multiplier, uint32_t flags,
                               lw_operator_t* op_out) {
  return create<Softmax>(__func__, Family::kSoftmax, op_out,
                         [&](Softmax& op) { return op.configure(input, output, input_multiplier, flags); });
}

lw_status lw_reshape_softmax_nc(lw_operator_t op, size_t batch_size, size_t channels, size_t input_stride,
                                size_t output_stride) {
  return reshape<Softmax>(__func__, Family::kSoftmax, op,
                          [&](Softmax& self) { return self.plan(batch_size, channels, input_stride, output_stride); });
}

lw_status lw_setup_softmax_nc(lw_operator_t op, const void* input, void* output) {
  return setup<Softmax>(__func__, Family::kSoftmax, op, [&](Softmax& self) { return self.bind(input, output); });
}
