// What softmax and the norms share: several passes over a few rows at a time, which stay in L1 between passes.
#pragma once

#include <algorithm>

#include "src/runtime/operator.h"
#include "src/runtime/staging.h"

namespace lanewise {

// Several short rows, or one long row in chunks. The chunks are the same for every type, stride and thread count, so
// the sums are too.
class RowBatch {
 public:
  static constexpr size_t kMostRows = 32;

  // A block of the batch: all of its rows, from `column` on.
  struct Chunk {
    size_t column;
    Extent extent;
  };

  RowBatch(const RowTensors& tensors, const Port& input_port, const void* input, const Port& output_port, void* output)
      : input_{0, {tensors.input.strides[0], 1}},
        output_{0, {tensors.output.strides[0], 1}},
        channels_(tensors.input.shape.dims[1]),
        capacity_(input_port.is_direct() && output_port.is_direct() ? kUnbufferedCapacity : kBlockFloats) {
    reader_.open(input_port, input);
    writer_.open(output_port, output);
  }

  // Calls work() with this object standing for each batch of rows [begin, end) in turn.
  template <class Work>
  void for_each(size_t begin, size_t end, float first_center, Work work) {
    const size_t most = std::clamp<size_t>(capacity_ / channels_, 1, kMostRows);
    for (first_ = begin; first_ < end; first_ += rows_) {
      rows_ = smaller(most, end - first_);
      has_next_ = end - first_ >= 2 * rows_;
      std::fill_n(states_, rows_, RowState{0, 0, first_center, 0, 0});
      work();
    }
  }

  template <class Visit>
  void for_each_chunk(Visit visit) {
    for (size_t column = 0; column < channels_; column += kBlockFloats) {
      visit(Chunk{column, {rows_, smaller(kBlockFloats, channels_ - column)}});
    }
  }

  // A pass that only reads.
  void reduce(RowKernel kernel) {
    for_each_chunk([&](Chunk chunk) { kernel(chunk.extent, read(chunk), {}, states_, {}); });
  }

  Source read(Chunk chunk) {
    return reader_.read(input_.from(first_, chunk.column), chunk.extent, Reader::Form::kRows);
  }
  Target target(Chunk chunk) { return writer_.target(output_.from(first_, chunk.column), chunk.extent); }
  void commit(Chunk chunk) { writer_.commit(output_.from(first_, chunk.column), chunk.extent); }

  // In input elements; 0 if no batch of the same size follows.
  ptrdiff_t distance_to_next() const { return has_next_ ? input_.at(rows_, 0) : 0; }
  size_t channels() const { return channels_; }
  RowState* begin() { return states_; }
  RowState* end() { return states_ + rows_; }

 private:
  // With no buffers in L1 there is room for more rows, and a batch waits only once for its statistics.
  static constexpr size_t kUnbufferedCapacity = 2 * kBlockFloats;

  Placement input_, output_;
  size_t channels_, capacity_, first_ = 0, rows_ = 0;
  bool has_next_ = false;
  RowState states_[kMostRows];
  Reader reader_;
  Writer writer_;
};

class RowOperator : public lw_operator {
 public:
  lw_status plan(size_t batch_size, size_t channels, size_t input_stride, size_t output_stride) {
    return tensors_.reshape(input_port_.stored, output_port_.stored, batch_size, channels, input_stride, output_stride);
  }

  lw_status bind(const void* input, void* output) {
    input_ = input;
    output_ = output;
    return check_binding(tensors_.input, input, tensors_.output, output);
  }

 protected:
  lw_status open(Isa isa, lw_format input, lw_format output, lw_datatype computed = lw_f32) {
    LW_TRY(check_format("input", input, kActivationTypes));
    LW_TRY(check_format("output", output, kActivationTypes));
    kernels_ = &kernels_of<RowKernels>(isa);
    input_port_.open_input(isa, input, computed);
    output_port_.open_output(isa, computed, output);
    return kOk;
  }

  // Calls task(batch, begin, end) for ranges of rows.
  template <class Task>
  void split(const Threads& threads, size_t cost_per_element, Task task) const {
    if (tensors_.input.count == 0) return;
    const size_t* dims = tensors_.input.shape.dims;
    threads.split(dims[0], cost_per_element * smaller(dims[1], kTaskCost), 1, [&](size_t begin, size_t end) {
      RowBatch batch(tensors_, input_port_, input_, output_port_, output_);
      task(batch, begin, end);
    });
  }

  const RowKernels* kernels_;
  Port input_port_, output_port_;
  RowTensors tensors_;
  const void* input_;
  void* output_;
};

}  // namespace lanewise
