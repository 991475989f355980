// What the rest of the library knows of the microkernels: one table for each family and ISA.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lanewise.h"
#include "src/binary/kinds.h"
#include "src/core/base/datatype.h"
#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"
#include "src/fused/instructions.h"
#include "src/unary/kinds.h"

namespace lanewise {

// Arrays of these lengths are indexed by an lw_datatype, or by log2 of an element's size.
inline constexpr size_t kUpToBf16 = lw_bf16 + 1, kUpToU16 = lw_u16 + 1, kUpToS64 = lw_s64 + 1, kUpToQu8 = lw_qu8 + 1;
inline constexpr size_t kSizeClasses = 5;

// ---- What the engine itself calls ----

struct CastKernels {
  Kernel cast[kDatatypeCount][kDatatypeCount];  // Mostly to and from F32, F64 and S32; see src/core/engine/casts.cc.
  Kernel to_odd_f32[kDatatypeCount];  // From the wide types: rounds to odd, so that a second rounding is right.
  Kernel clamp[kDatatypeCount];

  Kernel move[kSizeClasses];  // Copies between any strides, so it also gathers, scatters, transposes and fills.
  Kernel stream;              // Copies past the cache. Null where the CPU sees to that itself.
  void (*finish_streams)();

  // Between 4-bit codes and one code to a byte. A code has no address, so its operand is laid out as if each took a
  // byte, and a third operand gives the tensor's true start. Packing keeps the other nibble of a byte.
  Kernel unpack_signed, unpack_unsigned, pack;
};

// ---- Elementwise families ----

// A rounded line over bytes, as the sum of a part for each nibble of the input:
//   y = base + clamp(rise + (rank > threshold), least_rise, greatest_rise), modulo 256.
// Whether the two parts' fractions carry depends only on their order, so ranks stand for them exactly.
struct Line {
  uint8_t rise[16], rank[16];                                          // By the low nibble.
  uint8_t base[16], threshold[16], least_rise[16], greatest_rise[16];  // By the high one.
};

struct UnaryKernels {
  Kernel function[kUnaryKindCount][kUpToBf16];   // By kind, then by the type of input and output.
  Kernel fast_math[kUnaryKindCount][kUpToBf16];  // Null where nothing is gained.
  Kernel lookup;                                 // Bytes through params.table.
  Kernel follow_line;                            // Bytes along params.line. Null for scalars.
  Kernel follow_bend;                            // Bytes along the two slopes of params.bend. Null for scalars.
};

struct BinaryKernels {
  // By kind, then by the type of the inputs, which the output has too unless it is bool. Subtract and rsub expect
  // alpha negated.
  Forms function[kBinaryKindCount][kUpToQu8];
  Forms sum[kUpToQu8], difference[kUpToQu8];  // a + b and a - b, where they beat a multiplication by 1.
  // Of codes: ((a * a_multiplier + b * b_multiplier + bias) >> shift) + zero_point, saturated. Null for scalars.
  Forms fixed_sum[kUpToQu8];
  // To F32, by the types of a and b: only for a 16-bit float with F32, as in a residual stream.
  Forms mixed_add[kUpToBf16][kUpToBf16], mixed_reverse_add[kUpToBf16][kUpToBf16];
};

struct SelectKernels {
  Kernel select[kSizeClasses];  // Any input may hold one value for each row.
};

inline constexpr size_t kConventionCount = lw_convention_multiplier + 1;

// The inputs are values, F32 scales, and zero points. The pytorch convention takes 1 / scale.
struct QuantizeKernels {
  // From F32 to the codes' storage type, or to F32 for FP8. Zero points are S32 values of that type, or F32 for the
  // multiplier convention.
  Forms quantize[kConventionCount][kUpToU16];
  // Where there is one of these, that kernel takes its two results as further inputs: see divisor.h.
  Kernel split_inverse[kConventionCount][kUpToU16];
  Forms quantize_wide[kConventionCount];  // From F32 to S32 codes, with any F32 zero points.
  Forms dequantize[kUpToU16];             // From F32 or codes to F32, with F32 zero points.
  Forms dequantize_wide;                  // From F64 to F32, with F64 zero points.
  Kernel reciprocal;
  Reduction bounds[kUpToBf16];  // The least and the greatest of zero and a row's finite values, as F32. May be null.
};

struct InterpreterKernels {
  Kernel interpret;  // Runs params.code. An input may hold one F32 for each row.
  bool handles[opcodes::kCount];
};

// ---- Families that work along rows ----

// Mostly by the type of the input.
struct ReduceKernels {
  Reduction any[kSizeClasses], all[kSizeClasses];  // Of params.truth, by size: 1 or 0 in an integer of that size.
  Reduction sum[kUpToQu8];  // Floats and codes to F32, which also gives their mean; S64 to itself.
  Reduction minimum[kUpToS64], maximum[kUpToS64];  // Each type to itself.
  Reduction argmin[kUpToS64], argmax[kUpToS64];    // F32 and S64 to S64.
};

// On F32. The arrays are indexed by whether the result is a logarithm.
struct SoftmaxKernels {
  Kernel whole_rows[2];  // Of x, and of a tensor that it only prefetches, some rows ahead.

