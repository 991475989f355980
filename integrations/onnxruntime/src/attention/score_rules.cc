#include <cmath>
#include <numeric>
#include <utility>

#include "attention/rules.h"
#include "matching/attention_core.h"
#include "matching/folding.h"

namespace lanewise_ep {
namespace {

// ---- The two products ----

Shape leading_axes(const Shape& matrices) {
  require(matrices.size() >= 2, "a product of attention has a vector for a matrix");
  return Shape(matrices.begin(), matrices.end() - 2);
}

Shape stack_of(Shape leading, int64_t rows, int64_t columns) {
  leading.insert(leading.end(), {rows, columns});
  return leading;
}

Shape with_matrices_of(Shape leading, const Strided& x) {
  return stack_of(std::move(leading), size_from_last(x.shape, 1), size_from_last(x.shape, 0));
}

Strided swap_last_axes(Agenda& agenda, const Strided& x) {
  Shape permutation(leading_axes(x.shape).size() + 2);
  std::iota(permutation.begin(), permutation.end(), 0);
  std::iter_swap(permutation.rbegin(), permutation.rbegin() + 1);
  return agenda.transposed(x, permutation);
}

Term scores_of_shape(Shape shape) {
  Term term = Strided{0, lw_f32, 0, std::move(shape), {}};
  term.is_scores = true;
  return term;
}

// How many neighbouring matrices of x lie at even distances, not counting repeats of one, which Lanewise takes as heads
// that share their keys.
int64_t evenly_spaced_matrices(const Strided& x, bool may_repeat) {
  const std::optional<Digits> outer = outer_digits(x, size_from_last(x.shape, 1) * size_from_last(x.shape, 0));
  if (!outer || outer->empty()) return 0;
  const bool repeats = may_repeat && outer->size() > 1 && outer->back().stride == 0;
  return outer->back().size * (repeats ? (*outer)[outer->size() - 2].size : 1);
}

// The leading axes become Lanewise's batch and heads. Some exporters have merged those two, so the cut between them
// is made where the tensors' digits suggest. Any cut gives the right result, if need be by way of copies.
Term second_product(Evaluator& e) {
  Scores& scores = e.scores;
  require(e.term(0).is_scores && scores.is_softmax, "the second product does not read a softmax");
  const Shape& shape = e.shape(0);
  Strided value = e.tensor(1);
  require(broadcast(leading_axes(shape), leading_axes(value.shape)) == leading_axes(shape) &&
              size_from_last(value.shape, 1) == shape.back(),
          "the values do not suit the scores");
  require(element_count(shape) > 0 && value.count() > 0 && scores.key.count() > 0, "attention has an empty tensor");
  value = e.agenda.expanded(value, with_matrices_of(leading_axes(shape), value));

  int64_t heads = size_from_last(shape, 2);
  for (const Strided* cache : {&scores.key, &value}) heads = std::gcd(heads, evenly_spaced_matrices(*cache, true));
  heads = std::gcd(heads, evenly_spaced_matrices(scores.query, false));
  if (scores.mask) heads = std::gcd(heads, evenly_spaced_matrices(*scores.mask, false));
  const Shape leading = {static_cast<int64_t>(element_count(leading_axes(shape))) / heads, heads};
  const auto in_heads = [&](const Strided& x) { return reshaped(x, with_matrices_of(leading, x)); };

  if (!(scores.scale > 0x1p-100 && scores.scale < 0x1p100)) {
    const Strided scale = e.agenda.scalar(std::exchange(scores.scale, 1));
    scores.query = e.agenda.computed({binary_node(lw_binary_multiply, 0, 1)}, {scores.query, scale});
  }
  require(scores.softcap == 0 || std::isnormal(static_cast<float>(scores.softcap)), "a softcap is out of range");
  Strided output =
      e.agenda.allocate(e.output_type(), stack_of(leading_axes(shape), shape.end()[-2], value.shape.back()));

  Attending attending(in_heads(scores.query), in_heads(scores.key), in_heads(value), in_heads(output));
  if (scores.mask) attending.mask = in_heads(*scores.mask);
  attending.scoring.params = {static_cast<float>(scores.scale), static_cast<float>(scores.softcap), 0};
  attending.scoring.flags = scores.zeroes_masked_rows ? LW_FLAG_ZERO_MASKED_ROWS : 0;
  e.agenda.attend(std::move(attending));
  if (!scores.zeroed_rows) return output;
  const Strided rows = reshaped(*scores.zeroed_rows, with_matrices_of(leading_axes(shape), *scores.zeroed_rows));
  return e.agenda.computed({select_node(0, 1, 2)}, {rows, e.agenda.scalar(0), output});
}

// ---- Before the softmax ----

// Which input is the scores.
size_t scores_input(const Evaluator& e) {
  require(!e.scores.is_softmax, "there is arithmetic after the softmax");
  size_t index = 0;
  while (!e.term(index).is_scores) index++;
  return index;
}

Term scale(Evaluator& e) {
  const size_t index = scores_input(e);
  const std::optional<double> factor = factor_on(e, index);
  require(factor.has_value(), "the scores are multiplied by more than a moderate number");
  e.scores.scale *= *factor;
  e.scores.softcap *= std::abs(*factor);
  if (std::optional<Strided>& mask = e.scores.mask) {
    mask = e.agenda.computed({binary_node(lw_binary_multiply, 0, 1)}, {*mask, e.agenda.scalar(*factor)});
  }
  return e.term(index);
}

Term cap(Evaluator& e) {
  require(e.scores.softcap == 0 && !e.scores.mask, "a softcap comes after a mask or another softcap");
  e.scores.softcap = 1;
  return e.term(scores_input(e));
}

template <lw_binary_kind kKind>
Term add_mask(Evaluator& e) {
  const size_t index = scores_input(e);
  require(kKind == lw_binary_add || index == 0, "the scores are subtracted");
  Strided added = e.agenda.expanded(e.tensor(1 - index), e.shape(index));
  std::optional<Strided>& mask = e.scores.mask;
  if (mask || kKind != lw_binary_add) {
    added = e.agenda.computed({binary_node(kKind, 0, 1)}, {mask ? *mask : e.agenda.scalar(0), added});
  }
  mask = std::move(added);
  return e.term(index);
}

// A number that is low enough swallows any score that it is added to, so to add it is to replace the score.
Term fill(Evaluator& e) {
  const size_t index = scores_input(e);
  const std::optional<double> filling = e.scalar(3 - index, e.shape(index).size());
  require(filling && *filling <= kHighestFilling, "scores are replaced by a number that is not low enough");
  const Strided condition = e.agenda.expanded(e.tensor(0), e.shape(index));
  const Strided kept = e.scores.mask ? *e.scores.mask : e.agenda.scalar(0);
  e.scores.mask = e.agenda.computed({index == 1 ? select_node(0, 1, 2) : select_node(0, 2, 1)},
                                    {condition, kept, e.agenda.scalar(*filling)});
  return e.term(index);
}

// ---- The softmax, and what may stand on either side of it ----

Term softmax(Evaluator& e) {
  const size_t rank = e.shape(scores_input(e)).size();
  require(axis_in(e.node().integer("axis", e.node().opset < 13 ? 1 : -1), rank) == rank - 1,
          "the softmax is not over the keys");
  e.scores.is_softmax = true;
  return e.term(0);
}

Term guard(Evaluator& e) {
  require(e.scores.is_softmax && PatternBounds(e.node()).admit(e.shape(0)), "a guard does not suit its softmax");
  e.scores.zeroes_masked_rows = true;
  return e.term(0);
}

// ONNX's own expansion of Attention guards its softmax so.
Term zero_rows(Evaluator& e) {
  require(e.term(2).is_scores && e.scalar(1, e.shape(2).size()) == 0 && !e.scores.zeroed_rows,
          "a softmax is replaced by something else than zeros");
  Shape rows = e.shape(2);
  rows.back() = 1;
  e.scores.zeroed_rows = e.agenda.expanded(e.tensor(0), rows);
  return e.term(2);
}

Term where(Evaluator& e) { return e.scores.is_softmax ? zero_rows(e) : fill(e); }

Term unchanged(Evaluator& e) { return e.term(0); }

Term reshape(Evaluator& e) {
  Shape shape = shape_after_reshape(e);
  require(shape.size() >= 2 && std::equal(shape.end() - 2, shape.end(), e.shape(0).end() - 2),
          "a Reshape of the scores mixes queries and keys");
  if (e.scores.mask) e.scores.mask->shape = shape;
  return scores_of_shape(std::move(shape));
}

}  // namespace

// FusedMatMul, which the runtime makes of a MatMul and its neighbours, has the attributes.
Term first_product(Evaluator& e) {
  const Term &left = e.term(0), &right = e.term(1);
  const Strided query = e.node().number("transA", 0) ? swap_last_axes(e.agenda, left.tensor) : left.tensor;
  const Strided key = e.node().number("transB", 0) ? right.tensor : swap_last_axes(e.agenda, right.tensor);
  const Shape leading = broadcast(leading_axes(query.shape), leading_axes(key.shape));
  require(query.shape.back() == key.shape.back(), "queries and keys differ in size");
  e.scores.query = e.agenda.expanded(query, with_matrices_of(leading, query));
  e.scores.key = e.agenda.expanded(key, with_matrices_of(leading, key));
  e.scores.scale = left.factor * right.factor * e.node().number("alpha", 1);
  return scores_of_shape(stack_of(leading, query.shape.end()[-2], key.shape.end()[-2]));
}

const TermRules& score_rules() {
  static const TermRules rules = {
      {"Add", add_mask<lw_binary_add>},
      {"Cast", unchanged},
      {"CastLike", unchanged},
      {"Div", scale},
      {"Identity", unchanged},
      {"MatMul", second_product},
      {"Mul", scale},
      {"Reshape", reshape},
      {"Shape", shape_of},
      {"Softmax", softmax},
      {"Sub", add_mask<lw_binary_subtract>},
      {"Tanh", cap},
      {"Where", where},
      {"lanewise.GuardedSoftmax", guard},
  };
  return rules;
}

}  // namespace lanewise_ep
