// Runs a kernel with several inputs over rectangles of any types and strides: stage a block of each input, call the
// kernel, commit the output. It is compiled once, and serves binary, quantize and dequantize.
#pragma once

#include "src/runtime/staging.h"

namespace lanewise {

inline constexpr size_t kMaxInputs = kMaxOperands - 1;

struct Pipeline {
  ZipKernels kernels;
  ZipParams params;
  size_t input_count;
  Port inputs[kMaxInputs];
  Port output;

  // Streaming pays only where whole cache lines are written in order.
  void stream_if_large(const LoopNest& nest, const Tensor& tensor) {
    const bool is_in_order = tensor.is_dense && !kNibbles.has(tensor.type) && !nest.is_transposed();
    output.cast.stream_if_large(is_in_order ? nest.count() : 0);
  }
};

struct PipelineData {
  const void* inputs[kMaxInputs];
  void* output;
};

// One task's buffers. A rectangle's operands are the output, then the inputs.
class PipelineTask {
 public:
  PipelineTask(const Pipeline& pipeline, const PipelineData& data);
  ~PipelineTask() { pipeline_.output.cast.finish(); }

  void operator()(const Rectangle& rectangle);

 private:
  Reader::Form form_of_broadcasts(const Rectangle& rectangle) const;
  Extent largest_block(const Rectangle& rectangle, const Reader::Form* forms) const;

  const Pipeline& pipeline_;
  Reader readers_[kMaxInputs];
  Writer writer_;
};

}  // namespace lanewise
