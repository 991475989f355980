// The instruction set of the interpreter in kernels/: a machine with one accumulator, which holds a block of F32
// elements. An instruction takes its other values from sources, which are the kernel's operands and a few temporaries.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/binary/kinds.h"
#include "src/core/base/kernel.h"
#include "src/unary/kinds.h"

namespace lanewise {

// A source is an operand's index, or kMostOperands plus a temporary's.
inline constexpr uint8_t kNoSource = UINT8_MAX;

// A jump from one handler to the next costs about as much as a simple operation. So any instruction can also load the
// accumulator first, and store it afterwards, where those are F32.
struct Instruction {
  uint16_t opcode;
  uint8_t sources[2];
  uint8_t load, store;
  bool is_last;
};

inline constexpr size_t kMostTemporaries = 14;

// An opcode names the type of each source. This one stands for an F32 that is the same all along its row.
inline constexpr lw_datatype kUniform = lw_datatype_undefined;

// Functions of three arguments. Those after kSelect merge a product or a sum with the operation that reads it, to save
// a jump, but still round twice.
enum class Ternary { kFma, kSelect, kProductPlus, kMinusProduct, kProductTimes, kSumPlus, kSumTimes };
inline constexpr size_t kTernaryCount = 7;

// Not every opcode has a handler: InterpreterKernels says which do.
namespace opcodes {

inline constexpr size_t kBinaryTypes = lw_bf16 + 1;  // From kUniform on.

inline constexpr size_t kLoads = 0;
inline constexpr size_t kStores = kLoads + kDatatypeCount;
inline constexpr size_t kWidens = kStores + kDatatypeCount;
inline constexpr size_t kRounds = kWidens + kDatatypeCount;
inline constexpr size_t kUnaries = kRounds + kDatatypeCount;
inline constexpr size_t kBinaries = kUnaries + kUnaryKindCount;
inline constexpr size_t kTernaries = kBinaries + kBinaryKindCount * 2 * kBinaryTypes;
inline constexpr size_t kCount = kTernaries + kTernaryCount * 3 * 4;

constexpr size_t load(lw_datatype type) { return kLoads + type; }
constexpr size_t store(lw_datatype type) { return kStores + type; }

// Copies the first source to the second, as F32, and leaves the accumulator alone.
constexpr size_t widen(lw_datatype type) { return kWidens + type; }

// The source of these two holds their parameters, if they have any.
constexpr size_t round_to(lw_datatype type) { return kRounds + type; }
constexpr size_t unary(lw_unary_kind kind) { return kUnaries + kind; }

// `position` says which argument the accumulator is. The sources are the others, in order.
constexpr size_t binary(lw_binary_kind kind, size_t position, lw_datatype type) {
  return kBinaries + (static_cast<size_t>(kind) * 2 + position) * kBinaryTypes + type;
}
constexpr size_t ternary(Ternary kind, size_t position, bool is_first_uniform, bool is_second_uniform) {
  return kTernaries + (static_cast<size_t>(kind) * 3 + position) * 4 + (is_first_uniform ? 2 : 0) +
         (is_second_uniform ? 1 : 0);
}

}  // namespace opcodes
}  // namespace lanewise
