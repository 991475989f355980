#include "src/core/engine/planner.h"

namespace lanewise {

// ---- The two ways in ----

lw_status Plan::resolve(const Program& program, const Tensor* tensors) {
  program_ = &program;
  tensor_count_ = grid.outer.tensor_count();
  way_ = Way::kNothing;
  return grid.outer.count() == 0 ? kOk : Planner(program, tensors, *this).resolve();
}

// One kernel on small row-major tensors and scalars needs no loops or slots. Hosts that keep no state plan on every
// call, and for such a job the full planner would take several times as long as the kernel.
bool Plan::resolve_dense(const Program& program, const Tensor* tensors, size_t count) {
  const size_t elements = tensors[0].count, input_count = count - 1;
  const bool is_copy = program.nodes.size() == count;
  if (program.nodes.size() > count + 1 || count > Direct::kMostOperands) return false;
  const size_t size = element_size(tensors[0].type);
  if (elements == 0 || !Threads::is_small(elements, program.cost) || elements * size >= thresholds.streamed_bytes) {
    return false;
  }

  // The loads come first, so an input's value has the index of its node.
  const Node& node = program.nodes[input_count];
  if (node.input_count != input_count || node.role == Role::kConstant) return false;
  uint32_t scalars = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t k = i == 0 ? 0 : program.nodes[program.inputs[node.first_input + i - 1]].tensor;
    const bool is_scalar = tensors[k].count != elements;
    if (!tensors[k].is_row_major || (is_scalar && tensors[k].count != 1) || kNibbles.has(tensors[k].type)) return false;
    scalars |= (is_scalar ? 1U : 0U) << i;
    direct_.operands[i] = {nullptr, 0, is_scalar ? 0 : static_cast<ptrdiff_t>(element_size(tensors[k].type))};
    direct_.tensors[i] = static_cast<uint8_t>(k);
    direct_.offsets[i] = 0;
  }
  Kernel kernel = is_copy ? program.casts().move[size_class(size)] : node.kernel;
  if (scalars != 0 && node.role == Role::kElementwise) {
    constexpr uint32_t kFirst = 1 << 1;
    if (node.forms == nullptr || (scalars != kFirst && scalars != (1U << count) - 2 * kFirst)) return false;
    kernel = scalars == kFirst ? node.forms->first_per_row : node.forms->rest_per_row;
    if (kernel == nullptr) return false;
  }
  direct_.kernel = kernel;
  direct_.params = &node.params;
  direct_.tile = {1, elements};
  direct_.operand_count = count;
  way_ = Way::kDirect;
  return true;
}

lw_status Planner::resolve() {
  const auto is_complete = [&] {
    return !plan_.calls_.has_overflowed() && !plan_.operands_.has_overflowed() && !plan_.views_.has_overflowed();
  };
  bool fits = false;
  if (!program_.has_overflowed()) {
    survey();
    list_calls(/*in_passes=*/false);
    fits =
        is_complete() && (grid_.has_true_rows() ? fit_whole_rows(share_slots()) : fit_elementwise_tile(share_slots()));
    if (!fits && grid_.has_true_rows()) {
      list_calls(/*in_passes=*/true);
      fits = is_complete() && fit_pieces(share_slots());
    }
  }
  if (!fits) return fail(lw_status_out_of_memory, "out of memory: the plan needs more room than an operator has");
  lay_out_slots();
  flatten_calls();
  plan_.way_ = in_passes_ ? Plan::Way::kPasses : Plan::Way::kTiles;
  plan_.is_one_rectangle_ = !in_passes_ && grid_.outer.rank() <= (grid_.has_true_rows() ? 1U : 2U);
  make_direct_if_possible();
  return kOk;
}

// ---- Listing the calls ----

