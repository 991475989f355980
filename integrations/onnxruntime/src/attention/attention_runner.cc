#include "attention/attention_runner.h"

#include <utility>

#include "attention/rules.h"

namespace lanewise_ep {
namespace {

TermRule rule_among(const OnnxNode& node, std::initializer_list<const TermRules*> tables) {
  for (const TermRules* table : tables) {
    if (const auto found = table->find(node.op); found != table->end()) return found->second;
  }
  return nullptr;
}

}  // namespace

AttentionRunner::AttentionRunner(Graph group, std::vector<ValueId> inputs, std::vector<ValueId> outputs)
    : group_(std::move(group)), inputs_(std::move(inputs)), outputs_(std::move(outputs)) {
  for (const ValueId output : outputs_) output_types_.push_back(group_.values[output].type);
  for (const OnnxNodeId id : group_.live_nodes()) {
    const OnnxNode& node = group_.nodes[id];
    const TermRule on_tensors =
        rule_among(node, {&layout_rules(), &arithmetic_rules(), &rotary_rules(), &fused_rules()});
    rules_.push_back({id, node.is_product() ? first_product : on_tensors, rule_among(node, {&score_rules()})});
  }
}

void AttentionRunner::run(const std::vector<Input>& inputs, Host& host) {
  Evaluator evaluator(group_, inputs_, inputs);
  for (const auto& [node, on_tensors, on_scores] : rules_)
    evaluator.evaluate(group_.nodes[node], on_tensors, on_scores);
  std::vector<Strided> results;
  results.reserve(outputs_.size());
  for (const ValueId output : outputs_) results.push_back(evaluator.tensor_of(output));
  std::move(evaluator.agenda).run(results, output_types_, host);
}

}  // namespace lanewise_ep
