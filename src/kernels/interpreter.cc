// The kernel that runs a chain of elementwise operators on one block of registers after another. It fuses them without
// generating code, which iOS forbids.
#include "src/kernels/handlers.h"
#include "src/kernels/tables.h"

namespace lanewise::LW_ISA {
namespace {

// ---- Which instructions there are ----

struct InstructionSet {
  HandlerTable handlers;
  bool handles[opcodes::kCount];

  template <class Operation>
  constexpr void define(size_t opcode) {
    handlers.by_opcode[opcode] = handle<Operation>;
    handles[opcode] = true;
  }

  template <class Function>
  constexpr void define_unary(lw_unary_kind kind) {
    define<operations::Unary<Function>>(opcodes::unary(kind));
  }
  template <template <Precision> class Approximation>
  constexpr void define_unary(lw_unary_kind kind) {
    define_unary<Approximation<Precision::kSingle>>(kind);
  }

  template <class Function, lw_datatype... kTypes>
  constexpr void define_binary(lw_binary_kind kind) {
    (define<operations::Binary<Function, kTypes>>(opcodes::binary(kind, 0, kTypes)), ...);
    (define<operations::Binary<Mirror<Function>, kTypes>>(opcodes::binary(kind, 1, kTypes)), ...);
  }

  // Alpha is always 1 here, and a gated kind is written as its two operations.
  template <lw_binary_kind kKind, class Function>
  constexpr void define_listed_binary() {
    constexpr BinaryClass kClass = kBinaryKinds[kKind].of_class;
    if constexpr (kClass != BinaryClass::kScaledSum && kClass != BinaryClass::kGated) {
      define_binary<Function, kUniform, lw_f32>(kKind);
    }
  }

  template <Ternary kKind, size_t kPosition>
  constexpr void define_ternary() {
    for_types<kUniform, lw_f32>([this](auto first) {
      for_types<kUniform, lw_f32>([this](auto second) {
        constexpr lw_datatype kFirst = decltype(first)::value;
        this->define<operations::OfThree<kKind, kPosition, kFirst, second>>(
            opcodes::ternary(kKind, kPosition, kFirst == kUniform, second == kUniform));
      });
    });
  }
};

constexpr InstructionSet make_instruction_set() {
  InstructionSet set{};
  set.handlers.by_opcode[opcodes::kEnd] = handle_end;
  set.define<operations::Prefetch>(opcodes::kPrefetch);
  for_types<kUniform, lw_f32, lw_f16, lw_bf16, lw_s32, lw_bool>([&](auto type) {
    set.define<operations::Load<type>>(opcodes::load(type));
    set.define<operations::Widen<type>>(opcodes::widen(type));
  });
  for_types<lw_f32, lw_f16, lw_bf16, lw_s8, lw_u8, lw_bool>(
      [&](auto type) { set.define<operations::Store<type>>(opcodes::store(type)); });
  for_types<lw_f16, lw_bf16, lw_qs8, lw_qu8>(
      [&](auto type) { set.define<operations::RoundTo<type>>(opcodes::round_to(type)); });

#define LW_DEFINE(name, Function, cost) set.define_unary<Function>(lw_unary_##name);
  LW_UNARY_KINDS(LW_DEFINE)
#undef LW_DEFINE
#define LW_DEFINE(name, Function, ...) set.define_listed_binary<lw_binary_##name, Function>();
  LW_BINARY_KINDS(LW_DEFINE)
#undef LW_DEFINE
  // The commonest operations also read 16-bit floats, which saves widening them through a temporary.
  set.define_binary<Sum, kUniform, lw_f32, lw_f16, lw_bf16>(lw_binary_add);
  set.define_binary<Difference, kUniform, lw_f32, lw_f16, lw_bf16>(lw_binary_subtract);
  set.define_binary<Mirror<Difference>, kUniform, lw_f32, lw_f16, lw_bf16>(lw_binary_rsub);
  set.define_binary<Multiply, lw_f16, lw_bf16>(lw_binary_multiply);

  set.define_ternary<Ternary::kFma, 0>(), set.define_ternary<Ternary::kFma, 1>(),
      set.define_ternary<Ternary::kFma, 2>();
  set.define_ternary<Ternary::kSelect, 0>(), set.define_ternary<Ternary::kSelect, 1>();
  set.define_ternary<Ternary::kSelect, 2>();
  return set;
}

constexpr InstructionSet kInstructionSet = make_instruction_set();

// ---- Covering a tile with blocks ----

class Interpreter {
 public:
  LW_INLINE Interpreter(const Operand* operands, const Params& params)
      : operands_(operands),
        instructions_(params.code.instructions),
        output_count_(params.code.output_count),
        operand_count_(params.code.operand_count),
        temporary_count_(params.code.temporary_count) {
    for (size_t i = 0; i < temporary_count_; ++i) sources_[kMostOperands + i] = {blocks_[i], 0, sizeof(Pair)};
  }

