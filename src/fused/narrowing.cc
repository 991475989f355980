#include "src/fused/narrowing.h"

#include "src/binary/kinds.h"
#include "src/core/base/inline.h"

namespace lanewise {
namespace {

constexpr double kWholeLimit = 0x1p24;  // F32 holds every integer up to here.

// What narrowing an input has done to a value, from the least harm to the most.
enum class Loss : uint8_t {
  kNone,
  kPromoted,  // A wide integer has met a real number or function. Type promotion makes that F32 arithmetic anywhere.
  kIfLarge,   // A wide integer that was only moved or chosen: exact below 2^24, and otherwise at least that large.
  kInteger,   // Arithmetic on wide integers. As terms may cancel, even a small result can be wrong.
  kDouble,    // Anything that comes from an F64.
};

// What is known of a node's values before a run.
struct Facts {
  Loss loss = Loss::kNone;
  uint8_t source = 0;                // The tensor whose narrowing caused the loss.
  bool is_whole = false;             // It comes from integers alone, by steps that give integers.
  double largest = __builtin_inf();  // No finite value has a greater magnitude.
};

constexpr Facts kTruthValue = {Loss::kNone, 0, true, 1};

Facts facts_of_constant(float value) {
  const float size = __builtin_fabsf(value);
  if (!(size < __builtin_inff())) return {Loss::kNone, 0, true, 0};  // Infinities and NaN have no digits to lose.
  return {Loss::kNone, 0, size >= kWholeLimit || size == static_cast<float>(static_cast<int32_t>(size)), size};
}

bool is_of_class(const lw_node& node, BinaryClass of_class) {
  return node.kind == lw_node_binary && kBinaryKinds[node.function].of_class == of_class;
}

// Of two operands together.
Facts either(const Facts& a, const Facts& b) {
  const Facts& worse = b.loss > a.loss ? b : a;
  return {worse.loss, worse.source, a.is_whole && b.is_whole, larger(a.largest, b.largest)};
}

Facts after_real_function(const Facts& x) {
  return {x.loss == Loss::kNone || x.loss == Loss::kDouble ? x.loss : Loss::kPromoted, x.source};
}

Facts after_arithmetic(const Facts& operands, double largest) {
  if (!operands.is_whole) return after_real_function(operands);
  return {operands.loss == Loss::kNone ? Loss::kNone : Loss::kInteger, operands.source, true, largest};
}

Facts after_unary(const lw_node& node, const Facts& x) {
  switch (node.function) {
    case lw_unary_convert:
    case lw_unary_abs:
    case lw_unary_negate:
    case lw_unary_round:
    case lw_unary_ceil:
    case lw_unary_floor:
    case lw_unary_trunc:
    case lw_unary_relu:
      return x;
    case lw_unary_sign:
      return {x.loss == Loss::kIfLarge ? Loss::kNone : x.loss, x.source, x.is_whole, 1};
    case lw_unary_clamp: {
      const auto [low, high] = node.params.unary.clamp;
      const Facts limits = either(facts_of_constant(low), facts_of_constant(high));
      Facts result = either(x, limits);
      if (low > -kWholeLimit && high < kWholeLimit) {
        result.largest = limits.largest;
        if (result.loss == Loss::kIfLarge) result.loss = Loss::kNone;
      }
      return result;
    }
    case lw_unary_square:
      return after_arithmetic(x, x.largest * x.largest);
    default:
      return after_real_function(x);
  }
}

Facts after_binary(const lw_node& node, const Facts& a, const Facts& b) {
  if (kBinaryKinds[node.function].gives_bool()) return kTruthValue;
  const Facts both = either(a, b);
  const double sum = a.largest + b.largest;
  switch (node.function) {
    case lw_binary_minimum:
    case lw_binary_maximum:
    case lw_binary_copysign:
      return both;
    case lw_binary_add:
    case lw_binary_subtract:
    case lw_binary_rsub:
      return after_arithmetic(both, sum);
    case lw_binary_multiply:
      return after_arithmetic(both, a.largest * b.largest);
    case lw_binary_prelu:
      return after_arithmetic(both, a.largest * larger(b.largest, 1.0));
    case lw_binary_squared_difference:
      return after_arithmetic(both, sum * sum);
    default:
      return after_real_function(both);
  }
}

class Tracer {
 public:
  Tracer(const FusedGraph& graph, size_t row_length) : graph_(graph), row_length_(static_cast<double>(row_length)) {}

  lw_status run() {
    for (size_t index = 0; index < graph_.node_count; ++index) {
      if (!graph_.uses[index].is_needed) continue;
      const lw_node& node = graph_.nodes[index];
      if (const Facts* operand = misleading_operand(node)) return refuse_loss(*operand, "graph.nodes", index);
      facts_[index] = facts_of(node);
    }
    for (size_t k = 0; k < graph_.output_count; ++k) LW_TRY(check_output(k));
    return kOk;
  }

