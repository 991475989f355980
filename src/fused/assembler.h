// Collects a chain of elementwise functions, its links, and turns it into one node for the interpreter of
// instructions.h.
#pragma once

#include <initializer_list>

#include "src/core/engine/program.h"
#include "src/fused/table.h"

namespace lanewise {

class Assembler {
 public:
  // One of the chain's inputs, or the result of one of its links.
  struct Argument {
    uint8_t index;
    bool is_result;
  };

  enum class Kind : uint8_t { kUnary, kRoundTo, kBinary, kTernary };

  Assembler(Program& program, List<Instruction>& code) : program_(program), code_(code) {}

  bool can_load(lw_datatype type) const { return handles(opcodes::load(type)); }
  bool can_store(lw_datatype type) const { return handles(opcodes::store(type)); }

  // Whether that many more links and operands still fit the interpreter.
  bool has_room_for(size_t links, size_t operands) const {
    return link_count_ + links <= kMostLinks && input_count_ + operands <= kMostOperands;
  }
  bool is_empty() const { return link_count_ == 0; }

  Argument add_input(Value value, bool is_uniform, bool prefetches = false);

  // `function` is the kind of function, the type to round to, or the Ternary. A unary one may have its parameters as a
  // second argument.
  Argument add_link(Kind kind, int function, std::initializer_list<Argument> arguments);

  // Asks for a link's result as a value of the program, which finish() writes to `*value`.
  void add_output(Argument result, lw_datatype type, Value* value, bool prefetches = false);

  // Adds the node, and starts again.
  void finish();

 private:
  // Two temporaries are for arguments that must be widened first.
  static constexpr size_t kMostLinks = kMostTemporaries - 2;

  struct Input {
    Value value;
    lw_datatype type;  // As an opcode names it.
    bool prefetches;
  };

  struct Link {
    Kind kind;
    uint8_t function, argument_count;
    Argument arguments[3];
    uint8_t position = 0;      // Of the argument that is in the accumulator.
    bool is_chained = false;   // Whether that is the previous link's result, and so needs no load.
    bool is_kept = false;      // Whether its own result is needed after the accumulator has moved on.
    bool is_absorbed = false;  // Whether its reader does its work.
    uint8_t temporary = 0;

    bool is(lw_binary_kind binary) const { return kind == Kind::kBinary && function == binary; }
  };

  struct Output {
    uint8_t link;
    lw_datatype type;
    Value* value;
    bool prefetches;
  };

  bool handles(size_t opcode) const { return kernels_of<InterpreterKernels>(program_.isa()).handles[opcode]; }
  void absorb_products();
  size_t choose_positions();
  void emit_link(const Link& link);
  void emit_load(Argument argument);
  void emit_store(lw_datatype type, uint8_t source);
  void emit(size_t opcode, uint8_t first = 0, uint8_t second = 0);
  uint8_t source_of(Argument argument) const;
  lw_datatype type_of(Argument argument) const { return argument.is_result ? lw_f32 : inputs_[argument.index].type; }
  bool is_narrow(Argument argument) const { return type_of(argument) != lw_f32 && type_of(argument) != kUniform; }

  Program& program_;
  List<Instruction>& code_;
  size_t input_count_ = 0, link_count_ = 0, output_count_ = 0, temporary_count_ = 0;
  uint8_t next_load_ = kNoSource;  // For the next instruction to begin with.
  uint8_t spares_[2];              // The temporaries for widened arguments.
  Input inputs_[kMostOperands];
  Link links_[kMostLinks];
  Output outputs_[kMostOperands];
};

}  // namespace lanewise
