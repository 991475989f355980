// Runs an attention group. It keeps nothing from one run to the next, since a decoder's shapes are new in each.
#pragma once

#include <vector>

#include "attention/evaluator.h"
#include "running/runner.h"

namespace lanewise_ep {

class AttentionRunner : public Runner {
 public:
  // The group's patterns must have been folded. The values are those of a run's inputs and outputs, in their order.
  AttentionRunner(Graph group, std::vector<ValueId> inputs, std::vector<ValueId> outputs);

  void run(const std::vector<Input>& inputs, Host& host) override;

 private:
  struct RulesOfNode {
    OnnxNodeId node;
    TermRule on_tensors, on_scores;
  };

  const Graph group_;
  const std::vector<ValueId> inputs_, outputs_;
  std::vector<lw_datatype> output_types_;
  std::vector<RulesOfNode> rules_;
};

}  // namespace lanewise_ep
