// Patterns of nodes, written as the expressions that they compute: x * op("Sigmoid", {x}).
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "matching/graph.h"

namespace lanewise_ep {

// The values that a pattern can name. Wherever one name appears, the graph must have one value.
enum Name { kX, kMean, kMeanSquare, kEpsilon, kScale, kShift, kLow, kHigh, kRotated, kCos, kSin, kNameCount };

struct Pattern {
  enum class Kind { kAny, kNumber, kOp, kEither };

  Pattern(Name any) : kind(Kind::kAny), name(any) {}
  Pattern(double scalar) : kind(Kind::kNumber), number(scalar) {}
  Pattern(Kind parent, std::string_view op_type, std::vector<Pattern> children)
      : kind(parent), op(op_type), operands(std::move(children)) {}

  Kind kind;
  Name name = kNameCount;
  double number = 0;
  std::string_view op;
  std::vector<Pattern> operands;
};

// A node whose first inputs match the operands. Those of Add and Mul may come in either order.
inline Pattern op(std::string_view type, std::vector<Pattern> operands) {
  return {Pattern::Kind::kOp, type, std::move(operands)};
}
inline Pattern either(std::vector<Pattern> choices) { return {Pattern::Kind::kEither, "", std::move(choices)}; }
inline Pattern named(Name name, Pattern pattern) {
  pattern.name = name;
  return pattern;
}
inline Pattern operator+(const Pattern& a, const Pattern& b) { return op("Add", {a, b}); }
inline Pattern operator-(const Pattern& a, const Pattern& b) { return op("Sub", {a, b}); }
inline Pattern operator*(const Pattern& a, const Pattern& b) { return op("Mul", {a, b}); }
inline Pattern operator/(const Pattern& a, const Pattern& b) { return op("Div", {a, b}); }

struct Match {
  Match() { values.fill(kNone); }

  std::array<ValueId, kNameCount> values;
  std::vector<OnnxNodeId> nodes;  // In no order, and some more than once.
  size_t constant_rank = 0;       // The highest among the numbers matched.
};

// Every way in which the pattern computes the value.
std::vector<Match> find_matches(const Graph& graph, const Pattern& pattern, ValueId value);

}  // namespace lanewise_ep
