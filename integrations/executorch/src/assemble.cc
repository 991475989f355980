// Operators that are several copies: they join tensors, split one, or write into a part of one.
#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"
#include "integrations/executorch/src/slice.h"

namespace lanewise::et {
namespace {

// Joins the parts along `dim`. `view_of` gives each part's view, or nothing if it cannot.
template <typename ViewOf>
bool join(Tensors parts, int64_t dim, Output& out, ViewOf view_of) {
  std::optional<Shape> whole;
  std::optional<size_t> axis;
  for (const Tensor& tensor : parts) {
    if (datatype_of(tensor.scalar_type()) != out.type) return false;
    if (tensor.numel() == 0 && tensor.dim() == 1) continue;  // ATen lets these join tensors of any shape.
    const std::optional<View> part = View::takes(tensor) ? view_of(View(tensor)) : std::nullopt;
    axis = part ? part->axis(dim) : std::nullopt;
    if (!axis) return false;
    Shape joined = *part;
    if (whole) {
      joined.dims[*axis] = whole->dims[*axis];
      if (joined != *whole) return false;
      joined.dims[*axis] += part->dims[*axis];
    }
    whole = joined;
  }
  if (!whole || !out.resize(*whole)) return false;
  size_t start = 0;
  for (const Tensor& tensor : parts) {
    if (tensor.numel() == 0) continue;
    const View part = *view_of(View(tensor));
    if (!run_copy(part, out.sliced(*axis, start, part.dims[*axis]))) return false;
    start += part.dims[*axis];
  }
  return true;
}

bool cat(Tensors parts, int64_t dim, Output out) {
  return join(parts, dim, out, [](const View& part) { return std::optional(part); });
}

bool stack(Tensors parts, int64_t dim, Output out) {
  for (const Tensor& part : parts) {
    if (part.numel() == 0) return false;
  }
  return join(parts, dim, out, [dim](const View& part) {
    const auto axis = part.rank < LW_MAX_RANK ? Shape{part.rank + 1}.axis(dim) : std::nullopt;
    return axis ? std::optional(part.with_axis(*axis)) : std::nullopt;
  });
}

bool split(const View& in, Integers sizes, int64_t dim, Tensors parts) {
  const auto axis = in.axis(dim);
  if (!axis || sizes.size() != parts.size()) return false;
  size_t start = 0;
  for (size_t i = 0; i < parts.size(); i++) {
    if (sizes[i] <= 0 || sizes[i] > static_cast<int64_t>(in.dims[*axis] - start)) return false;
    const View part = in.sliced(*axis, start, sizes[i]);
    Output out(parts[i]);
    if (out.type != in.type || !out.resize(part) || !run_copy(part, out)) return false;
    start += sizes[i];
  }
  return start == in.dims[*axis];
}

// Copies `in`, and then `source` over the part of the output that `part_of` finds.
template <typename PartOf>
bool scatter(const View& in, const View& source, Output& out, PartOf part_of) {
  if (out.type != in.type || source.type != in.type || !out.resize(in)) return false;
  const std::optional<View> part = part_of(out);
  return part && *part == source && run_copy(in, out) && run_copy(source, *part);
}

bool slice_scatter(const View& in, const View& source, int64_t dim, std::optional<int64_t> start,
                   std::optional<int64_t> end, int64_t step, Output out) {
  return scatter(in, source, out, [&](const View& whole) { return slice_of(whole, dim, start, end, step); });
}

bool select_scatter(const View& in, const View& source, int64_t dim, int64_t index, Output out) {
  return scatter(in, source, out, [&](const View& whole) { return selection_of(whole, dim, index); });
}

// `padding` holds the elements before and after each axis, from the last axis backwards.
bool pad(const View& in, Integers padding, Scalar value, Output out) {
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
  View inside = out;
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

constexpr Operator kRows[] = {
    row<cat>("aten::cat.out", kScalarLoop.of_output().only_if(join_pays)),
    row<stack>("aten::stack.out", kScalarLoop.of_output().only_if(join_pays)),
    row<split>("aten::split_with_sizes_copy.out", Threshold{1 << 17}.only_if(threads_pay_for<0>)),
    row<slice_scatter>("aten::slice_scatter.out", kMemcpy<6>),
    row<select_scatter>("aten::select_scatter.out", kMemcpy<4>),
    row<pad>("aten::constant_pad_nd.out", kMemcpy<3>),
};

}  // namespace

const Operators kAssemble = kRows;

}  // namespace lanewise::et
