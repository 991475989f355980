// Indexing by integer tensors. Each position of the indices selects a slice, which is one strided copy.
#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

// `whole[indices]`, as in NumPy. Its shape is the broadcast of the indices, with the other axes of `whole` around it.
class Selection {
 public:
  // Nothing for masks, for invalid indices, and where the slices are too small to pay for a call each.
  static std::optional<Selection> of(const StridedTensor& whole, OptionalTensors indices) {
    constexpr size_t kLeastSlice = 16;
    if (indices.size() > whole.rank) return std::nullopt;
    Selection selection;
    selection.slice_ = whole;
    bool adjacent = true;
    for (size_t axis = indices.size(); axis-- > 0;) {
      if (!indices[axis]) continue;
      if (!StridedTensor::takes(*indices[axis])) return std::nullopt;
      const StridedTensor index(*indices[axis]);
      if ((index.type != lw_s64 && index.type != lw_s32) || !selection.positions_.broadcast_with(index)) {
        return std::nullopt;
      }
      adjacent &= selection.index_count_ == 0 || selection.first_axis_ == axis + 1;
      selection.indices_[selection.index_count_++] = {index, static_cast<int64_t>(whole.dims[axis]),
                                                      whole.strides[axis]};
      selection.slice_ = selection.slice_.without_axis(axis);
      selection.first_axis_ = axis;
    }
    if (!adjacent) selection.first_axis_ = 0;
    const bool fits = selection.slice_.rank + selection.positions_.rank <= LW_MAX_RANK;
    if (selection.index_count_ == 0 || !fits || selection.slice_.count() < kLeastSlice) return std::nullopt;
    return selection;
  }

  bool has_one_flat_index() const { return index_count_ == 1 && positions_.rank == 1; }

  Shape shape() const {
    StridedTensor result = slice_;
    for (size_t i = 0; i < positions_.rank; i++) {
      result = result.with_axis(first_axis_ + i);
      result.dims[first_axis_ + i] = positions_.dims[i];
    }
    return result;
  }

  // Calls visit(slice of the whole, slice of `selected`) for each position, in row-major order. `selected` has shape().
  // Stops with false at an index that is out of range.
  template <typename Visit>
  bool for_each(const StridedTensor& selected, Visit visit) const {
    StridedTensor selected_slice = selected;
    for (size_t i = 0; i < positions_.rank; i++) selected_slice = selected_slice.without_axis(first_axis_);
    std::array<size_t, LW_MAX_RANK> position{};
    for (size_t left = positions_.count(); left > 0; left--) {
      ptrdiff_t in_whole = 0, in_selected = 0;
      for (size_t i = 0; i < index_count_; i++) {
        const Index& index = indices_[i];
        const int64_t value = value_at(index.values, position);
        if (value < -index.limit || value >= index.limit) return false;
        in_whole += (value < 0 ? value + index.limit : value) * index.stride;
      }
      for (size_t i = 0; i < positions_.rank; i++) in_selected += position[i] * selected.strides[first_axis_ + i];
      if (!visit(slice_.advanced(in_whole), selected_slice.advanced(in_selected))) return false;
      for (size_t i = positions_.rank; i-- > 0; position[i] = 0) {
        if (++position[i] < positions_.dims[i]) break;
      }
    }
    return true;
  }

 private:
  struct Index {
    StridedTensor values;
    int64_t limit;
    ptrdiff_t stride;
  };

  int64_t value_at(const StridedTensor& values, const std::array<size_t, LW_MAX_RANK>& position) const {
    ptrdiff_t offset = 0;
    for (size_t i = 0; i < values.rank; i++) {
      if (values.dims[i] > 1) offset += position[positions_.rank - values.rank + i] * values.strides[i];
    }
    return values.type == lw_s64 ? values.element<int64_t>(offset) : values.element<int32_t>(offset);
  }

  StridedTensor slice_;
  Shape positions_;
  size_t first_axis_ = 0;  // Where the axes of the positions stand in shape().
  std::array<Index, LW_MAX_RANK> indices_{};
  size_t index_count_ = 0;
};

bool index(const StridedTensor& in, OptionalTensors indices, Output out) {
  const auto selection = Selection::of(in, indices);
  if (!selection || out.type != in.type || !out.resize(selection->shape())) return false;
  // Given one index tensor of rank 1, the stock kernel copies whole slices with memcpy, which is as fast.
  return !selection->has_one_flat_index() && selection->for_each(out, run_copy);
}

bool index_put(const StridedTensor& in, OptionalTensors indices, const StridedTensor& values, bool accumulate,
               Output out) {
  if (accumulate || out.type != in.type || values.type != in.type || !out.resize(in)) return false;
  const auto selection = Selection::of(out, indices);
  const auto source = selection ? values.broadcast_to(selection->shape()) : std::nullopt;
  return source && run_copy(in, out) &&
         selection->for_each(
             *source, [](const StridedTensor& target, const StridedTensor& slice) { return run_copy(slice, target); });
}

constexpr Operator kIndexRows[] = {
    row<index>("aten::index.Tensor_out", kSlowLoop.of_output()),
    row<index_put>("aten::index_put.out", kSlowLoop),
};

}  // namespace

constexpr Operators kIndex = kIndexRows;

}  // namespace lanewise::et
