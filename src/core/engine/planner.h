// Resolves a program into a plan, much as a compiler's back end would. planner.cc selects the calls: each node's own,
// and the moves that bring its operands into a form that its kernel takes. slots.cc then allocates a slot of the arena
// to each intermediate value, and picks the largest tile for which they all fit.
#pragma once

#include "src/core/engine/plan.h"

namespace lanewise {

class Planner {
 public:
  Planner(const Program& program, const Tensor* tensors, Plan& plan)
      : program_(program), tensors_(tensors), plan_(plan), grid_(plan.grid) {}

  lw_status resolve();

 private:
  static constexpr ViewId kNoView = UINT16_MAX;
  static constexpr uint8_t kNoTensor = UINT8_MAX;

  struct ValueState {
    ViewId view;
    ViewId per_row_copy, tile_copy;  // Contiguous copies, for calls on per-row values and for calls on tiles.
    uint16_t last_reader;            // A node's index.
    uint8_t destination;             // The first tensor that it is stored to, or kNoTensor.
    uint8_t waiting_place;           // An output that may hold it meanwhile, or kNoTensor: see lend_outputs().
    bool is_computed;                // And not a tensor or a constant.
    bool has_other_readers;          // Besides that store.
  };

  // How a call on elements needs its operands to lie: contiguous within each row, also from one row to the next, or
  // within each column.
  enum class Order { kRowMajor, kJoined, kColumnMajor };

  // The bytes of arena that a tile needs, by what they grow with.
  struct Footprint {
    size_t per_element = 0, per_column = 0, per_row = 0, fixed = 0;

    size_t most_rows(size_t columns) const;
    size_t most_columns(size_t rows) const;
  };

  // ---- planner.cc ----
  void survey();
  void lend_outputs();
  void list_calls(bool in_passes);
  void list_load(const Node& node);
  void list_store(const Node& node);
  void list_kernel(const Node& node, size_t index);
  void list_row_function(const Node& node, size_t index);
  Variation variation_of(const Node& node) const;
  const View& view_of_input(const Node& node, size_t input) const {
    return plan_.views_[values_[program_.inputs[node.first_input + input]].view];
  }
  Order order_of_elementwise(Variation variation) const;
  bool goes_across(const Node& node) const;
  Kernel choose_kernel(const Node& node, Order order, Variation variation, uint32_t* as_they_lie) const;
  ViewId contiguous(ValueId value, Variation call, Order order);
  ViewId place_output(const Node& node, size_t index, size_t output, Variation variation, Order order);
  uint32_t inputs_at_risk(size_t tensor, size_t node_index) const;
  bool is_contiguous(const View& view, Variation call, Order order) const;
  bool is_scattered(const View& view) const;
  bool should_stream(size_t tensor) const;
  bool is_streamed_by(const Node& node) const { return node.can_stream && grid_.rows() == 1; }

  ViewId add_view(const View& view);
  ViewId add_tensor_view(size_t tensor, bool is_output);
  ViewId add_origin_view(size_t tensor);
  ViewId add_slot(size_t size, Variation variation, Order order = Order::kRowMajor);
  Call& add_call(Kernel kernel, const Node& node, Variation extent, Variation changes);
  void add_operand(ViewId view);
  void add_result(ViewId view);
  void add_move(ViewId to, ViewId from, Variation extent, Variation changes);
  void add_carry(Call& call, const Reduction& reduction);

  // ---- slots.cc ----
  Footprint share_slots();
  bool fit_elementwise_tile(const Footprint& footprint);
  bool fit_whole_rows(const Footprint& footprint);
  bool fit_pieces(Footprint footprint);
  size_t most_rows_in_tile(const Footprint& footprint, size_t columns, size_t area) const;
  bool passes_tiles_between_calls() const;
  void lay_out_slots();
  void flatten_calls();
  void join_calls();

  struct Slot {
    uint16_t busy_until, offset;
    uint8_t size;
    Variation variation;
  };

  const Program& program_;
  const Tensor* tensors_;
  Plan& plan_;
  const Grid& grid_;
  bool in_passes_;
  ValueId loaded_[kMaxTensors];  // kNoView for a tensor that is not read.
  ValueState values_[kMostValues];
  size_t slot_count_;
  Slot slots_[kMostViews];
};

}  // namespace lanewise
