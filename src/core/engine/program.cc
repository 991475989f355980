#include "src/core/engine/program.h"

#include <new>

namespace lanewise {

void Program::start(Isa isa) {
  nodes.clear();
  inputs.clear();
  sizes.clear();
  shares_rows = assumes_apart = false;
  isa_ = isa;
  casts_ = &kernels_of<CastKernels>(isa);
}

Node& Program::add_node(const Operation& operation) {
  return *new (&nodes.add())
      Node{operation, 0, 0, static_cast<ValueId>(sizes.size()), static_cast<uint16_t>(inputs.size()), 0};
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
  add_node({nullptr, {}, {}, Role::kLoad}).tensor = static_cast<uint8_t>(tensor);
  tensor_types[tensor] = type;
  return add_output(kNibbles.has(type) ? info(type).storage : type);
}

void Program::store(size_t tensor, lw_datatype type, Value value) {
  add_node(Operation::store(casts_->move[size_class(element_size(type))])).tensor = static_cast<uint8_t>(tensor);
  tensor_types[tensor] = type;
  add_input(value);
}

Value Program::constant(const Params& bytes, lw_datatype type) {
  add_node({nullptr, {}, bytes, Role::kConstant});
  return add_output(type);
}

const Params& Program::constant_of(Value value) const {
  const Node* node = nodes.end() - 1;
  while (node != nodes.begin() && node->first_output > value.id) --node;
  return node->params;
}

Value Program::apply(const Operation& operation, lw_datatype type, std::initializer_list<Value> values) {
  add_node(operation);
  for (const Value value : values) add_input(value);
  return add_output(type);
}

Value Program::map(Kernel kernel, const Params& params, lw_datatype type, Value x) {
  return apply(Operation::elementwise(kernel, params), type, {x});
}

}  // namespace lanewise
