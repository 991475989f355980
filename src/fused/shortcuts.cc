// The elementwise nodes that stay out of the chain, because some other kernel does them faster, with the same bits.
#include "src/binary/exports.h"
#include "src/core/engine/casts.h"
#include "src/fused/lowering.h"
#include "src/quantize/exports.h"
#include "src/reduce/exports.h"
#include "src/unary/exports.h"

namespace lanewise {

bool Lowering::has_own_kernel(const lw_node& node, Term* const* operands, const Term& term) const {
  if (node.kind != lw_node_unary && node.kind != lw_node_binary) return false;
  // A logical kernel needs casts to bool around it, and a graph full of such nodes would overflow the program.
  if (node.kind == lw_node_binary && kBinaryKinds[node.function].of_class == BinaryClass::kLogical) return false;
  if (!term.variation.by_element()) return true;
  if (is_sum_for_norm(node)) return false;
  const bool gives_bool = node.kind == lw_node_binary && kBinaryKinds[node.function].gives_bool();
  bool is_alone = is_last_of_its_chain(gives_bool ? lw_bool : lw_f32);
  for (size_t i = 0; i < arity_of(node.kind); ++i)
    is_alone &=
        !operands[i]->is_in_chain && (operands[i]->value.type == lw_f32 || !operands[i]->variation.by_element());
  return is_alone;
}

// Whether the interpreter would have nothing to add to a kernel that gives the present node this type: no elementwise
// node reads the result, and no output needs it narrowed to another type.
bool Lowering::is_last_of_its_chain(lw_datatype type) const {
  const lw_datatype narrow = narrow_output_type(index_);
  return !graph_.uses[index_].feeds_elementwise && (narrow == lw_datatype_undefined || narrow == type);
}

// Each of these spellings gives the very bits of a square.
bool Lowering::is_square(const lw_node& node) const {
  if (node.kind != lw_node_binary) return node.kind == lw_node_unary && node.function == lw_unary_square;
  const lw_node& b = graph_.nodes[node.b];
  return (node.function == lw_binary_multiply && node.a == node.b) ||
         (node.function == lw_binary_pow && b.kind == lw_node_constant && b.params.constant == 2);
}

// The operation of a reduction that applies this elementwise node itself. Its kernel is null if there is none.
Operation Lowering::reduction_after(const lw_node& node, const lw_node& reduction) const {
  if (reduction.kind != lw_node_reduce || (node.kind != lw_node_unary && !is_square(node))) return {};
  return reduce_operation_after(program_.isa(),
                                is_square(node) ? lw_unary_square : static_cast<lw_unary_kind>(node.function),
                                static_cast<lw_reduce_kind>(reduction.function));
}

// Returns whether the node's only reader is such a reduction.
bool Lowering::leave_to_reduction(const lw_node& node, Term* const* operands, Term& term) {
  const FusedGraph::Uses& uses = graph_.uses[index_];
  if (uses.readers != 1 || uses.outputs != 0 || (spans_rows_ >> index_ & 1) == 0 ||
      reduction_after(node, graph_.nodes[uses.last_reader]).kernel == nullptr) {
    return false;
  }
  if (operands[0]->is_in_chain) finish_chain();
  term.value = as_f32(*operands[0]);
  return term.is_left_to_reduction = true;
}

// A quotient that is only stored as codes of scale 1 is what quantize computes, which mostly needs no divider.
// Returns whether the node is one.
bool Lowering::add_quantized_quotient(const lw_node& node, Term* const* operands, Term& term) {
  const FusedGraph::Uses& uses = graph_.uses[index_];
  if (node.kind != lw_node_binary || node.function != lw_binary_divide || uses.readers != 0 ||
      __builtin_popcount(uses.outputs) != 1 || operands[1]->variation.by_column || !graph_.is_small()) {
    return false;
  }
  const lw_format codes = graph_.formats[__builtin_ctz(uses.outputs)];
  if (!kQuantizeds.has(codes.datatype) || codes.scale != 1 || !kQuantizesQuotients) return false;
  if (operands[0]->is_in_chain) finish_chain();
  term.value = add_codes_of_quotient(program_, as_f32(*operands[0]), as_f32(*operands[1]), codes);
  return true;
}

// A correctly rounded function between tensors of one 16-bit type has a kernel that widens and narrows in registers,
// with the same bits. Returns whether the node is such a function.
bool Lowering::add_in_16_bits(const lw_node& node, Term* const* operands, Term& term) {
  const lw_datatype type = narrow_output_type(index_);
  bool suits = (type == lw_f16 || type == lw_bf16) && is_only_stored_as(index_, type);
  for (size_t i = 0; i < arity_of(node.kind); ++i)
    suits &= !operands[i]->is_in_chain && operands[i]->value.type == type;
  if (suits && node.kind == lw_node_unary && is_correctly_rounded(static_cast<lw_unary_kind>(node.function))) {
    const auto kind = static_cast<lw_unary_kind>(node.function);
    term.value =
        program_.apply(unary_operation(program_.isa(), kind, node.params.unary, type), type, {operands[0]->value});
    return true;
  }
  if (!suits || node.kind != lw_node_binary) return false;
  const auto kind = static_cast<lw_binary_kind>(node.function);
  if (kBinaryKinds[kind].gives_bool() || !kBinaryKinds[kind].vector_types.has(type)) return false;
  term.value =
      program_.apply(binary_operation(program_.isa(), kind, type), type, {operands[0]->value, operands[1]->value});
  return true;
}

// The interpreter's lanes are F32. A function in F16's own lanes saves more than it costs to leave the chain for it.
// Returns whether the node is such a function, or is gated by one.
bool Lowering::add_in_half_lanes(const lw_node& node, Term* const* operands, Term& term) {
  const bool is_gated = node.kind == lw_node_binary && kBinaryKinds[node.function].of_class == BinaryClass::kGated;
  if (node.kind != lw_node_unary && !is_gated) return false;
  const auto kind = is_gated ? kBinaryKinds[node.function].activation : static_cast<lw_unary_kind>(node.function);
  if (!has_half_lanes(program_.isa(), kind)) return false;
  Term& x = *operands[0];
  if (x.is_in_chain) finish_chain(is_gated ? nullptr : &x);
  const Value narrow = x.narrowed.type == lw_f16 ? x.narrowed : add_conversion(program_, x.value, lw_f16);
  const Value result = program_.apply(half_lane_operation(program_.isa(), kind, node.params.unary), lw_f16, {narrow});
  if (is_gated) {
    Term gate = {result, x.variation};
    Term* const factors[] = {&gate, operands[1]};
    add_elementwise({lw_node_binary, lw_binary_multiply, static_cast<uint32_t>(index_), node.b, 0, {}}, factors, term);
  } else {
    term.value = result;
  }
  return true;
}

}  // namespace lanewise