// Finds who reads each value, and where it is stored.
void Planner::survey() {
  for (ValueId& value : loaded_) value = kNoView;
  for (size_t index = 0; index < program_.nodes.size(); ++index) {
    const Node& node = program_.nodes[index];
    if (node.role == Role::kLoad) loaded_[node.tensor] = node.first_output;
    for (size_t i = 0; i < node.output_count; ++i) {
      values_[node.first_output + i] = {kNoView, kNoView, kNoView, 0, kNoTensor, false};
    }
    for (size_t i = 0; i < node.input_count; ++i) {
      ValueState& input = values_[program_.inputs[node.first_input + i]];
      input.last_reader = static_cast<uint16_t>(index);
      if (node.role == Role::kStore && input.destination == kNoTensor) {
        input.destination = node.tensor;
      } else {
        input.has_other_readers = true;
      }
    }
  }
}

void Planner::list_calls(bool in_passes) {
  in_passes_ = in_passes;
  plan_.calls_.clear();
  plan_.operands_.clear();
  plan_.views_.clear();
  plan_.carry_size_ = 0;
  plan_.packed_output_ = -1;
  plan_.streams_ = false;
  for (size_t index = 0; index < program_.nodes.size(); ++index) {
    const Node& node = program_.nodes[index];
    for (size_t i = 0; i < node.output_count; ++i) {
      values_[node.first_output + i].line = values_[node.first_output + i].tile = kNoView;
    }
    if (node.role == Role::kLoad) {
      list_load(node);
    } else if (node.role == Role::kConstant) {
      const auto offset = static_cast<uint16_t>(reinterpret_cast<const char*>(&node.params) -
                                                reinterpret_cast<const char*>(program_.nodes.begin()));
      values_[node.first_output].view =
          add_view({0, 0, offset, 0, View::kNodes, program_.sizes[node.first_output], {}});
    } else if (node.role == Role::kStore) {
      list_store(node);
    } else if (!node.is_for_pieces || (in_passes && !node.has_rows_of_one)) {
      list_kernel(node, index);
    }
  }
}

void Planner::list_load(const Node& node) {
  ViewId view = add_tensor_view(node.tensor, /*is_output=*/false);
  const lw_datatype type = program_.tensor_types[node.tensor];
  if (kNibbles.has(type)) {
    const Variation variation = plan_.views_[view].variation;
    const ViewId codes = view;
    view = add_slot(1, variation);
    add_call(type == lw_s4 ? program_.casts().unpack_signed : program_.casts().unpack_unsigned, node, variation,
             variation);
    add_result(view);
    add_operand(codes);
    add_operand(add_origin_view(node.tensor));
  }
  values_[node.first_output].view = view;
}

void Planner::list_store(const Node& node) {
  const ValueId value = program_.inputs[node.first_input];
  const View& source = plan_.views_[values_[value].view];
  if (source.base == View::kTiles + node.tensor) return;  // Its kernel has put it there.

  const ViewId target = add_tensor_view(node.tensor, /*is_output=*/true);
  const Variation extent = plan_.views_[target].variation;
  const bool is_packed = kNibbles.has(program_.tensor_types[node.tensor]);
  const bool streams = should_stream(node.tensor) && is_contiguous(source, extent, /*is_joined=*/false);
  if (!is_packed && !streams) return add_move(target, values_[value].view, extent, extent);

  const ViewId rows = contiguous(value, extent, /*is_joined=*/false);
  add_call(is_packed ? program_.casts().pack : program_.casts().stream, node, extent, extent);
  add_result(target);
  add_operand(rows);
  plan_.streams_ |= streams;
  if (!is_packed) return;
  add_operand(add_origin_view(node.tensor));
  // With true rows, a task ends where a row does, so only the per-row tensor can still share a byte.
  if (!grid_.has_true_rows() || !extent.by_column) plan_.packed_output_ = node.tensor;
}

