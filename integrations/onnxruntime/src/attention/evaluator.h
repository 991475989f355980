// Goes through the nodes of an attention group at the start of each run, when the shapes are known, and writes the
// run's Agenda. Sizes are computed on the spot. A tensor is mostly a new reading of an earlier one, and the scores are
// only described, so that all the nodes between the two products leave a single action.
#pragma once

#include <optional>
#include <vector>

#include "attention/agenda.h"
#include "matching/graph.h"

namespace lanewise_ep {

// What is known of an ONNX value.
struct Term {
  Term(Strided elements, double multiplier = 1) : tensor(std::move(elements)), factor(multiplier) {}

  Strided tensor;          // Its type may be another float than the value's.
  double factor;           // The value is the tensor times this.
  bool is_scores = false;  // Then the value is the evaluator's Scores, and of the tensor only the shape counts.
};

// softcap * tanh(scale * query . key / softcap) + mask, and perhaps its softmax. The tensors have the scores' leading
// axes, or others with as many elements. A group has one chain of nodes from the first product to the second, each of
// which updates this.
struct Scores {
  Strided query, key;
  double scale = 1, softcap = 0;
  std::optional<Strided> mask;         // In the shape of the scores.
  std::optional<Strided> zeroed_rows;  // Of the softmax, by a condition for each row.
  bool is_softmax = false, zeroes_masked_rows = false;
};

// A rule returns its node's first output. If anything is in doubt, it throws std::invalid_argument.
class Evaluator;
using TermRule = Term (*)(Evaluator&);

class Evaluator {
 public:
  // The values are those that the inputs stand for.
  Evaluator(const Graph& group, const std::vector<ValueId>& values, const std::vector<Input>& inputs);

  // The first rule is for a node that reads no scores, and the second for one that does. Either may be null.
  void evaluate(const OnnxNode& node, TermRule on_tensors, TermRule on_scores);

  // The value's elements, with the factor applied.
  Strided tensor_of(ValueId value);

  // ---- For the rules ----

  const OnnxNode& node() const { return *node_; }
  bool has_input(size_t index) const { return node_->input(index) != kNone; }
  bool has_output(size_t index) const { return node_->output(index) != kNone; }
  lw_datatype input_type(size_t index) const { return group_.values[node_->input(index)].type; }
  lw_datatype output_type() const { return group_.values[node_->output(0)].type; }

  const Term& term(size_t index) const { return term_of(node_->input(index)); }
  const Shape& shape(size_t index) const { return term(index).tensor.shape; }
  Strided tensor(size_t index) { return tensor_of(node_->input(index)); }

  // A list that is an input of rank 1, or was an attribute in earlier opsets. Empty if it is neither.
  Shape list(size_t index, const char* attribute) const;

  // The input, if it is one number that is known already, and has at most this rank.
  std::optional<double> scalar(size_t index, size_t max_rank) const;

  void define_output(size_t index, Term term);

  Agenda agenda;
  Scores scores;

 private:
  const Term& term_of(ValueId value) const;

  const Graph& group_;
  const OnnxNode* node_ = nullptr;
  std::vector<std::optional<Term>> terms_;
};

// An axis that may count from the end.
size_t axis_in(int64_t axis, size_t rank);

}  // namespace lanewise_ep
