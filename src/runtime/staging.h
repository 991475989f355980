// Presenting a block of a tensor, of any type and strides, as the contiguous rows of one type that a kernel wants;
// and the reverse. A block that is already in that form is used where it lies.
#pragma once

#include "src/runtime/chain.h"
#include "src/runtime/loop_nest.h"

namespace lanewise {

// A block must fit in this many bytes at its widest type. A few such buffers leave room in L1 for the tensors.
inline constexpr size_t kBlockBytes = 8192;
inline constexpr size_t kBlockFloats = kBlockBytes / sizeof(float);

struct Block {
  alignas(64) unsigned char bytes[kBlockBytes + kFillSlack];
};

// Calls visit(row, column, extent) for each block. Going down before going across lets a broadcast row stay in its
// buffer.
template <class Visit>
void for_each_block(Extent whole, Extent largest, Visit visit) {
  for (size_t column = 0; column < whole.columns; column += largest.columns) {
    for (size_t row = 0; row < whole.rows; row += largest.rows) {
      visit(row, column,
            Extent{smaller(largest.rows, whole.rows - row), smaller(largest.columns, whole.columns - column)});
    }
  }
}

// A tensor's type, and the cast between it and a kernel's. The cast sees 4-bit codes as bytes.
struct Port {
  lw_datatype stored;
  Chain cast;

  void open_input(Isa isa, lw_format format, lw_datatype computed);
  void open_output(Isa isa, lw_datatype computed, lw_format format, const Limits& limits = {});

  bool is_direct() const { return cast.is_identity() && !kNibbles.has(stored); }
};

// Copies a block's stored elements into dense rows, with 4-bit codes unpacked.
void gather(const Port& port, const void* data, const Placement& placement, Extent extent, void* dense);

class Reader {
 public:
  enum class Form {
    kRows,         // Contiguous rows, any distance apart.
    kFlat,         // Rows with no gaps between them.
    kValuePerRow,  // For a column stride of 0: each row's one value.
  };

  void open(const Port& port, const void* data) {
    port_ = &port;
    data_ = data;
    held_.rows = 0;
  }

  static bool needs_buffer(const Port& port, Steps steps, size_t columns, Form form);

  // The result is good until the next read. A repeated read costs nothing, so a broadcast operand is prepared once.
  Source read(const Placement& placement, Extent extent, Form form);

 private:
  void fill(const Placement& placement, Extent extent);

  const Port* port_;
  const void* data_;
  Placement held_placement_;
  Extent held_;
  Block buffer_;
};

class Writer {
 public:
  void open(const Port& port, void* data) {
    port_ = &port;
    data_ = data;
  }

  static bool needs_buffer(const Port& port, Steps steps) { return !port.is_direct() || steps.column != 1; }

  // Where a kernel should put a block. commit() then brings it to the tensor.
  Target target(const Placement& placement, Extent extent);
  void commit(const Placement& placement, Extent extent);

 private:
  const Port* port_;
  void* data_;
  Block buffer_;
};

}  // namespace lanewise