void Planner::list_kernel(const Node& node, size_t index) {
  const ValueId* const inputs = &program_.inputs[node.first_input];
  const bool is_row_node = node.role == Role::kRowFunction || node.role == Role::kReduction;
  // When rows are whole, the reductions that serve only pieces have not been listed, and their values have no view.
  const auto is_listed = [&](size_t i) { return values_[inputs[i]].view != kNoView; };
  Variation variation = {false, is_row_node && !node.has_rows_of_one};
  for (size_t i = 0; i < node.input_count; ++i) {
    if (is_listed(i)) variation = variation | plan_.views_[values_[inputs[i]].view].variation;
  }

  // The inputs in this set are used as they lie. The others must be contiguous, and may first need a move.
  uint32_t as_they_lie = 0;
  const Kernel kernel = choose_kernel(node, variation, &as_they_lie);
  if (is_row_node && node.has_rows_of_one) as_they_lie = UINT32_MAX;
  const bool is_joined = !is_row_node && grid_.joins_rows();
  ViewId views[kMostOperands];
  size_t input_count = 0;
  for (size_t i = 0; i < node.input_count; ++i) {
    if (!is_listed(i)) continue;
    views[input_count++] =
        (as_they_lie >> i & 1) != 0 ? values_[inputs[i]].view : contiguous(inputs[i], variation, is_joined);
  }

  Call& call = add_call(kernel, node, variation, variation);
  call.is_reduction = node.role == Role::kReduction && !node.has_rows_of_one;
  const Variation result = {variation.by_row, variation.by_column && node.role != Role::kReduction};
  for (size_t i = 0; i < node.output_count; ++i) {
    const auto value = static_cast<ValueId>(node.first_output + i);
    add_result(values_[value].view = place_output(node, index, value, result));
  }
  if (call.writes_tensor && is_streamed_by(node) && should_stream(values_[node.first_output].destination)) {
    plan_.streams_ = call.streams = true;
  }
  if (node.role == Role::kReduction) {
    plan_.carry_size_ = larger<size_t>(plan_.carry_size_, node.reduction->carry_size);
    add_operand(add_view({node.reduction->carry_size, 0, 0, 0, View::kCarries, 0, {}}));
  }
  for (size_t i = 0; i < input_count; ++i) add_operand(views[i]);
}

// Picks the kernel that needs the fewest moves, and says which inputs it takes as they lie.
Kernel Planner::choose_kernel(const Node& node, Variation variation, uint32_t* as_they_lie) const {
  const auto input = [&](size_t i) -> const View& {
    return plan_.views_[values_[program_.inputs[node.first_input + i]].view];
  };
  if (node.role == Role::kRowFunction) {
    *as_they_lie = ((1U << node.any_stride_count) - 1) << 1;
    return node.whole_rows != nullptr && (!in_passes_ || node.has_rows_of_one) ? node.whole_rows : node.kernel;
  }
  if (node.role == Role::kReduction) {
    const View& x = input(0);
    const bool goes_across = node.reduction->across_rows != nullptr && !node.has_rows_of_one &&
                             x.variation.by_element() && x.base < View::kOrigins && x.row_stride == x.size &&
                             x.column_stride != x.size && !is_scattered(x);
    *as_they_lie = goes_across ? UINT32_MAX : UINT32_MAX - 1;
    return goes_across ? node.reduction->across_rows : node.kernel;
  }

  uint32_t uniform = 0;
  for (size_t i = 0; i < node.input_count; ++i)
    uniform |= (grid_.is_uniform(input(i).variation, variation) ? 1U : 0U) << i;
  if (node.role == Role::kAnyStrides) {
    *as_they_lie = uniform;
  } else if (node.forms != nullptr) {
    const uint32_t first = 1, rest = (1U << node.input_count) - 2;
    if (node.forms->rest_per_row != nullptr && (uniform & rest) == rest) {
      *as_they_lie = rest;
      return node.forms->rest_per_row;
    }
    if (node.forms->first_per_row != nullptr && (uniform & first) != 0) {
      *as_they_lie = first;
      return node.forms->first_per_row;
    }
  }
  return node.kernel;
}

bool Planner::is_scattered(const View& view) const {
  return view.base < View::kOrigins && grid_[view.base].is_scattered;
}

// Whether the view's elements are neighbours along the lines of a call that varies so.
bool Planner::is_contiguous(const View& view, Variation call, bool is_joined) const {
  if (!call.by_column) return !call.by_row || view.row_stride == view.size;
  if (view.column_stride != view.size || is_scattered(view)) return false;
  return !(is_joined && call.by_row) || view.row_stride == view.size * static_cast<ptrdiff_t>(grid_.columns());
}

