// A chain: a run of elementwise functions, its links, with the values that they read and the results that leave.
// assembler.h turns one into a node for the interpreter, and compounds.h into calls of precompiled loops.
#pragma once

#include <initializer_list>

#include "src/core/engine/program.h"
#include "src/fused/table.h"

namespace lanewise {

struct Chain {
  // Each link's result may need a temporary of the interpreter, and two more are for arguments that must be widened.
  static constexpr size_t kMostLinks = kMostTemporaries - 2;

  // One of the chain's inputs, or the result of one of its links.
  struct Argument {
    uint8_t index;
    bool is_result;

    bool operator==(Argument other) const { return index == other.index && is_result == other.is_result; }
  };

  enum class Kind : uint8_t { kUnary, kRoundTo, kBinary, kTernary };

  struct Input {
    Value value;
    lw_datatype type;  // As an opcode names it.
    bool prefetches;
  };

  struct Link {
    Kind kind;
    uint8_t function;  // The kind of function, the type to round to, or the Ternary.
    uint8_t argument_count;
    Argument arguments[3];     // A unary function, or a rounding, may have its parameters as a second one.
    bool is_absorbed = false;  // Whether its reader does its work.

    bool is(lw_binary_kind binary) const { return kind == Kind::kBinary && function == binary; }
  };

  struct Output {
    uint8_t link;
    lw_datatype type;
    Value* value;
    bool prefetches;
  };

  // Whether that many more links and operands still fit the interpreter.
  bool has_room_for(size_t more_links, size_t operands) const {
    return link_count + more_links <= kMostLinks && input_count + operands <= kMostOperands;
  }
  bool is_empty() const { return link_count == 0; }
  void clear() { input_count = link_count = output_count = 0; }

  Argument add_input(Value value, bool is_uniform, bool prefetches = false);
  Argument add_link(Kind kind, int function, std::initializer_list<Argument> arguments);

  // Asks for a link's result as a value of the program, which will be written to `*value`.
  void add_output(Argument result, lw_datatype type, Value* value, bool prefetches = false);

  // Makes one link of a sum or product and the cheap operation that alone reads it.
  void merge_pairs();

  lw_datatype type_of(Argument argument) const { return argument.is_result ? lw_f32 : inputs[argument.index].type; }
  bool is_narrow(Argument argument) const { return type_of(argument) != lw_f32 && type_of(argument) != kUniform; }

  size_t input_count = 0, link_count = 0, output_count = 0;
  Input inputs[kMostOperands];
  Link links[kMostLinks];
  Output outputs[kMostOperands];
};

}  // namespace lanewise
