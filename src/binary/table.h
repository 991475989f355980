// The kernels of the binary operators, of which each ISA has a table, and their parameters.
#pragma once

#include "src/binary/kinds.h"
#include "src/core/base/elements.h"
#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"

namespace lanewise {

// The types that binary kernels compute in: the kept ones, and those to which two of them promote.
inline constexpr TypeSet kComputedTypes =
    kKeptTypes | TypeSet(kKeptTypes.has(lw_s8) && kKeptTypes.has(lw_u8) ? lw_s16 : lw_f32,
                         kKeptTypes.has(lw_c64) && kKeptTypes.has(lw_f64) ? lw_c128 : lw_f32);

struct BinaryParams {
  union {
    double alpha;
    int64_t integer_alpha;
  };
  union {
    double imaginary_alpha;
    Quantization formats[3];  // Of quantized operands, in their order.
  };
};

// A sum of two codes in fixed point: ((a * a_multiplier + b * b_multiplier + bias) >> shift) + zero_point, saturated.
struct FixedSum {
  int32_t a_multiplier, b_multiplier, bias, shift, zero_point;
};

// The same sum with each multiplier as three signed bytes, the least significant first. Codes then multiply them as
// they are, with no widening, and the sum stays in 16 bits: for each digit it is shifted down a byte, and takes that
// digit's bias and two products. A QU8 code is read as 128 less.
struct DigitSum {
  static constexpr int kDigits = 3;
  static constexpr int kLastShift = 6;  // That leaves room for slopes below 2, and for sums within 512 of zero.

  int8_t a_digits[kDigits], b_digits[kDigits];
  int16_t biases[kDigits];
};

// A product of two codes: (a - a_zero) * (b - b_zero) * multiplier / 2^31, rounded, plus zero_point, saturated.
struct FixedProduct {
  int16_t a_zero, b_zero, zero_point;
  int32_t multiplier;
};

struct BinaryKernels {
  // By kind, then by the type of the inputs, which the output has too unless it is bool. Subtract and rsub expect
  // alpha negated.
  Forms function[kBinaryKindCount][kUpToQu8];
  Forms sum[kUpToQu8], difference[kUpToQu8];  // a + b and a - b, where they beat a multiplication by 1.
  // Each of these takes the struct of its name, where all others take BinaryParams. The first is null in the scalar
  // backend, and the other two outside AArch64.
  Forms fixed_sum[kUpToQu8], digit_sum[kUpToQu8], fixed_product[kUpToQu8];
  // To F32, by the types of a and b: only for a 16-bit float with F32, as in a residual stream.
  Forms mixed_add[kUpToBf16][kUpToBf16], mixed_reverse_add[kUpToBf16][kUpToBf16];
};

template <>
inline constexpr bool kIsImprovedBy<BinaryKernels, Isa::kNeonFp16> = true;

}  // namespace lanewise
