#include "src/runtime/loop_nest.h"

#include <algorithm>

namespace lanewise {

void LoopNest::clear() {
  rank_ = 0;
  count_ = 1;
  std::fill_n(origin_, kMaxOperands, 0);
}

void LoopNest::add(const Dimension& dimension) {
  count_ *= dimension.size;
  if (dimension.size <= 1) return;
  for (size_t i = rank_++; i != 0; --i) loops_[i] = loops_[i - 1];
  loops_[0] = dimension;
}

void LoopNest::assign(const Tensor* const* tensors, size_t count) {
  clear();
  const Shape& shape = tensors[0]->shape;
  for (size_t axis = 0; axis < shape.rank; ++axis) {
    Dimension dimension = {shape.dims[axis], {}};
    for (size_t k = 0; k < count; ++k) dimension.strides[k] = tensors[k]->stride_from_end(shape.rank - 1 - axis);
    add(dimension);
  }
}

void LoopNest::shift(const ptrdiff_t (&strides)[kMaxOperands], size_t count) {
  for (size_t k = 0; k < kMaxOperands; ++k) origin_[k] += strides[k] * static_cast<ptrdiff_t>(count);
}

void LoopNest::plan(Order order, size_t leader) {
  if (order != Order::kLogical) sort(leader);
  merge();
  if (order == Order::kFastest) bring_transposed_inward();
  // There are always columns and rows. A lone element counts as contiguous.
  if (rank_ == 0) loops_[rank_++] = {1, {1, 1, 1, 1}};
  if (rank_ == 1) loops_[rank_++] = {1, {}};
  grain_ = choose_grain();
}

void LoopNest::sort(size_t leader) {
  for (size_t i = 0; i < rank_; ++i) {
    if (loops_[i].strides[leader] < 0) {  // Run this loop backward.
      shift(loops_[i].strides, loops_[i].size - 1);
      for (ptrdiff_t& stride : loops_[i].strides) stride = -stride;
    }
    for (size_t j = i; j != 0 && loops_[j].strides[leader] < loops_[j - 1].strides[leader]; --j) {
      std::swap(loops_[j], loops_[j - 1]);
    }
  }
}

void LoopNest::merge() {
  size_t kept = 0;
  for (size_t i = 0; i < rank_; ++i) {
    bool continues = kept != 0;
    for (size_t k = 0; continues && k < kMaxOperands; ++k) {
      const Dimension& inner = loops_[kept - 1];
      continues = static_cast<size_t>(loops_[i].strides[k]) == static_cast<size_t>(inner.strides[k]) * inner.size;
    }
    if (continues) {
      loops_[kept - 1].size *= loops_[i].size;
    } else {
      loops_[kept++] = loops_[i];
    }
  }
  rank_ = kept;
}

void LoopNest::bring_transposed_inward() {
  for (size_t k = 1; k < kMaxOperands; ++k) {
    for (size_t i = 1; i < rank_; ++i) {
      if (loops_[i].strides[k] == 1 && magnitude(loops_[0].strides[k]) > 1) return std::swap(loops_[1], loops_[i]);
    }
  }
}

bool LoopNest::is_transposed() const {
  return std::any_of(columns().strides, columns().strides + kMaxOperands, [](ptrdiff_t s) { return magnitude(s) > 1; });
}

size_t LoopNest::choose_grain() const {
  constexpr size_t kCacheLines = 256, kTransposedRows = 32, kLongRow = 1 << 14;
  if (is_transposed() && rows().size >= 2 * kTransposedRows) return kTransposedRows * columns().size;
  return columns().size < kLongRow ? columns().size : kCacheLines;
}

size_t LoopNest::byte_boundary(size_t index, size_t operand) const {
  if (index == 0 || index >= count_) return index;
  // The element after an odd one either starts a byte, or follows a gap that no task of this nest writes.
  return index + static_cast<size_t>(rectangle_at(index, index + 1).operands[operand].offset & 1);
}

bool LoopNest::has_even_strides(size_t operand) const {
  return std::all_of(loops_, loops_ + rank_, [&](const Dimension& loop) { return loop.stride(operand) % 2 == 0; });
}

Rectangle LoopNest::rectangle_at(size_t begin, size_t end) const {
  Rectangle rectangle;
  for (size_t k = 0; k < kMaxOperands; ++k)
    rectangle.operands[k] = {origin_[k], {rows().strides[k], columns().strides[k]}};
  size_t position[2] = {0, 0};
  for (size_t i = 0, rest = begin; rest != 0; ++i) {
    const size_t index = rest % loops_[i].size;
    rest /= loops_[i].size;
    if (i < 2) position[i] = index;
    for (size_t k = 0; k < kMaxOperands; ++k) {
      rectangle.operands[k].offset += static_cast<ptrdiff_t>(index) * loops_[i].strides[k];
    }
  }
  const size_t width = columns().size, wanted = end - begin;
  if (position[0] != 0 || wanted <= width) {
    rectangle.extent = {1, smaller(width - position[0], wanted)};
  } else {
    rectangle.extent = {smaller(rows().size - position[1], wanted / width), width};
  }
  return rectangle;
}

}  // namespace lanewise
