#include "src/fused/lowering.h"

#include "src/binary/exports.h"
#include "src/core/engine/casts.h"
#include "src/fused/assembler.h"
#include "src/fused/compounds.h"
#include "src/fused/narrowing.h"
#include "src/fused/rows_of_one.h"
#include "src/norm/exports.h"
#include "src/quantize/exports.h"
#include "src/reduce/exports.h"
#include "src/softmax/exports.h"
#include "src/unary/exports.h"

namespace lanewise {
namespace {

using Argument = Chain::Argument;
using Kind = Chain::Kind;

// Where a node's result is.
struct Term {
  Value value;  // It may be narrower than F32, if it stands for the same numbers.
  Variation variation;
  bool is_tensor = false;
  bool is_in_chain = false;  // Then it is `result`, and has no value until the chain is finished.
  Argument result = {};
  const lw_node* pending_norm = nullptr;  // A norm of `value`, put off in case its reader applies a weight and bias.
  bool is_left_to_reduction = false;      // Then `value` is the operand, and the reader applies the function.
  Value narrowed = {0, lw_datatype_undefined};  // The result in an output's type, if the chain stored that too.
};

class Lowering {
 public:
  Lowering(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code)
      : graph_(graph), spans_rows_(spans_rows), grid_(grid), prefetches_(prefetches), program_(program), code_(code) {}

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

  bool handles(size_t opcode) const { return interpreter_handles(program_.isa(), opcode); }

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
      const bool is_loaded = variation.by_element() && handles(opcodes::load(format.datatype));
      const bool stays = is_loaded || kModelFloats.has(format.datatype);  // Any reader can widen those for itself.
      const Value stored = load(tensor);
      inputs_[tensor] = {stays ? stored : add_conversion(program_, stored, format, plain(lw_f32)), variation,
                         is_loaded};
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
    } else {
      Chain alone;
      alone.add_output(add_links(alone, node, operands, term.variation), lw_f32, &term.value);
      assemble(alone, program_, code_);
    }
  }

  // Each of these spellings gives the very bits of a square.
  bool is_square(const lw_node& node) const {
    if (node.kind != lw_node_binary) return node.kind == lw_node_unary && node.function == lw_unary_square;
    const lw_node& b = graph_.nodes[node.b];
    return (node.function == lw_binary_multiply && node.a == node.b) ||
           (node.function == lw_binary_pow && b.kind == lw_node_constant && b.params.constant == 2);
  }

  // The operation of a reduction that applies this elementwise node itself. Its kernel is null if there is none.
  Operation reduction_after(const lw_node& node, const lw_node& reduction) const {
    if (reduction.kind != lw_node_reduce || (node.kind != lw_node_unary && !is_square(node))) return {};
    return reduce_operation_after(program_.isa(),
                                  is_square(node) ? lw_unary_square : static_cast<lw_unary_kind>(node.function),
                                  static_cast<lw_reduce_kind>(reduction.function));
  }

  // Returns whether the node's only reader is such a reduction.
  bool leave_to_reduction(const lw_node& node, Term* const* operands, Term& term) {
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
  bool add_quantized_quotient(const lw_node& node, Term* const* operands, Term& term) {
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
  bool add_in_16_bits(const lw_node& node, Term* const* operands, Term& term) {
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

  // Whether nothing sees a node's result but outputs of this type, so that a kernel may round it to that.
  bool is_only_stored_as(size_t node, lw_datatype type) const {
    bool is_so = graph_.uses[node].readers == 0;
    for (size_t k = 0; k < graph_.output_count; ++k)
      is_so &= (graph_.uses[node].outputs >> k & 1) == 0 || graph_.formats[k].datatype == type;
    return is_so;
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
      is_alone &=
          !operands[i]->is_in_chain && (operands[i]->value.type == lw_f32 || !operands[i]->variation.by_element());
    return is_alone;
  }

  // Whether the interpreter would have nothing to add to a kernel that gives the present node this type: no elementwise
  // node reads the result, and no output needs it narrowed to another type.
  bool is_last_of_its_chain(lw_datatype type) const {
    const lw_datatype narrow = narrow_output_type(index_);
    return !graph_.uses[index_].feeds_elementwise && (narrow == lw_datatype_undefined || narrow == type);
  }

  Argument add_links(Chain& chain, const lw_node& node, Term* const* operands, Variation variation) {
    Argument x[3];
    for (size_t i = 0; i < arity_of(node.kind); ++i) x[i] = argument(chain, *operands[i], variation);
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

  Argument argument(Chain& chain, Term& term, Variation call) {
    if (term.is_in_chain) return term.result;
    const Value value = term.variation.by_element() ? term.value : as_f32(term);
    return chain.add_input(value, grid_.is_uniform(term.variation, call), prefetches_ && term.is_tensor);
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
    const lw_datatype type = norm.value.type;
    const auto kind = static_cast<lw_norm_kind>(node.function);
    const bool keeps_type = is_only_stored_as(static_cast<size_t>(&result - terms_), type) &&
                            (spans_rows_ >> node.a & 1) != 0 && has_norm_kernel(program_.isa(), kind, type);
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
      if ((graph_.uses[node].outputs >> k & 1) != 0 && type != lw_f32 && handles(opcodes::store(type))) return type;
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
    if (!add_rotation(chain_, program_)) {
      chain_.merge_pairs();
      if (!graph_.is_small() || !add_separate_links(chain_, !prefetches_, program_)) assemble(chain_, program_, code_);
    }
    chain_.clear();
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

}  // namespace

void lower(const FusedGraph& graph, uint64_t spans_rows, const Grid& grid, bool prefetches, Program& program,
           List<Instruction>& code) {
  Lowering(graph, spans_rows, grid, prefetches, program, code).run();
}

}  // namespace lanewise
