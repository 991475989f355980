// Builds the program of a fused graph, for one grid.
//
// A chain of nodes that change with every element becomes one call of the interpreter, or a few precompiled loops. The
// other nodes are added just as their own operators add them: those that work along rows, those that change only by row
// or by column and so are computed far less often, and those that have no neighbour to fuse with.
#pragma once

#include "src/core/engine/grid.h"
#include "src/fused/chain.h"
#include "src/fused/graph.h"
#include "src/fused/instructions.h"
#include "src/norm/exports.h"

namespace lanewise {

// Bit i of `spans_rows` says whether node i has the graph's last dimension, and not 1.
void lower(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code);

// The state of one call of lower(), which three files share.
class Lowering {
 public:
  Lowering(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code)
      : graph_(graph), spans_rows_(spans_rows), grid_(grid), prefetches_(prefetches), program_(program), code_(code) {}

  void run();

 private:
  using Argument = Chain::Argument;
  using Kind = Chain::Kind;

  // Where a node's result is.
  struct Term {
    Value value;  // It may be narrower than F32, if it stands for the same numbers.
    Variation variation;
    bool is_tensor = false;
    bool is_in_chain = false;  // Then it is `result`, and has no value until the chain is finished.
    Argument result = {};
    const lw_node* pending_norm = nullptr;  // It is this norm, put off in case its reader applies a weight and bias.
    uint8_t last_reader = 0;  // Of a result in the chain. A pending norm reads it as late as its own reader comes.
    bool is_left_to_reduction = false;            // Then `value` is the operand, and the reader applies the function.
    Value narrowed = {0, lw_datatype_undefined};  // The result in an output's type, if the chain stored that too.
  };

  // ---- lowering.cc ----
  void add_node(const lw_node& node, Term& term);
  bool handles(size_t opcode) const;
  Value add_constant(const lw_node& node);
  Value load(size_t tensor);
  void add_wide_comparison(const lw_node& node, lw_datatype type, Term& term);
  void add_input(const lw_node& node, Term& term);
  void add_elementwise(const lw_node& node, Term* const* operands, Term& term);
  Argument add_links(Chain& chain, const lw_node& node, Term* const* operands, Variation variation);
  Argument argument(Chain& chain, const lw_node& reader, Term& term, Variation call);
  lw_datatype narrow_output_type(size_t node) const;
  bool is_only_stored_as(size_t node, lw_datatype type) const;
  bool has_room_for_a_node() const;
  Summation finish_chain(const Term* read_as_f16 = nullptr);
  Value as_f32(Term& term);

  // ---- shortcuts.cc ----
  bool has_own_kernel(const lw_node& node, Term* const* operands, const Term& term) const;
  bool is_last_of_its_chain(lw_datatype type) const;
  bool is_square(const lw_node& node) const;
  Operation reduction_after(const lw_node& node, const lw_node& reduction) const;
  bool leave_to_reduction(const lw_node& node, Term* const* operands, Term& term);
  bool add_quantized_quotient(const lw_node& node, Term* const* operands, Term& term);
  bool add_in_16_bits(const lw_node& node, Term* const* operands, Term& term);
  bool add_in_half_lanes(const lw_node& node, Term* const* operands, Term& term);

  // ---- row_nodes.cc ----
  void add_row_node(const lw_node& node, Term& x, Term& term);
  Value apply_along_rows(const lw_node& node, const Operation& operation, lw_datatype type,
                         std::initializer_list<Value> inputs);
  bool add_weighted_norm(const lw_node& node, Term* const* operands, Term& term);
  void add_pending_norm(Term& norm, Term& result, const Value* weight = nullptr, const Value* bias = nullptr);
  bool suits_norm_from_f32() const;
  bool is_sum_for_norm(const lw_node& node) const;

  const FusedGraph& graph_;
  const uint64_t spans_rows_;
  const Grid& grid_;
  const bool prefetches_;
  Program& program_;
  List<Instruction>& code_;
  Chain chain_;
  size_t index_ = 0, chain_start_ = 0;  // The present node, and the first that may be in the chain.
  uint32_t loaded_ = 0, has_term_ = 0;  // The tensors that have an entry in loads_, and in inputs_.
  Value loads_[kMaxTensors];
  // The first input that is not broadcast, which softmax prefetches.
  Value prefetched_input_ = {0, lw_datatype_undefined};
  union {  // So that no term is initialised before its node is reached.
    Term terms_[LW_MAX_GRAPH_NODES];
  };
  union {
    Term inputs_[kMaxTensors];
  };
};

}  // namespace lanewise
