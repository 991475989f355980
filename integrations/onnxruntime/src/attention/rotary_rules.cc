#include <algorithm>
#include <numeric>
#include <utility>

#include "attention/rules.h"
#include "matching/folding.h"

namespace lanewise_ep {
namespace {

constexpr lw_binary_kind kTimes = lw_binary_multiply;

// From (a, b, cos, sin) to (a cos - b sin, b cos + a sin), which Lanewise runs as one loop. With four tables, the
// second result takes the last two.
Expression rotation(uint32_t table_count) {
  enum : uint32_t { kA, kB, kCos, kSin };
  const uint32_t products = kCos + table_count;
  return {binary_node(kTimes, kA, kCos),
          binary_node(kTimes, kB, kSin),
          binary_node(kTimes, kB, products - 2),
          binary_node(kTimes, kA, products - 1),
          binary_node(lw_binary_subtract, products, products + 1),
          binary_node(lw_binary_add, products + 2, products + 3)};
}

// x * cos + concat(-x[split:], x[:split]) * sin
Term spelt_out(Evaluator& e) {
  const Strided x = e.tensor(0);
  require(x.rank() > 0 && PatternBounds(e.node()).admit(x.shape), "a rotary embedding has not its declared shape");
  const Shape shape = broadcast(x.shape, broadcast(e.shape(1), e.shape(2)));
  const int64_t width = x.shape.back(), split = std::min(e.node().integer("split", (width + 1) / 2), width);
  require(shape.back() == width, "a rotary embedding is narrower than its tables");

  const Strided whole = e.agenda.expanded(x, shape);
  const Strided cos = e.agenda.expanded(e.tensor(1), shape), sin = e.agenda.expanded(e.tensor(2), shape);
  Strided result = e.agenda.allocate(lw_f32, shape);
  const auto from = [&](const Strided& of, int64_t first, int64_t count) {
    return e.agenda.sliced(of, shape.size() - 1, first, count);
  };
  if (2 * split == width) {
    const auto low = [&](const Strided& of) { return from(of, 0, split); };
    const auto high = [&](const Strided& of) { return from(of, split, split); };
    std::vector<Strided> inputs = {low(whole), high(whole), low(cos), low(sin), high(cos), high(sin)};
    e.agenda.compute(rotation(/*table_count=*/4), std::move(inputs), {low(result), high(result)});
    return result;
  }
  const auto turn_columns = [&](int64_t start, int64_t count, lw_binary_kind kind, int64_t partner) {
    e.agenda.compute(
        {binary_node(kTimes, 0, 1), binary_node(kTimes, 2, 3), binary_node(kind, 4, 5)},
        {from(whole, start, count), from(cos, start, count), from(whole, partner, count), from(sin, start, count)},
        {from(result, start, count)});
  };
  turn_columns(0, width - split, lw_binary_subtract, split);
  turn_columns(width - split, split, lw_binary_add, 0);
  return result;
}

// The tables are [batch or 1, tokens, pairs].
Strided rotated(Agenda& agenda, const Strided& x, Strided cos, Strided sin, bool is_interleaved) {
  const int64_t pairs = cos.shape[2], size = x.shape[3];
  require(pairs > 0 && 2 * pairs <= size && x.count() > 0, "a rotary table is wider than a head");
  for (Strided* table : {&cos, &sin}) table->shape.insert(table->shape.begin() + 1, 1);
  const auto member = [&](const Strided& of, int64_t index) {
    return is_interleaved ? agenda.sliced(of, 3, index, pairs, 2) : agenda.sliced(of, 3, index * pairs, pairs);
  };
  const auto rest = [&](const Strided& of) { return agenda.sliced(of, 3, 2 * pairs, size - 2 * pairs); };
  Strided result = agenda.allocate(lw_f32, x.shape);
  agenda.compute(rotation(/*table_count=*/2), {member(x, 0), member(x, 1), std::move(cos), std::move(sin)},
                 {member(result, 0), member(result, 1)});
  if (2 * pairs < size) agenda.copy(rest(x), rest(result));
  return result;
}

// ---- RotaryEmbedding, which ONNX and the runtime each define ----

// The input as [batch, heads, tokens, size], for tables of so many pairs.
Strided heads_of_input(Evaluator& e, int64_t heads, int64_t pairs) {
  Strided x = e.shape(0).size() == 4 ? e.tensor(0) : split_heads(e.agenda, e.tensor(0), heads);
  const int64_t turned = e.node().integer("rotary_embedding_dim", 0);
  require((heads == 0 || heads == x.shape[1]) && (turned ? turned : x.shape[3]) == 2 * pairs && x.shape[3] % 2 == 0,
          "a rotary embedding does not suit its attributes");
  return x;
}

Term in_shape_of_input(Evaluator& e, const Strided& heads) {
  return e.shape(0).size() == 4 ? heads : reshaped(e.agenda.transposed(heads, {0, 2, 1, 3}), e.shape(0));
}

// The inputs are x, cos, sin, and perhaps positions.
Term onnx_embedding(Evaluator& e) {
  const Strided cos = e.tensor(1), sin = e.tensor(2);
  require(cos.rank() == (e.has_input(3) ? 2 : 3), "a rotary table has the wrong rank");
  const Strided x = heads_of_input(e, e.node().integer("num_heads", 0), cos.shape.back());
  const Shape tokens = {x.shape[0], x.shape[2]};
  const bool is_interleaved = e.node().number("interleaved", 0);
  if (!e.has_input(3)) {
    require(sin.shape == cos.shape && std::equal(tokens.begin(), tokens.end(), cos.shape.begin()),
            "a rotary table has not a row for each token");
    return in_shape_of_input(e, rotated(e.agenda, x, cos, sin, is_interleaved));
  }
  require(e.shape(3) == tokens, "there is not a position for each token");
  const Shape positions = e.agenda.elements<int64_t>(e.tensor(3));
  return in_shape_of_input(e, rotated_at(e.agenda, x, cos, sin, positions, is_interleaved));
}

// The inputs are x, the positions or only the first of them, cos and sin.
Term runtime_embedding(Evaluator& e) {
  const Strided cos = e.tensor(2);
  require(cos.rank() == 2 && cos.count() > 0, "a rotary table has the wrong rank");
  const int64_t pairs = cos.shape[1];
  int64_t heads = e.node().integer("num_heads", 0);
  if (heads == 0 && e.shape(0).size() == 3) heads = e.shape(0)[2] / (2 * pairs);
  const Strided x = heads_of_input(e, heads, pairs);
  Shape positions = e.agenda.elements<int64_t>(e.tensor(1));
  if (e.shape(1) == Shape{1} || e.shape(1).empty()) {
    const int64_t first = std::min(positions[0], cos.shape[0]);
    positions.resize(x.shape[2]);
    std::iota(positions.begin(), positions.end(), first);
  } else {
    require(e.shape(1) == Shape{x.shape[0], x.shape[2]}, "there is not a position for each token");
  }
  return in_shape_of_input(e, rotated_at(e.agenda, x, cos, e.tensor(3), positions, e.node().number("interleaved", 0)));
}

}  // namespace

Strided rotated_at(Agenda& agenda, const Strided& x, const Strided& cos, const Strided& sin, const Shape& positions,
                   bool is_interleaved) {
  require(cos.rank() == 2 && sin.shape == cos.shape && x.count() > 0 && x.shape[2] <= cos.shape[0],
          "the rotary tables do not suit the tokens");
  require(*std::min_element(positions.begin(), positions.end()) >= 0, "a position is negative");
  const Shape shape = {static_cast<int64_t>(positions.size()) / x.shape[2], x.shape[2], cos.shape[1]};
  const auto rows = [&](const Strided& table) { return reshaped(gathered(agenda, table, 0, positions), shape); };
  return rotated(agenda, x, rows(cos), rows(sin), is_interleaved);
}

const TermRules& rotary_rules() {
  static const TermRules rules = {
      {"RotaryEmbedding", onnx_embedding},
      {"com.microsoft.RotaryEmbedding", runtime_embedding},
      {"lanewise.Rotary", spelt_out},
  };
  return rules;
}

}  // namespace lanewise_ep
