#include "matching/builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lanewise_ep {
namespace {

// Between nodes every value is an F32, which holds these types exactly.
bool fits_f32(const Value& value) { return value.is_float() || value.type == lw_bool; }

// Removes the steps that lead to no output.
void prune(Program& program) {
  std::vector<bool> is_needed(program.steps.size());
  for (const StepId output : program.outputs) is_needed[output] = true;
  for (size_t id = program.steps.size(); id-- > 0;) {
    if (!is_needed[id]) continue;
    for (const StepId operand : program.steps[id].operands) is_needed[operand] = true;
  }

  std::vector<Step> kept;
  std::vector<StepId> new_id(program.steps.size());
  for (size_t id = 0; id < program.steps.size(); id++) {
    if (!is_needed[id]) continue;
    new_id[id] = kept.size();
    Step& step = kept.emplace_back(std::move(program.steps[id]));
    for (StepId& operand : step.operands) operand = new_id[operand];
    if (step.channels_of) step.channels_of = new_id[*step.channels_of];
  }
  program.steps = std::move(kept);
  for (StepId& output : program.outputs) output = new_id[output];
}

}  // namespace

StepId Builder::input(size_t index) {
  require(has_input(index));
  if (!has_input(index)) return constant(0);
  const Value& value = input_value(index);
  require(fits_f32(value));
  if (!value.scalar()) return tensor(index, {value.type, 0, 0});
  const StepId id = constant(*value.scalar());
  step(id).rank = value.shape->size();
  return id;
}

StepId Builder::tensor(size_t index, lw_format format, std::optional<StepId> channels_of) {
  const ValueId value = node_->input(index);
  if (const auto found = computed_.find(value); found != computed_.end()) return found->second;

  std::vector<ValueId>& inputs = lowered_.inputs;
  const auto number = static_cast<int32_t>(std::find(inputs.begin(), inputs.end(), value) - inputs.begin());
  if (size_t(number) == inputs.size()) inputs.push_back(value);

  std::vector<Step>& steps = lowered_.program.steps;
  const auto earlier = std::find_if(steps.begin(), steps.end(), [&](const Step& other) {
    return other.node.kind == lw_node_input && other.node.function == number && other.channels_of == channels_of &&
           other.format.datatype == format.datatype && other.format.scale == format.scale &&
           other.format.zero_point == format.zero_point;
  });
  if (earlier != steps.end()) return earlier - steps.begin();

  const StepId id = add(make_node(lw_node_input, number), {});
  step(id).format = format;
  step(id).channels_of = channels_of;
  return id;
}

float Builder::finite_attribute(const char* name, double fallback) {
  const double value = node_->number(name, fallback);
  require(std::isfinite(value));
  return value;
}

int64_t Builder::axis_attribute(int64_t fallback) const {
  return graph_.from_end(node_->number("axis", fallback), node_->input(0));
}

StepId Builder::add(Step step) {
  lowered_.program.steps.push_back(std::move(step));
  return lowered_.program.steps.size() - 1;
}

StepId Builder::add(lw_node node, std::vector<StepId> operands, std::optional<Axes> row) {
  Step step;
  step.node = node;
  step.operands = std::move(operands);
  step.row = row;
  return add(std::move(step));
}

StepId Builder::unary(lw_unary_kind kind, StepId x, lw_unary_params params) {
  lw_node node = make_node(lw_node_unary, kind);
  node.params.unary = params;
  return add(node, {x});
}

StepId Builder::round_to(lw_format format, StepId x) {
  lw_node node = make_node(lw_node_round_to);
  node.params.format = format;
  return add(node, {x});
}

StepId Builder::norm(lw_norm_kind kind, StepId x, Axes row, float epsilon) {
  require(epsilon >= 0);
  lw_node node = make_node(lw_node_norm, kind);
  node.params.epsilon = epsilon;
  return add(node, {x}, row);
}

void Builder::define_output(size_t index, StepId result) {
  if (!has_output(index)) return;
  // A step has one format and one tensor, so a value that only repeats another gets a copy. Copies cost nothing.
  if (result < defined_end_ || !step(result).is_computed()) result = unary(lw_unary_convert, result);
  defined_end_ = result + 1;

  const Value& value = graph_.values[node_->output(index)];
  if (step(result).format.scale == 0) {
    require(fits_f32(value));
    step(result).format = {value.type, 0, 0};
  }
  computed_[node_->output(index)] = result;
}

Lowered Builder::finish(std::vector<ValueId> outputs) && {
  for (const ValueId output : outputs) lowered_.program.outputs.push_back(computed_.at(output));
  lowered_.outputs = std::move(outputs);
  lowered_.program.input_count = lowered_.inputs.size();
  prune(lowered_.program);
  return std::move(lowered_);
}

}  // namespace lanewise_ep
