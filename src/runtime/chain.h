// A few one-input kernels applied in turn, block by block, through buffers that stay in L1. This is how any pair of
// types is served by kernels that each know one or two.
#pragma once

#include "src/kernels/tables.h"
#include "src/runtime/arguments.h"
#include "src/runtime/isa.h"

namespace lanewise {

inline Quantization quantization_of(lw_format format) {
  if (!kQuantizeds.has(format.datatype)) return {};
  return {format.scale, 1 / format.scale, format.zero_point};
}

class Chain {
 public:
  // Starts again, as the identity on a type.
  void start(Isa isa, lw_datatype input);
  void append(MapKernel kernel, const MapParams& params, lw_datatype output);

  // Appends the cast of lw_unary_convert, from the chain's output so far. These two are in casts.cc.
  void append_cast(lw_format from, lw_format to, const Limits& limits = {});
  void append_clamp(const Limits& limits);

  // Stores past the cache if the whole output has this many elements or more; then a task must end with finish().
  void stream_if_large(size_t count);
  void finish() const {
    if (streams_) kernels_->finish_streams();
  }

  bool is_identity() const { return length_ == 0 && !streams_; }
  lw_datatype input() const { return input_; }
  lw_datatype output() const { return output_; }
  const CastKernels& kernels() const { return *kernels_; }
  size_t widest_element() const { return widest_; }

  void run(Extent extent, Source source, Target target) const {
    if (length_ == 1 && !streams_) return links_[0].kernel(extent, source, target, links_[0].params);
    run_in_blocks(extent, source, target);
  }

 private:
  struct Link {
    MapKernel kernel;
    MapParams params;
  };

  void append_plain_cast(lw_datatype to);
  void append_wrap(lw_datatype to);
  void append_integer_cast(lw_datatype to, const Limits& limits);
  void stream_function(size_t count, const float* from, float* to) const;
  void run_in_blocks(Extent extent, Source source, Target target) const;

  const CastKernels* kernels_;
  lw_datatype input_, output_;
  size_t length_, widest_;
  bool streams_;
  Link links_[5];
};

}  // namespace lanewise
