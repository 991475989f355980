#include "matching/operand_shapes.h"

#include <algorithm>

#include "running/shapes.h"

namespace lanewise_ep {
namespace {

bool broadcasts_to(const Shape& from, const Shape& to) {
  const auto fits = [](int64_t size, int64_t target) { return size == target || size == 1; };
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(), fits);
}

}  // namespace

void require_same_shape(Builder& b, FormulaId x, FormulaId other) {
  b.require_shapes(x, other, "this opset does not broadcast", std::equal_to<>());
}

void require_one_per_column(Builder& b, FormulaId x, FormulaId vector) {
  b.require_shapes(x, vector, "a vector has not one value for each column",
                   [](const Shape& tensor, const Shape& values) {
                     return !tensor.empty() && tensor.back() > 0 && values == Shape{tensor.back()};
                   });
}

// A weight with as many elements as a row has may be read as one row, even where broadcasting would lay it elsewhere.
void require_norm_weight(Builder& b, FormulaId x, FormulaId weight) {
  const int64_t axis = b.node().integer("axis", -1);
  b.require_shapes(x, weight, "a norm's weight does not suit its rows",
                   [axis](const Shape& tensor, const Shape& values) {
                     const Shape row(axis < 0 ? tensor.end() + axis : tensor.begin() + axis,
                                     tensor.end());  // The norm checked the axis.
                     return element_count(row) > 0 && broadcasts_to(values, tensor) &&
                            (element_count(values) != element_count(row) || same_extent(values, row));
                   });
}

void require_skip(Builder& b, FormulaId x, FormulaId skip) {
  b.require_shapes(x, skip, "a norm's skip does not suit its input", [](const Shape& tensor, const Shape& added) {
    return (tensor.size() == 2 || tensor.size() == 3) && added.size() >= 2 && broadcasts_to(added, tensor) &&
           std::equal(added.end() - 2, added.end(), tensor.end() - 2);
  });
}

void require_bounds_of_pattern(Builder& b) {
  const OnnxNode& node = b.node();
  if (node.sources.size() == 1) return;  // It is one of the model's own nodes.
  const int64_t min_rank = node.integer("min_rank", 0), max_rank = node.integer("max_rank", INT64_MAX);
  const int64_t min_width = node.integer("min_width", 0), max_width = node.integer("max_width", INT64_MAX);
  const bool needs_even_width = node.numbers.count("even_width");
  b.require_shape(b.input(0), "a pattern's input has not the shape that it was matched for", [=](const Shape& x) {
    const int64_t rank = static_cast<int64_t>(x.size()), width = size_from_last(x, 0);
    return rank >= min_rank && rank <= max_rank && width >= min_width && width <= max_width &&
           (!needs_even_width || width % 2 == 0);
  });
}

}  // namespace lanewise_ep