// The value in that form: where it lies, or else in a slot that gathers it, or repeats it where it broadcasts.
ViewId Planner::contiguous(ValueId value, Variation call, bool is_joined) {
  ValueState& state = values_[value];
  const View& view = plan_.views_[state.view];
  if (is_contiguous(view, call, is_joined)) return state.view;
  ViewId& copy = call.by_column ? state.tile : state.line;
  if (copy == kNoView || !is_contiguous(plan_.views_[copy], call, is_joined) ||
      (plan_.views_[copy].variation.by_row && !call.by_row)) {
    const Variation extent = {call.by_column && !is_joined ? view.variation.by_row : call.by_row, call.by_column};
    copy = add_slot(view.size, extent);
    add_move(copy, state.view, extent, view.variation);
  }
  return copy;
}

// A result goes straight to the tensor that stores it where it can, and else to a slot.
ViewId Planner::place_output(const Node& node, size_t index, ValueId value, Variation variation) {
  const ValueState& state = values_[value];
  const size_t tensor = state.destination;
  // In passes, a call may run early or often, unless nothing but the store needs it.
  const bool runs_once = !in_passes_ || (variation.by_column && !state.has_other_readers && node.output_count == 1);
  if (tensor != kNoTensor && runs_once && !kNibbles.has(program_.tensor_types[tensor]) &&
      (!should_stream(tensor) || (is_streamed_by(node) && !state.has_other_readers)) &&
      !may_overwrite_an_input(tensor, index)) {
    const ViewId view = add_tensor_view(tensor, /*is_output=*/true);
    const bool is_joined = grid_.joins_rows() && (node.role != Role::kRowFunction || state.has_other_readers);
    if (plan_.views_[view].variation == variation && is_contiguous(plan_.views_[view], variation, is_joined))
      return view;
  }
  return add_slot(program_.sizes[value], variation);
}

// An output may be an input that has its layout, which only setup would tell. So it may not be written before the last
// node that reads any such input. A kernel itself reads before it writes.
bool Planner::may_overwrite_an_input(size_t tensor, size_t node_index) const {
  for (size_t k = 0; k < plan_.tensor_count_; ++k) {
    if (loaded_[k] != kNoView && values_[loaded_[k]].last_reader > node_index &&
        grid_[k].row_stride == grid_[tensor].row_stride && grid_[k].column_stride == grid_[tensor].column_stride) {
      return true;
    }
  }
  return false;
}

// Streaming pays only where whole cache lines are written in order.
bool Planner::should_stream(size_t index) const {
  constexpr size_t kLongRow = 8 * kCacheLine;
  const Tensor& tensor = tensors_[index];
  const size_t size = element_size(tensor.type), row_bytes = grid_.columns() * size;
  if (tensor.count * size < thresholds.streamed_bytes || program_.casts().stream == nullptr) return false;
  const bool has_long_rows =
      grid_.rows() == 1 || row_bytes >= kLongRow || magnitude(grid_[index].row_stride) == row_bytes;
  return tensor.is_dense && !kNibbles.has(tensor.type) && !grid_.has_true_rows() && !grid_.is_transposed() &&
         grid_[index].column_stride == static_cast<ptrdiff_t>(size) && has_long_rows;
}

// ---- Adding to the plan's lists ----

ViewId Planner::add_view(const View& view) {
  plan_.views_.add() = view;
  return static_cast<ViewId>(plan_.views_.size() - 1);
}

ViewId Planner::add_tensor_view(size_t tensor, bool is_output) {
  const Placement& placement = grid_[tensor];
  const auto size = static_cast<uint8_t>(element_size(program_.tensor_types[tensor]));
  View view = {placement.row_stride, placement.column_stride, 0, 0, static_cast<uint8_t>(View::kTiles + tensor), size,
               placement.variation};
  if (is_output) {
    // Every row is written. A lone row has no stride to the next, and counts as contiguous with it.
    view.variation.by_row = true;
    if (grid_.rows() == 1 && !view.variation.by_column) view.row_stride = size;
  }
  return add_view(view);
}

