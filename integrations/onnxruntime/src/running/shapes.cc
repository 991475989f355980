#include "running/shapes.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace lanewise_ep {
namespace {

std::string text_of(const Shape& shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

Row row_of(Axes axes, const Shape& shape) {
  const auto rank = static_cast<int64_t>(shape.size());
  const auto from_last = [&](int64_t axis) {
    if (axis < -rank || axis >= rank) {
      throw std::invalid_argument("the shape " + text_of(shape) + " has no axis " + std::to_string(axis));
    }
    return static_cast<size_t>(axis < 0 ? -1 - axis : rank - 1 - axis);
  };
  const size_t end = from_last(axes.first) + 1;
  return {from_last(axes.last), end};
}

Shape along_channels(const Shape& vector, const Shape& tensor) {
  if (vector != Shape{tensor[1]}) {
    throw std::invalid_argument(text_of(vector) + " is not one value for each channel of " + text_of(tensor));
  }
  Shape shape(tensor.size() - 1, 1);
  shape[0] = vector[0];
  return shape;
}

}  // namespace

size_t element_count(const Shape& shape) {
  if (std::count(shape.begin(), shape.end(), 0)) return 0;
  constexpr size_t kMostElements = PTRDIFF_MAX >> 16;  // Leaves room to add up the bytes of many tensors.
  size_t count = 1;
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count) || count > kMostElements) {
      throw std::invalid_argument("the shape " + text_of(shape) + " is too large");
    }
  }
  return count;
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result(std::max(a.size(), b.size()));
  for (size_t axis = 0; axis < result.size(); axis++) {
    const int64_t first = size_from_last(a, axis), second = size_from_last(b, axis);
    if (first != second && first != 1 && second != 1) {
      throw std::invalid_argument("the shapes " + text_of(a) + " and " + text_of(b) + " do not broadcast");
    }
    result[result.size() - 1 - axis] = first == 1 ? second : first;
  }
  return result;
}

bool same_extent(const Shape& a, const Shape& b) {
  for (size_t axis = 0; axis < std::max(a.size(), b.size()); axis++) {
    if (size_from_last(a, axis) != size_from_last(b, axis)) return false;
  }
  return true;
}

Shape one_per_row(Shape shape, Row row) {
  std::fill(shape.rbegin() + std::min(row.begin, shape.size()), shape.rbegin() + std::min(row.end, shape.size()), 1);
  return shape;
}

std::vector<FormulaShapes> infer_shapes(const Recipe& recipe, const std::vector<Shape>& inputs) {
  std::vector<FormulaShapes> shapes(recipe.formulas.size());
  for (size_t id = 0; id < shapes.size(); id++) {
    const Formula& formula = recipe.formulas[id];
    auto& [domain, result, row] = shapes[id];

    domain = formula.node.kind == lw_node_input ? inputs[formula.node.function] : Shape(formula.rank, 1);
    if (formula.channels_of) domain = along_channels(domain, shapes[*formula.channels_of].result);
    for (const FormulaId operand : formula.operands) domain = broadcast(domain, shapes[operand].result);
    const bool reduces_all = formula.node.kind == lw_node_reduce && formula.row == kAllAxes;  // Even of a scalar.
    if (formula.row) row = reduces_all ? Row{0, domain.size()} : row_of(*formula.row, domain);
    if (formula.rotary) row_of({-1, -1}, shapes[formula.operands[0]].result);  // Refuses a scalar.

    result = formula.node.kind == lw_node_reduce ? one_per_row(domain, *row) : domain;
    if (formula.drops_row) result.erase(result.end() - row->end, result.end() - row->begin);
  }
  return shapes;
}

void check_condition(const ShapeCondition& condition, const Shape& first, const Shape& second) {
  if (condition.holds(first, second)) return;
  throw std::invalid_argument(std::string(condition.failure) + ": " + text_of(first) +
                              (condition.first == condition.second ? "" : " and " + text_of(second)));
}

}  // namespace lanewise_ep
