#include "src/core/engine/loop_nest.h"

#include <algorithm>

namespace lanewise {

void LoopNest::start(size_t tensor_count) {
  tensor_count_ = tensor_count;
  rank_ = 0;
  count_ = 1;
  std::fill_n(origin_, kMaxTensors, 0);
}

void LoopNest::swap(size_t i, size_t j) {
  std::swap(loops_[i].size, loops_[j].size);
  std::swap_ranges(loops_[i].strides, loops_[i].strides + tensor_count_, loops_[j].strides);
}

void LoopNest::split(size_t depth, size_t size) {
  Loop& loop = loops_[depth];
  const size_t stretches = loop.size / size;
  loop.size = size;
  count_ /= stretches;
  add_outer(stretches, [&](size_t k) { return loop.strides[k] * static_cast<ptrdiff_t>(size); });
}

void LoopNest::sort(size_t leader) {
  // A stride of 0 wraps to the largest key, so a loop along which the leader broadcasts goes outermost.
  const auto key = [&](size_t i) { return static_cast<size_t>(loops_[i].strides[leader]) - 1; };
  for (size_t i = 0; i < rank_; ++i) {
    Loop& loop = loops_[i];
    if (loop.strides[leader] < 0) {  // Run this loop backward.
      for (size_t k = 0; k < tensor_count_; ++k) {
        origin_[k] += loop.strides[k] * static_cast<ptrdiff_t>(loop.size - 1);
        loop.strides[k] = -loop.strides[k];
      }
    }
    for (size_t j = i; j != 0 && key(j) < key(j - 1); --j) swap(j, j - 1);
  }
}

void LoopNest::merge() {
  size_t kept = 0;
  for (size_t i = 0; i < rank_; ++i) {
    bool continues = kept != 0;
    for (size_t k = 0; continues && k < tensor_count_; ++k) {
      const Loop& inner = loops_[kept - 1];
      continues = static_cast<size_t>(loops_[i].strides[k]) == static_cast<size_t>(inner.strides[k]) * inner.size;
    }
    if (continues) {
      loops_[kept - 1].size *= loops_[i].size;
    } else if (kept++ != i) {
      loops_[kept - 1] = loops_[i];
    }
  }
  rank_ = kept;
  for (; kept < 2; ++kept) {
    loops_[kept].size = 1;
    for (size_t k = 0; k < tensor_count_; k += 2) loops_[kept].strides[k] = loops_[kept].strides[k + 1] = 0;
  }
}

bool LoopNest::is_linear(size_t tensor) const {
  for (size_t i = 1; i < rank_; ++i) {
    const Loop& inner = loops_[i - 1];
    if (static_cast<size_t>(loops_[i].strides[tensor]) != static_cast<size_t>(inner.strides[tensor]) * inner.size) {
      return false;
    }
  }
  return true;
}

size_t LoopNest::byte_boundary(size_t index, size_t tensor) const {
  if (index == 0 || index >= count_) return index;
  // The element after an odd one either starts a byte, or follows a gap that no task of this nest writes.
  Rectangle element;
  find_rectangle(index, index + 1, &element);
  return index + static_cast<size_t>(element.offsets[tensor] & 1);
}

bool LoopNest::has_even_strides(size_t tensor) const {
  return std::all_of(loops_, loops_ + rank_, [&](const Loop& loop) { return loop.strides[tensor] % 2 == 0; });
}

size_t LoopNest::find_rectangle(size_t begin, size_t end, Rectangle* rectangle) const {
  std::copy_n(origin_, kMaxTensors, rectangle->offsets);
  size_t position[3] = {};
  for (size_t i = 0, rest = begin; rest != 0; ++i) {
    const size_t index = rest % loops_[i].size;
    rest /= loops_[i].size;
    if (i < 3) position[i] = index;
    for (size_t k = 0; k < tensor_count_; ++k) {
      rectangle->offsets[k] += static_cast<ptrdiff_t>(index) * loops_[i].strides[k];
    }
  }
  const size_t width = loops_[0].size, wanted = end - begin;
  const bool is_one_row = position[0] != 0 || wanted <= width;
  rectangle->rows = is_one_row ? 1 : smaller(loops_[1].size - position[1], wanted / width);
  rectangle->columns = is_one_row ? smaller(width - position[0], wanted) : width;
  if (rank_ <= 2 || rectangle->rows != loops_[1].size) return 1;
  return smaller(loops_[2].size - position[2], wanted / (rectangle->rows * width));
}

}  // namespace lanewise
