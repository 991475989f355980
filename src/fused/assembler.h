// Turns a chain into one node for the interpreter of instructions.h.
#pragma once

#include "src/fused/chain.h"

namespace lanewise {

inline bool interpreter_handles(Isa isa, size_t opcode) { return kernels_of<InterpreterKernels>(isa).handles[opcode]; }

// Adds the node to the program, and its instructions to `code`.
void assemble(const Chain& chain, Program& program, List<Instruction>& code);

}  // namespace lanewise
