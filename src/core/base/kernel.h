// The one signature of a microkernel, and what a planner needs to know about its variants.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lanewise.h"
#include "src/core/base/inline.h"

namespace lanewise {

// Where a tile's elements lie in one tensor or slot. Strides count bytes, and are 0 where the operand broadcasts.
struct Operand {
  char* data;
  ptrdiff_t row_stride, column_stride;

  template <class T>
  LW_INLINE T* row(size_t index) const {
    return reinterpret_cast<T*>(data + static_cast<ptrdiff_t>(index) * row_stride);
  }
  LW_INLINE char* at(size_t row_index, size_t column) const {
    return row<char>(row_index) + static_cast<ptrdiff_t>(column) * column_stride;
  }
};

// The rectangle that one call covers. It has several rows, so that narrow rows do not pay for a call each.
struct Tile {
  size_t rows, columns;

  // A long row reaches a reduction in pieces, from left to right. Each but the last has a multiple of kPieceGrain
  // columns, so the order of a sum can be the same however the row is cut.
  size_t start = 0, row_length = columns;
  bool is_first = true, is_last = true;

  // For an F32 function on one row: its output is aligned to a cache line, and should bypass the cache.
  bool streams = false;
};

inline constexpr size_t kPieceGrain = 128;
inline constexpr size_t kCacheLine = 64;

// Threads may share one long reduction, a part each. The parts depend on its length alone, and one thread by itself
// keeps to them too, so the thread count changes no bit.
inline constexpr size_t kShortestPart = size_t{1} << 14, kPartGrain = 2048, kMostParts = 32;
LW_INLINE size_t part_length(size_t row_length) {
  return larger(kShortestPart, round_up(divide_round_up(row_length, kMostParts), kPartGrain));
}

struct Quantization {
  float scale;
  int32_t zero_point;
};

union Params;
struct Line;
struct Instruction;
class CodeRange;

// The operands are the outputs, then the inputs. Unless a kernel says otherwise, their columns are contiguous. A kernel
// reads a stretch of its inputs before it writes that stretch, so it may work in place.
using Kernel = void (*)(const Tile&, const Operand* operands, const Params&);

// Each kernel reads one member, or none.
union Params {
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
  struct {
    int16_t multipliers[2];  // Below the input's zero point, and from there up.
    int16_t input_zero, output_zero, shift;
    uint8_t input_flip, output_flip;  // 0x80 turns a signed code into an unsigned one of the same order, and back.
  } bend;
  struct {
    int32_t a_multiplier, b_multiplier, bias, shift, zero_point;
  } fixed_sum;
  struct {
    union {
      double alpha;
      int64_t integer_alpha;
    };
    union {
      double imaginary_alpha;
      Quantization formats[3];  // In the order of the operands.
    };
  } binary;
  struct {
    Kernel kernel, split_inverse;  // The second may be null.
    lw_datatype zero_point_type;
    bool inverts_scale, wants_real_zero_point;
  } per_tensor;
  const CodeRange* code_range;
  struct {
    bool is_mean;
    Quantization codes;
  } sum;
  struct {
    uint64_t zero, mask;  // An element is false if its bits under the mask are these.
  } truth;
  struct {
    float multiplier;
    bool zeroes_masked_rows;
  } softmax;
  struct {
    float epsilon;
    bool reports_statistics, has_weight, has_bias;
  } norm;
  struct {
    const Instruction* instructions;
    uint8_t output_count, operand_count, temporary_count;
    uint32_t prefetched;  // Bit i says whether operand i is worth fetching ahead.
  } code;
  float constant;
};

// The kernels of an elementwise function. Those for broadcast inputs may be null, and the planner then repeats the
// values into a slot.
struct Forms {
  Kernel elementwise;
  Kernel first_per_row;  // The first input holds one value for each row.
  Kernel rest_per_row;   // All the other inputs do.
};

// The kernels of a function that takes each row to a few values. Their operands are those values, a carry, the rows,
// and any values that earlier reductions found. The carry holds a row's progress from one piece to the next; a tile of
// whole rows has none.
struct Reduction {
  Kernel along_rows;
  Kernel across_rows;  // For an input in which neighbouring rows are contiguous, and columns are not. May be null.
  Kernel merge_parts;  // Finishes a row from the carries of its parts, which are the tile's columns. May be null.
  uint16_t carry_size;
  bool may_repeat;  // Whether each carry starts with a Progress.
};

// The engine sets kFresh, and goes over the pieces again for as long as some row asks for it.
enum class Progress : uint8_t { kFresh, kRepeat, kSettled };

}  // namespace lanewise