 private:
  Facts facts_of(const lw_node& node) const {
    const Facts &a = facts_[node.a], &b = facts_[node.b], &c = facts_[node.c];
    switch (node.kind) {
      case lw_node_input:
        return facts_of_input(graph_.tensor_of_input(node));
      case lw_node_constant:
        return facts_of_constant(node.params.constant);
      case lw_node_unary:
        return after_unary(node, a);
      case lw_node_binary:
        return after_binary(node, a, b);
      case lw_node_fma:
        return after_arithmetic(either(either(a, b), c), a.largest * b.largest + c.largest);
      case lw_node_select:
        return either(b, c);
      case lw_node_round_to:  // The caller has asked for the rounding.
        return {};
      case lw_node_reduce:
        if (node.function == lw_reduce_sum) return after_arithmetic(a, a.largest * row_length_);
        return node.function == lw_reduce_mean ? after_real_function(a) : a;
      default:
        return after_real_function(a);
    }
  }

  Facts facts_of_input(size_t tensor) const {
    const lw_datatype type = graph_.formats[tensor].datatype;
    if (type == lw_bool) return kTruthValue;
    const Loss loss = type == lw_f64 ? Loss::kDouble : (kWiderThanF32.has(type) ? Loss::kIfLarge : Loss::kNone);
    Facts facts = {loss, static_cast<uint8_t>(tensor), kIntegers.has(type)};
    if (!kQuantizeds.has(type)) facts.largest = larger(-info(type).lowest, info(type).highest);
    return facts;
  }

  // The operand whose loss could make a node's test come out wrong, if there is one.
  const Facts* misleading_operand(const lw_node& node) const {
    const Facts &a = facts_[node.a], &b = facts_[node.b];
    const auto misleads = [](const Facts& x, double largest_of_other) {
      return x.loss > Loss::kIfLarge || (x.loss == Loss::kIfLarge && largest_of_other >= kWholeLimit);
    };
    if (node.kind == lw_node_select) return misleads(a, 0) ? &a : nullptr;
    if (is_of_class(node, BinaryClass::kLogical)) return misleads(a, 0) ? &a : (misleads(b, 0) ? &b : nullptr);
    if (!is_of_class(node, BinaryClass::kComparison)) return nullptr;
    if (wide_comparison_type(graph_, node) != lw_datatype_undefined) return nullptr;
    return misleads(a, b.largest) ? &a : (misleads(b, a.largest) ? &b : nullptr);
  }

  // An output that is a narrow float or a quantized code asks for no more than F32 arithmetic gives.
  lw_status check_output(size_t k) const {
    const Facts& value = facts_[graph_.stored[k]];
    const lw_datatype type = graph_.formats[k].datatype;
    const bool is_wide = kWiderThanF32.has(type), is_whole = kIntegers.has(type) || type == lw_bool;
    if (is_wide ? value.loss != Loss::kNone : is_whole && value.loss > Loss::kIfLarge) {
      return refuse_loss(value, "outputs", k);
    }
    if (!is_wide || !is_whole || !value.is_whole || value.largest <= kWholeLimit) return kOk;
    return refuse(
        "outputs[%zu] is %s: its integers may pass 2^24, where a graph's F32 arithmetic rounds them. Use separate "
        "operators, or accept that with a lw_node_round_to on graph.nodes[%d]",
        k, info(type).name, graph_.stored[k]);
  }

  lw_status refuse_loss(const Facts& value, const char* array, size_t index) const {
    return refuse(
        "%s is %s: a graph rounds it to F32, which can change %s[%zu]. Use separate operators, or accept that with a "
        "lw_node_round_to on the input",
        graph_.name_of(value.source), info(graph_.formats[value.source].datatype).name, array, index);
  }

  const FusedGraph& graph_;
  const double row_length_;
  Facts facts_[LW_MAX_GRAPH_NODES];
};

}  // namespace

lw_datatype wide_comparison_type(const FusedGraph& graph, const lw_node& node) {
  if (!is_of_class(node, BinaryClass::kComparison)) return lw_datatype_undefined;
  const auto type_of = [&](const lw_node& operand) {
    if (operand.kind == lw_node_input) return graph.formats[graph.tensor_of_input(operand)].datatype;
    if (operand.kind != lw_node_constant) return lw_datatype_undefined;
    // Any other constant, such as 0.1, may be only the F32 nearest to the number that the caller means.
    const Facts constant = facts_of_constant(operand.params.constant);
    return constant.is_whole && constant.largest < kWholeLimit ? lw_f32 : lw_datatype_undefined;
  };
  const lw_datatype a = type_of(graph.nodes[node.a]), b = type_of(graph.nodes[node.b]);
  const auto one_holds_the_other = [&](lw_datatype type, TypeSet held) {
    return (a == type || b == type) && held.has(a) && held.has(b);
  };
  if (one_holds_the_other(lw_f64, TypeSet(lw_f64, lw_f32, lw_s32))) return lw_f64;
  if (one_holds_the_other(lw_s64, TypeSet(lw_s64, lw_s32))) return lw_s64;
  return a == lw_s32 && b == lw_s32 ? lw_s32 : lw_datatype_undefined;
}

lw_status check_narrowing(const FusedGraph& graph, size_t row_length) {
  for (size_t k = 0; k < graph.tensor_count(); ++k) {
    if (kWiderThanF32.has(graph.formats[k].datatype)) return Tracer(graph, row_length).run();
  }
  return kOk;
}

}  // namespace lanewise
