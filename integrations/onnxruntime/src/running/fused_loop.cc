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

uint32_t Pass::add(lw_node node, const std::vector<uint32_t>& operands) {
  if (node.kind == lw_node_unary && node.function == lw_unary_convert) return operands[0];
  uint32_t* const fields[] = {&node.a, &node.b, &node.c};
  for (size_t i = 0; i < operands.size(); i++) *fields[i] = operands[i];
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

uint32_t Pass::load(const Place& place, size_t first_column) {
  views_.insert(views_.begin() + input_count_, view_of(place, first_column));
  return add(make_node(lw_node_input, input_count_++));
}

void Pass::store(uint32_t node, const Place& place, size_t first_column) {
  views_.push_back(view_of(place, first_column));
  stored_nodes_.push_back(node);
}

Pass::View Pass::view_of(const Place& place, size_t first_column) const {
  View view = {place.buffer, place.offset, place.format, {}, std::vector<ptrdiff_t>(domain_.size())};
  if (size_from_last(place.shape, 0) > 1) view.offset += first_column * place.element_bytes();
  ptrdiff_t stride = 1;
  for (size_t axis = 0; axis < domain_.size(); axis++) {
    const int64_t size = size_from_last(place.shape, axis);
    view.strides[axis] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return view;
}

// Lanewise takes the row as the last axis, and a limited number of axes.
void Pass::arrange_axes() {
  // A graph of constants still needs an input, which gives it its shape. No node reads it, so any memory will do.
  const bool lacks_input = input_count_ == 0;
  if (lacks_input) {
    views_.insert(views_.begin(), views_[0]);
    views_[0].buffer = kNoBuffer;
    views_[0].strides.assign(domain_.size(), 0);
    input_count_ = 1;
  }

  // Each loop is a run of axes through which every tensor steps evenly. It has the strides of its innermost axis.
  constexpr size_t kNoAxis = SIZE_MAX;
  struct Loop {
    size_t axis, size;
  };
  std::vector<Loop> loops;  // From the innermost.
  const auto append = [&](size_t axis, bool may_join) {
    const size_t size = size_from_last(domain_, axis);
    const auto steps_evenly = [&](const View& view) {
      return view.strides[axis] == view.strides[loops.back().axis] * static_cast<ptrdiff_t>(loops.back().size);
    };
    if (size == 1) return;
    if (may_join && std::all_of(views_.begin(), views_.end(), steps_evenly)) {
      loops.back().size *= size;
    } else {
      loops.push_back({axis, size});
    }
  };
  const Row row = row_.value_or(Row{0, 0});
  for (size_t axis = row.begin; axis < row.end; axis++) append(axis, !loops.empty());
  if (row_ && loops.empty()) loops.push_back({kNoAxis, 1});
  const size_t row_loops = loops.size();
  for (size_t axis = 0; axis < domain_.size(); axis++) {
    if (!row.has(axis)) append(axis, loops.size() > row_loops);
  }

  std::reverse(loops.begin(), loops.end());
  for (const Loop& loop : loops) dims_.push_back(loop.size);
  for (View& view : views_) {
    std::vector<ptrdiff_t> strides;
    for (const Loop& loop : loops) {
      strides.push_back(loop.axis == kNoAxis ? 0 : view.strides[loop.axis]);
      view.dims.push_back(strides.back() == 0 && !lacks_input ? 1 : loop.size);
    }
    view.strides = std::move(strides);
  }
}

void Pass::finish() {
  arrange_axes();
  const size_t rank = std::min<size_t>(dims_.size(), LW_MAX_RANK), outer = dims_.size() - rank;
  lw_format formats[LW_MAX_GRAPH_TENSORS];
  lw_layout layouts[LW_MAX_GRAPH_TENSORS];
  for (size_t i = 0; i < views_.size(); i++) {
    formats[i] = views_[i].format;
    layouts[i] = {rank, views_[i].dims.data() + outer, views_[i].strides.data() + outer};
  }
  const lw_graph graph = {input_count_, nodes_.size(), stored_nodes_.size(), nodes_.data(), stored_nodes_.data()};
  lw_operator_t fused = nullptr;
  check(lw_create_fused_nd(&graph, formats, formats + input_count_, 0, &fused));
  operator_.reset(fused);
  check(lw_reshape_fused_nd(fused, layouts, layouts + input_count_));
}

void Pass::run(std::byte* const* buffers, const lw_executor* executor) {
  float unread = 0;
  void* data[LW_MAX_GRAPH_TENSORS];
  for (size_t i = 0; i < views_.size(); i++) {
    const View& view = views_[i];
    data[i] = view.buffer == kNoBuffer ? static_cast<void*>(&unread) : buffers[view.buffer] + view.offset;
  }
  run_from(0, data, executor);
}

// Axes beyond Lanewise's highest rank are looped over here.
void Pass::run_from(size_t axis, void* const* data, const lw_executor* executor) {
  if (dims_.size() - axis <= LW_MAX_RANK) {
    check(lw_setup_fused_nd(operator_.get(), data, data + input_count_));
    check(lw_run_operator_on(operator_.get(), executor));
    return;
  }
  for (size_t index = 0; index < dims_[axis]; index++) {
    void* moved[LW_MAX_GRAPH_TENSORS];
    for (size_t i = 0; i < views_.size(); i++) {
      const size_t bytes = index * views_[i].strides[axis] * lw_datatype_bits(views_[i].format.datatype) / 8;
      moved[i] = static_cast<std::byte*>(data[i]) + bytes;
    }
    run_from(axis + 1, moved, executor);
  }
}

}  // namespace lanewise_ep
