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

// These two throw std::invalid_argument if the count is absurd, or the shapes do not broadcast.
size_t element_count(const Shape& shape);
Shape broadcast(const Shape& a, const Shape& b);

// Whether two shapes differ in no more than leading ones.
bool same_extent(const Shape& a, const Shape& b);

// The shape with size 1 along the row.
Shape one_per_row(Shape shape, Row row);

struct FormulaShapes {
  Shape domain;  // What the formula loops over: the shape of its result or, for a reduction, of its operand.
  Shape result;
  std::optional<Row> row;
};

// Throws std::invalid_argument if operands do not broadcast or lack an axis.
std::vector<FormulaShapes> infer_shapes(const Recipe& recipe, const std::vector<Shape>& inputs);

// Throws std::invalid_argument unless the condition holds for these results of its two formulas.
void check_condition(const ShapeCondition& condition, const Shape& first, const Shape& second);

}  // namespace lanewise_ep
