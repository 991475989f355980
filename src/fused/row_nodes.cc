// The nodes that work along rows: reductions, softmax and the norms.
#include <algorithm>

#include "src/core/engine/casts.h"
#include "src/fused/lowering.h"
#include "src/fused/rows_of_one.h"
#include "src/reduce/exports.h"
#include "src/softmax/exports.h"

namespace lanewise {

void Lowering::add_row_node(const lw_node& node, Term& x, Term& term) {
  const bool spans_rows = (spans_rows_ >> node.a & 1) != 0;
  term.variation.by_column = spans_rows && node.kind != lw_node_reduce;
  if (node.kind == lw_node_norm) {
    term.pending_norm = &node;
    const FusedGraph::Uses& uses = graph_.uses[index_];
    if (!spans_rows || uses.readers != 1 || uses.outputs != 0 || !uses.feeds_elementwise)
      return add_pending_norm(term, term);
    x.last_reader = larger(x.last_reader, uses.last_reader);
    return;
  }
  if (x.is_in_chain) finish_chain();
  Value rows = node.kind == lw_node_reduce && kModelFloats.has(x.value.type) && spans_rows ? x.value : as_f32(x);
  if (node.kind == lw_node_reduce) {
    const auto kind = static_cast<lw_reduce_kind>(node.function);
    lw_datatype type = lw_f32;
    const Operation reduction = x.is_left_to_reduction ? reduction_after(graph_.nodes[node.a], node)
                                                       : reduce_operation(program_, kind, &rows, &type);
    term.value = apply_along_rows(node, reduction, type, {rows});
  } else {
    const bool has_source = x.variation.by_element() && prefetched_input_.type != lw_datatype_undefined;
    const Operation softmax =
        softmax_operation(program_.isa(), node.params.input_multiplier, static_cast<uint32_t>(node.function));
    term.value = apply_along_rows(node, softmax, lw_f32, {rows, has_source ? prefetched_input_ : rows});
  }
}

Value Lowering::apply_along_rows(const lw_node& node, const Operation& operation, lw_datatype type,
                                 std::initializer_list<Value> inputs) {
  if ((spans_rows_ >> node.a & 1) == 0) return apply_to_rows_of_one(program_, operation, *inputs.begin());
  return program_.apply(operation, type, inputs);
}

// A norm's kernel can apply a weight and a bias, with the same bits as a multiply or fma node. So if this node is one
// of those and reads a pending norm, the two become one call. Returns whether they have. Either way, no operand is a
// pending norm afterwards.
bool Lowering::add_weighted_norm(const lw_node& node, Term* const* operands, Term& term) {
  const size_t arity = arity_of(node.kind);
  const bool has_factors =
      node.kind == lw_node_fma || (node.kind == lw_node_binary && node.function == lw_binary_multiply);
  size_t norm = 0;
  while (norm < arity && operands[norm]->pending_norm == nullptr) ++norm;
  bool absorbs = has_factors && norm < 2;
  for (size_t i = 0; i < arity; ++i) {
    const Term& other = *operands[i];
    absorbs &= i == norm || (other.pending_norm == nullptr && other.variation.by_column);
  }
  if (absorbs) {
    if (std::any_of(operands, operands + arity, [](const Term* operand) { return operand->is_in_chain; }))
      finish_chain();
    const Value weight = as_f32(*operands[1 - norm]), bias = arity == 3 ? as_f32(*operands[2]) : weight;
    add_pending_norm(*operands[norm], term, &weight, arity == 3 ? &bias : nullptr);
    return true;
  }
  for (size_t i = 0; i < arity; ++i) {
    if (operands[i]->pending_norm != nullptr) add_pending_norm(*operands[i], *operands[i]);
  }
  return false;
}

// The chain that gives x is finished only here, after any casts of the weight and the bias. Its node is then the one
// just before the norm's, as it must be if the norm is to take it over.
void Lowering::add_pending_norm(Term& norm, Term& result, const Value* weight, const Value* bias) {
  const lw_node& node = *norm.pending_norm;
  norm.pending_norm = nullptr;
  const Summation sum = terms_[node.a].is_in_chain ? finish_chain() : Summation{};
  const auto kind = static_cast<lw_norm_kind>(node.function);
  const auto result_node = static_cast<size_t>(&result - terms_);
  const bool spans_rows = (spans_rows_ >> node.a & 1) != 0;
  const auto may_give = [&](lw_datatype type) {
    return spans_rows && is_only_stored_as(result_node, type) && has_norm_kernel(program_.isa(), kind, type);
  };
  Value x = terms_[node.a].value;
  if (!may_give(x.type)) x = add_conversion(program_, x, lw_f32);
  lw_datatype type = x.type;
  Operation operation =
      norm_operation(program_.isa(), kind, type, node.params.epsilon, weight != nullptr, bias != nullptr);
  if (type == lw_f32 && spans_rows && suits_norm_from_f32()) {
    if (const lw_datatype narrow = narrow_output_type(result_node); may_give(narrow)) type = narrow;
    operation = norm_from_f32(operation, program_.isa(), kind, type, sum, prefetches_);
  }
  result.value =
      apply_along_rows(node, operation, type, {x, weight != nullptr ? *weight : x, bias != nullptr ? *bias : x});
}

bool Lowering::suits_norm_from_f32() const {
  return !grid_.is_turned() && has_norm_from_f32(program_.isa(), grid_.columns());
}

// Whether the present node is an addition that a norm may take over. Such a node goes into the chain, even alone.
bool Lowering::is_sum_for_norm(const lw_node& node) const {
  return is_addition(node) && graph_.uses[index_].feeds_norm && suits_norm_from_f32();
}

}  // namespace lanewise