  // Whole blocks along one row.
  LW_INLINE void run_along(size_t row, size_t end) {
    for (size_t k = 0; k < operand_count_; ++k) {
      const Operand& operand = operands_[k];
      sources_[k] = {operand.row<char>(row), operand.column_stride, operand.column_stride * ptrdiff_t{Pair::kSize}};
    }
    for (size_t column = 0; column < end; column += Block::kSize) run_block(column);
  }

  // Whole pairs of four rows. For one row, all four pairs of a block do the same work.
  LW_INLINE void run_down(size_t row, size_t rows, size_t begin, size_t end) {
    point_at(row, rows, 0);
    for (size_t column = begin; column < end; column += Pair::kSize) run_block(column);
  }

  // Less than a pair of four rows, or of one. Handlers have no partial loads or stores, and a block that overlapped the
  // one before would be wrong in place, so these elements go through buffers.
  void run_ends(size_t row, size_t rows, size_t column, size_t count) {
    const size_t buffer_size = rows * sizeof(Pair);
    if (temporary_count_ * sizeof(Block) + operand_count_ * buffer_size > sizeof(blocks_)) {
      for (size_t i = 0; i < rows; ++i) run_ends(row + i, 1, column, count);
      return;
    }
    point_at(row, rows, column);
    for (size_t k = 0; k < operand_count_; ++k) {
      if (k >= output_count_ && operands_[k].column_stride == 0) continue;
      char* const buffer = reinterpret_cast<char*>(blocks_ + temporary_count_) + k * buffer_size;
      sources_[k] = {buffer, 0, rows == 1 ? 0 : ptrdiff_t{sizeof(Pair)}};
      if (k < output_count_) continue;
      // Stale bytes in the unused lanes could be subnormal numbers, and slow.
      for (size_t i = 0; i < rows; ++i) store(reinterpret_cast<float*>(buffer + i * sizeof(Pair)), Pair(0), Step<2>{});
      for (size_t i = 0; i < rows; ++i) copy_end(k, count, operands_[k].at(row + i, column), buffer + i * sizeof(Pair));
    }
    run_block(0);
    for (size_t k = 0; k < output_count_; ++k) {
      for (size_t i = 0; i < rows; ++i) {
        copy_end(k, count, sources_[k].data + i * sizeof(Pair), operands_[k].at(row + i, column));
      }
    }
  }

 private:
  LW_INLINE void point_at(size_t row, size_t rows, size_t column) {
    for (size_t k = 0; k < operand_count_; ++k) {
      const Operand& operand = operands_[k];
      sources_[k] = {operand.at(row, column), operand.column_stride, rows == 1 ? 0 : operand.row_stride};
    }
  }

  LW_INLINE void run_block(size_t column) const {
    const Register none = {};
    kInstructionSet.handlers.by_opcode[instructions_->opcode](instructions_, sources_, static_cast<ptrdiff_t>(column),
                                                              &kInstructionSet.handlers, none, none, none, none, none,
                                                              none, none, none);
  }

  // An output of just one element has no stride to tell its size by, and is F32.
  LW_INLINE void copy_end(size_t operand, size_t count, const char* from, char* to) const {
    const auto stride = static_cast<size_t>(operands_[operand].column_stride);
    for_each_step<uint8_t, 1>(count * (stride != 0 ? stride : sizeof(float)), [&](auto step) LW_INLINE_LAMBDA {
      store(reinterpret_cast<uint8_t*>(to), load(reinterpret_cast<const uint8_t*>(from), step), step);
    });
  }

  const Operand* operands_;
  const Instruction* instructions_;
  size_t output_count_, operand_count_, temporary_count_;
  Source sources_[kMostOperands + kMostTemporaries];
  alignas(kCacheLine) char blocks_[kMostTemporaries + kMostOperands / kPairs][sizeof(Block)];  // Then the buffers.
};

void interpret(const Tile& tile, const Operand* operands, const Params& params) {
  Interpreter interpreter(operands, params);
  const size_t columns = tile.columns;
  const size_t in_blocks = columns - columns % Block::kSize, in_pairs = columns - columns % Pair::kSize;
  for (size_t row = 0; row < tile.rows;) {
    const size_t rows = tile.rows - row >= kPairs ? kPairs : 1;
    for (size_t i = 0; in_blocks != 0 && i < rows; ++i) interpreter.run_along(row + i, in_blocks);
    if (in_pairs != in_blocks) interpreter.run_down(row, rows, in_blocks, in_pairs);
    if (columns != in_pairs) interpreter.run_ends(row, rows, in_pairs, columns - in_pairs);
    row += rows;
  }
}

constexpr InterpreterKernels make_table() {
  InterpreterKernels table = {interpret, {}};
  for (size_t opcode = 0; opcode < opcodes::kCount; ++opcode) table.handles[opcode] = kInstructionSet.handles[opcode];
  return table;
}

}  // namespace

template <>
const InterpreterKernels& kernels() {
  static constexpr InterpreterKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
