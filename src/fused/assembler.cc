#include "src/fused/assembler.h"

namespace lanewise {
namespace {

class Assembler {
 public:
  Assembler(const Chain& chain, Program& program, List<Instruction>& code)
      : chain_(chain), program_(program), code_(code) {}

  void run();

 private:
  using Argument = Chain::Argument;
  using Kind = Chain::Kind;
  using Link = Chain::Link;
  using Output = Chain::Output;

  // How a link meets the accumulator.
  struct Placement {
    uint8_t position;  // Of the argument that is in the accumulator.
    bool is_chained;   // Whether that is the previous link's result, and so needs no load.
    bool is_kept;      // Whether its own result is needed after the accumulator has moved on.
    uint8_t temporary;
  };

  size_t choose_positions();
  void emit_link(const Link& link, Placement placement);
  void emit_load(Argument argument);
  void emit_store(lw_datatype type, uint8_t source);
  void emit(size_t opcode, uint8_t first = 0, uint8_t second = 0);
  uint8_t source_of(Argument argument) const;

  const Chain& chain_;
  Program& program_;
  List<Instruction>& code_;
  size_t temporary_count_ = 0;
  uint8_t next_load_ = kNoSource;               // For the next instruction to begin with.
  uint8_t spares_[2] = {kNoSource, kNoSource};  // The temporaries for widened arguments.
  Placement placements_[Chain::kMostLinks] = {};
};

void Assembler::run() {
  const size_t first_instruction = code_.size();
  // An output may be one of the inputs, so no store may come before the last load of a whole block.
  const size_t last_load = choose_positions();
  const auto is_deferred = [&](const Output& output) { return output.link < last_load; };
  uint32_t prefetched = 0;
  for (size_t k = 0; k < chain_.output_count; ++k) {
    placements_[chain_.outputs[k].link].is_kept |= is_deferred(chain_.outputs[k]);
    prefetched |= uint32_t{chain_.outputs[k].prefetches} << k;
  }
  for (size_t k = 0; k < chain_.input_count; ++k)
    prefetched |= uint32_t{chain_.inputs[k].prefetches} << (chain_.output_count + k);

  for (size_t index = 0; index < chain_.link_count; ++index) {
    const Link& link = chain_.links[index];
    Placement& placement = placements_[index];
    if (link.is_absorbed) continue;
    emit_link(link, placement);
    if (placement.is_kept) {
      placement.temporary = static_cast<uint8_t>(temporary_count_++);
      emit_store(lw_f32, source_of({static_cast<uint8_t>(index), true}));
    }
    for (size_t k = 0; k < chain_.output_count; ++k) {
      const Output& output = chain_.outputs[k];
      if (output.link == index && !is_deferred(output)) emit_store(output.type, static_cast<uint8_t>(k));
    }
  }
  for (size_t k = 0; k < chain_.output_count; ++k) {
    if (!is_deferred(chain_.outputs[k])) continue;
    emit_load({chain_.outputs[k].link, true});
    emit(opcodes::store(chain_.outputs[k].type), static_cast<uint8_t>(k));
  }
  code_[code_.size() - 1].is_last = true;

  const Code params = {&code_[first_instruction], static_cast<uint8_t>(chain_.output_count),
                       static_cast<uint8_t>(chain_.output_count + chain_.input_count),
                       static_cast<uint8_t>(temporary_count_), prefetched};
  program_.add_node(Operation::any_strides(kernels_of<InterpreterKernels>(program_.isa()).interpret, params));
  for (size_t k = 0; k < chain_.input_count; ++k) program_.add_input(chain_.inputs[k].value);
  for (size_t k = 0; k < chain_.output_count; ++k)
    *chain_.outputs[k].value = program_.add_output(chain_.outputs[k].type);
}

// Decides which argument of each link is in the accumulator, and so which results need a temporary. Returns the
// last link that reads a whole block of an input.
size_t Assembler::choose_positions() {
  size_t last_load = 0, previous = SIZE_MAX;
  for (size_t index = 0; index < chain_.link_count; ++index) {
    const Link& link = chain_.links[index];
    Placement& placement = placements_[index];
    if (link.is_absorbed) continue;
    for (uint8_t i = link.argument_count; i-- != 0;) {
      const Argument argument = link.arguments[i];
      // The previous link's result is in the accumulator already. If no argument is that, prefer one that is not F32,
      // since loading it widens it at no extra cost.
      const bool is_chained = argument.is_result && argument.index == previous;
      if (is_chained || (chain_.is_narrow(argument) && !placement.is_chained)) placement.position = i;
      placement.is_chained |= is_chained;
      if (!argument.is_result && chain_.type_of(argument) != kUniform) last_load = index;
    }
    for (size_t i = 0; i < link.argument_count; ++i) {
      const Argument argument = link.arguments[i];
      if (argument.is_result && !(placement.is_chained && i == placement.position))
        placements_[argument.index].is_kept = true;
    }
    previous = index;
  }
  return last_load;
}

void Assembler::emit_link(const Link& link, Placement placement) {
  if (!placement.is_chained) emit_load(link.arguments[placement.position]);

  const auto binary_kind = static_cast<lw_binary_kind>(link.function);
  uint8_t sources[2] = {};
  lw_datatype types[2] = {};
  for (size_t i = 0, count = 0; i < link.argument_count; ++i) {
    if (i == placement.position) continue;
    sources[count] = source_of(link.arguments[i]);
    types[count] = chain_.type_of(link.arguments[i]);
    const bool is_readable =
        types[count] == kUniform || types[count] == lw_f32 ||
        (link.kind == Kind::kBinary && kModelFloats.has(types[count]) &&
         interpreter_handles(program_.isa(), opcodes::binary(binary_kind, placement.position, types[count])));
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
      return emit(opcodes::binary(binary_kind, placement.position, types[0]), sources[0]);
    case Kind::kTernary:
      return emit(opcodes::ternary(static_cast<Ternary>(link.function), placement.position, types[0] == kUniform,
                                   types[1] == kUniform),
                  sources[0], sources[1]);
  }
}

void Assembler::emit_load(Argument argument) {
  if (chain_.type_of(argument) != lw_f32) return emit(opcodes::load(chain_.type_of(argument)), source_of(argument));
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
  return static_cast<uint8_t>(argument.is_result ? kMostOperands + placements_[argument.index].temporary
                                                 : chain_.output_count + argument.index);
}

}  // namespace

void assemble(const Chain& chain, Program& program, List<Instruction>& code) { Assembler(chain, program, code).run(); }

}  // namespace lanewise
