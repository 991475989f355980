// The shape of each formula of a recipe, by ONNX's rules.
#pragma once

#include <vector>

#include "running/recipe.h"

namespace lanewise_ep {

// The axes from begin up to end, counted from the last axis, which is 0. Broadcasting adds axes at the front,
// so it does not change these numbers.
struct Row {
  size_t begin, end;

  bool has(size_t axis) const { return axis >= begin && axis < end; }
  bool operator==(const Row& other) const { return begin == other.begin && end == other.end; }
};

// The size of an axis that is counted from the last. It is 1 beyond the rank.
inline int64_t size_from_last(const Shape& shape, size_t axis) {
  return axis < shape.size() ? shape[shape.size() - 1 - axis] : 1;
}

size_t element_count(const Shape& shape);

// Whether two shapes differ in no more than leading ones.
bool same_extent(const Shape& a, const Shape& b);

// The shape with size 1 along the row.
Shape one_per_row(Shape shape, Row row);

struct FormulaShapes {
  Shape domain;  // What the formula loops over: the shape of its result or, for a reduction, of its operand.
  Shape result;
  std::optional<Row> row;
};

// Throws std::invalid_argument if operands do not broadcast or lack an axis, or if a condition of the recipe fails.
std::vector<FormulaShapes> infer_shapes(const Recipe& recipe, const std::vector<Shape>& inputs);

}  // namespace lanewise_ep
