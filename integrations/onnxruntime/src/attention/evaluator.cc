#include "attention/evaluator.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lanewise_ep {

Evaluator::Evaluator(const Graph& group, const std::vector<ValueId>& values, const std::vector<Input>& inputs)
    : agenda(group.values.size()), group_(group), terms_(group.values.size()) {
  for (size_t i = 0; i < inputs.size(); i++) terms_[values[i]] = agenda.input(inputs[i], group.values[values[i]].type);
}

void Evaluator::evaluate(const OnnxNode& node, TermRule on_tensors, TermRule on_scores) {
  node_ = &node;
  const auto is_scores = [&](ValueId input) { return input != kNone && term_of(input).is_scores; };
  const TermRule rule = std::any_of(node.inputs.begin(), node.inputs.end(), is_scores) ? on_scores : on_tensors;
  require(rule, "the nodes are not attention");
  define_output(0, rule(*this));
}

const Term& Evaluator::term_of(ValueId value) const {
  require(value != kNone && terms_[value], "a node lacks an input");
  return *terms_[value];
}

Strided Evaluator::tensor_of(ValueId value) {
  const Term& term = term_of(value);
  require(!term.is_scores, "the scores are needed as a tensor");
  if (term.factor != 1) {
    terms_[value] = agenda.computed({binary_node(lw_binary_multiply, 0, 1)}, {term.tensor, agenda.scalar(term.factor)});
  }
  return terms_[value]->tensor;
}

Shape Evaluator::list(size_t index, const char* attribute) const {
  if (has_input(index)) {
    require(shape(index).size() == 1, "a list of sizes or axes is no vector");
    return agenda.elements<int64_t>(term(index).tensor);
  }
  const auto found = node_->numbers.find(attribute);
  if (found == node_->numbers.end()) return {};
  Shape integers(found->second.size());
  std::transform(found->second.begin(), found->second.end(), integers.begin(), to_integer);
  return integers;
}

std::optional<double> Evaluator::scalar(size_t index, size_t max_rank) const {
  const auto& [tensor, factor, is_scores] = term(index);
  if (is_scores || tensor.rank() > max_rank || tensor.count() != 1 || !agenda.is_known(tensor)) return std::nullopt;
  return agenda.elements<double>(tensor)[0] * factor;
}

void Evaluator::define_output(size_t index, Term term) {
  if (has_output(index)) terms_[node_->output(index)] = std::move(term);
}

size_t axis_in(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "a tensor lacks an axis");
  return axis < 0 ? axis + count : axis;
}

}  // namespace lanewise_ep
