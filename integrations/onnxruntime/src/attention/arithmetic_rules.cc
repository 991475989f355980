#include <algorithm>
#include <cmath>
#include <utility>

#include "attention/rules.h"
#include "matching/attention_core.h"

namespace lanewise_ep {
namespace {

bool is_float(lw_datatype type) { return type == lw_f32 || type == lw_f16; }
bool is_integer(lw_datatype type) { return type == lw_s64 || type == lw_s32; }

// ---- Sizes, and the factors that come of them, are needed before anything runs. So they are computed here. ----

bool reads_only_sizes(const Evaluator& e) {
  for (size_t i = 0; i < e.node().inputs.size(); i++) {
    if (e.shape(i).size() > 1 || !e.agenda.is_known(e.term(i).tensor)) return false;
  }
  return true;
}

// A double holds every size exactly, and its result rounds to the one that F32 arithmetic gives.
template <typename Function>
Term of_sizes(Evaluator& e, Function function) {
  const size_t arity = e.node().inputs.size();
  Shape shape;
  for (size_t i = 0; i < arity; i++) shape = broadcast(shape, e.shape(i));
  std::vector<double> arguments[3], results(element_count(shape));
  for (size_t i = 0; i < arity; i++) arguments[i] = e.agenda.elements<double>(e.agenda.expanded(e.tensor(i), shape));

  const lw_datatype type = e.output_type();
  for (size_t index = 0; index < results.size(); index++) {
    double x[3] = {};
    for (size_t i = 0; i < arity; i++) {
      x[i] = arguments[i][index];
      require(!is_integer(e.input_type(i)) || std::abs(x[i]) < 0x1p40, "an integer is too large for a size");
    }
    results[index] = is_integer(type) ? std::trunc(function(x)) : function(x);
    require(!is_integer(type) || std::abs(results[index]) < (type == lw_s32 ? 0x1p31 : 0x1p40),
            "an integer is too large for a size");
  }
  return e.agenda.literal(type == lw_f16 ? lw_f32 : type, std::move(shape), results);
}

// ---- Any other tensors ----

template <typename Function>
Term elementwise(Evaluator& e, lw_node node, Function function) {
  if (reads_only_sizes(e)) return of_sizes(e, function);
  std::vector<Strided> inputs;
  for (size_t i = 0; i < e.node().inputs.size(); i++) {
    require(is_float(e.input_type(i)) || e.input_type(i) == lw_bool, "a tensor of integers is no list of sizes");
    inputs.push_back(e.tensor(i));
  }
  return e.agenda.computed({node}, std::move(inputs), e.output_type() == lw_bool ? lw_bool : lw_f32);
}

template <typename Function>
Term binary(Evaluator& e, lw_binary_kind kind, Function function) {
  for (size_t i = 0; i < 2 && !reads_only_sizes(e) && is_float(e.output_type()); i++) {
    if (const std::optional<double> factor = factor_on(e, i)) return {e.term(i).tensor, e.term(i).factor * *factor};
  }
  return elementwise(e, binary_node(kind, 0, 1), [&](const double* x) { return function(x[0], x[1]); });
}

Term add(Evaluator& e) { return binary(e, lw_binary_add, std::plus<>()); }
Term subtract(Evaluator& e) { return binary(e, lw_binary_subtract, std::minus<>()); }
Term multiply(Evaluator& e) { return binary(e, lw_binary_multiply, std::multiplies<>()); }
Term divide(Evaluator& e) { return binary(e, lw_binary_divide, std::divides<>()); }
Term equal(Evaluator& e) { return binary(e, lw_binary_equal, std::equal_to<>()); }

Term power(Evaluator& e) {
  require(!is_integer(e.output_type()), "a power is an integer");
  return binary(e, lw_binary_pow, [](double base, double exponent) { return std::pow(base, exponent); });
}

Term square_root(Evaluator& e) {
  return elementwise(e, make_node(lw_node_unary, lw_unary_sqrt), [](const double* x) { return std::sqrt(x[0]); });
}

Term logical_not(Evaluator& e) {
  const Strided zero = e.agenda.scalar(0);
  return e.agenda.computed({binary_node(lw_binary_equal, 0, 1)}, {e.tensor(0), zero}, lw_bool);
}

Term where(Evaluator& e) {
  return elementwise(e, select_node(0, 1, 2), [](const double* x) { return x[0] != 0 ? x[1] : x[2]; });
}

Term widened(Evaluator& e) { return e.term(0); }

Term cast(Evaluator& e) {
  const lw_datatype to = e.output_type();
  if (to == e.input_type(0) || (to == lw_f32 && e.input_type(0) == lw_f16)) return e.term(0);
  if (reads_only_sizes(e)) return of_sizes(e, [](const double* x) { return x[0]; });
  require(is_float(to) || to == lw_bool, "a tensor is cast to integers");
  return e.agenda.copy_of(e.tensor(0), to);
}

}  // namespace

std::optional<double> factor_on(const Evaluator& e, size_t index) {
  if (e.node().op != "Mul" && (e.node().op != "Div" || index != 0)) return std::nullopt;
  const std::optional<double> other = e.scalar(1 - index, e.shape(index).size());
  if (!other) return std::nullopt;
  const double factor = e.node().op == "Mul" ? *other : 1 / *other;
  return is_moderate(factor) ? std::optional(factor) : std::nullopt;
}

const TermRules& arithmetic_rules() {
  static const TermRules rules = {
      {"Add", add},          {"Cast", cast},    {"CastLike", widened}, {"Div", divide},
      {"Equal", equal},      {"Mul", multiply}, {"Not", logical_not},  {"Pow", power},
      {"Sqrt", square_root}, {"Sub", subtract}, {"Where", where},
  };
  return rules;
}

}  // namespace lanewise_ep
