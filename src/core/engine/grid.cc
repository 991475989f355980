#include "src/core/engine/grid.h"

namespace lanewise {
namespace {

ptrdiff_t size_of(const Tensor& tensor) { return static_cast<ptrdiff_t>(element_size(tensor.type)); }

void add_axis(LoopNest& nest, const Shape& shape, const Tensor* tensors, size_t back) {
  nest.add_outer(shape.size_from_end(back), [&](size_t k) {
    return tensors[k].count == 0 ? 0 : tensors[k].stride_from_end(back) * size_of(tensors[k]);
  });
}

bool has_nibbles(const Tensor* tensors, size_t count) {
  bool found = false;
  for (size_t k = 0; k < count; ++k) found |= kNibbles.has(tensors[k].type);
  return found;
}

}  // namespace

void Grid::cover_elements(const Shape& shape, const Tensor* tensors, size_t count) {
  outer.start(count);
  for (size_t back = 0; back < shape.rank; ++back) add_axis(outer, shape, tensors, back);
  arrange_elements(tensors);
}

void Grid::cover_rows(const Shape& shape, const Tensor* tensors, size_t count, AxisSet row_axes, size_t leader,
                      RowOrder order) {
  outer.start(count);
  inner.start(count);
  for (size_t back = 0; back < shape.rank; ++back) {
    add_axis((row_axes >> back & 1) != 0 ? inner : outer, shape, tensors, back);
  }
  arrange_rows(tensors, leader, order);
}

void Grid::arrange_elements(const Tensor* tensors) {
  has_true_rows_ = false;
  outer.sort(0);
  outer.merge();
  // A 4-bit output must be visited in the order of its addresses, or tasks could not be cut at whole bytes.
  if (outer.rank() > 2 && !kNibbles.has(tensors[0].type)) {
    lengthen_rows(1, outer[0].size);
    // If an input is strided along the columns, its contiguous axis becomes the rows, so that a tile of it can be
    // transposed in registers.
    for (size_t k = outer.tensor_count(); k-- > 1;) {
      if (magnitude(outer[0].strides[k]) <= element_size(tensors[k].type)) continue;
      for (size_t depth = 2; depth < outer.rank(); ++depth) {
        if (outer[depth].strides[k] == size_of(tensors[k])) outer.swap(1, depth);
      }
    }
  }
  columns_ = outer[0].size;
  place(tensors, outer[1], outer[0]);
}

void Grid::arrange_rows(const Tensor* tensors, size_t leader, RowOrder order) {
  has_true_rows_ = true;
  if (inner.count() == 0) {
    inner.start(outer.tensor_count());
    inner.add_outer(0, [](size_t) { return 0; });
  }
  if (order == RowOrder::kAny) inner.sort(leader);
  inner.merge();
  outer.sort(leader);
  outer.merge();
  columns_ = inner.count();
  // Rows that lie side by side can be read as vectors, which is worth a small tile if there are enough to fill some.
  constexpr size_t kFewNeighbours = 8;
  const auto lies_across = [&] { return outer[0].strides[leader] == size_of(tensors[leader]); };
  if ((!lies_across() || outer[0].size < kFewNeighbours) && !has_nibbles(tensors, outer.tensor_count())) {
    lengthen_rows(0, columns_);
  }
  for (size_t k = 0; k < outer.tensor_count(); ++k) outer.shift(k, inner.origin(k));
  place(tensors, outer[0], inner[0]);
  lies_across_ = lies_across() && !placements_[leader].is_scattered;
}

void Grid::keep_tables_in_l1(const Tensor* tensors) {
  constexpr size_t kBandBytes = 24576, kFewestRows = 8;
  if (outer.rank() != 3 || is_transposed_ || joins_rows_ || has_nibbles(tensors, outer.tensor_count())) return;
  size_t column_bytes = 0;
  bool has_table = false;
  for (size_t k = 0; k < outer.tensor_count(); ++k) {
    if (!placements_[k].variation.by_element()) continue;
    column_bytes += element_size(tensors[k].type);
    has_table |= outer[2].strides[k] == 0;
  }
  const size_t most = has_table ? kBandBytes / column_bytes / columns_ : 0;
  if (rows_ <= most) return;
  // All bands are alike, so their height must divide the rows. Much lower ones would not repay their calls.
  for (size_t height = most; height >= larger(most / 2, kFewestRows); --height) {
    if (rows_ % height == 0) return outer.split(1, rows_ = height);
  }
}

void Grid::turn_if_faster(size_t lanes) {
  is_turned_ =
      lanes > 1 && columns_ > 1 && (lies_across_ ? rows_ >= lanes : columns_ < kShortRow && rows_ >= 2 * lanes);
  joins_rows_ &= !is_turned_;
}

// A tile's rows come from a single loop. If the loop at `depth` would make the tile too small to repay its calls, as in
// [8400, 4, 3] * [8400, 1, 3], the longest loop takes its place.
void Grid::lengthen_rows(size_t depth, size_t columns) {
  constexpr size_t kWorthwhileTile = 512;
  if (columns >= kWorthwhileTile || outer[depth].size >= kWorthwhileTile / larger<size_t>(columns, 1)) return;
  size_t longest = depth;
  for (size_t i = depth + 1; i < outer.rank(); ++i) longest = outer[i].size > outer[longest].size ? i : longest;
  if (longest != depth) outer.swap(depth, longest);
}

void Grid::place(const Tensor* tensors, const Loop& rows, const Loop& columns) {
  rows_ = rows.size;
  is_transposed_ = is_turned_ = false;
  bool has_broadcast = false;
  for (size_t k = 0; k < outer.tensor_count(); ++k) {
    const ptrdiff_t size = size_of(tensors[k]);
    Placement& placement = placements_[k];
    placement.row_stride = rows.strides[k];
    // The elements of an empty row, and a lone element, count as contiguous.
    const bool has_no_stride = has_true_rows_ ? tensors[k].count == 0 : columns_ == 1;
    placement.column_stride = has_no_stride ? size : columns.strides[k];
    placement.is_scattered = has_true_rows_ && !inner.is_linear(k);
    placement.variation.by_column = placement.column_stride != 0 || placement.is_scattered;
    placement.variation.by_row = placement.row_stride != 0 || (rows_ == 1 && placement.variation.by_column);
    is_transposed_ |=
        placement.row_stride == size && magnitude(placement.column_stride) > element_size(tensors[k].type);
    has_broadcast |= placement.variation.by_row != placement.variation.by_column;
  }

  // Rows are not joined if the output has gaps between its rows, as the result would have to be copied apart again.
  const Placement& first = placements_[0];
  const bool has_gaps = first.column_stride == size_of(tensors[0]) &&
                        first.row_stride != first.column_stride * static_cast<ptrdiff_t>(columns_);
  joins_rows_ = rows_ > 1 && is_narrow(columns_, has_broadcast) && !has_gaps;
}

}  // namespace lanewise
