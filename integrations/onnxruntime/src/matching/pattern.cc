#include "matching/pattern.h"

#include <algorithm>
#include <cmath>

namespace lanewise_ep {
namespace {

// Exporters write sqrt(2) and the like to six digits or more, and F16 keeps only three. A number such as 2 or 0.5 needs
// no rounding, so a constant that is only near it means something else.
bool is_number(const Value& value, double number) {
  const bool is_exact = static_cast<float>(number) == number;
  const double tolerance = is_exact ? 0 : value.type == lw_f16 ? 5e-4 : 5e-6;
  return value.scalar() && std::abs(*value.scalar() - number) <= tolerance * std::abs(number);
}

class Matcher {
 public:
  explicit Matcher(const Graph& graph) : graph_(graph) {}

  // Appends to `found` each extension of `so_far` in which the pattern computes the value.
  void extend(const Pattern& pattern, ValueId value, const Match& so_far, std::vector<Match>& found) const {
    if (value == kNone) return;
    const size_t first_new = found.size();
    extend_by_kind(pattern, value, so_far, found);
    if (pattern.name == kNameCount) return;

    const auto names_another = [&](const Match& match) {
      return match.values[pattern.name] != kNone && match.values[pattern.name] != value;
    };
    found.erase(std::remove_if(found.begin() + first_new, found.end(), names_another), found.end());
    for (size_t i = first_new; i < found.size(); i++) found[i].values[pattern.name] = value;
  }

 private:
  void extend_by_kind(const Pattern& pattern, ValueId id, const Match& so_far, std::vector<Match>& found) const {
    const Value& value = graph_.values[id];
    switch (pattern.kind) {
      case Pattern::Kind::kAny:
        found.push_back(so_far);
        return;
      case Pattern::Kind::kNumber:
        if (!is_number(value, pattern.number)) return;
        found.push_back(so_far);
        found.back().constant_rank = std::max(so_far.constant_rank, value.shape->size());
        return;
      case Pattern::Kind::kEither:
        for (const Pattern& choice : pattern.operands) extend(choice, id, so_far, found);
        return;
      case Pattern::Kind::kOp:
        const OnnxNode& node = graph_.producer(id);
        if (node.op != pattern.op || node.inputs.size() < pattern.operands.size()) return;
        Match with_node = so_far;
        with_node.nodes.push_back(value.producer);
        extend_by_operands(pattern, node.inputs, with_node, found);
        if (node.is({"Add", "Mul"})) extend_by_operands(pattern, {node.inputs[1], node.inputs[0]}, with_node, found);
    }
  }

  void extend_by_operands(const Pattern& pattern, const std::vector<ValueId>& inputs, const Match& so_far,
                          std::vector<Match>& found) const {
    std::vector<Match> partial = {so_far};
    for (size_t i = 0; i < pattern.operands.size(); i++) {
      std::vector<Match> longer;
      for (const Match& match : partial) extend(pattern.operands[i], inputs[i], match, longer);
      partial = std::move(longer);
    }
    found.insert(found.end(), partial.begin(), partial.end());
  }

  const Graph& graph_;
};

}  // namespace

std::vector<Match> find_matches(const Graph& graph, const Pattern& pattern, ValueId value) {
  std::vector<Match> found;
  Matcher(graph).extend(pattern, value, {}, found);
  return found;
}

}  // namespace lanewise_ep
