#include "src/fused/lowering.h"

#include "src/binary/exports.h"
#include "src/core/engine/casts.h"
#include "src/fused/assembler.h"
#include "src/fused/narrowing.h"
#include "src/fused/rows_of_one.h"
#include "src/norm/exports.h"
#include "src/reduce/exports.h"
#include "src/softmax/exports.h"
#include "src/unary/exports.h"

namespace lanewise {
namespace {

using Argument = Assembler::Argument;
using Kind = Assembler::Kind;

// Where a node's result is.
struct Term {
  Value value;  // It may be narrower than F32, if it stands for the same numbers.
  Variation variation;
  bool is_tensor = false;
  bool is_in_chain = false;  // Then it is `result`, and has no value until the chain is finished.
  Argument result = {};
  const lw_node* pending_norm = nullptr;  // A norm of `value`, put off in case its reader applies a weight and bias.
  Value narrowed = {0, lw_datatype_undefined};  // The result in an output's type, if the chain stored that too.
};

class Lowering {
 public:
  Lowering(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code)
      : graph_(graph),
        spans_rows_(spans_rows),
        grid_(grid),
        prefetches_(prefetches),
        program_(program),
        code_(code),
        chain_(program, code) {}

  void run() {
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

 private:
  void add_node(const lw_node& node, Term& term) {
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

  Value add_constant(const lw_node& node) { return program_.constant(node.params.constant, lw_f32); }

  // A tensor's values in its own type.
  Value load(size_t tensor) {
    if ((loaded_ >> tensor & 1) == 0) loads_[tensor] = program_.load(tensor, graph_.formats[tensor].datatype);
    loaded_ |= 1U << tensor;
    return loads_[tensor];
  }

  void add_wide_comparison(const lw_node& node, lw_datatype type, Term& term) {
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

  void add_input(const lw_node& node, Term& term) {
    const size_t tensor = graph_.tensor_of_input(node);
    const lw_format format = graph_.formats[tensor];
    if ((has_term_ >> tensor & 1) == 0) {
      has_term_ |= 1U << tensor;
      const Variation variation = grid_[tensor].variation;
      const bool stays = variation.by_element() && chain_.can_load(format.datatype);
      const Value stored = load(tensor);
      inputs_[tensor] = {stays ? stored : add_conversion(program_, stored, format, plain(lw_f32)), variation, stays};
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

  // ---- Elementwise nodes ----

  void add_elementwise(const lw_node& node, Term* const* operands, Term& term) {
    if (add_weighted_norm(node, operands, term)) return;
    if (graph_.may_compute_in_f16 && operands[0]->variation.by_element() && add_in_half_lanes(node, operands, term))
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
      term.result = assemble(chain_, node, operands, term.variation);
      term.is_in_chain = true;
    } else {
      Assembler alone(program_, code_);
      alone.add_output(assemble(alone, node, operands, term.variation), lw_f32, &term.value);
      alone.finish();
    }
  }

  // The interpreter's lanes are F32. A function in F16's own lanes saves more than it costs to leave the chain for it.
  // Returns whether the node is such a function, or is gated by one.
  bool add_in_half_lanes(const lw_node& node, Term* const* operands, Term& term) {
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
      add_elementwise({lw_node_binary, lw_binary_multiply, static_cast<uint32_t>(index_), node.b, 0, {}}, factors,
                      term);
    } else {
      term.value = result;
    }
    return true;
  }

  bool has_own_kernel(const lw_node& node, Term* const* operands, const Term& term) const {
    if (node.kind != lw_node_unary && node.kind != lw_node_binary) return false;
    // A logical kernel needs casts to bool around it, and a graph full of such nodes would overflow the program.
    if (node.kind == lw_node_binary && kBinaryKinds[node.function].of_class == BinaryClass::kLogical) return false;
    if (!term.variation.by_element()) return true;
    const bool gives_bool = node.kind == lw_node_binary && kBinaryKinds[node.function].gives_bool();
    bool is_alone = is_last_of_its_chain(gives_bool ? lw_bool : lw_f32);
    for (size_t i = 0; i < arity_of(node.kind); ++i)
      is_alone &= !operands[i]->is_in_chain && operands[i]->value.type == lw_f32;
    return is_alone;
  }

  // Whether the interpreter would have nothing to add to a kernel that gives the present node this type: no elementwise
  // node reads the result, and no output needs it narrowed to another type.
  bool is_last_of_its_chain(lw_datatype type) const {
    const lw_datatype narrow = narrow_output_type(index_);
    return !graph_.uses[index_].feeds_elementwise && (narrow == lw_datatype_undefined || narrow == type);
  }

  Argument assemble(Assembler& assembler, const lw_node& node, Term* const* operands, Variation variation) {
    Argument x[3];
    for (size_t i = 0; i < arity_of(node.kind); ++i) x[i] = argument(assembler, *operands[i], variation);
    const auto with_parameters = [&](Kind kind, int function, const Params& params) {
      const Value bytes = program_.constant(params, lw_u64);
      return assembler.add_link(kind, function, {x[0], assembler.add_input(bytes, /*is_uniform=*/true)});
    };
    switch (node.kind) {
      case lw_node_unary:
        if (takes_params(static_cast<lw_unary_kind>(node.function))) {
          return with_parameters(Kind::kUnary, node.function, node.params.unary);
        }
        return assembler.add_link(Kind::kUnary, node.function, {x[0]});
      case lw_node_round_to: {
        const lw_datatype type = node.params.format.datatype;
        if (type == lw_f32) return assembler.add_link(Kind::kUnary, lw_unary_convert, {x[0]});
        if (!kQuantizeds.has(type)) return assembler.add_link(Kind::kRoundTo, type, {x[0]});
        return with_parameters(Kind::kRoundTo, type, quantization_of(node.params.format));
      }
      case lw_node_binary:
        return assemble_binary(assembler, static_cast<lw_binary_kind>(node.function), x[0], x[1], node.a == node.b,
                               graph_.nodes[node.b]);
      default:
        const Ternary kind = node.kind == lw_node_fma ? Ternary::kFma : Ternary::kSelect;
        return assembler.add_link(Kind::kTernary, static_cast<int>(kind), {x[0], x[1], x[2]});
    }
  }

  // Each of these forms gives the very bits of the binary kernel.
  static Argument assemble_binary(Assembler& assembler, lw_binary_kind kind, Argument a, Argument b, bool is_a_twice,
                                  const lw_node& b_node) {
    const bool has_exponent_two =
        kind == lw_binary_pow && b_node.kind == lw_node_constant && b_node.params.constant == 2;
    if (has_exponent_two || (kind == lw_binary_multiply && is_a_twice)) {
      return assembler.add_link(Kind::kUnary, lw_unary_square, {a});
    }
    if (kBinaryKinds[kind].of_class == BinaryClass::kGated) {
      a = assembler.add_link(Kind::kUnary, kBinaryKinds[kind].activation, {a});
      kind = lw_binary_multiply;
    }
    return assembler.add_link(Kind::kBinary, kind, {a, b});
  }

  Argument argument(Assembler& assembler, Term& term, Variation call) {
    if (term.is_in_chain) return term.result;
    const Value value = term.variation.by_element() ? term.value : as_f32(term);
    return assembler.add_input(value, grid_.is_uniform(term.variation, call), prefetches_ && term.is_tensor);
  }

  // ---- Nodes that work along rows ----

  void add_row_node(const lw_node& node, Term& x, Term& term) {
    if (x.is_in_chain) finish_chain();
    const bool spans_rows = (spans_rows_ >> node.a & 1) != 0;
    term.variation.by_column = spans_rows && node.kind != lw_node_reduce;
    if (node.kind == lw_node_norm) {
      term.value = x.value;
      term.pending_norm = &node;
      const FusedGraph::Uses& uses = graph_.uses[index_];
      if (!spans_rows || uses.readers != 1 || uses.outputs != 0 || !uses.feeds_elementwise)
        add_pending_norm(term, term);
      return;
    }
    Value rows = node.kind == lw_node_reduce && kModelFloats.has(x.value.type) && spans_rows ? x.value : as_f32(x);
    if (node.kind == lw_node_reduce) {
      lw_datatype type;
      const Operation reduction = reduce_operation(program_, static_cast<lw_reduce_kind>(node.function), &rows, &type);
      term.value = apply_along_rows(node, reduction, type, {rows});
    } else {
      const bool has_source = x.variation.by_element() && prefetched_input_.type != lw_datatype_undefined;
      const Operation softmax =
          softmax_operation(program_.isa(), node.params.input_multiplier, static_cast<uint32_t>(node.function));
      term.value = apply_along_rows(node, softmax, lw_f32, {rows, has_source ? prefetched_input_ : rows});
    }
  }

  Value apply_along_rows(const lw_node& node, const Operation& operation, lw_datatype type,
                         std::initializer_list<Value> inputs) {
    if ((spans_rows_ >> node.a & 1) == 0) return apply_to_rows_of_one(program_, operation, *inputs.begin());
    return program_.apply(operation, type, inputs);
  }

  // A norm's kernel can apply a weight and a bias, with the same bits as a multiply or fma node. So if this node is one
  // of those and reads a pending norm, the two become one call. Returns whether they have. Either way, no operand is a
  // pending norm afterwards.
  bool add_weighted_norm(const lw_node& node, Term* const* operands, Term& term) {
    const size_t arity = arity_of(node.kind);
    const bool has_factors =
        node.kind == lw_node_fma || (node.kind == lw_node_binary && node.function == lw_binary_multiply);
    size_t norm = 0;
    while (norm < arity && operands[norm]->pending_norm == nullptr) ++norm;
    bool absorbs = has_factors && norm < 2;
    for (size_t i = 0; i < arity; ++i) {
      const Term& other = *operands[i];
      absorbs &= i == norm || (other.pending_norm == nullptr && !other.is_in_chain && other.variation.by_column);
    }
    if (absorbs) {
      const Value weight = as_f32(*operands[1 - norm]), bias = arity == 3 ? as_f32(*operands[2]) : weight;
      add_pending_norm(*operands[norm], term, &weight, arity == 3 ? &bias : nullptr);
      return true;
    }
    for (size_t i = 0; i < arity; ++i) {
      if (operands[i]->pending_norm != nullptr) add_pending_norm(*operands[i], *operands[i]);
    }
    return false;
  }

  void add_pending_norm(Term& norm, Term& result, const Value* weight = nullptr, const Value* bias = nullptr) {
    const lw_node& node = *norm.pending_norm;
    norm.pending_norm = nullptr;
    // The kernel of a 16-bit type rounds its result to that type, which only outputs of that type may see.
    const FusedGraph::Uses& uses = graph_.uses[&result - terms_];
    const lw_datatype type = norm.value.type;
    const auto kind = static_cast<lw_norm_kind>(node.function);
    bool keeps_type =
        uses.readers == 0 && (spans_rows_ >> node.a & 1) != 0 && has_norm_kernel(program_.isa(), kind, type);
    for (size_t k = 0; k < graph_.output_count; ++k)
      keeps_type &= (uses.outputs >> k & 1) == 0 || graph_.formats[k].datatype == type;
    const Value x = keeps_type ? norm.value : as_f32(norm);
    const Operation operation =
        norm_operation(program_.isa(), kind, x.type, node.params.epsilon, weight != nullptr, bias != nullptr);
    result.value =
        apply_along_rows(node, operation, x.type, {x, weight != nullptr ? *weight : x, bias != nullptr ? *bias : x});
  }

  // ---- The chain ----

  // The type of a node's first output that the interpreter can store, other than F32.
  lw_datatype narrow_output_type(size_t node) const {
    for (size_t k = 0; (graph_.uses[node].outputs >> k) != 0; ++k) {
      const lw_datatype type = graph_.formats[k].datatype;
      if ((graph_.uses[node].outputs >> k & 1) != 0 && type != lw_f32 && chain_.can_store(type)) return type;
    }
    return lw_datatype_undefined;
  }

  // A node adds at most two links, or three inputs. Each result that leaves the chain may do so in two types.
  bool has_room_for_a_node() const {
    size_t results = 2;
    for (size_t node = chain_start_; node < index_; ++node) {
      const FusedGraph::Uses& uses = graph_.uses[node];
      if (terms_[node].is_in_chain) results += uses.outputs != 0 ? 2 : (uses.last_reader >= index_ ? 1 : 0);
    }
    return chain_.has_room_for(2, 3 + results);
  }

  // Gives a value to each result in the chain that the present node, a later one or an output needs. The present node
  // needs `read_as_f16` only in that type.
  void finish_chain(const Term* read_as_f16 = nullptr) {
    if (chain_.is_empty()) return;
    for (size_t node = chain_start_; node < index_; ++node) {
      Term& term = terms_[node];
      if (!term.is_in_chain) continue;
      term.is_in_chain = false;
      const FusedGraph::Uses& uses = graph_.uses[node];
      const bool is_read_as_f16 = &term == read_as_f16;
      const lw_datatype narrow = is_read_as_f16 ? lw_f16 : narrow_output_type(node);
      bool has_f32_output = false, needs_f32 = uses.last_reader >= index_ + (is_read_as_f16 ? 1 : 0);
      for (size_t k = 0; (uses.outputs >> k) != 0; ++k) {
        if ((uses.outputs >> k & 1) == 0) continue;
        has_f32_output |= graph_.formats[k].datatype == lw_f32;
        needs_f32 |= graph_.formats[k].datatype != narrow;
      }
      if (needs_f32) chain_.add_output(term.result, lw_f32, &term.value, prefetches_ && has_f32_output);
      if (narrow != lw_datatype_undefined)
        chain_.add_output(term.result, narrow, &term.narrowed, prefetches_ && uses.outputs != 0);
    }
    chain_.finish();
    chain_start_ = index_;
  }

  Value as_f32(Term& term) {
    term.is_tensor &= term.value.type == lw_f32;
    return term.value = add_conversion(program_, term.value, lw_f32);
  }

  const FusedGraph& graph_;
  const uint64_t spans_rows_;
  const Grid& grid_;
  const bool prefetches_;
  Program& program_;
  List<Instruction>& code_;
  Assembler chain_;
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

}  // namespace

void lower(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code) {
  Lowering(graph, spans_rows, grid, prefetches, program, code).run();
}

}  // namespace lanewise
