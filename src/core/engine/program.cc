#include "src/core/engine/program.h"

#include <new>

namespace lanewise {

constexpr Params kNoParams = {};

void Program::start(Isa isa) {
  nodes.clear();
  inputs.clear();
  sizes.clear();
  shares_rows = false;
  isa_ = isa;
  casts_ = &kernels_of<CastKernels>(isa);
}

Node& Program::add_node(Role role, const Params& params) {
  Node& node = *new (&nodes.add()) Node;
  node.role = role;
  node.output_count = node.input_count = 0;
  node.first_output = static_cast<ValueId>(sizes.size());
  node.first_input = static_cast<uint16_t>(inputs.size());
  node.params = params;
  return node;
}

Value Program::add_output(lw_datatype type) {
  ++last_node().output_count;
  sizes.add() = static_cast<uint8_t>(element_size(type));
  return {static_cast<ValueId>(sizes.size() - 1), type};
}

void Program::add_input(Value value) {
  ++last_node().input_count;
  inputs.add() = value.id;
}

Value Program::load(size_t tensor, lw_datatype type) {
  add_node(Role::kLoad, kNoParams).tensor = static_cast<uint8_t>(tensor);
  tensor_types[tensor] = type;
  return add_output(kNibbles.has(type) ? info(type).storage : type);
}

void Program::store(size_t tensor, lw_datatype type, Value value) {
  add_node(Role::kStore, kNoParams).tensor = static_cast<uint8_t>(tensor);
  tensor_types[tensor] = type;
  add_input(value);
}

Value Program::constant(const Params& bytes, lw_datatype type) {
  add_node(Role::kConstant, bytes);
  return add_output(type);
}

Value Program::map(Kernel kernel, const Params& params, lw_datatype type, Value x) {
  add_node(Role::kElementwise, params).kernel = kernel;
  add_input(x);
  return add_output(type);
}

Value Program::map(const Forms& forms, const Params& params, lw_datatype type, std::initializer_list<Value> values) {
  Node& node = add_node(Role::kElementwise, params);
  node.kernel = forms.elementwise;
  node.forms = &forms;
  for (const Value value : values) add_input(value);
  return add_output(type);
}

Value Program::reduce(const Reduction& reduction, const Params& params, lw_datatype type,
                      std::initializer_list<Value> values, size_t output_count) {
  Node& node = add_node(Role::kReduction, params);
  node.kernel = reduction.along_rows;
  node.reduction = &reduction;
  for (const Value value : values) add_input(value);
  const Value first = add_output(type);
  for (size_t i = 1; i < output_count; ++i) add_output(type);
  return first;
}

}  // namespace lanewise
