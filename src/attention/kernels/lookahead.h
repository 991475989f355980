// Prefetches the next block of keys and values while a kernel computes on this one, at the pace at which it consumes
// this one. A burst would stall the core on its few miss buffers, and leave the memory idle afterwards.
//
// A core reads memory fastest as several streams at once, so the two halves of the keys and of the values go side by
// side. The values are taken to have the keys' strides; if they do not, some prefetches are merely wasted.
#pragma once

#include "src/attention/kernels/transfer.h"

namespace lanewise::LW_ISA {

class Lookahead {
 public:
  static constexpr size_t kNever = size_t{1} << 20;  // So many readings that nothing is prefetched.

  Lookahead() = default;

  // The block is read `readings` times over, once for each group of rows.
  LW_INLINE Lookahead(const Matrix& keys, const Matrix& values, size_t count, size_t size, size_t readings)
      : next_(keys.place.data),
        to_values_(static_cast<ptrdiff_t>(reinterpret_cast<uintptr_t>(values.place.data) -
                                          reinterpret_cast<uintptr_t>(next_))),
        to_second_half_(static_cast<ptrdiff_t>(divide_round_up(count, 2)) * keys.place.row_stride),
        row_bytes_(static_cast<ptrdiff_t>(size * bytes_of(keys.type))),
        row_stride_(keys.place.row_stride),
        price_(static_cast<ptrdiff_t>(kStreams * kCacheLine * readings)) {
    if (row_bytes_ == row_stride_) row_bytes_ = PTRDIFF_MAX;  // With no gaps, it is all one row.
  }

  LW_INLINE void consume(size_t bytes) {
    for (credit_ += static_cast<ptrdiff_t>(bytes); credit_ >= price_; credit_ -= price_) {
      const char* const line = next_ + column_;
      prefetch_line(line), prefetch_line(line + to_values_);
      prefetch_line(line + to_second_half_), prefetch_line(line + to_second_half_ + to_values_);
      column_ += kCacheLine;
      if (column_ >= row_bytes_) next_ += row_stride_, column_ = 0;
    }
  }

 private:
  static constexpr size_t kStreams = 4;

  const char* next_;
  ptrdiff_t to_values_, to_second_half_, row_bytes_, row_stride_, price_;
  ptrdiff_t column_ = 0, credit_ = 0;
};

}  // namespace lanewise::LW_ISA
