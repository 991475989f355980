#include "matching/operand_shapes.h"

#include <algorithm>

#include "matching/folding.h"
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
  b.require_shape(b.input(0), "a pattern's input has not the shape that it was matched for",
                  [bounds = PatternBounds(node)](const Shape& x) { return bounds.admit(x); });
}

}  // namespace lanewise_ep