ViewId Planner::add_origin_view(size_t tensor) {
  return add_view({0, 0, 0, 0, static_cast<uint8_t>(View::kOrigins + tensor), 0, {}});
}

// Until the tile is chosen, a slot's rows are as long as the grid's.
ViewId Planner::add_slot(size_t size, Variation variation) {
  const size_t row_bytes = variation.by_column ? size * grid_.columns() : size;
  return add_view({variation.by_row ? static_cast<ptrdiff_t>(row_bytes) : 0,
                   variation.by_column ? static_cast<ptrdiff_t>(size) : 0, 0, 0, View::kArena,
                   static_cast<uint8_t>(size), variation});
}

Call& Planner::add_call(Kernel kernel, const Node& node, Variation extent, Variation changes) {
  Call& call = plan_.calls_.add() = {};
  call.kernel = kernel;
  call.node = &node;
  call.first_operand = static_cast<uint16_t>(plan_.operands_.size());
  call.extent = extent;
  call.changes = changes;
  return call;
}

void Planner::add_operand(ViewId id) {
  const size_t index = plan_.calls_.size() - 1;
  ++plan_.calls_[index].operand_count;
  plan_.operands_.add() = id;
  View& view = plan_.views_[id];
  view.last_use = larger(view.last_use, static_cast<uint16_t>(index));
}

void Planner::add_result(ViewId id) {
  Call& call = plan_.calls_[plan_.calls_.size() - 1];
  View& view = plan_.views_[id];
  ++call.output_count;
  call.writes_tensor |= view.base < View::kOrigins;
  // A result that is not computed again for each tile or pass must keep its slot.
  if (!view.variation.by_column || (!call.changes.by_row && !in_passes_)) view.last_use = View::kForever;
  add_operand(id);
}

void Planner::add_move(ViewId to, ViewId from, Variation extent, Variation changes) {
  const Kernel move = program_.casts().move[size_class(plan_.views_[to].size)];
  Call& call = add_call(move, program_.nodes[0], extent, changes);  // A move has no params, so any node will do.
  call.scatters = is_scattered(plan_.views_[to]);
  call.gathers = is_scattered(plan_.views_[from]);
  add_result(to);
  add_operand(from);
}

void Planner::make_direct_if_possible() {
  const Call& call = plan_.calls_[0];
  const size_t rows = grid_.rows(), columns = grid_.columns();
  const bool is_one_tile =
      plan_.tile_rows_ == rows && plan_.tile_columns_ == columns && columns != 0 && plan_.is_one_rectangle_;
  if (plan_.calls_.size() != 1 || !is_one_tile || call.operand_count > Plan::Direct::kMostOperands ||
      call.is_scattered() || plan_.streams_ || rows >= thresholds.task_cost || columns >= thresholds.task_cost ||
      !Threads::is_small(rows, columns * program_.cost)) {
    return;
  }
  Plan::Direct& direct = plan_.direct_;
  for (size_t i = 0; i < call.operand_count; ++i) {
    const View& view = plan_.views_[plan_.operands_[call.first_operand + i]];
    const bool is_tensor = view.base < View::kOrigins;
    if (!is_tensor && view.base != View::kCarries && view.base != View::kNodes) return;
    char* const constants = reinterpret_cast<char*>(program_.nodes.begin());
    direct.operands[i] = {view.base == View::kNodes ? constants + view.offset : nullptr, view.row_stride,
                          view.column_stride};
    direct.tensors[i] = is_tensor ? view.base : Plan::Direct::kNoTensor;
    direct.offsets[i] = is_tensor ? grid_.outer.origin(view.base) : 0;
  }
  direct.kernel = call.kernel;
  direct.params = &call.node->params;
  direct.tile = adapt(call, {rows, columns}, direct.operands);
  direct.operand_count = call.operand_count;
  plan_.way_ = Plan::Way::kDirect;
}

}  // namespace lanewise
