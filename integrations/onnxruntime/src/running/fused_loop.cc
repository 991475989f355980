#include "running/fused_loop.h"

#include <algorithm>
#include <stdexcept>

namespace lanewise_ep {
namespace {

constexpr size_t kNoBuffer = SIZE_MAX;

void check(lw_status status) {
  if (status != lw_status_success) throw std::runtime_error(lw_last_error());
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

FusedLoop::Access FusedLoop::access_to(const Place& place, size_t first_column) const {
  Access access = {place.buffer, place.offset, place.format, {}, std::vector<ptrdiff_t>(domain_.size())};
  if (size_from_last(place.shape, 0) > 1) access.offset += first_column * place.element_bytes();
  ptrdiff_t stride = 1;
  for (size_t axis = 0; axis < domain_.size(); axis++) {
    const int64_t size = size_from_last(place.shape, axis);
    access.strides[axis] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return access;
}

// A fused graph reduces only along its last axis, and takes at most LW_MAX_RANK axes. So this merges the row's axes
// into one, puts that last, and merges as many of the others as it can.
void FusedLoop::arrange_axes() {
  // A fused graph takes its shape from its inputs, so one that only has constants is given a dummy input. No node
  // reads that, so any memory will do.
  const bool lacks_input = input_count_ == 0;
  if (lacks_input) {
    accesses_.insert(accesses_.begin(), accesses_[0]);
    accesses_[0].buffer = kNoBuffer;
    accesses_[0].strides.assign(domain_.size(), 0);
    input_count_ = 1;
  }

  // Neighbouring axes can merge if each tensor's elements are evenly spaced across them. The merged axis then has the
  // strides of the innermost one.
  constexpr size_t kNoAxis = SIZE_MAX;
  struct MergedAxis {
    size_t innermost, size;
  };
  std::vector<MergedAxis> merged;  // From the innermost.
  const auto append = [&](size_t axis, bool may_join) {
    const size_t size = size_from_last(domain_, axis);
    const auto is_evenly_spaced = [&](const Access& access) {
      return access.strides[axis] ==
             access.strides[merged.back().innermost] * static_cast<ptrdiff_t>(merged.back().size);
    };
    if (size == 1) return;
    if (may_join && std::all_of(accesses_.begin(), accesses_.end(), is_evenly_spaced)) {
      merged.back().size *= size;
    } else {
      merged.push_back({axis, size});
    }
  };
  const Row row = row_.value_or(Row{0, 0});
  for (size_t axis = row.begin; axis < row.end; axis++) append(axis, !merged.empty());
  if (row_ && merged.empty()) merged.push_back({kNoAxis, 1});
  const size_t row_axes = merged.size();
  for (size_t axis = 0; axis < domain_.size(); axis++) {
    if (!row.has(axis)) append(axis, merged.size() > row_axes);
  }

  std::reverse(merged.begin(), merged.end());
  for (const MergedAxis& axis : merged) dims_.push_back(axis.size);
  for (Access& access : accesses_) {
    std::vector<ptrdiff_t> strides;
    for (const MergedAxis& axis : merged) {
      strides.push_back(axis.innermost == kNoAxis ? 0 : access.strides[axis.innermost]);
      access.dims.push_back(strides.back() == 0 && !lacks_input ? 1 : axis.size);
    }
    access.strides = std::move(strides);
  }
}

void FusedLoop::finish() {
  arrange_axes();
  const size_t rank = std::min<size_t>(dims_.size(), LW_MAX_RANK), outer = dims_.size() - rank;
  lw_format formats[LW_MAX_GRAPH_TENSORS];
  lw_layout layouts[LW_MAX_GRAPH_TENSORS];
  for (size_t i = 0; i < accesses_.size(); i++) {
    formats[i] = accesses_[i].format;
    layouts[i] = {rank, accesses_[i].dims.data() + outer, accesses_[i].strides.data() + outer};
  }
  const lw_graph graph = {input_count_, nodes_.size(), stored_nodes_.size(), nodes_.data(), stored_nodes_.data()};
  lw_operator_t fused = nullptr;
  check(lw_create_fused_nd(&graph, formats, formats + input_count_, 0, &fused));
  operator_.reset(fused);
  check(lw_reshape_fused_nd(fused, layouts, layouts + input_count_));
}

bool FusedLoop::can_overwrite(size_t input, size_t output) const {
  const auto write =
      std::find_if(accesses_.begin(), accesses_.end(), [&](const Access& access) { return access.buffer == output; });
  return std::all_of(accesses_.begin(), accesses_.end(), [&](const Access& read) {
    return read.buffer != input ||
           (read.offset == write->offset && read.dims == write->dims && read.strides == write->strides &&
            lw_datatype_bits(read.format.datatype) == lw_datatype_bits(write->format.datatype));
  });
}

void FusedLoop::run(std::byte* const* buffers, const lw_executor* executor) {
  float unread = 0;
  void* data[LW_MAX_GRAPH_TENSORS];
  for (size_t i = 0; i < accesses_.size(); i++) {
    const Access& access = accesses_[i];
    data[i] = access.buffer == kNoBuffer ? static_cast<void*>(&unread) : buffers[access.buffer] + access.offset;
  }
  run_from(0, data, executor);
}

// Axes beyond Lanewise's highest rank are looped over here.
void FusedLoop::run_from(size_t axis, void* const* data, const lw_executor* executor) {
  if (dims_.size() - axis <= LW_MAX_RANK) {
    check(lw_setup_fused_nd(operator_.get(), data, data + input_count_));
    check(lw_run_operator_on(operator_.get(), executor));
    return;
  }
  for (size_t index = 0; index < dims_[axis]; index++) {
    void* moved[LW_MAX_GRAPH_TENSORS];
    for (size_t i = 0; i < accesses_.size(); i++) {
      const size_t bytes = index * accesses_[i].strides[axis] * lw_datatype_bits(accesses_[i].format.datatype) / 8;
      moved[i] = static_cast<std::byte*>(data[i]) + bytes;
    }
    run_from(axis + 1, moved, executor);
  }
}

}  // namespace lanewise_ep
