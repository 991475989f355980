// The walk over a graph's nodes, and the chain that gathers the elementwise ones.
#include "src/fused/lowering.h"

#include "src/binary/exports.h"
#include "src/core/engine/casts.h"
#include "src/fused/assembler.h"
#include "src/fused/compounds.h"
#include "src/fused/narrowing.h"
#include "src/unary/exports.h"

namespace lanewise {

void Lowering::run() {
  for (index_ = 0; index_ < graph_.node_count; ++index_) {
    terms_[index_] = {};
    if (!graph_.uses[index_].is_needed) continue;
    if (!has_room_for_a_node()) finish_chain();
    add_node(graph_.nodes[index_], terms_[index_]);
  }
  finish_chain();
  for (size_t k = 0; k < graph_.output_count; ++k) {
    Term& term = terms_[graph_.stored[k]];
    const lw_datatype type = graph_.formats[k].datatype;
    if (term.narrowed.type == type || term.value.type == type) {
      program_.store(k, type, term.narrowed.type == type ? term.narrowed : term.value);
    } else {
      store_as(program_, k, graph_.formats[k], as_f32(term));
    }
  }
}

void Lowering::add_node(const lw_node& node, Term& term) {
  if (node.kind == lw_node_input) return add_input(node, term);
  if (node.kind == lw_node_constant) {
    term.value = add_constant(node);
    return;
  }
  const lw_datatype wide = wide_comparison_type(graph_, node);
  if (wide != lw_datatype_undefined) return add_wide_comparison(node, wide, term);
  Term* operands[3];
  for (size_t i = 0; i < arity_of(node.kind); ++i) {
    operands[i] = &terms_[operand_of(node, i)];
    term.variation = term.variation | operands[i]->variation;
  }
  is_row_node(node.kind) ? add_row_node(node, *operands[0], term) : add_elementwise(node, operands, term);
}

bool Lowering::handles(size_t opcode) const { return interpreter_handles(program_.isa(), opcode); }

Value Lowering::add_constant(const lw_node& node) { return program_.constant(node.params.constant, lw_f32); }

// A tensor's values in its own type.
Value Lowering::load(size_t tensor) {
  if ((loaded_ >> tensor & 1) == 0) loads_[tensor] = program_.load(tensor, graph_.formats[tensor].datatype);
  loaded_ |= 1U << tensor;
  return loads_[tensor];
}

void Lowering::add_wide_comparison(const lw_node& node, lw_datatype type, Term& term) {
  const auto widen = [&](const lw_node& operand) {
    if (operand.kind == lw_node_constant) return add_conversion(program_, add_constant(operand), type);
    const size_t tensor = graph_.tensor_of_input(operand);
    term.variation = term.variation | grid_[tensor].variation;
    return add_conversion(program_, load(tensor), type);
  };
  const Value a = widen(graph_.nodes[node.a]), b = widen(graph_.nodes[node.b]);
  const auto kind = static_cast<lw_binary_kind>(node.function);
  term.value = program_.apply(binary_operation(program_.isa(), kind, type), lw_bool, {a, b});
}

void Lowering::add_input(const lw_node& node, Term& term) {
  const size_t tensor = graph_.tensor_of_input(node);
  const lw_format format = graph_.formats[tensor];
  if ((has_term_ >> tensor & 1) == 0) {
    has_term_ |= 1U << tensor;
    const Variation variation = grid_[tensor].variation;
    const bool is_loaded = variation.by_element() && handles(opcodes::load(format.datatype));
    const bool stays = is_loaded || kModelFloats.has(format.datatype);  // Any reader can widen those for itself.
    const Value stored = load(tensor);
    inputs_[tensor] = {stays ? stored : add_conversion(program_, stored, format, plain(lw_f32)), variation, is_loaded};
    if (variation.by_element() && prefetched_input_.type == lw_datatype_undefined) prefetched_input_ = stored;
  }
  if (graph_.uses[index_].outputs == 0) {
    term = inputs_[tensor];
    return;
  }
  // An input that is stored is copied like any result, since an earlier store may overwrite its tensor.
  Term* const operands[] = {&inputs_[tensor]};
  term.variation = operands[0]->variation;
  add_elementwise({lw_node_unary, lw_unary_convert, 0, 0, 0, {}}, operands, term);
}

void Lowering::add_elementwise(const lw_node& node, Term* const* operands, Term& term) {
  if (add_weighted_norm(node, operands, term)) return;
  if (graph_.may_compute_in_f16 && operands[0]->variation.by_element() && add_in_half_lanes(node, operands, term))
    return;
  if (leave_to_reduction(node, operands, term) || add_quantized_quotient(node, operands, term) ||
      add_in_16_bits(node, operands, term))
    return;
  if (has_own_kernel(node, operands, term)) {
    const Value a = as_f32(*operands[0]);
    if (node.kind == lw_node_unary) {
      const auto kind = static_cast<lw_unary_kind>(node.function);
      term.value = program_.apply(unary_operation(program_.isa(), kind, node.params.unary), lw_f32, {a});
    } else {
      const auto kind = static_cast<lw_binary_kind>(node.function);
      term.value = program_.apply(binary_operation(program_.isa(), kind),
                                  kBinaryKinds[kind].gives_bool() ? lw_bool : lw_f32, {a, as_f32(*operands[1])});
    }
  } else if (term.variation.by_element()) {
    term.result = add_links(chain_, node, operands, term.variation);
    term.is_in_chain = true;
    term.last_reader = graph_.uses[index_].last_reader;
  } else {
    Chain alone;
    alone.add_output(add_links(alone, node, operands, term.variation), lw_f32, &term.value);
    assemble(alone, program_, code_);
  }
}

Chain::Argument Lowering::add_links(Chain& chain, const lw_node& node, Term* const* operands, Variation variation) {
  Argument x[3];
  for (size_t i = 0; i < arity_of(node.kind); ++i) x[i] = argument(chain, node, *operands[i], variation);
  const auto with_parameters = [&](Kind kind, int function, const Params& params) {
    const Value bytes = program_.constant(params, lw_u64);
    return chain.add_link(kind, function, {x[0], chain.add_input(bytes, /*is_uniform=*/true)});
  };
  switch (node.kind) {
    case lw_node_unary:
      if (takes_params(static_cast<lw_unary_kind>(node.function))) {
        return with_parameters(Kind::kUnary, node.function, node.params.unary);
      }
      return chain.add_link(Kind::kUnary, node.function, {x[0]});
    case lw_node_round_to: {
      const lw_datatype type = node.params.format.datatype;
      if (type == lw_f32) return chain.add_link(Kind::kUnary, lw_unary_convert, {x[0]});
      if (!kQuantizeds.has(type)) return chain.add_link(Kind::kRoundTo, type, {x[0]});
      return with_parameters(Kind::kRoundTo, type, quantization_of(node.params.format));
    }
    case lw_node_binary: {
      const BinaryKindInfo& about = kBinaryKinds[node.function];
      if (is_square(node)) return chain.add_link(Kind::kUnary, lw_unary_square, {x[0]});
      if (about.of_class != BinaryClass::kGated) return chain.add_link(Kind::kBinary, node.function, {x[0], x[1]});
      return chain.add_link(Kind::kBinary, lw_binary_multiply,
                            {chain.add_link(Kind::kUnary, about.activation, {x[0]}), x[1]});
    }
    default:
      const Ternary kind = node.kind == lw_node_fma ? Ternary::kFma : Ternary::kSelect;
      return chain.add_link(Kind::kTernary, static_cast<int>(kind), {x[0], x[1], x[2]});
  }
}

// A broadcast input is best widened once, before the chain. But a norm needs all the addends of a sum in one type.
Chain::Argument Lowering::argument(Chain& chain, const lw_node& reader, Term& term, Variation call) {
  if (term.is_in_chain) return term.result;
  const bool is_uniform = grid_.is_uniform(term.variation, call);
  const bool keeps_type = term.variation.by_element() || (!is_uniform && is_sum_for_norm(reader));
  const Value value = keeps_type ? term.value : as_f32(term);
  return chain.add_input(value, is_uniform, prefetches_ && term.is_tensor);
}

// The type of a node's first output that the interpreter can store, other than F32.
lw_datatype Lowering::narrow_output_type(size_t node) const {
  for (size_t k = 0; (graph_.uses[node].outputs >> k) != 0; ++k) {
    const lw_datatype type = graph_.formats[k].datatype;
    if ((graph_.uses[node].outputs >> k & 1) != 0 && type != lw_f32 && handles(opcodes::store(type))) return type;
  }
  return lw_datatype_undefined;
}

// Whether nothing sees a node's result but outputs of this type, so that a kernel may round it to that.
bool Lowering::is_only_stored_as(size_t node, lw_datatype type) const {
  bool is_so = graph_.uses[node].readers == 0;
  for (size_t k = 0; k < graph_.output_count; ++k)
    is_so &= (graph_.uses[node].outputs >> k & 1) == 0 || graph_.formats[k].datatype == type;
  return is_so;
}

// A node adds at most two links, or three inputs. Each result that leaves the chain may do so in two types.
bool Lowering::has_room_for_a_node() const {
  size_t results = 2;
  for (size_t node = chain_start_; node < index_; ++node) {
    const Term& term = terms_[node];
    if (term.is_in_chain) results += graph_.uses[node].outputs != 0 ? 2 : (term.last_reader >= index_ ? 1 : 0);
  }
  return chain_.has_room_for(2, 3 + results);
}

// Gives a value to each result in the chain that the present node, a later one or an output needs. The present node
// needs `read_as_f16` only in that type. Returns the sum that the chain was, if it has become one node.
Summation Lowering::finish_chain(const Term* read_as_f16) {
  if (chain_.is_empty()) return {};
  for (size_t node = chain_start_; node < index_; ++node) {
    Term& term = terms_[node];
    if (!term.is_in_chain) continue;
    term.is_in_chain = false;
    const FusedGraph::Uses& uses = graph_.uses[node];
    const bool is_read_as_f16 = &term == read_as_f16;
    const lw_datatype narrow = is_read_as_f16 ? lw_f16 : narrow_output_type(node);
    bool has_f32_output = false, needs_f32 = term.last_reader >= index_ + (is_read_as_f16 ? 1 : 0);
    for (size_t k = 0; (uses.outputs >> k) != 0; ++k) {
      if ((uses.outputs >> k & 1) == 0) continue;
      has_f32_output |= graph_.formats[k].datatype == lw_f32;
      needs_f32 |= graph_.formats[k].datatype != narrow;
    }
    if (needs_f32) chain_.add_output(term.result, lw_f32, &term.value, prefetches_ && has_f32_output);
    if (narrow != lw_datatype_undefined)
      chain_.add_output(term.result, narrow, &term.narrowed, prefetches_ && uses.outputs != 0);
  }
  const Summation sum = as_summation(chain_);
  const size_t nodes_before = program_.nodes.size();
  if (!add_rotation(chain_, program_)) {
    chain_.merge_pairs();
    if (!graph_.is_small() || !add_separate_links(chain_, !prefetches_, program_)) assemble(chain_, program_, code_);
  }
  chain_.clear();
  chain_start_ = index_;
  return program_.nodes.size() == nodes_before + 1 ? sum : Summation{};
}

Value Lowering::as_f32(Term& term) {
  term.is_tensor &= term.value.type == lw_f32;
  return term.value = add_conversion(program_, term.value, lw_f32);
}

void lower(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code) {
  Lowering(graph, spans_rows, grid, prefetches, program, code).run();
}

}  // namespace lanewise
