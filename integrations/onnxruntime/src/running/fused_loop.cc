#include "running/fused_loop.h"

#include <algorithm>

namespace lanewise_ep {
namespace {

constexpr size_t kNoBuffer = SIZE_MAX;

// The distance between a dense tensor's elements along an axis, counted from the last. It is 0 where it broadcasts.
template <typename Resize>
ptrdiff_t stride_along(const Shape& shape, size_t axis, const Resize& resize) {
  if (size_from_last(shape, axis) == 1) return 0;
  ptrdiff_t stride = 1;
  for (size_t inner = 0; inner < axis; inner++) stride *= resize(size_from_last(shape, inner));
  return stride;
}

}  // namespace

uint32_t FusedLoop::add(lw_node node, const std::vector<uint32_t>& operands) {
  if (node.kind == lw_node_unary && node.function == lw_unary_convert) return operands[0];
  uint32_t* const fields[] = {&node.a, &node.b, &node.c};
  for (size_t i = 0; i < operands.size(); i++) *fields[i] = operands[i];
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

uint32_t FusedLoop::load(const Place& place, size_t first_column) {
  accesses_.insert(accesses_.begin() + input_count_, access_to(place, first_column));
  return add(make_node(lw_node_input, input_count_++));
}

void FusedLoop::store(uint32_t node, const Place& place, size_t first_column) {
  accesses_.push_back(access_to(place, first_column));
  stored_nodes_.push_back(node);
}

FusedLoop::Access FusedLoop::access_to(const Place& place, size_t first_column) {
  return {place, size_from_last(place.shape, 0) > 1 ? first_column * bytes_of(place.format.datatype) : 0, {}, {}};
}

// A fused graph reduces only along its last axis, and takes at most LW_MAX_RANK axes. So this merges the row's axes
// into one, puts that last, and merges as many of the others as it can.
void FusedLoop::merge_axes() {
  const auto append = [&](size_t axis, bool may_join) {
    const auto is_evenly_spaced = [&](const Access& access) {
      const auto stride = [&](size_t of) {
        return stride_along(access.place.shape, of, [](int64_t size) { return size; });
      };
      return stride(axis) == stride(axes_.back().innermost) * static_cast<ptrdiff_t>(element_count(axes_.back().sizes));
    };
    if (size_from_last(domain_, axis) == 1) return;
    if (!may_join || !std::all_of(accesses_.begin(), accesses_.end(), is_evenly_spaced)) axes_.push_back({axis, {}});
    axes_.back().sizes.push_back(size_from_last(domain_, axis));
  };
  const Row row = row_.value_or(Row{0, 0});
  for (size_t axis = row.begin; axis < row.end; axis++) append(axis, !axes_.empty());
  if (row_ && axes_.empty()) axes_.push_back({0, {}});
  const size_t row_axes = axes_.size();
  for (size_t axis = 0; axis < domain_.size(); axis++) {
    if (!row.has(axis)) append(axis, axes_.size() > row_axes);
  }
  std::reverse(axes_.begin(), axes_.end());
}

void FusedLoop::finish(uint32_t flags) {
  // A fused graph takes its shape from its inputs, so one that only has constants is given a dummy input. No node
  // reads that, so any memory will do.
  if (input_count_ == 0) {
    accesses_.insert(accesses_.begin(), access_to({kNoBuffer, accesses_[0].place.format, {}}, 0));
    input_count_ = 1;
  }
  merge_axes();
  dims_.resize(axes_.size());
  lw_format formats[LW_MAX_GRAPH_TENSORS];
  for (size_t i = 0; i < accesses_.size(); i++) {
    formats[i] = accesses_[i].place.format;
    accesses_[i].dims.resize(axes_.size());
    accesses_[i].strides.resize(axes_.size());
  }
  const lw_graph graph = {input_count_, nodes_.size(), stored_nodes_.size(), nodes_.data(), stored_nodes_.data()};
  lw_operator_t fused = nullptr;
  check(lw_create_fused_nd(&graph, formats, formats + input_count_, flags, &fused));
  operator_.reset(fused);
}

void FusedLoop::resize(const Resizing& resizing) {
  for (size_t i = 0; i < axes_.size(); i++) {
    const auto& [innermost, sizes] = axes_[i];
    dims_[i] = 1;
    for (const int64_t size : sizes) dims_[i] *= resizing(size);
    for (Access& access : accesses_) {
      access.strides[i] = sizes.empty() ? 0 : stride_along(access.place.shape, innermost, resizing);
      access.dims[i] = access.strides[i] == 0 && accesses_[0].place.buffer != kNoBuffer ? 1 : dims_[i];
    }
  }
  const size_t rank = std::min<size_t>(dims_.size(), LW_MAX_RANK), outer = dims_.size() - rank;
  lw_layout layouts[LW_MAX_GRAPH_TENSORS];
  for (size_t i = 0; i < accesses_.size(); i++) {
    layouts[i] = {rank, accesses_[i].dims.data() + outer, accesses_[i].strides.data() + outer};
  }
  bound_.clear();
  check(lw_reshape_fused_nd(operator_.get(), layouts, layouts + input_count_));
}

bool FusedLoop::can_overwrite(size_t input, size_t output) const {
  const auto write = std::find_if(accesses_.begin(), accesses_.end(),
                                  [&](const Access& access) { return access.place.buffer == output; });
  return std::all_of(accesses_.begin(), accesses_.end(), [&](const Access& read) {
    return read.place.buffer != input ||
           (read.offset == write->offset && read.dims == write->dims && read.strides == write->strides &&
            bytes_of(read.place.format.datatype) == bytes_of(write->place.format.datatype));
  });
}

void FusedLoop::run(std::byte* const* buffers, const lw_executor* executor) {
  float unread = 0;
  void* data[LW_MAX_GRAPH_TENSORS];
  for (size_t i = 0; i < accesses_.size(); i++) {
    const size_t buffer = accesses_[i].place.buffer;
    data[i] = buffer == kNoBuffer ? static_cast<void*>(&unread) : buffers[buffer] + accesses_[i].offset;
  }
  run_from(0, data, executor);
}

// Axes beyond Lanewise's highest rank are looped over here.
void FusedLoop::run_from(size_t axis, void* const* data, const lw_executor* executor) {
  if (dims_.size() - axis <= LW_MAX_RANK) {
    // The runtime mostly gives a node the same memory in every run, and setup's checks would be much of a small one.
    if (!std::equal(bound_.begin(), bound_.end(), data, data + accesses_.size())) {
      bound_.clear();
      check(lw_setup_fused_nd(operator_.get(), data, data + input_count_));
      bound_.assign(data, data + accesses_.size());
    }
    check(lw_run_operator_on(operator_.get(), executor));
    return;
  }
  for (size_t index = 0; index < dims_[axis]; index++) {
    void* moved[LW_MAX_GRAPH_TENSORS];
    for (size_t i = 0; i < accesses_.size(); i++) {
      const size_t bytes = index * accesses_[i].strides[axis] * bytes_of(accesses_[i].place.format.datatype);
      moved[i] = static_cast<std::byte*>(data[i]) + bytes;
    }
    run_from(axis + 1, moved, executor);
  }
}

}  // namespace lanewise_ep
