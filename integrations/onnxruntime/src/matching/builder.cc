#include "matching/builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lanewise_ep {
namespace {

// Between nodes every value is an F32, which holds these types exactly.
bool fits_f32(const Value& value) { return value.is_float() || value.type == lw_bool; }

}  // namespace

FormulaId Builder::input(size_t index) {
  require(has_input(index));
  if (!has_input(index)) return constant(0);
  const Value& value = input_value(index);
  require(fits_f32(value));
  if (!value.scalar()) return tensor(index, {value.type, 0, 0});
  const FormulaId id = constant(*value.scalar());
  formula(id).rank = value.shape->size();
  return id;
}

FormulaId Builder::tensor(size_t index, lw_format format, std::optional<FormulaId> channels_of) {
  const ValueId value = node_->input(index);
  if (const auto found = computed_.find(value); found != computed_.end()) return found->second;

  std::vector<ValueId>& inputs = lowered_.inputs;
  const auto number = static_cast<int32_t>(std::find(inputs.begin(), inputs.end(), value) - inputs.begin());
  if (size_t(number) == inputs.size()) inputs.push_back(value);

  std::vector<Formula>& formulas = lowered_.recipe.formulas;
  const auto earlier = std::find_if(formulas.begin(), formulas.end(), [&](const Formula& other) {
    return other.node.kind == lw_node_input && other.node.function == number && other.channels_of == channels_of &&
           other.format.datatype == format.datatype && other.format.scale == format.scale &&
           other.format.zero_point == format.zero_point;
  });
  if (earlier != formulas.end()) return earlier - formulas.begin();

  const FormulaId id = add(make_node(lw_node_input, number), {});
  formula(id).format = format;
  formula(id).channels_of = channels_of;
  return id;
}

float Builder::finite_attribute(const char* name, double fallback) {
  const double value = node_->number(name, fallback);
  require(std::isfinite(value));
  return value;
}

FormulaId Builder::add(Formula formula) {
  lowered_.recipe.formulas.push_back(std::move(formula));
  return lowered_.recipe.formulas.size() - 1;
}

FormulaId Builder::add(lw_node node, std::vector<FormulaId> operands, std::optional<Axes> row) {
  Formula formula;
  formula.node = node;
  formula.operands = std::move(operands);
  formula.row = row;
  return add(std::move(formula));
}

FormulaId Builder::unary(lw_unary_kind kind, FormulaId x, lw_unary_params params) {
  lw_node node = make_node(lw_node_unary, kind);
  node.params.unary = params;
  return add(node, {x});
}

FormulaId Builder::round_to(lw_format format, FormulaId x) {
  lw_node node = make_node(lw_node_round_to);
  node.params.format = format;
  return add(node, {x});
}

FormulaId Builder::norm(lw_norm_kind kind, FormulaId x, Axes row, float epsilon) {
  require(epsilon >= 0);
  lw_node node = make_node(lw_node_norm, kind);
  node.params.epsilon = epsilon;
  return add(node, {x}, row);
}

void Builder::define_output(size_t index, FormulaId result) {
  if (!has_output(index)) return;
  // A formula is stored to at most one tensor, so two values cannot share one. If the result is an input, a
  // constant or an earlier value, it gets a convert formula of its own, which a FusedLoop leaves out again.
  if (result < defined_end_ || !formula(result).is_computed()) result = unary(lw_unary_convert, result);
  defined_end_ = result + 1;

  const Value& value = graph_.values[node_->output(index)];
  if (formula(result).format.scale == 0) {
    require(fits_f32(value));
    formula(result).format = {value.type, 0, 0};
  }
  computed_[node_->output(index)] = result;
}

Lowered Builder::finish(std::vector<ValueId> outputs) && {
  for (const ValueId output : outputs) {
    FormulaId result = computed_.at(output);
    // A later loop reads a result from wherever it was stored. For it to read an F32, the F16 output must be a copy.
    if (const Value& value = graph_.values[output]; value.type == lw_f16 && !value.consumers.empty()) {
      result = unary(lw_unary_convert, result);
      formula(result).format = {lw_f16, 0, 0};
    }
    lowered_.recipe.outputs.push_back(result);
  }
  lowered_.outputs = std::move(outputs);
  lowered_.recipe.input_count = lowered_.inputs.size();
  return std::move(lowered_);
}

}  // namespace lanewise_ep
