// Reductions.
#include <algorithm>

#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

// Whether both Lanewise and the stock kernel reduce the one type to the other.
bool gives(lw_reduce_kind kind, lw_datatype in, lw_datatype out) {
  if (in == lw_f64) return false;
  switch (kind) {
    case lw_reduce_sum:  // The stock sum of integers is the faster one.
    case lw_reduce_mean:
      return is_float(in) && is_float(out);
    case lw_reduce_min:
    case lw_reduce_max:
      return in != lw_bool && out == in;
    case lw_reduce_any:
    case lw_reduce_all:
      return out == lw_bool;
    default:
      return in != lw_bool && out == lw_s64;
  }
}

// An empty list means all axes.
bool reduce(lw_reduce_kind kind, const StridedTensor& in, Integers dims, bool keepdim, Output& out) {
  const auto reduced = dims.empty() ? ~Axes() : in.axes(dims);
  if (!reduced || !gives(kind, in.type, out.type)) return false;
  Shape shape;
  for (size_t i = 0; i < in.rank; i++) {
    if (keepdim || !(*reduced)[i]) shape.dims[shape.rank++] = (*reduced)[i] ? 1 : in.dims[i];
  }
  if (!out.resize(shape)) return false;
  StridedTensor kept = out;  // Lanewise wants the reduced axes in the output, with a size of 1.
  for (size_t i = 0; i < in.rank; i++) {
    if (!keepdim && (*reduced)[i]) kept = kept.with_axis(i);
  }
  return run_reduce(kind, in, kept);
}

template <lw_reduce_kind Kind>
bool over_all(const StridedTensor& in, Output out) {
  return reduce(Kind, in, {}, false, out);
}

template <lw_reduce_kind Kind>
bool over_list(const StridedTensor& in, Integers dims, bool keepdim, Output out) {
  return reduce(Kind, in, dims, keepdim, out);
}

template <lw_reduce_kind Kind>
bool over_one_or_all(const StridedTensor& in, std::optional<int64_t> dim, bool keepdim, Output out) {
  return reduce(Kind, in, dim ? Integers(*dim) : Integers(), keepdim, out);
}

template <lw_reduce_kind Kind>
bool total(const StridedTensor& in, std::optional<Integers> dims, bool keepdim, std::optional<ScalarType> type,
           Output out) {
  return (!type || datatype_of(*type) == out.type) && reduce(Kind, in, dims.value_or(Integers()), keepdim, out);
}

bool mean_of_all(const StridedTensor& in, std::optional<ScalarType> type, Output out) {
  return total<lw_reduce_mean>(in, std::nullopt, false, type, out);
}

template <lw_reduce_kind Value, lw_reduce_kind Index>
bool extreme_with_index(const StridedTensor& in, int64_t dim, bool keepdim, Output values, Output indices) {
  // The stock kernel refuses outputs whose shapes differ on arrival, although it would resize both.
  return values.original().sizes().equals(indices.original().sizes()) && reduce(Value, in, dim, keepdim, values) &&
         reduce(Index, in, dim, keepdim, indices);
}

bool any_over_one(const StridedTensor& in, int64_t dim, bool keepdim, Output out) {
  return reduce(lw_reduce_any, in, dim, keepdim, out);
}

// Unlike the other reductions, any.dims takes an empty list to mean no axis.
bool any_over_list(const StridedTensor& in, std::optional<Integers> dims, bool keepdim, Output out) {
  return !(dims && dims->empty()) && reduce(lw_reduce_any, in, dims.value_or(Integers()), keepdim, out);
}

// The stock kernel stops at the first true element, so it is faster on a tensor that has one near its start, and gets
// those. The others are searched in ever longer stretches, so that Lanewise stops early too.
bool any_of_all(const StridedTensor& in, Output out) {
  constexpr size_t kFirstStretch = 2048;
  if (!gives(lw_reduce_any, in.type, out.type) || !out.resize({})) return false;
  const StridedTensor flat = in.reshaped({1, {in.count()}});
  const size_t size = flat.dims[0];
  if (size >= kFirstStretch && std::any_of(flat.data, flat.advanced(kFirstStretch / 8).data,
                                           [](std::byte bits) { return bits != std::byte{0}; })) {
    return false;
  }
  for (size_t start = 0, length = kFirstStretch; start < size; start += length, length *= 4) {
    if (!run_reduce(lw_reduce_any, flat.sliced(0, start, std::min(length, size - start)), out.with_axis(0)))
      return false;
    if (*out.data != std::byte{0}) break;
  }
  return true;
}

constexpr Operator kReduceRows[] = {
    row<total<lw_reduce_sum>>("aten::sum.IntList_out", kVectorLoop),
    row<total<lw_reduce_mean>>("aten::mean.out", {4096}),
    row<mean_of_all>("aten::mean.dtype_out", {4096}),
    row<over_list<lw_reduce_max>>("aten::amax.out", {4096}, all_channels_last),
    row<over_list<lw_reduce_min>>("aten::amin.out", {4096}, all_channels_last),
    row<over_all<lw_reduce_max>>("aten::max.unary_out", kScalarLoop),
    row<over_all<lw_reduce_min>>("aten::min.unary_out", kScalarLoop),
    row<extreme_with_index<lw_reduce_max, lw_reduce_argmax>>("aten::max.dim_max", kScalarLoop),
    row<extreme_with_index<lw_reduce_min, lw_reduce_argmin>>("aten::min.dim_min", kScalarLoop),
    row<over_one_or_all<lw_reduce_argmax>>("aten::argmax.out", {4096}, all_channels_last),
    row<over_one_or_all<lw_reduce_argmin>>("aten::argmin.out", {4096}, all_channels_last),
    row<any_over_one>("aten::any.out", kScalarLoop, all_channels_last),
    row<any_over_list>("aten::any.dims_out", kScalarLoop, all_channels_last),
    row<any_of_all>("aten::any.all_out", {16384}),
};

}  // namespace

constexpr Operators kReduce = kReduceRows;

}  // namespace lanewise::et
