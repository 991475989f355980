// What the rest of the library knows of the microkernels: their signatures, and one table for each family and ISA.
//
// Every kernel takes rows and columns, so that narrow rows do not pay for a call each. Columns are contiguous. A
// kernel reads a step of its inputs before it writes that step, so it may work in place.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lanewise.h"
#include "src/base/datatype.h"
#include "src/base/inline.h"
#include "src/base/isa_list.h"
#include "src/base/unary_list.h"

namespace lanewise {

struct Extent {
  size_t rows, columns;
};

// stride leads from one row to the next, in elements.
struct Source {
  const void* data;
  ptrdiff_t stride;

  template <class T>
  LW_INLINE const T* row(size_t index) const {
    return static_cast<const T*>(data) + static_cast<ptrdiff_t>(index) * stride;
  }
};

struct Target {
  void* data;
  ptrdiff_t stride;

  template <class T>
  LW_INLINE T* row(size_t index) const {
    return static_cast<T*>(data) + static_cast<ptrdiff_t>(index) * stride;
  }
  LW_INLINE operator Source() const { return {data, stride}; }
};

struct Quantization {
  float scale, inverse_scale;
  int32_t zero_point;
};

// ---- One input: unary functions and casts ----

// A rounded line over bytes, as the sum of a part for each nibble of the input:
//   y = base + clamp(rise + (rank > threshold), least_rise, greatest_rise), modulo 256.
// Whether the two parts' fractions carry depends only on their order, so ranks stand for them exactly.
struct Line {
  uint8_t rise[16], rank[16];                                          // By the low nibble.
  uint8_t base[16], threshold[16], least_rise[16], greatest_rise[16];  // By the high one.
};

struct MapParams {
  union {
    lw_unary_params unary;
    Quantization quantization;  // Of whichever side of a cast is quantized.
    struct {
      double low, high;
    } real_limits;
    struct {
      uint64_t low, high;  // Cut to the kernel's type.
    } integer_limits;
    const uint8_t* table;
    const Line* line;
    size_t element_size;
  };
  bool streams = false;  // For an F32 function on one row: its output is aligned to 64 bytes, and bypasses the cache.
};

using MapKernel = void (*)(Extent, Source, Target, const MapParams&);

inline constexpr size_t kModelFloatSlots = lw_bf16 + 1;

struct UnaryKernels {
  MapKernel function[kUnaryKindCount][kModelFloatSlots];   // By kind, then by the type of input and output.
  MapKernel fast_math[kUnaryKindCount][kModelFloatSlots];  // Null where nothing is gained.
  MapKernel lookup;                                        // Bytes through params.table.
  MapKernel follow_line;                                   // Bytes along params.line. Null for scalars.
};

struct Steps {
  ptrdiff_t row, column;
};

struct CastKernels {
  MapKernel cast[kDatatypeCount][kDatatypeCount];  // Mostly to and from F32, F64 and S32; see src/runtime/casts.cc.
  MapKernel to_odd_f32[kDatatypeCount];  // From the wide types: rounds to odd, so that a second rounding is right.
  MapKernel clamp[kDatatypeCount];
  MapKernel copy, stream;  // Elements of params.element_size. stream bypasses the cache.
  void (*finish_streams)();

  // Copies between any strides, by log2 of the element size.
  void (*rearrange[5])(Extent, const void* from, Steps from_steps, void* to, Steps to_steps);
  // Fills dense rows with one value each. It may write up to kFillSlack bytes past the last row.
  void (*fill_rows[5])(Extent, Source values, void* to);
  // Between 4-bit codes, counted from `first` in their tensor, and one code to a byte. Packing keeps other nibbles.
  void (*unpack_nibbles)(size_t count, const uint8_t* tensor, size_t first, bool is_signed, uint8_t* codes);
  void (*pack_nibbles)(size_t count, const uint8_t* codes, uint8_t* tensor, size_t first);
};

inline constexpr size_t kFillSlack = 64;

// ---- Several inputs: binary functions, quantize and dequantize ----

struct ZipParams {
  double alpha_real, alpha_imaginary;
  int64_t alpha_integer;
  Quantization a, b, output;
};

using ZipKernel = void (*)(Extent, const Source* inputs, Target, const ZipParams&);

struct ZipKernels {
  ZipKernel elementwise;
  ZipKernel per_row;  // Inputs after the first hold one value for each row. May be null.

  LW_INLINE explicit operator bool() const { return elementwise != nullptr; }
};

inline constexpr size_t kBinaryKindCount = lw_binary_geglu_tanh + 1;

struct BinaryKernels {
  // By kind, then by the type of all three tensors. Subtract and rsub expect alpha negated.
  ZipKernels function[kBinaryKindCount][lw_qu8 + 1];
  ZipKernels sum[lw_qu8 + 1], difference[lw_qu8 + 1];  // a + b and a - b, where they beat a multiplication by 1.
  // To F32, by the types of a and b: only for a 16-bit float with F32, as in a residual stream.
  ZipKernel mixed_add[kModelFloatSlots][kModelFloatSlots], mixed_reverse_add[kModelFloatSlots][kModelFloatSlots];
};

inline constexpr size_t kConventionCount = lw_convention_multiplier + 1;

// The least and greatest of some values and zero.
struct Bounds {
  float low, high;
};

// Inputs are values, F32 scales, and zero points. The pytorch convention takes 1 / scale.
struct QuantizeKernels {
  // From F32 to the codes' storage type, or to F32 for FP8. Zero points are S32 values of that type, or F32 for the
  // multiplier convention.
  ZipKernels quantize[kConventionCount][lw_u16 + 1];
  ZipKernel quantize_wide[kConventionCount];  // From F32 to S32 codes, with any F32 zero points.
  ZipKernels dequantize[lw_u16 + 1];          // From F32 or codes to F32, with F32 zero points.
  ZipKernel dequantize_wide;                  // From F64 to F32, with F64 zero points.
  MapKernel reciprocal;
  // Widen one Bounds for each row, or for each column, by the finite F32 values.
  void (*bound_rows)(Extent, Source, float* lows, float* highs);
  void (*bound_columns)(Extent, Source, float* lows, float* highs);
};

// ---- Rows ----

// What the passes over one row hand to each other.
struct RowState {
  double sum, sum_of_squares;
  float center, correction, scale;
};

struct RowParams {
  float multiplier;
  ptrdiff_t next_rows;  // How far ahead the source has rows that are worth fetching early.
  const float* weight;  // Either may be null.
  const float* bias;
};

using RowKernel = void (*)(Extent, Source, Target, RowState*, const RowParams&);

// Here and below, d = x - center.
struct NormKernels {
  RowKernel sum_squares;     // sum_of_squares += x^2
  RowKernel sum_deviations;  // sum += d; sum_of_squares += d^2
  RowKernel normalize;       // y = fma((d - correction) * scale, weight, bias)
};

// Softmax's passes are on F32.
struct RowKernels {
  RowKernel find_maximum;               // center = max(center, x)
  RowKernel exponentiate;               // y = exp(d * multiplier); sum += y
  RowKernel sum_exponentials;           // sum += exp(d * multiplier), for a logarithm
  RowKernel rescale;                    // y = x / sum
  RowKernel subtract_log_sum;           // y = d * multiplier - log(sum)
  NormKernels norms[kModelFloatSlots];  // By the type of input and output. Null where a cast would do as well.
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
