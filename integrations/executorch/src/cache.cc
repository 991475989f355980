// Operators that write part or all of a tensor in place, as a model does with its caches.
#include "integrations/executorch/src/cache.h"

#include <algorithm>

#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

bool differ_only_along(size_t axis, const StridedTensor& part, const StridedTensor& whole) {
  Shape shape = part;
  shape.dims[axis] = whole.dims[axis];
  return part.type == whole.type && shape == whole;
}

// Writes slice i of `part` to slice positions[i] of `whole`, by one copy for each run of consecutive positions. A cache
// has one such run, or two where a ring wraps. With more, the stock kernels' memcpy for each slice is faster.
bool scatter(const StridedTensor& part, const StridedTensor& positions, size_t axis, const StridedTensor& whole) {
  constexpr size_t kMostRuns = 2;
  const auto position = [&](size_t i) {
    return positions.type == lw_s64 ? positions.element<int64_t>(i) : positions.element<int32_t>(i);
  };
  size_t starts[kMostRuns + 1], runs = 0;
  for (size_t i = 0; i < part.dims[axis]; i++) {
    if (position(i) < 0 || position(i) >= static_cast<int64_t>(whole.dims[axis])) return false;
    if (i > 0 && position(i) == position(i - 1) + 1) continue;
    if (runs == kMostRuns) return false;
    starts[runs++] = i;
  }
  starts[runs] = part.dims[axis];
  for (size_t run = 0; run < runs; run++) {
    const size_t start = starts[run], length = starts[run + 1] - start;
    if (!run_copy(part.sliced(axis, start, length), whole.sliced(axis, position(start), length))) return false;
  }
  return true;
}

// Their output is a placeholder, which the stock kernels do not touch either.
bool update_cache(const StridedTensor& tokens, const InPlace& cache, int64_t start, const Output& /*out*/) {
  return write_tokens(tokens, cache, start);
}

bool update_cache_at(const StridedTensor& tokens, const InPlace& cache, int64_t /*start*/,
                     const StridedTensor& positions, const Output& /*out*/) {
  if (tokens.rank != 4 || !differ_only_along(1, tokens, cache) || positions.type != lw_s64 ||
      positions != Shape{2, {tokens.dims[0], tokens.dims[1]}}) {
    return false;
  }
  for (size_t entry = 0; entry < tokens.dims[0]; entry++) {
    const auto of_entry = [=](const StridedTensor& tensor) { return tensor.sliced(0, entry, 1); };
    if (!scatter(of_entry(tokens), of_entry(positions), 1, of_entry(cache))) return false;
  }
  return true;
}

size_t first_indexed_axis(OptionalTensors indices) {
  return std::find_if(indices.begin(), indices.end(), [](const auto& index) { return index.has_value(); }) -
         indices.begin();
}

// The stock kernel takes only one index tensor, of rank 1, and does not broadcast the values.
bool index_put_in_place(const InPlace& whole, OptionalTensors indices, const StridedTensor& part, bool accumulate) {
  const size_t axis = first_indexed_axis(indices);
  if (accumulate || indices.size() > whole.rank || axis == indices.size() || !StridedTensor::takes(*indices[axis])) {
    return false;
  }
  const OptionalTensors later = indices.slice(axis + 1);
  const StridedTensor positions(*indices[axis]);
  return first_indexed_axis(later) == later.size() && (positions.type == lw_s64 || positions.type == lw_s32) &&
         differ_only_along(axis, part, whole) && positions == Shape{1, {part.dims[axis]}} &&
         scatter(part, positions, axis, whole);
}

// A cast to integers is left to the stock kernel, which wraps where Lanewise saturates.
bool copy_in_place(const InPlace& to, const StridedTensor& from, bool non_blocking) {
  return !non_blocking && (from.type == to.type || (is_float(from.type) && is_float(to.type))) && run_copy(from, to);
}

// The stock kernels call memcpy for each slice, which is slow only for many short ones.
template <size_t Part>
bool scatter_pays(Stack stack, size_t axis) {
  constexpr size_t kLeastSlices = 128, kMostSliceBytes = 16;
  const Tensor& part = stack[Part]->toTensor();
  size_t slices = 1;
  for (size_t i = 0; i <= axis && i < part.sizes().size(); i++) slices *= part.sizes()[i];
  return (slices >= kLeastSlices && part.nbytes() <= slices * kMostSliceBytes) || threads_pay_for<Part>(stack);
}

bool update_at_pays(Stack stack) { return scatter_pays<0>(stack, 1); }
bool index_put_pays(Stack stack) {
  return scatter_pays<2>(stack, first_indexed_axis(stack[1]->toListOptionalTensor()));
}

// The stock kernel calls memcpy, unless it has to broadcast or cast.
bool copy_pays(Stack stack) {
  const Tensor &to = stack[0]->toTensor(), &from = stack[1]->toTensor();
  return from.numel() != to.numel() || from.scalar_type() != to.scalar_type() || threads_pay_for<0>(stack);
}

constexpr Operator kCacheRows[] = {
    row<update_cache>("llama::update_cache.out", kScalarLoop.only_if(threads_pay_for<0>)),
    row<update_cache_at>("llama::update_cache_with_indices.out", kSlowLoop.only_if(update_at_pays)),
    row<index_put_in_place>("aten::index_put_", kSlowLoop.only_if(index_put_pays)),
    row<copy_in_place>("aten::copy_", kScalarLoop.only_if(copy_pays)),
};

}  // namespace

bool write_tokens(const StridedTensor& tokens, const StridedTensor& cache, int64_t start) {
  if (tokens.rank != 4 || !differ_only_along(1, tokens, cache) || start < 0) return false;
  return static_cast<uint64_t>(start) + tokens.dims[1] <= cache.dims[1] &&
         run_copy(tokens, cache.sliced(1, start, tokens.dims[1]));
}

constexpr Operators kCache = kCacheRows;

}  // namespace lanewise::et
