#include "src/operators/fused_lowering.h"

#include <utility>

#include "src/engine/casts.h"
#include "src/operators/assembler.h"
#include "src/operators/nodes.h"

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
      Params params;
      params.constant = node.params.constant;
      term.value = program_.constant(params, lw_f32);
      return;
    }
    Term* operands[3];
    for (size_t i = 0; i < arity_of(node.kind); ++i) {
      operands[i] = &terms_[operand_of(node, i)];
      term.variation = term.variation | operands[i]->variation;
    }
    is_row_node(node.kind) ? add_row_node(node, *operands[0], term) : add_elementwise(node, operands, term);
  }

  void add_input(const lw_node& node, Term& term) {
    const size_t tensor = graph_.tensor_of_input(node);
    const lw_format format = graph_.formats[tensor];
    if ((loaded_ >> tensor & 1) == 0) {
      loaded_ |= 1U << tensor;
      const Variation variation = grid_[tensor].variation;
      const bool stays = variation.by_element() && chain_.can_load(format.datatype);
      inputs_[tensor] = {load_as(program_, tensor, format, stays ? format.datatype : lw_f32), variation, stays};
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
    if (has_own_kernel(node, operands, term)) {
      const Value a = as_f32(*operands[0]);
      term.value = node.kind == lw_node_unary
                       ? add_unary(program_, static_cast<lw_unary_kind>(node.function), node.params.unary, a)
                       : add_binary(program_, static_cast<lw_binary_kind>(node.function), a, as_f32(*operands[1]));
    } else if (term.variation.by_element()) {
      term.result = assemble(chain_, node, operands, term.variation);
      term.is_in_chain = true;
    } else {
      Assembler alone(program_, code_);
      alone.add_output(assemble(alone, node, operands, term.variation), lw_f32, &term.value);
      alone.finish();
    }
  }

  bool has_own_kernel(const lw_node& node, Term* const* operands, const Term& term) const {
    if (node.kind != lw_node_unary && node.kind != lw_node_binary) return false;
    if (!term.variation.by_element()) return true;
    const bool gives_bool = node.kind == lw_node_binary && kBinaryKinds[node.function].gives_bool();
    bool is_alone = is_last_of_its_chain(gives_bool ? lw_bool : lw_f32);
    for (size_t i = 0; i < arity_of(node.kind); ++i)
      is_alone &= !operands[i]->is_in_chain && operands[i]->value.type == lw_f32;
    return is_alone;
  }

  // Whether nothing that the interpreter could do follows the present node, if a kernel gives it this type.
  bool is_last_of_its_chain(lw_datatype type) const {
    const lw_datatype narrow = narrow_output_type(index_);
    return !graph_.uses[index_].feeds_elementwise && (narrow == lw_datatype_undefined || narrow == type);
  }

  Argument assemble(Assembler& assembler, const lw_node& node, Term* const* operands, Variation variation) {
    Argument x[3];
    for (size_t i = 0; i < arity_of(node.kind); ++i) x[i] = argument(assembler, *operands[i], variation);
    const auto with_parameters = [&](Kind kind, int function, const Params& params) {
      const Value bytes = program_.constant(params, lw_u64);
      return assembler.add_operation(kind, function, {x[0], assembler.add_input(bytes, /*is_uniform=*/true)});
    };
    switch (node.kind) {
      case lw_node_unary:
        if (takes_params(static_cast<lw_unary_kind>(node.function))) {
          return with_parameters(Kind::kUnary, node.function, {node.params.unary});
        }
        return assembler.add_operation(Kind::kUnary, node.function, {x[0]});
      case lw_node_round_to: {
        const lw_datatype type = node.params.format.datatype;
        if (type == lw_f32) return assembler.add_operation(Kind::kUnary, lw_unary_convert, {x[0]});
        if (!kQuantizeds.has(type)) return assembler.add_operation(Kind::kRoundTo, type, {x[0]});
        Params params;
        params.quantization = quantization_of(node.params.format);
        return with_parameters(Kind::kRoundTo, type, params);
      }
      case lw_node_binary:
        return assemble_binary(assembler, static_cast<lw_binary_kind>(node.function), x[0], x[1], node.a == node.b,
                               graph_.nodes[node.b]);
      default:
        const Ternary kind = node.kind == lw_node_fma ? Ternary::kFma : Ternary::kSelect;
        return assembler.add_operation(Kind::kTernary, static_cast<int>(kind), {x[0], x[1], x[2]});
    }
  }

  // Each of these forms gives the very bits of the binary kernel.
  static Argument assemble_binary(Assembler& assembler, lw_binary_kind kind, Argument a, Argument b, bool is_a_twice,
                                  const lw_node& b_node) {
    const bool has_exponent_two =
        kind == lw_binary_pow && b_node.kind == lw_node_constant && b_node.params.constant == 2;
    if (has_exponent_two || (kind == lw_binary_multiply && is_a_twice)) {
      return assembler.add_operation(Kind::kUnary, lw_unary_square, {a});
    }
    if (kBinaryKinds[kind].of_class == BinaryClass::kGated) {
      const lw_unary_kind activation =
          kind == lw_binary_swiglu ? lw_unary_silu : (kind == lw_binary_geglu ? lw_unary_gelu : lw_unary_gelu_tanh);
      a = assembler.add_operation(Kind::kUnary, activation, {a});
      kind = lw_binary_multiply;
    }
    return assembler.add_operation(Kind::kBinary, kind, {a, b});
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
    if (node.kind == lw_node_softmax) {
      term.value = add_softmax(program_, node.params.input_multiplier, static_cast<uint32_t>(node.function), as_f32(x),
                               !spans_rows);
    } else if (node.kind == lw_node_reduce) {
      term.value = add_reduce(program_, static_cast<lw_reduce_kind>(node.function),
                              kModelFloats.has(x.value.type) ? x.value : as_f32(x));
      program_.last_node().has_rows_of_one = !spans_rows;
    } else {
      add_norm(node, x, spans_rows, term);
    }
  }

  void add_norm(const lw_node& node, Term& x, bool spans_rows, Term& term) {
    const auto kind = static_cast<lw_norm_kind>(node.function);
    const bool joins_the_chain = x.variation.by_element() && !(x.value.type == lw_f32 && is_last_of_its_chain(lw_f32));
    if (!joins_the_chain || !has_norm_kernels(program_.isa(), x.value.type)) as_f32(x);
    const Value statistics = add_norm_statistics(program_, kind, node.params.epsilon, x.value);
    program_.last_node().has_rows_of_one = !spans_rows;
    if (!joins_the_chain) {
      term.value = add_normalize(program_, x.value, statistics);
      program_.last_node().has_rows_of_one = !spans_rows;
      return;
    }
    // The two steps of the normalize kernel. For RMS norm both addends are -0, which changes nothing.
    const bool is_uniform = grid_.is_uniform({true, false}, x.variation);
    term.result = argument(chain_, x, x.variation);
    for (const auto& [factor, addend] : {std::pair(kPrescale, kOffset), std::pair(kScale, kShift)}) {
      const Argument times = chain_.add_input(statistics[factor], is_uniform);
      term.result = kind == lw_norm_rms
                        ? chain_.add_operation(Kind::kBinary, lw_binary_multiply, {term.result, times})
                        : chain_.add_operation(Kind::kTernary, static_cast<int>(Ternary::kFma),
                                               {term.result, times, chain_.add_input(statistics[addend], is_uniform)});
    }
    term.is_in_chain = true;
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

  // A norm needs the most: two operations on five inputs. Each result that leaves the chain may do so in two types.
  bool has_room_for_a_node() const {
    size_t results = 2;
    for (size_t node = chain_start_; node < index_; ++node) {
      const FusedGraph::Uses& uses = graph_.uses[node];
      if (terms_[node].is_in_chain) results += uses.outputs != 0 ? 2 : (uses.last_reader >= index_ ? 1 : 0);
    }
    return chain_.has_room_for(2, 5 + results);
  }

  // Gives a value to each result in the chain that the present node, a later one or an output needs.
  void finish_chain() {
    if (chain_.is_empty()) return;
    for (size_t node = chain_start_; node < index_; ++node) {
      Term& term = terms_[node];
      if (!term.is_in_chain) continue;
      term.is_in_chain = false;
      const FusedGraph::Uses& uses = graph_.uses[node];
      const lw_datatype narrow = narrow_output_type(node);
      bool has_f32_output = false, needs_f32 = uses.last_reader >= index_;
      for (size_t k = 0; (uses.outputs >> k) != 0; ++k) {
        if ((uses.outputs >> k & 1) == 0) continue;
        has_f32_output |= graph_.formats[k].datatype == lw_f32;
        needs_f32 |= graph_.formats[k].datatype != narrow;
      }
      if (needs_f32) chain_.add_output(term.result, lw_f32, &term.value, prefetches_ && has_f32_output);
      if (narrow != lw_datatype_undefined) chain_.add_output(term.result, narrow, &term.narrowed, prefetches_);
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
  uint32_t loaded_ = 0;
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
