// The one signature of a microkernel, and the descriptions that tell the engine what a set of kernels computes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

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
  template <class T>
  LW_INLINE T* column(size_t index) const {
    return reinterpret_cast<T*>(at(0, index));
  }
  LW_INLINE char* at(size_t row_index, size_t column_index) const {
    return row<char>(row_index) + static_cast<ptrdiff_t>(column_index) * column_stride;
  }
};

inline constexpr size_t kMostOperands = 24;

// The rows and columns that one kernel call covers. It has several rows, so that narrow rows share the cost of a call.
struct Tile {
  size_t rows, columns;

  // A row that is too long for the arena reaches a kernel in pieces, from left to right, and these fields say which
  // piece this is. Each but the last has a multiple of kPieceGrain columns, so that a sum can keep one order of
  // additions however the row is cut.
  size_t start = 0, row_length = columns;
  bool is_first = true, is_last = true;

  // Asks for non-temporal stores. It is set only for one row of F32 output that starts on a cache line.
  bool streams = false;
};

inline constexpr size_t kPieceGrain = 128;
inline constexpr size_t kCacheLine = 64;

// Threads share a long reduction by taking one part of the row each. The parts depend only on the row's length, and a
// single thread adds them up in the same way, so the number of threads changes no bit.
inline constexpr size_t kShortestPart = size_t{1} << 14, kPartGrain = 2048, kMostParts = 32;
LW_INLINE size_t part_length(size_t row_length) {
  return larger(kShortestPart, round_up(divide_round_up(row_length, kMostParts), kPartGrain));
}

// A kernel's parameters: the bytes of a small struct that the kernel's family defines. The engine only copies them.
class Params {
 public:
  Params() = default;

  // NOLINTBEGIN(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion): T may be a pointer.
  template <class T>
  LW_INLINE Params(const T& value) : bytes_{} {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(bytes_));
    std::memcpy(bytes_, &value, sizeof(T));
  }

  template <class T>
  LW_INLINE T as() const {
    static_assert(sizeof(T) <= sizeof(bytes_));
    return read_unaligned<T>(bytes_);
  }
  // NOLINTEND(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion)

 private:
  alignas(8) char bytes_[32];
};

// The operands are the outputs, then the inputs. Unless a kernel says otherwise, their columns are contiguous. A kernel
// reads a stretch of its inputs before it writes that stretch, so it may work in place.
using Kernel = void (*)(const Tile&, const Operand* operands, const Params&);

// An elementwise function's kernel, and its variants for inputs that broadcast along the rows. A variant may be null,
// and the planner then expands the broadcast input into a slot.
struct Forms {
  Kernel elementwise;
  Kernel first_per_row;  // The first input holds one value for each row.
  Kernel rest_per_row;   // All the other inputs do.
};

// The kernels of a function that takes each row to a few values. Their operands are those values, a carry, the rows,
// and any values that earlier reductions found. The carry is the reduction's state between two pieces of a row, so a
// tile of whole rows has none.
struct Reduction {
  Kernel along_rows;
  Kernel across_rows;  // Vectorises over neighbouring rows, for an input that is contiguous that way. May be null.
  Kernel merge_parts;  // Finishes a row from the carries of its parts, which are the tile's columns. May be null.
  uint16_t carry_size;
  bool may_repeat;  // Whether it may ask to see a row again. Each carry then starts with a Progress.
};

// The engine sets kFresh, and goes over the pieces again for as long as some row is left at kRepeat.
enum class Progress : uint8_t { kFresh, kRepeat, kSettled };

// A function whose every result depends on the whole row, such as a softmax. It first reduces the row, in one pass or
// two, and a last pass then computes the outputs. Only its first input is reduced. Besides its main output it may have
// further ones, of one F32 for each row.
struct RowFunction {
  static constexpr size_t kMostPasses = 2;

  struct Pass {
    Reduction reduction;   // The last one also writes the further outputs, which follow its results.
    uint8_t result_count;  // F32 values for each row. 0 for a pass that does not exist.
  };

  // Makes all the passes in one call. The engine prefers it, but cannot use it on a row that comes in pieces or that
  // threads share. Its operands are the outputs and the inputs.
  Kernel whole_rows;

  // The same with a row in each lane, for rows of up to `longest_across` elements. Its operands are contiguous from row
  // to row, or for a later input perhaps the same in every row. May be null.
  Kernel across_rows;
  size_t longest_across;

  Pass passes[kMostPasses];
  Kernel last_pass;  // Its operands are the main output, the inputs, and the results of the passes.

  // The same function with the main output as its scratch: the last reduction gets that as one more result, and leaves
  // its terms there for the last pass. May be null.
  const RowFunction* with_scratch;

  bool prefetches_last_input;  // Whether that input is only prefetched, and so may have any strides.

  // Does the work of the elementwise node just before, which gives the first input, and that of whole_rows. The first
  // pass then runs while that node would wait for memory. Its operands are that node's outputs and inputs, and then
  // those of whole_rows. The engine uses it where the two calls are neighbours. May be null.
  Kernel with_previous_node = nullptr;
};

}  // namespace lanewise
