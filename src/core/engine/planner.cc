#include "src/core/engine/planner.h"

namespace lanewise {

lw_status Planner::resolve() {
  const auto is_complete = [&] {
    return !plan_.calls_.has_overflowed() && !plan_.operands_.has_overflowed() && !plan_.views_.has_overflowed();
  };
  bool fits = false;
  if (!program_.has_overflowed()) {
    survey();
    lend_outputs();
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
  join_calls();
  plan_.way_ = in_passes_ ? Plan::Way::kPasses : Plan::Way::kTiles;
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
      values_[node.first_output + i] = {kNoView, kNoView, kNoView, 0, kNoTensor, kNoTensor, node.kernel != nullptr,
                                        false};
    }
    const bool prefetches = node.role == Role::kRowFunction && node.row_function->prefetches_last_input;
    for (size_t i = 0; i < node.input_count - (prefetches ? 1U : 0U); ++i) {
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

// A job of one short row, as in a decode step, can stay in L1 from one run to the next, unless slots push it out. So
// there a value waits in the output tensor that its last reader will overwrite in place.
void Planner::lend_outputs() {
  constexpr size_t kSmallJob = 4096;
  const size_t elements = grid_.has_true_rows() ? grid_.outer.count() * grid_.columns() : grid_.outer.count();
  if (!program_.assumes_apart || elements > kSmallJob) return;
  for (size_t index = program_.nodes.size(); index-- != 0;) {
    const Node& node = program_.nodes[index];
    if (!node.works_in_place()) continue;
    const ValueState& result = values_[node.first_output];
    for (size_t i = 0; i < node.input_count; ++i) {
      const ValueId id = program_.inputs[node.first_input + i];
      ValueState& input = values_[id];
      if (input.last_reader != index || input.destination != kNoTensor || !input.is_computed ||
          program_.sizes[id] != program_.sizes[node.first_output]) {
        continue;
      }
      input.waiting_place = result.destination != kNoTensor ? result.destination : result.waiting_place;
      break;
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
  for (uint16_t& inputs : plan_.assumed_apart_) inputs = 0;
  for (size_t index = 0; index < program_.nodes.size(); ++index) {
    const Node& node = program_.nodes[index];
    for (size_t i = 0; i < node.output_count; ++i) {
      values_[node.first_output + i].per_row_copy = values_[node.first_output + i].tile_copy = kNoView;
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
    } else if (node.role == Role::kRowFunction) {
      list_row_function(node, index);
    } else {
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
  const bool streams = should_stream(node.tensor) && is_contiguous(source, extent, Order::kRowMajor);
  if (!is_packed && !streams) return add_move(target, values_[value].view, extent, extent);

  const ViewId rows = contiguous(value, extent, Order::kRowMajor);
  add_call(is_packed ? program_.casts().pack : program_.casts().stream, node, extent, extent);
  add_result(target);
  add_operand(rows);
  plan_.streams_ |= streams;
  if (!is_packed) return;
  add_operand(add_origin_view(node.tensor));
  // Two tasks must not write the two halves of one byte. With true rows a task ends where a row does, and the family
  // makes sure that rows are whole bytes. So a task's ends need adjusting only in an elementwise grid, or for a tensor
  // with one value for each row.
  if (!grid_.has_true_rows() || !extent.by_column) plan_.packed_output_ = node.tensor;
}

// An elementwise node or a reduction.
void Planner::list_kernel(const Node& node, size_t index) {
  const ValueId* const inputs = &program_.inputs[node.first_input];
  const Variation variation = variation_of(node);
  const bool is_reduction = node.role == Role::kReduction;
  Order order = order_of_elementwise(variation);
  if (is_reduction)
    order = node.reduction->across_rows != nullptr && goes_across(node) ? Order::kColumnMajor : Order::kRowMajor;
  uint32_t as_they_lie = 0;  // The inputs that the kernel takes with the strides that they have.
  const Kernel kernel = choose_kernel(node, order, variation, &as_they_lie);
  ViewId views[kMostOperands];
  for (size_t i = 0; i < node.input_count; ++i) {
    views[i] = (as_they_lie >> i & 1) != 0 ? values_[inputs[i]].view : contiguous(inputs[i], variation, order);
  }

  Call& call = add_call(kernel, node, variation, variation);
  call.is_turned = order == Order::kColumnMajor && !is_reduction;
  for (size_t i = 0; i < node.output_count; ++i) {
    add_result(place_output(node, index, i, {variation.by_row, variation.by_column && !is_reduction}, order));
  }
  if (call.writes_tensor && is_streamed_by(node) && should_stream(plan_.views_[values_[node.first_output].view].base)) {
    plan_.streams_ = call.streams = true;
  }
  if (is_reduction) add_carry(call, *node.reduction);
  for (size_t i = 0; i < node.input_count; ++i) add_operand(views[i]);
}

// Lists one call of the whole-row kernel where that is possible, and otherwise a call for each pass.
void Planner::list_row_function(const Node& node, size_t index) {
  const ValueId* const inputs = &program_.inputs[node.first_input];
  const Variation variation = variation_of(node), per_row = {variation.by_row, false};
  const RowFunction* function = node.row_function;

  // Empty rows take the separate passes too. Their per-row outputs, such as a norm's mean, must still be written, and
  // reductions are the only calls that the walker makes on an empty row.
  const bool is_shared = plan_.has_rows_to_share();
  const bool is_whole = !in_passes_ && !is_shared && grid_.columns() != 0;
  const bool is_across = is_whole && grid_.is_turned() && function->across_rows != nullptr &&
                         grid_.columns() <= function->longest_across && goes_across(node);
  const Order order = is_across ? Order::kColumnMajor : Order::kRowMajor;

  ViewId operands[kMostOperands], further_outputs[kMostOperands];
  size_t count = 0;
  for (; count < node.input_count; ++count) {
    const View& view = view_of_input(node, count);
    const bool stays = (function->prefetches_last_input && count + 1 == node.input_count) ||
                       (is_across && !view.variation.by_row && !is_scattered(view));
    operands[count] = stays ? values_[inputs[count]].view : contiguous(inputs[count], variation, order);
  }
  const bool feeds_joined = grid_.joins_rows() && values_[node.first_output].has_other_readers;
  const ViewId output = place_output(node, index, 0, variation, feeds_joined ? Order::kJoined : order);
  for (size_t i = 1; i < node.output_count; ++i) further_outputs[i] = place_output(node, index, i, per_row, order);
  const auto add_further_outputs = [&] {
    for (size_t i = 1; i < node.output_count; ++i) add_result(further_outputs[i]);
  };

  const bool has_scratch = is_shared && function->with_scratch != nullptr && plan_.views_[output].is_tensor();
  if (has_scratch) function = function->with_scratch;
  for (size_t k = 0; !is_whole && k < RowFunction::kMostPasses && function->passes[k].result_count != 0; ++k) {
    const RowFunction::Pass& pass = function->passes[k];
    const size_t earlier_count = count;
    Call& call = add_call(pass.reduction.along_rows, node, variation, variation);
    for (size_t i = 0; i < pass.result_count; ++i) add_result(operands[count++] = add_slot(sizeof(float), per_row));
    if (k + 1 == RowFunction::kMostPasses || function->passes[k + 1].result_count == 0) {
      add_further_outputs();
      if (has_scratch) add_result(output);
    }
    add_carry(call, pass.reduction);
    add_operand(operands[0]);
    for (size_t i = node.input_count; i < earlier_count; ++i) add_operand(operands[i]);
  }

  const Kernel whole_rows = is_across ? function->across_rows : function->whole_rows;
  add_call(is_whole ? whole_rows : function->last_pass, node, variation, variation);
  add_result(output);
  if (is_whole) add_further_outputs();
  for (size_t i = 0; i < count; ++i) add_operand(operands[i]);
}

// The axes that a node's call must iterate over.
Variation Planner::variation_of(const Node& node) const {
  Variation variation = {false, node.works_along_rows()};
  for (size_t i = 0; i < node.input_count; ++i) variation = variation | view_of_input(node, i).variation;
  return variation;
}

Planner::Order Planner::order_of_elementwise(Variation variation) const {
  if (grid_.is_turned() && variation.by_element()) return Order::kColumnMajor;
  return grid_.joins_rows() ? Order::kJoined : Order::kRowMajor;
}

// Whether a node that works along rows does better with a row in each lane: its rows lie side by side already, or are
// so short that it pays to bring them there.
bool Planner::goes_across(const Node& node) const {
  const View& x = view_of_input(node, 0);
  return (x.is_column_major() && !is_scattered(x)) || (x.variation.by_element() && grid_.turns_short_rows());
}

// Picks the kernel that needs the fewest moves, and says which inputs it takes with the strides that they have.
Kernel Planner::choose_kernel(const Node& node, Order order, Variation variation, uint32_t* as_they_lie) const {
  if (node.role == Role::kReduction) {
    *as_they_lie = UINT32_MAX - 1;
    return order == Order::kColumnMajor ? node.reduction->across_rows : node.kernel;
  }
  for (size_t i = 0; i < node.input_count; ++i) {
    *as_they_lie |= (grid_.is_uniform(view_of_input(node, i).variation, variation) ? 1U : 0U) << i;
  }
  return node.kernel_for(node.input_count, as_they_lie);
}

bool Planner::is_scattered(const View& view) const { return view.is_tensor() && grid_[view.base].is_scattered; }

// Whether a call that iterates over the axes `call` finds the view's elements contiguous, in the order that it needs.
bool Planner::is_contiguous(const View& view, Variation call, Order order) const {
  if (!call.by_column) return !call.by_row || view.row_stride == view.size;
  if (is_scattered(view)) return false;
  if (order == Order::kColumnMajor) return view.row_stride == view.size;
  if (view.column_stride != view.size) return false;
  return order != Order::kJoined || !call.by_row ||
         view.row_stride == view.size * static_cast<ptrdiff_t>(grid_.columns());
}

// A view of the value that is contiguous in that sense. If its own is not, this adds a move into a slot, which gathers
// a strided value and expands a broadcast one.
ViewId Planner::contiguous(ValueId value, Variation call, Order order) {
  ValueState& state = values_[value];
  const View& view = plan_.views_[state.view];
  if (is_contiguous(view, call, order)) return state.view;
  ViewId& copy = call.by_column ? state.tile_copy : state.per_row_copy;
  if (copy == kNoView || !is_contiguous(plan_.views_[copy], call, order) ||
      (plan_.views_[copy].variation.by_row && !call.by_row)) {
    // A kernel can take the same line again and again, so only the axis along its lanes is expanded.
    Variation extent = call;
    if (call.by_column && order == Order::kRowMajor) extent.by_row = view.variation.by_row;
    if (order == Order::kColumnMajor) extent.by_column = view.variation.by_column;
    copy = add_slot(view.size, extent, order);
    add_move(copy, state.view, extent, view.variation);
  }
  return copy;
}

// Chooses the view of a node's output: the tensor that stores it where that is safe, and else a slot.
ViewId Planner::place_output(const Node& node, size_t index, size_t output, Variation variation, Order order) {
  const size_t value = node.first_output + output;
  ValueState& state = values_[value];
  const size_t tensor = state.destination != kNoTensor || in_passes_ ? state.destination : state.waiting_place;
  // When a row goes in passes, only the last may write a tensor, as an output may also be an input. A call is made
  // again in every pass that needs one of its results, so it may write a tensor only if nothing but the store reads
  // them.
  const bool is_only_stored = !state.has_other_readers && (node.output_count == 1 || node.role == Role::kRowFunction);
  const bool runs_once = !in_passes_ || (variation.by_column && is_only_stored);
  if (tensor != kNoTensor && runs_once && !kNibbles.has(program_.tensor_types[tensor]) &&
      (!should_stream(tensor) || (is_streamed_by(node) && !state.has_other_readers))) {
    const uint32_t at_risk = inputs_at_risk(tensor, index);
    const ViewId view = add_tensor_view(tensor, /*is_output=*/true);
    if ((at_risk == 0 || program_.assumes_apart) && plan_.views_[view].variation == variation &&
        is_contiguous(plan_.views_[view], variation, order)) {
      plan_.assumed_apart_[tensor] |= static_cast<uint16_t>(at_risk);
      return state.view = view;
    }
  }
  return state.view = add_slot(program_.sizes[value], variation, order);
}

// An operator may run in place, which is not known until setup. So any input with the output's strides may be the same
// memory, and is at risk if a later node reads it. The writing node itself may, as a kernel reads before it writes.
// Bit k stands for tensor k.
uint32_t Planner::inputs_at_risk(size_t tensor, size_t node_index) const {
  uint32_t inputs = 0;
  for (size_t k = 0; k < plan_.tensor_count_; ++k) {
    if (loaded_[k] != kNoView && values_[loaded_[k]].last_reader > node_index &&
        grid_[k].row_stride == grid_[tensor].row_stride && grid_[k].column_stride == grid_[tensor].column_stride) {
      inputs |= 1U << k;
    }
  }
  return inputs;
}

// Non-temporal stores pay only for a large output whose cache lines are written whole and in order.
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
    // An output is written in every row. With only one row its row stride is arbitrary, so make it contiguous.
    view.variation.by_row = true;
    if (grid_.rows() == 1 && !view.variation.by_column) view.row_stride = size;
  }
  return add_view(view);
}

ViewId Planner::add_origin_view(size_t tensor) {
  return add_view({0, 0, 0, 0, static_cast<uint8_t>(View::kOrigins + tensor), 0, {}});
}

// Until the tile is chosen, a slot's rows and columns are as long as the grid's.
ViewId Planner::add_slot(size_t size, Variation variation, Order order) {
  size_t row_stride = size, column_stride = size;
  if (variation.by_element() && order == Order::kColumnMajor) column_stride *= grid_.rows();
  if (variation.by_element() && order != Order::kColumnMajor) row_stride *= grid_.columns();
  return add_view({variation.by_row ? static_cast<ptrdiff_t>(row_stride) : 0,
                   variation.by_column ? static_cast<ptrdiff_t>(column_stride) : 0, 0, 0, View::kArena,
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
  call.writes_tensor |= view.is_tensor();
  // A result that is computed once and read in later tiles or passes must keep its slot.
  if (!view.variation.by_column || (!call.changes.by_row && !in_passes_)) view.last_use = View::kForever;
  add_operand(id);
}

// Makes the last call a reduction.
void Planner::add_carry(Call& call, const Reduction& reduction) {
  call.reduction = &reduction;
  plan_.carry_size_ = larger<size_t>(plan_.carry_size_, reduction.carry_size);
  add_operand(add_view({reduction.carry_size, 0, 0, 0, View::kCarries, 0, {}}));
}

void Planner::add_move(ViewId to, ViewId from, Variation extent, Variation changes) {
  const Kernel move = program_.casts().move[size_class(plan_.views_[to].size)];
  Call& call = add_call(move, program_.nodes[0], extent, changes);  // A move reads no params.
  call.scatters = is_scattered(plan_.views_[to]);
  call.gathers = is_scattered(plan_.views_[from]);
  add_result(to);
  add_operand(from);
}

}  // namespace lanewise
