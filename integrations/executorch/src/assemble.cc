// Operators that are several copies: they join tensors, split one, or write into a region of one.
#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"
#include "integrations/executorch/src/slice.h"

namespace lanewise::et {
namespace {

// Joins the members along `dim`. `align` gives a member the output's rank, or nothing if it cannot.
template <typename Align>
bool join(Tensors members, int64_t dim, Output& out, Align align) {
  std::optional<Shape> whole;
  std::optional<size_t> axis;
  for (const Tensor& tensor : members) {
    if (datatype_of(tensor.scalar_type()) != out.type) return false;
    if (tensor.numel() == 0 && tensor.dim() == 1)
      continue;  // ATen skips a tensor of shape [0], whatever the others' shape.
    const std::optional<StridedTensor> member =
        StridedTensor::takes(tensor) ? align(StridedTensor(tensor)) : std::nullopt;
    axis = member ? member->axis(dim) : std::nullopt;
    if (!axis) return false;
    Shape joined = *member;
    if (whole) {
      joined.dims[*axis] = whole->dims[*axis];
      if (joined != *whole) return false;
      joined.dims[*axis] += member->dims[*axis];
    }
    whole = joined;
  }
  if (!whole || !out.resize(*whole)) return false;
  size_t start = 0;
  for (const Tensor& tensor : members) {
    if (tensor.numel() == 0) continue;
    const StridedTensor member = *align(StridedTensor(tensor));
    if (!run_copy(member, out.sliced(*axis, start, member.dims[*axis]))) return false;
    start += member.dims[*axis];
  }
  return true;
}

bool cat(Tensors members, int64_t dim, Output out) {
  return join(members, dim, out, [](const StridedTensor& member) { return std::optional(member); });
}

bool stack(Tensors members, int64_t dim, Output out) {
  for (const Tensor& member : members) {
    if (member.numel() == 0) return false;
  }
  return join(members, dim, out, [dim](const StridedTensor& member) {
    const auto axis = member.rank < LW_MAX_RANK ? Shape{member.rank + 1}.axis(dim) : std::nullopt;
    return axis ? std::optional(member.with_axis(*axis)) : std::nullopt;
  });
}

bool split(const StridedTensor& in, Integers sizes, int64_t dim, OutputList outputs) {
  const auto axis = in.axis(dim);
  if (!axis || sizes.size() != outputs.tensors.size()) return false;
  size_t start = 0;
  for (size_t i = 0; i < sizes.size(); i++) {
    if (sizes[i] <= 0 || sizes[i] > static_cast<int64_t>(in.dims[*axis] - start)) return false;
    const StridedTensor member = in.sliced(*axis, start, sizes[i]);
    Output out(outputs.tensors[i], outputs.earlier);
    if (out.type != in.type || !out.resize(member) || !run_copy(member, out)) return false;
    start += sizes[i];
  }
  return start == in.dims[*axis];
}

// Copies `in`, and then `source` over the region of the output that `region_of` finds.
template <typename RegionOf>
bool scatter(const StridedTensor& in, const StridedTensor& source, Output& out, RegionOf region_of) {
  if (out.type != in.type || source.type != in.type || !out.resize(in)) return false;
  const std::optional<StridedTensor> region = region_of(out);
  return region && *region == source && run_copy(in, out) && run_copy(source, *region);
}

bool slice_scatter(const StridedTensor& in, const StridedTensor& source, int64_t dim, std::optional<int64_t> start,
                   std::optional<int64_t> end, int64_t step, Output out) {
  return scatter(in, source, out, [&](const StridedTensor& whole) { return slice_of(whole, dim, start, end, step); });
}

bool select_scatter(const StridedTensor& in, const StridedTensor& source, int64_t dim, int64_t index, Output out) {
  return scatter(in, source, out, [&](const StridedTensor& whole) { return selection_of(whole, dim, index); });
}

// `padding` holds the elements before and after each axis, from the last axis backwards.
bool pad(const StridedTensor& in, Integers padding, Scalar value, Output out) {
  const size_t padded_axes = padding.size() / 2;
  if (padding.size() % 2 != 0 || padded_axes > in.rank || out.type != in.type || !Constant::of(value, in.type)) {
    return false;
  }
  Shape shape = in;
  for (size_t i = 0; i < padding.size(); i++) {
    if (padding[i] < 0 || padding[i] > INT32_MAX / 2) return false;
    shape.dims[in.rank - 1 - i / 2] += padding[i];
  }
  if (!out.resize(shape)) return false;
  StridedTensor inside = out;
  for (size_t axis = in.rank - padded_axes; axis < in.rank; axis++) {
    const size_t pair = 2 * (in.rank - 1 - axis), before = padding[pair], after = padding[pair + 1];
    if (before > 0 && !run_fill(value, inside.sliced(axis, 0, before))) return false;
    if (after > 0 && !run_fill(value, inside.sliced(axis, before + in.dims[axis], after))) return false;
    inside = inside.sliced(axis, before, in.dims[axis]);
  }
  return run_copy(in, inside);
}

bool join_pays(Stack stack) {
  return (is_last_axis(*stack[1], *stack[2]) && has_short_rows(*stack[2])) || threads_pay_for<2>(stack);
}

constexpr Operator kAssembleRows[] = {
    row<cat>("aten::cat.out", kScalarLoop.of_output().only_if(join_pays)),
    row<stack>("aten::stack.out", kScalarLoop.of_output().only_if(join_pays)),
    row<split>("aten::split_with_sizes_copy.out", Threshold{1 << 17}.only_if(threads_pay_for<0>)),
    row<slice_scatter>("aten::slice_scatter.out", kMemcpy<6>),
    row<select_scatter>("aten::select_scatter.out", kMemcpy<4>),
    row<pad>("aten::constant_pad_nd.out", kMemcpy<3>, all_channels_last),
};

}  // namespace

constexpr Operators kAssemble = kAssembleRows;

}  // namespace lanewise::et