  // The same in three passes, for rows that come in pieces.
  Reduction maximum;     // Of x.
  Reduction divisor[2];  // Of x and the maximum: the reciprocal of the exponentials' sum, or its logarithm.
  Kernel finish[2];      // Of x, the maximum and that.

  // The last two again, for an output that can hold the exponentials between them.
  Reduction divisor_keeping_powers;  // Writes them to a third input.
  Kernel scale_powers;               // Of those and the divisor.
};

// What a norm finds for each row. It normalizes as fma(x * prescale + offset, scale, shift).
enum NormStatistic : size_t { kPrescale, kOffset, kScale, kShift, kMean, kInverseDeviation, kNormStatistics };
inline constexpr size_t kScalingStatistics = kShift + 1;

// By the type of the rows. Those for 16-bit floats are null where a cast would do as well.
struct NormKernels {
  Kernel whole_rows[lw_norm_rms + 1][kUpToBf16];  // Of x, and those of an F32 weight and bias that there are.

  // The same in two passes, for rows that come in pieces, or if the statistics are wanted.
  Reduction measure[lw_norm_rms + 1][kUpToBf16];  // Gives the last two statistics only if params.norm asks.
  Kernel normalize[kUpToBf16];                    // Of x, the scaling statistics, and the weight and bias.
};

// ---- Precision compare ----

// One ULP at a golden value g is ulp_unit * clamp(2^floor(log2 |g|), least_power, greatest_power).
struct MatchRule {
  double absolute, relative, ulps;
  double ulp_unit, least_power, greatest_power;
  bool fits_f32;  // Whether each tolerance is zero, or far from the ends of F32.
};

// Of pairs (golden, actual), each with the error |actual - golden|. The fields mean something only if the sums are
// finite and nothing underflowed, which the caller must check.
struct PairSums {
  double error, error_squared, golden_squared, actual_squared, product;
  double max_error, max_relative_error, max_ulp_error;
  double max_golden, max_actual;  // Magnitudes; found for F64 only.
  size_t mismatches;
};

// The pairs that CompareKernels::set_aside took out.
struct PairsAside {
  size_t golden_nonfinite, actual_nonfinite;
  size_t broken;  // Pairs that differ, with a value that is not finite.
  size_t masked;  // Pairs in which both values are the finite mask.
};

struct CompareKernels {
  // On entry, max_error and max_relative_error hold the maxima of earlier pairs. A maximum that does not exceed those
  // cannot reach the report, so a kernel may leave it inexact.
  using Sum = void (*)(size_t count, const void* golden, const void* actual, const MatchRule&, PairSums&);
  Sum sum_f32;       // Gives up early, with sums that are not finite, if the squares overflow F32.
  Sum sum_huge_f32;  // Slower, but takes any finite values.
  Sum sum_f64;

  // Copies golden and actual, perhaps in place. A pair with a value that is not finite, or in which both are `mask`,
  // becomes two zeros, which add nothing to any sum. The mask is not zero.
  using SetAside = PairsAside (*)(size_t count, const void* const from[2], double mask, void* const to[2]);
  SetAside set_aside_f32, set_aside_f64;

  bool (*differ)(size_t bytes, const void* a, const void* b);
  size_t (*count_unequal[5])(size_t count, const void* a, const void* b);  // By log2 of the element size.
};

}  // namespace lanewise
