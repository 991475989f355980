#include "src/quantize/scheme.h"

#include "src/core/runtime/arguments.h"

namespace lanewise {
namespace {

constexpr size_t kWholeAxis = SIZE_MAX;

// Every policy is a size of group along each axis.
struct Grouping {
  size_t sizes[LW_MAX_RANK];
  Shape counts;       // Of groups along each axis.
  Shape scale_shape;  // The same, without the axes that are shared whole.
};

lw_status find_grouping(const lw_scheme& scheme, const Shape& tensor, Grouping* grouping) {
  const auto rank = static_cast<int>(tensor.rank);
  if (scheme.policy != lw_per_tensor && (scheme.axis < -rank || scheme.axis >= rank)) {
    return refuse("scheme.axis is %d: a tensor of shape %s has no such axis", scheme.axis, tensor.text().c_str());
  }
  const int axis = scheme.axis < 0 ? scheme.axis + rank : scheme.axis;
  const size_t group_size = smaller(scheme.group_size, kWholeAxis - 1);
  const size_t on_axis[] = {kWholeAxis, 1, kWholeAxis, group_size}, off_axis[] = {kWholeAxis, kWholeAxis, 1, 1};
  grouping->counts.rank = tensor.rank;
  grouping->scale_shape.rank = 0;
  for (int i = 0; i < rank; ++i) {
    const size_t size = grouping->sizes[i] = (i == axis ? on_axis : off_axis)[scheme.policy];
    const size_t count = grouping->counts.dims[i] = size == kWholeAxis ? 1 : divide_round_up(tensor.dims[i], size);
    if (size != kWholeAxis) grouping->scale_shape.dims[grouping->scale_shape.rank++] = count;
  }
  return kOk;
}

lw_status scale_shape(const lw_scheme* scheme, const lw_layout* tensor, size_t* rank_out, size_t* dims_out) {
  LW_TRY(check_scheme(scheme));
  Shape shape;
  LW_TRY(read_shape("tensor", tensor, &shape));
  Grouping grouping;
  LW_TRY(find_grouping(*scheme, shape, &grouping));
  return write_shape(grouping.scale_shape, rank_out, dims_out);
}

}  // namespace

lw_status check_scheme(const lw_scheme* scheme) {
  if (scheme == nullptr) return missing("scheme");
  LW_TRY(check_enum("scheme.policy", scheme->policy, lw_per_group + 1));
  if (scheme->policy == lw_per_tensor && scheme->axis != 0) {
    return refuse("scheme.axis is %d: must be 0 for lw_per_tensor", scheme->axis);
  }
  if ((scheme->policy == lw_per_group) != (scheme->group_size != 0)) {
    return refuse("scheme.group_size is %zu: must be positive for lw_per_group, and 0 for the other policies",
                  scheme->group_size);
  }
  return check_datatype("scheme.scale_type", scheme->scale_type, kModelFloats);
}

lw_status ScaledTensors::reshape(const lw_scheme& scheme, Types types, Access scale_access,
                                 const lw_layout* input_layout, const lw_layout* scale_layout,
                                 const lw_layout* output_layout) {
  Tensor &input = tensors_[kInput], &output = tensors_[kOutput];
  LW_TRY(read_layout("input", input_layout, types.input, Access::kRead, &input));
  LW_TRY(read_layout("output", output_layout, types.output, Access::kWrite, &output));
  LW_TRY(check_same_shape(output, input));
  Grouping grouping;
  LW_TRY(find_grouping(scheme, input.shape, &grouping));
  has_last_group_ = false;
  for (size_t axis = 0; axis < input.shape.rank; ++axis) {
    const size_t size = group_sizes_[axis] = grouping.sizes[axis];
    has_last_group_ |= size > 1 && size < input.shape.dims[axis] && input.shape.dims[axis] % size != 0;
  }

  const lw_layout dense = {grouping.scale_shape.rank, grouping.scale_shape.dims, nullptr};
  if (scale_layout == nullptr) scale_layout = &dense;
  LW_TRY(read_layout("scales", scale_layout, scheme.scale_type, scale_access, &tensors_[kScales]));
  LW_TRY(match_scales(grouping.scale_shape, grouping.counts));
  count_ = scheme.zero_point_type == lw_datatype_undefined ? kZeroPoints : kScaledTensors;
  if (count_ == kZeroPoints) return kOk;
  return read_layout("zero_points", scale_layout, scheme.zero_point_type, scale_access, &tensors_[kZeroPoints]);
}

// Pairs the axes of the scales with those of the input, skipping size 1 on both sides.
lw_status ScaledTensors::match_scales(const Shape& expected, const Shape& groups) {
  const Tensor& scales = tensors_[kScales];
  const Shape& given = scales.shape;
  size_t next = 0;
  const auto skip_ones = [&] {
    while (next < given.rank && given.dims[next] == 1) ++next;
  };
  bool matches = true;
  for (size_t axis = 0; matches && axis < groups.rank; ++axis) {
    scale_strides_[axis] = 0;
    if (groups.dims[axis] == 1) continue;
    skip_ones();
    matches = next < given.rank && given.dims[next] == groups.dims[axis];
    if (matches) scale_strides_[axis] = scales.strides[next++];
  }
  skip_ones();
  if (matches && next == given.rank) return kOk;
  return refuse("scales has shape %s: apart from size-1 dimensions it must be %s, for an input of shape %s",
                given.text().c_str(), expected.text().c_str(), tensors_[kInput].shape.text().c_str());
}

void ScaledTensors::find_loops(Groups groups, LoopNest& between, LoopNest& within) const {
  between.start(count_);
  within.start(count_);
  const Shape& shape = tensors_[kInput].shape;
  for (size_t axis = shape.rank; axis-- != 0;) {
    // In bytes. The scales step from one group to the next, and the values from one element to the next.
    const auto stride = [&](size_t k) {
      const ptrdiff_t elements = k >= kScales ? scale_strides_[axis] : tensors_[k].strides[axis];
      return tensors_[k].count == 0 ? 0 : elements * static_cast<ptrdiff_t>(element_size(tensors_[k].type));
    };
    const size_t size = shape.dims[axis];
    const bool is_grouped = group_sizes_[axis] != kWholeAxis;
    const size_t length = is_grouped ? smaller(group_sizes_[axis], larger<size_t>(size, 1)) : size;
    const auto group_stride = [&](size_t k) { return stride(k) * (k >= kScales ? 1 : static_cast<ptrdiff_t>(length)); };
    const bool is_last_group = is_grouped && groups == Groups::kShortLast && size % length != 0;
    within.add_outer(is_last_group ? size % length : length, [&](size_t k) { return k >= kScales ? 0 : stride(k); });
    if (is_last_group) {
      for (size_t k = 0; k < count_; ++k) between.shift(k, group_stride(k) * static_cast<ptrdiff_t>(size / length));
    } else if (is_grouped) {
      between.add_outer(size / length, group_stride);
    }
  }
}

}  // namespace lanewise

lw_status lw_scale_shape(const lw_scheme* scheme, const lw_layout* tensor, size_t* rank_out,
                         size_t dims_out[LW_MAX_RANK]) {
  return lanewise::as_result_of(__func__, lanewise::scale_shape(scheme, tensor, rank_out, dims_out));
}
