#include <algorithm>
#include <numeric>
#include <utility>

#include "attention/rules.h"

namespace lanewise_ep {
namespace {

// The first input, rearranged.
Term as(const Evaluator& e, Strided tensor) { return {std::move(tensor), e.term(0).factor}; }
Term with_shape(const Evaluator& e, Shape shape) { return as(e, reshaped(e.term(0).tensor, std::move(shape))); }

// Which of so many axes the list names. It may name none twice.
std::vector<bool> named_axes(const Shape& axes, size_t rank) {
  std::vector<bool> is_named(rank);
  for (const int64_t axis : axes) {
    require(!is_named[axis_in(axis, rank)], "an axis is named twice");
    is_named[axis_in(axis, rank)] = true;
  }
  return is_named;
}

Term identity(Evaluator& e) { return e.term(0); }
Term reshape(Evaluator& e) { return with_shape(e, shape_after_reshape(e)); }

Term squeeze(Evaluator& e) {
  const Shape &from = e.shape(0), axes = e.list(1, "axes");
  require(!axes.empty() || !e.has_input(1), "Squeeze has an empty list of axes");
  const std::vector<bool> is_named = named_axes(axes, from.size());
  Shape shape;
  for (size_t axis = 0; axis < from.size(); axis++) {
    require(!is_named[axis] || from[axis] == 1, "Squeeze names an axis whose size is not 1");
    if (axes.empty() ? from[axis] != 1 : !is_named[axis]) shape.push_back(from[axis]);
  }
  return with_shape(e, std::move(shape));
}

Term unsqueeze(Evaluator& e) {
  const Shape axes = e.has_input(1) && e.shape(1).empty() ? e.agenda.elements<int64_t>(e.tensor(1)) : e.list(1, "axes");
  Shape shape;
  auto size = e.shape(0).begin();
  for (const bool is_new : named_axes(axes, e.shape(0).size() + axes.size())) shape.push_back(is_new ? 1 : *size++);
  return with_shape(e, std::move(shape));
}

Term transpose(Evaluator& e) {
  const size_t rank = e.shape(0).size();
  Shape in_order(rank), permutation = e.list(1, "perm");
  std::iota(in_order.begin(), in_order.end(), 0);
  if (permutation.empty()) permutation.assign(in_order.rbegin(), in_order.rend());
  require(std::is_permutation(permutation.begin(), permutation.end(), in_order.begin(), in_order.end()),
          "Transpose does not name each axis once");
  return as(e, e.agenda.transposed(e.term(0).tensor, permutation));
}

Term expand(Evaluator& e) {
  const Shape sizes = e.list(1, "shape");
  require(std::all_of(sizes.begin(), sizes.end(), [](int64_t size) { return size >= 0; }), "a size is negative");
  return as(e, e.agenda.expanded(e.term(0).tensor, broadcast(e.shape(0), sizes)));
}

// An end of a range, which counts from the end of the axis if it is negative.
int64_t clamped(int64_t index, int64_t size, int64_t low, int64_t high) {
  return std::max(low, std::min(index < 0 ? index + size : index, high));
}

Term slice(Evaluator& e) {
  const Shape starts = e.list(1, "starts"), ends = e.list(2, "ends");
  Shape axes = e.list(3, "axes"), steps = e.list(4, "steps");
  if (axes.empty() && !e.has_input(3)) {
    axes.resize(starts.size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (!e.has_input(4)) steps.assign(starts.size(), 1);
  require(
      !starts.empty() && ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "the lists of Slice differ in length");
  Strided x = e.term(0).tensor;
  named_axes(axes, x.rank());
  for (size_t i = 0; i < axes.size(); i++) {
    const size_t axis = axis_in(axes[i], x.rank());
    const int64_t size = x.shape[axis], step = steps[i];
    // The runtime reads the largest end as "to the far end", also when it steps backwards.
    require(step != 0 && step > -INT32_MAX && step < INT32_MAX && (step > 0 || ends[i] < INT32_MAX),
            "Slice has an unusual step");
    const int64_t start = clamped(starts[i], size, 0, step > 0 ? size : size - 1);
    const int64_t length =
        step > 0 ? clamped(ends[i], size, 0, size) - start : start - clamped(ends[i], size, -1, size);
    const int64_t count = length > 0 && size > 0 ? (length - 1) / std::abs(step) + 1 : 0;
    x = e.agenda.sliced(x, axis, start, count, step);
  }
  return as(e, std::move(x));
}

Term split(Evaluator& e) {
  const Strided x = e.term(0).tensor;
  const size_t axis = axis_in(e.node().integer("axis", 0), x.rank());
  const auto count = static_cast<int64_t>(e.node().outputs.size());
  Shape sizes = e.list(1, "split");
  require(e.node().integer("num_outputs", count) == count, "Split has not as many outputs as it says");
  if (sizes.empty()) sizes.assign(count, x.shape[axis] / count);
  if (e.node().numbers.count("num_outputs")) {  // Then the last piece may be shorter.
    sizes.assign(count, (x.shape[axis] + count - 1) / count);
    sizes.back() = x.shape[axis] - (count - 1) * sizes[0];
    require(!e.has_input(1) && sizes.back() > 0, "Split has too many outputs");
  }
  require(sizes.size() == e.node().outputs.size(), "Split has not a size for each output");
  int64_t start = 0;
  for (size_t i = 0; i < sizes.size(); start += sizes[i++]) {
    require(sizes[i] >= 0 && sizes[i] <= x.shape[axis] - start, "the sizes of Split do not add up");
    if (i > 0) e.define_output(i, as(e, e.agenda.sliced(x, axis, start, sizes[i])));
  }
  require(start == x.shape[axis], "the sizes of Split do not add up");
  return as(e, e.agenda.sliced(x, axis, 0, sizes[0]));
}

Term gather(Evaluator& e) {
  const Strided &x = e.term(0).tensor, &indices = e.term(1).tensor;
  const size_t axis = axis_in(e.node().integer("axis", 0), x.rank());
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  return as(e, reshaped(gathered(e.agenda, x, axis, e.agenda.elements<int64_t>(indices)), std::move(shape)));
}

Term concat(Evaluator& e) {
  std::vector<Strided> pieces;
  pieces.reserve(e.node().inputs.size());
  for (size_t i = 0; i < e.node().inputs.size(); i++) pieces.push_back(e.tensor(i));
  // The CPU provider rounds F16 pieces too, whatever it computed them in.
  return concatenated(e.agenda, pieces, axis_in(e.node().integer("axis", 0), pieces[0].rank()), e.output_type());
}

bool is_list_of_sizes(const Strided& x) { return x.rank() == 1 && (x.type == lw_s64 || x.type == lw_s32); }

}  // namespace

Term shape_of(Evaluator& e) {
  const Shape& shape = e.shape(0);
  const auto rank = static_cast<int64_t>(shape.size());
  const int64_t start = clamped(e.node().integer("start", 0), rank, 0, rank);
  const int64_t end = clamped(e.node().integer("end", rank), rank, start, rank);
  return e.agenda.literal(lw_s64, {end - start}, Shape(shape.begin() + start, shape.begin() + end));
}

Shape shape_after_reshape(const Evaluator& e) {
  const Shape& from = e.shape(0);
  Shape shape = e.list(1, "shape");
  int64_t* inferred = nullptr;
  for (size_t axis = 0; axis < shape.size(); axis++) {
    if (shape[axis] == 0 && !e.node().number("allowzero", 0)) shape[axis] = from[axis_in(int64_t(axis), from.size())];
    if (shape[axis] >= 0) continue;
    require(shape[axis] == -1 && !inferred, "Reshape has a negative size");
    inferred = &shape[axis];
    *inferred = 1;
  }
  if (inferred) {
    require(element_count(shape) > 0, "Reshape cannot infer a size");
    *inferred = static_cast<int64_t>(element_count(from) / element_count(shape));
  }
  require(element_count(shape) == element_count(from), "Reshape changes the number of elements");
  return shape;
}

Strided concatenated(Agenda& agenda, const std::vector<Strided>& pieces, size_t axis, lw_datatype type) {
  Shape shape = pieces[0].shape;
  int64_t length = 0;
  for (const Strided& piece : pieces) {
    require(piece.rank() == shape.size(), "the pieces of a concatenation differ in rank");
    length += shape[axis] = piece.shape[axis];
    require(piece.shape == shape, "the pieces of a concatenation differ in shape");
  }
  shape[axis] = length;

  if (is_list_of_sizes(pieces[0])) {
    Shape sizes;
    for (const Strided& piece : pieces) {
      for (const int64_t size : agenda.elements<int64_t>(piece)) sizes.push_back(size);
    }
    return agenda.literal(type, std::move(shape), sizes);
  }
  Strided whole = agenda.allocate(type, std::move(shape));
  int64_t start = 0;
  for (const Strided& piece : pieces) {
    agenda.copy(piece, agenda.sliced(whole, axis, start, piece.shape[axis]));
    start += piece.shape[axis];
  }
  return whole;
}

// Each run of indices that count up is a slice.
Strided gathered(Agenda& agenda, const Strided& x, size_t axis, Shape indices) {
  require(!indices.empty(), "there are no indices");
  for (int64_t& index : indices) index = static_cast<int64_t>(axis_in(index, x.shape[axis]));
  std::vector<Strided> runs;
  for (size_t first = 0, end = 1; first < indices.size(); first = end++) {
    while (end < indices.size() && indices[end] == indices[end - 1] + 1) end++;
    runs.push_back(agenda.sliced(x, axis, indices[first], static_cast<int64_t>(end - first)));
  }
  return runs.size() == 1 ? std::move(runs[0]) : concatenated(agenda, runs, axis, x.type);
}

Strided split_heads(Agenda& agenda, const Strided& x, int64_t heads) {
  require(x.rank() == 3 && heads > 0 && x.shape[2] % heads == 0, "a tensor does not divide into heads");
  return agenda.transposed(reshaped(x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads}), {0, 2, 1, 3});
}

const TermRules& layout_rules() {
  static const TermRules rules = {
      {"Concat", concat},   {"Expand", expand},       {"Gather", gather},       {"Identity", identity},
      {"Reshape", reshape}, {"Shape", shape_of},      {"Slice", slice},         {"Split", split},
      {"Squeeze", squeeze}, {"Transpose", transpose}, {"Unsqueeze", unsqueeze},
  };
  return rules;
}

}  // namespace lanewise_ep
