#include "src/runtime/chain.h"

namespace lanewise {

void Chain::start(Isa isa, lw_datatype input) {
  kernels_ = &kernels_of<CastKernels>(isa);
  input_ = output_ = input;
  length_ = 0;
  widest_ = element_size(input);
  streams_ = false;
}

void Chain::append(MapKernel kernel, const MapParams& params, lw_datatype output) {
  links_[length_++] = {kernel, params};
  output_ = output;
  widest_ = larger(widest_, element_size(output));
}

void Chain::stream_if_large([[maybe_unused]] size_t count) {
#ifdef LW_HAVE_AVX2
  // An output this large would not be in the cache for its reader anyway. Arm cores stream by themselves.
  constexpr size_t kStreamedBytes = size_t{16} << 20;
  streams_ = count * element_size(output_) >= kStreamedBytes;
#endif
}

// An F32 function streams from its registers, once the output is aligned.
void Chain::stream_function(size_t count, const float* from, float* to) const {
  const size_t head = smaller(count, (0 - reinterpret_cast<uintptr_t>(to)) % 64 / sizeof(float));
  Link link = links_[0];
  link.kernel({1, head}, {from, 0}, {to, 0}, link.params);
  link.params.streams = true;
  link.kernel({1, count - head}, {from + head, 0}, {to + head, 0}, link.params);
}

void Chain::run_in_blocks(Extent extent, Source source, Target target) const {
  if (length_ == 1 && input_ == lw_f32 && output_ == lw_f32 && extent.rows == 1) {
    return stream_function(extent.columns, source.row<float>(0), target.row<float>(0));
  }
  constexpr size_t kBytes = 4096;
  alignas(64) unsigned char buffers[2][kBytes];

  Link last = {streams_ ? kernels_->stream : kernels_->copy, {}};
  last.params.element_size = element_size(output_);
  const size_t before_last = streams_ || length_ == 0 ? length_ : length_ - 1;
  if (before_last != length_) last = links_[before_last];

  const auto input_size = static_cast<ptrdiff_t>(element_size(input_));
  const auto output_size = static_cast<ptrdiff_t>(element_size(output_));
  const size_t capacity = kBytes / widest_;
  const size_t width = smaller(extent.columns, capacity);
  const size_t height = capacity / width;
  for (size_t row = 0; row < extent.rows; row += height) {
    for (size_t column = 0; column < extent.columns; column += width) {
      const Extent block = {smaller(height, extent.rows - row), smaller(width, extent.columns - column)};
      const auto r = static_cast<ptrdiff_t>(row), c = static_cast<ptrdiff_t>(column);
      Source from = {static_cast<const char*>(source.data) + (r * source.stride + c) * input_size, source.stride};
      for (size_t i = 0; i < before_last; ++i) {
        const Target to = {buffers[i % 2], static_cast<ptrdiff_t>(block.columns)};
        // Between the buffers, narrow rows are one long one.
        links_[i].kernel(i == 0 ? block : Extent{1, block.rows * block.columns}, from, to, links_[i].params);
        from = to;
      }
      last.kernel(block, from, {static_cast<char*>(target.data) + (r * target.stride + c) * output_size, target.stride},
                  last.params);
    }
  }
}

}  // namespace lanewise
