#include "src/fused/assembler.h"

#include <algorithm>

namespace lanewise {

Assembler::Argument Assembler::add_input(Value value, bool is_uniform, bool prefetches) {
  size_t index = 0;
  while (index < input_count_ && inputs_[index].value.id != value.id) ++index;
  if (index == input_count_) inputs_[input_count_++] = {value, is_uniform ? kUniform : value.type, prefetches};
  return {static_cast<uint8_t>(index), false};
}

Assembler::Argument Assembler::add_link(Kind kind, int function, std::initializer_list<Argument> arguments) {
  Link& link = links_[link_count_];
  link = {kind, static_cast<uint8_t>(function), static_cast<uint8_t>(arguments.size()), {}};
  std::copy(arguments.begin(), arguments.end(), link.arguments);
  return {static_cast<uint8_t>(link_count_++), true};
}

void Assembler::add_output(Argument result, lw_datatype type, Value* value, bool prefetches) {
  outputs_[output_count_++] = {result.index, type, value, prefetches};
}

void Assembler::finish() {
  const size_t first_instruction = code_.size();
  absorb_products();
  // An output may be one of the inputs, so no store may come before the last load of a whole block.
  const size_t last_load = choose_positions();
  const auto is_deferred = [&](const Output& output) { return output.link < last_load; };
  uint32_t prefetched = 0;
  for (size_t k = 0; k < output_count_; ++k) {
    links_[outputs_[k].link].is_kept |= is_deferred(outputs_[k]);
    prefetched |= uint32_t{outputs_[k].prefetches} << k;
  }
  for (size_t k = 0; k < input_count_; ++k) prefetched |= uint32_t{inputs_[k].prefetches} << (output_count_ + k);

  temporary_count_ = 0;
  spares_[0] = spares_[1] = kNoSource;
  for (size_t index = 0; index < link_count_; ++index) {
    Link& link = links_[index];
    if (link.is_absorbed) continue;
    emit_link(link);
    if (link.is_kept) {
      link.temporary = static_cast<uint8_t>(temporary_count_++);
      emit_store(lw_f32, source_of({static_cast<uint8_t>(index), true}));
    }
    for (size_t k = 0; k < output_count_; ++k) {
      const Output& output = outputs_[k];
      if (output.link == index && !is_deferred(output)) emit_store(output.type, static_cast<uint8_t>(k));
    }
  }
  for (size_t k = 0; k < output_count_; ++k) {
    if (!is_deferred(outputs_[k])) continue;
    emit_load({outputs_[k].link, true});
    emit(opcodes::store(outputs_[k].type), static_cast<uint8_t>(k));
  }
  code_[code_.size() - 1].is_last = true;

  const Code params = {&code_[first_instruction], static_cast<uint8_t>(output_count_),
                       static_cast<uint8_t>(output_count_ + input_count_), static_cast<uint8_t>(temporary_count_),
                       prefetched};
  program_.add_node(Operation::any_strides(kernels_of<InterpreterKernels>(program_.isa()).interpret, params));
  for (size_t k = 0; k < input_count_; ++k) program_.add_input(inputs_[k].value);
  for (size_t k = 0; k < output_count_; ++k) *outputs_[k].value = program_.add_output(outputs_[k].type);
  input_count_ = link_count_ = output_count_ = 0;
}

// A product that only a sum, a difference or another product reads becomes one instruction with it.
void Assembler::absorb_products() {
  uint8_t readers[kMostLinks] = {};
  for (size_t k = 0; k < output_count_; ++k) ++readers[outputs_[k].link];
  for (size_t index = 0; index < link_count_; ++index) {
    for (size_t i = 0; i < links_[index].argument_count; ++i) {
      if (const Argument argument = links_[index].arguments[i]; argument.is_result) ++readers[argument.index];
    }
  }
  for (size_t index = 0; index < link_count_; ++index) {
    Link& reader = links_[index];
    const bool subtracts = reader.is(lw_binary_subtract);
    if (!subtracts && !reader.is(lw_binary_add) && !reader.is(lw_binary_multiply)) continue;
    for (size_t side = 2; side-- > (subtracts ? 1U : 0U);) {
      const Argument result = reader.arguments[side], other = reader.arguments[1 - side];
      if (!result.is_result || readers[result.index] != 1) continue;
      Link& product = links_[result.index];
      const Argument a = product.arguments[0], b = product.arguments[1];
      if (!product.is(lw_binary_multiply) || is_narrow(a) || is_narrow(b) || is_narrow(other)) continue;
      const Ternary kind = subtracts ? Ternary::kMinusProduct
                                     : (reader.is(lw_binary_add) ? Ternary::kProductPlus : Ternary::kProductTimes);
      reader = {Kind::kTernary, static_cast<uint8_t>(kind), 3, {a, b, other}};
      product.is_absorbed = true;
      break;
    }
  }
}

// Decides which argument of each link is in the accumulator, and so which results need a temporary. Returns the
// last link that reads a whole block of an input.
size_t Assembler::choose_positions() {
  size_t last_load = 0, previous = SIZE_MAX;
  for (size_t index = 0; index < link_count_; ++index) {
    Link& link = links_[index];
    if (link.is_absorbed) continue;
    for (uint8_t i = link.argument_count; i-- != 0;) {
      const Argument argument = link.arguments[i];
      // The previous link's result is in the accumulator already. If no argument is that, prefer one that is not F32,
      // since loading it widens it at no extra cost.
      const bool is_chained = argument.is_result && argument.index == previous;
      if (is_chained || (is_narrow(argument) && !link.is_chained)) link.position = i;
      link.is_chained |= is_chained;
      if (!argument.is_result && type_of(argument) != kUniform) last_load = index;
    }
    for (size_t i = 0; i < link.argument_count; ++i) {
      const Argument argument = link.arguments[i];
      if (argument.is_result && !(link.is_chained && i == link.position)) links_[argument.index].is_kept = true;
    }
    previous = index;
  }
  return last_load;
}

void Assembler::emit_link(const Link& link) {
  if (!link.is_chained) emit_load(link.arguments[link.position]);

  const auto binary_kind = static_cast<lw_binary_kind>(link.function);
  uint8_t sources[2] = {};
  lw_datatype types[2] = {};
  for (size_t i = 0, count = 0; i < link.argument_count; ++i) {
    if (i == link.position) continue;
    sources[count] = source_of(link.arguments[i]);
    types[count] = type_of(link.arguments[i]);
    const bool is_readable = types[count] == kUniform || types[count] == lw_f32 ||
                             (link.kind == Kind::kBinary && kModelFloats.has(types[count]) &&
                              handles(opcodes::binary(binary_kind, link.position, types[count])));
    if (!is_readable) {
      uint8_t& spare = spares_[count];
      if (spare == kNoSource) spare = static_cast<uint8_t>(kMostOperands + temporary_count_++);
      emit(opcodes::widen(types[count]), sources[count], spare);
      sources[count] = spare, types[count] = lw_f32;
    }
    ++count;
  }

  switch (link.kind) {
    case Kind::kUnary:
      return emit(opcodes::unary(static_cast<lw_unary_kind>(link.function)), sources[0]);
    case Kind::kRoundTo:
      return emit(opcodes::round_to(static_cast<lw_datatype>(link.function)), sources[0]);
    case Kind::kBinary:
      return emit(opcodes::binary(binary_kind, link.position, types[0]), sources[0]);
    case Kind::kTernary:
      return emit(opcodes::ternary(static_cast<Ternary>(link.function), link.position, types[0] == kUniform,
                                   types[1] == kUniform),
                  sources[0], sources[1]);
  }
}

void Assembler::emit_load(Argument argument) {
  if (type_of(argument) != lw_f32) return emit(opcodes::load(type_of(argument)), source_of(argument));
  next_load_ = source_of(argument);
}

// Stores the accumulator. An F32 store is folded into the previous instruction, if that has none yet.
void Assembler::emit_store(lw_datatype type, uint8_t source) {
  Instruction& last = code_[code_.size() - 1];
  if (type != lw_f32 || last.store != kNoSource) return emit(opcodes::store(type), source);
  last.store = source;
}

void Assembler::emit(size_t opcode, uint8_t first, uint8_t second) {
  code_.add() = {static_cast<uint16_t>(opcode), {first, second}, next_load_, kNoSource, false};
  next_load_ = kNoSource;
}

uint8_t Assembler::source_of(Argument argument) const {
  return static_cast<uint8_t>(argument.is_result ? kMostOperands + links_[argument.index].temporary
                                                 : output_count_ + argument.index);
}

}  // namespace lanewise
