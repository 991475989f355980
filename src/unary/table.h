// The kernels of the unary operators, of which each ISA has a table, and their parameters.
#pragma once

#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"
#include "src/unary/kinds.h"

namespace lanewise {

// A rounded line over bytes, as the sum of a part for each nibble of the input:
//   y = base + clamp(rise + (rank > threshold), least_rise, greatest_rise), modulo 256.
// Whether the two parts' fractions carry depends only on their order, so ranks stand for them exactly.
struct Line {
  uint8_t rise[16], rank[16];                                          // By the low nibble.
  uint8_t base[16], threshold[16], least_rise[16], greatest_rise[16];  // By the high one.
};

// A function of bytes that has one slope below the input's zero point and another above it, as leaky_relu does.
struct Bend {
  int16_t multipliers[2];
  int16_t input_zero, output_zero, shift;
  uint8_t input_flip, output_flip;  // 0x80 turns a signed code into an unsigned one of the same order, and back.
};

struct UnaryKernels {
  // By kind, then by the type of input and output. They take lw_unary_params.
  Kernel function[kUnaryKindCount][kUpToBf16];
  Kernel fast_math[kUnaryKindCount][kUpToBf16];  // Null where nothing is gained.

  // From bytes to bytes. The last two are null in the scalar backend.
  Kernel lookup;       // Takes a pointer to a table of 256 bytes.
  Kernel follow_line;  // Takes a pointer to a Line.
  Kernel follow_bend;  // Takes a Bend.
};

template <>
inline constexpr bool kIsImprovedBy<UnaryKernels, Isa::kAvx512Vbmi> = true;
template <>
inline constexpr bool kIsImprovedBy<UnaryKernels, Isa::kNeonFp16> = true;

}  // namespace lanewise
