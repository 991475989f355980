// Operators that are one strided copy of their input: rearrangements, casts and fills.
#include <algorithm>

#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"
#include "integrations/executorch/src/slice.h"

namespace lanewise::et {
namespace {

using MemoryFormat = std::optional<int64_t>;

bool is_default(MemoryFormat format) {
  return !format || *format == static_cast<int64_t>(executorch::aten::MemoryFormat::Contiguous);
}

// Whether every float of `from` is in the range of the integer type, which no NaN is.
bool fits_in(lw_datatype integer_type, const StridedTensor& from) {
  float least, greatest;
  Shape one = from;
  one.dims.fill(1);
  return is_float(from.type) && run_reduce(lw_reduce_min, from, {one, lw_f32, &least}) &&
         run_reduce(lw_reduce_max, from, {one, lw_f32, &greatest}) && Constant::of(least, integer_type) &&
         Constant::of(greatest, integer_type);
}

bool cast_to(const StridedTensor& from, Output& out) {
  // Where a float does not fit an integer, Lanewise saturates. The stock kernel and PyTorch give what the CPU's own
  // cast does, which mostly wraps, so such a tensor is left to the stock kernel.
  const bool may_overflow = (is_float(from.type) || from.type == lw_f64) && is_integer(out.type);
  return (!may_overflow || fits_in(out.type, from)) && out.resize(from) && run_copy(from, out);
}

bool copy_to(const std::optional<StridedTensor>& from, Output& out) {
  return from && from->type == out.type && cast_to(*from, out);
}

bool permute(const StridedTensor& in, Integers dims, Output out) {
  if (dims.size() != in.rank || !in.axes(dims)) return false;
  StridedTensor permuted = in;
  for (size_t i = 0; i < in.rank; i++) {
    const size_t axis = *in.axis(dims[i]);
    permuted.dims[i] = in.dims[axis];
    permuted.strides[i] = in.strides[axis];
  }
  return copy_to(permuted, out);
}

bool transpose(const StridedTensor& in, int64_t dim0, int64_t dim1, Output out) {
  const auto first = in.axis(dim0), second = in.axis(dim1);
  return first && second && copy_to(in.transposed(*first, *second), out);
}

bool transpose_matrix(const StridedTensor& in, Output out) { return in.rank == 2 && transpose(in, 0, 1, out); }

bool slice(const StridedTensor& in, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end, int64_t step,
           Output out) {
  return copy_to(slice_of(in, dim, start, end, step), out);
}

bool select(const StridedTensor& in, int64_t dim, int64_t index, Output out) {
  return copy_to(selection_of(in, dim, index), out);
}

bool flip(StridedTensor in, Integers dims, Output out) {
  const auto flipped = in.axes(dims);
  if (!flipped) return false;
  for (size_t i = 0; i < in.rank; i++) {
    if ((*flipped)[i]) in = in.sliced(i, in.dims[i] - 1, in.dims[i], -1);
  }
  return copy_to(in, out);
}

// A size of -1 keeps the input's.
bool expand(const StridedTensor& in, Integers sizes, bool implicit, Output out) {
  if (implicit || sizes.size() < in.rank || sizes.size() > LW_MAX_RANK) return false;
  const size_t added = sizes.size() - in.rank;
  int64_t wanted[LW_MAX_RANK];
  for (size_t i = 0; i < sizes.size(); i++) {
    wanted[i] = sizes[i] == -1 && i >= added ? static_cast<int64_t>(in.dims[i - added]) : sizes[i];
  }
  const auto shape = Shape::of({wanted, sizes.size()});
  return shape && copy_to(in.broadcast_to(*shape), out);
}

// Each repeated axis of the output is split into [repeats, the input's size]. The copy then broadcasts the input along
// the first of the two.
bool repeat(StridedTensor from, Integers repeats, Output out) {
  const auto counts = Shape::of(repeats);
  if (!counts || counts->rank < from.rank || out.type != from.type) return false;
  while (from.rank < counts->rank) from = from.with_axis(0);
  Shape shape = from;
  for (size_t i = 0; i < shape.rank; i++) shape.dims[i] *= counts->dims[i];
  if (!out.resize(shape)) return false;
  StridedTensor to = out;
  for (size_t i = shape.rank; i-- > 0;) {
    if (counts->dims[i] == 1 || from.dims[i] == 1) continue;
    if (to.rank == LW_MAX_RANK) return false;
    to = to.split(i, counts->dims[i]);
    from = from.with_axis(i);
  }
  return run_copy(from, to);
}

bool clone(const StridedTensor& in, MemoryFormat format, Output out) { return is_default(format) && copy_to(in, out); }

bool cast(const StridedTensor& in, bool non_blocking, MemoryFormat format, Output out) {
  return !non_blocking && is_default(format) && cast_to(in, out);
}

bool cast_to_dim_order(const StridedTensor& in, bool non_blocking, std::optional<Integers> order, Output out) {
  const auto actual = out.original().dim_order();
  return !non_blocking && (!order || std::equal(order->begin(), order->end(), actual.begin(), actual.end())) &&
         cast_to(in, out);
}

bool clone_to_dim_order(const StridedTensor& in, bool non_blocking, std::optional<Integers> order, Output out) {
  return in.type == out.type && cast_to_dim_order(in, non_blocking, order, out);
}

// `like` gives only the shape and the type.
bool copy(const StridedTensor& like, const StridedTensor& source, bool non_blocking, Output out) {
  return !non_blocking && source.type == like.type && out.type == like.type && out.resize(like) &&
         run_copy(source, out);
}

bool full(Integers sizes, Scalar value, Output out) {
  const auto shape = Shape::of(sizes);
  return shape && out.resize(*shape) && run_fill(value, out);
}

bool full_like(const StridedTensor& like, Scalar value, MemoryFormat format, Output out) {
  const bool preserves = format == static_cast<int64_t>(executorch::aten::MemoryFormat::Preserve);
  return (is_default(format) || preserves) && out.resize(like) && run_fill(value, out);
}

bool fill(const StridedTensor& like, Scalar value, Output out) {
  return out.type == like.type && full_like(like, value, std::nullopt, out);
}

template <int Value>
bool full_of(Integers sizes, Output out) {
  return full(sizes, Value, out);
}

// The stock kernels of dim_order_ops follow the strides of any input. A call that names the output's order must name
// row-major or channels-last, and one that names none must keep the input's.
bool keeps_or_names_dim_order(Stack stack) {
  if (!stack[0]->isTensor() || !stack[3]->isTensor()) return false;
  const Tensor &in = stack[0]->toTensor(), &out = stack[3]->toTensor();
  return stack[2]->isNone() ? in.dim_order().equals(out.dim_order()) : !is_permuted(out) || is_channels_last(out);
}

bool slice_pays(Stack stack) {
  const bool has_short_runs =
      is_last_axis(*stack[1], *stack[0]) && (stack[4]->toInt() > 1 || has_short_rows(*stack[5]));
  return has_short_runs || threads_pay_for<5>(stack);
}

bool select_pays(Stack stack) { return is_last_axis(*stack[1], *stack[0]) || threads_pay_for<3>(stack); }

// For a cast to integers, this operator's stock loop is the faster one.
bool gives_floats(Stack stack) { return is_float(datatype_of(stack[3]->toTensor().scalar_type())); }

constexpr Threshold kFill = {16384, Threshold::kOutput};

constexpr Operator kCopyRows[] = {
    row<permute>("aten::permute_copy.out", kSlowLoop.of_output(), all_channels_last),
    row<transpose>("aten::transpose_copy.int_out", kScalarLoop.of_output(), all_channels_last),
    row<transpose_matrix>("aten::t_copy.out", kScalarLoop.of_output()),
    row<slice>("aten::slice_copy.Tensor_out", kScalarLoop.of_output().only_if(slice_pays), all_channels_last),
    row<select>("aten::select_copy.int_out", kScalarLoop.of_output().only_if(select_pays)),
    row<flip>("aten::flip.out", kSlowLoop.of_output(), all_channels_last),
    row<expand>("aten::expand_copy.out", kVectorLoop.of_output()),
    row<repeat>("aten::repeat.out", kMemcpy<2>),
    row<clone>("aten::clone.out", kMemcpy<2>, all_channels_last),
    row<cast>("aten::_to_copy.out", kVectorLoop.only_if(gives_floats)),
    row<cast_to_dim_order>("dim_order_ops::_to_dim_order_copy.out", kScalarLoop, keeps_or_names_dim_order),
    row<clone_to_dim_order>("dim_order_ops::_clone_dim_order.out", kMemcpy<3>, keeps_or_names_dim_order),
    row<copy>("aten::copy.out", kMemcpy<3>, all_channels_last),
    row<full>("aten::full.out", kFill, any_dim_order),
    row<full_like>("aten::full_like.out", kFill),
    row<fill>("aten::fill.Scalar_out", kFill, all_channels_last),
    row<full_of<0>>("aten::zeros.out", kMemcpy<1>, any_dim_order),
    row<full_of<1>>("aten::ones.out", kFill, any_dim_order),
};

}  // namespace

constexpr Operators kCopy = kCopyRows;

}  // namespace lanewise::et
