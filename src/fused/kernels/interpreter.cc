// The kernel that runs a chain of elementwise operators on one block of registers after another. It fuses them without
// generating code, which iOS forbids.
#include "src/fused/kernels/handlers.h"
#include "src/fused/table.h"

namespace lanewise::LW_ISA {
namespace {

// ---- Which instructions there are ----

// A gated kind has no handler, as it is assembled from its activation and a product.
constexpr bool is_a_kept_gate(lw_unary_kind activation) {
  bool found = false;
  for (const BinaryKindInfo& kind : kBinaryKinds) {
    found |= kind.of_class == BinaryClass::kGated && kind.name.is_kept && kind.activation == activation;
  }
  return found;
}

struct InstructionSet {
  HandlerTable along = {false, {}}, down = {true, {}};
  bool handles[opcodes::kCount] = {};

  // Code that is long or seldom run is shared by the two directions, at the price of a branch.
  template <class Effect, bool kIsShared = false>
  constexpr void define([[maybe_unused]] size_t opcode) {
    if constexpr (kFused.is_kept) {
      constexpr bool kHasOneCopy = kIsShared || !kIsVector;
      along.by_opcode[opcode] = handle < Effect, kHasOneCopy ? Direction::kEither : Direction::kAlong > ;
      down.by_opcode[opcode] = handle < Effect, kHasOneCopy ? Direction::kEither : Direction::kDown > ;
      handles[opcode] = true;
    }
  }

  template <lw_unary_kind kKind, class Function>
  constexpr void define_unary() {
    if constexpr (needs_kernel(kKind) || is_a_kept_gate(kKind)) {
      define<effects::Unary<Function>, true>(opcodes::unary(kKind));
    }
  }
  template <lw_unary_kind kKind, template <Precision> class Approximation>
  constexpr void define_unary() {
    define_unary<kKind, Approximation<Precision::kSingle>>();
  }

  template <class Function, bool kIsShared, lw_datatype... kTypes>
  constexpr void define_binary(lw_binary_kind kind) {
    (define<effects::Binary<Function, kTypes>, kIsShared>(opcodes::binary(kind, 0, kTypes)), ...);
    (define<effects::Binary<Mirror<Function>, kTypes>, kIsShared>(opcodes::binary(kind, 1, kTypes)), ...);
  }

  // The scaled sums are defined apart, since a node has no alpha and they need no multiplication.
  template <lw_binary_kind kKind, class Function>
  constexpr void define_listed_binary() {
    constexpr BinaryClass kClass = kBinaryKinds[kKind].of_class;
    if constexpr (kClass != BinaryClass::kScaledSum && kClass != BinaryClass::kGated &&
                  (keeps(kKind) || kKind == lw_binary_multiply)) {
      define_binary<Function, kKind != lw_binary_multiply, kUniform, lw_f32>(kKind);
    }
  }

  template <Ternary kKind, lw_datatype kFirst, lw_datatype kSecond>
  constexpr void define_positions() {
    const auto opcode = [](size_t position) {
      return opcodes::ternary(kKind, position, kFirst == kUniform, kSecond == kUniform);
    };
    constexpr size_t kLikeSecond = kKind == Ternary::kSelect ? 1 : 0;  // The others begin with a commutative step.
    define<effects::OfThree<kKind, 0, kFirst, kSecond>>(opcode(0));
    define<effects::OfThree<kKind, kLikeSecond, kFirst, kSecond>>(opcode(1));
    define<effects::OfThree<kKind, 2, kFirst, kSecond>>(opcode(2));
  }
};

constexpr InstructionSet make_instruction_set() {
  InstructionSet set;
  for_types<kUniform, lw_f32, lw_f16, lw_bf16, lw_s32, lw_bool>([&](auto type) {
    set.define<effects::Load<type>>(opcodes::load(type));
    set.define<effects::Widen<type>, true>(opcodes::widen(type));
  });
  for_types<lw_f32, lw_f16, lw_bf16, lw_s8, lw_u8, lw_bool>(
      [&](auto type) { set.define<effects::Store<type>>(opcodes::store(type)); });
  for_types<lw_f16, lw_bf16, lw_qs8, lw_qu8>(
      [&](auto type) { set.define<effects::RoundTo<type>, true>(opcodes::round_to(type)); });

#define LW_DEFINE(name, Function, cost) set.define_unary<lw_unary_##name, Function>();
  LW_UNARY_KINDS(LW_DEFINE)
#undef LW_DEFINE
#define LW_DEFINE(name, Function, ...) set.define_listed_binary<lw_binary_##name, Function>();
  LW_BINARY_KINDS(LW_DEFINE)
#undef LW_DEFINE
  // The commonest operations also read 16-bit floats, which saves widening them through a temporary.
  set.define_binary<Sum, false, kUniform, lw_f32, lw_f16, lw_bf16>(lw_binary_add);
  set.define_binary<Difference, false, kUniform, lw_f32, lw_f16, lw_bf16>(lw_binary_subtract);
  set.define_binary<Mirror<Difference>, false, kUniform, lw_f32, lw_f16, lw_bf16>(lw_binary_rsub);
  set.define_binary<Multiply, false, lw_f16, lw_bf16>(lw_binary_multiply);

  for_each_ternary([&](auto kind) {
    set.define_positions<kind, kUniform, kUniform>();
    set.define_positions<kind, kUniform, lw_f32>();
    set.define_positions<kind, lw_f32, kUniform>();
    set.define_positions<kind, lw_f32, lw_f32>();
  });
  return set;
}

constexpr InstructionSet kInstructionSet = make_instruction_set();

constexpr bool handles_every_binary_kind() {
  bool is_complete = true;
  for (size_t index = 0; index < kBinaryKindCount; ++index) {
    const auto kind = static_cast<lw_binary_kind>(index);
    is_complete &= !keeps(kind) || kBinaryKinds[kind].of_class == BinaryClass::kGated ||
                   kInstructionSet.handles[opcodes::binary(kind, 0, lw_f32)];
  }
  return is_complete;
}
static_assert(!kFused.is_kept || handles_every_binary_kind(), "A new scaled sum needs a line in make_instruction_set");

// ---- Covering a tile with blocks ----

// A strip is as many blocks as run between two settings of the sources' pointers. Temporaries are indexed by column
// just as operands are, so each takes a strip's worth of the scratch space.
class Interpreter {
 public:
  LW_INLINE Interpreter(const Operand* operands, const Code& code)
      : operands_(operands),
        instructions_(code.instructions),
        output_count_(code.output_count),
        operand_count_(code.operand_count),
        temporary_count_(code.temporary_count),
        prefetched_(kIsVector ? code.prefetched : 0) {
    while (temporary_count_ * strip_blocks_ > kScratchBlocks) strip_blocks_ /= 2;
    lay_out_temporaries(strip_blocks_);
  }

  // Runs one row up to column `end`, eight registers at a time.
  LW_INLINE void run_along(size_t row, size_t end) {
    const size_t strip = temporary_count_ == 0 ? end : strip_blocks_ * Block::kSize;
    for (size_t first = 0; first < end; first += strip) {
      point_at(row, first);
      const size_t count = smaller(strip, end - first);
      for (size_t column = 0; column < count; column += Block::kSize) {
        prefetch_ahead<1, Block::kRegisters>(column);
        run_block(kInstructionSet.along, column);
      }
    }
  }

  // Runs four rows at once, two registers from each. Given a single row, it computes that row four times over.
  LW_INLINE void run_down(size_t row, size_t rows, size_t begin, size_t end) {
    set_row_strides(rows);
    for (size_t first = begin; first < end; first += strip_blocks_ * Pair::kSize) {
      point_at(row, first);
      const size_t count = smaller(strip_blocks_ * Pair::kSize, end - first);
      for (size_t column = 0; column < count; column += Pair::kSize) {
        prefetch_ahead<kPairs, Pair::kRegisters>(column);
        run_block(kInstructionSet.down, column);
      }
    }
  }

  // The last elements of four rows, or of one, which fill less than two registers. Handlers have no partial loads or
  // stores, and a block that overlapped the one before would be wrong in place, so these elements go through buffers.
  void run_ends(size_t row, size_t rows, size_t column, size_t count) {
    const size_t buffer_size = rows * sizeof(Pair);
    if (temporary_count_ * sizeof(Block) + operand_count_ * buffer_size > sizeof(scratch_)) {
      for (size_t i = 0; i < rows; ++i) run_ends(row + i, 1, column, count);
      return;
    }
    lay_out_temporaries(1);
    set_row_strides(rows);
    point_at(row, column);
    for (size_t k = 0; k < operand_count_; ++k) {
      if (k >= output_count_ && operands_[k].column_stride == 0) continue;
      char* const buffer = sources_.data[k] = scratch_ + temporary_count_ * sizeof(Block) + k * buffer_size;
      sources_.row_strides[k] = rows == 1 ? 0 : ptrdiff_t{sizeof(Pair)};
      // Whole registers are stored, as stale bytes in the unused lanes could be subnormal numbers, and slow.
      for (size_t i = 0; k >= output_count_ && i < rows; ++i) {
        const auto* from = reinterpret_cast<const uint8_t*>(operands_[k].at(row + i, column));
        store(reinterpret_cast<uint8_t*>(buffer) + i * sizeof(Pair), load(from, end_of(k, count)),
              Step<kPairInBytes>{});
      }
    }
    run_block(kInstructionSet.down, 0);
    for (size_t k = 0; k < output_count_; ++k) {
      for (size_t i = 0; i < rows; ++i) {
        const auto* buffer = reinterpret_cast<const uint8_t*>(sources_.data[k]) + i * sizeof(Pair);
        store(reinterpret_cast<uint8_t*>(operands_[k].at(row + i, column)), load(buffer, Step<kPairInBytes>{}),
              end_of(k, count));
      }
    }
    lay_out_temporaries(strip_blocks_);
  }

 private:
  // Enough for a block of each temporary, and a pair of each operand.
  static constexpr size_t kScratchBlocks = kMostTemporaries + kMostOperands / kPairs;
  static constexpr size_t kPairInBytes = sizeof(Pair) / kLanes<uint8_t>;  // In registers of bytes.

  LW_INLINE void lay_out_temporaries(size_t blocks) {
    LW_KEEP_LOOP
    for (size_t i = 0; i < temporary_count_; ++i) {
      sources_.data[kMostOperands + i] = scratch_ + i * blocks * sizeof(Block);
      sources_.row_strides[kMostOperands + i] = static_cast<ptrdiff_t>(blocks * sizeof(Pair));
    }
  }

  LW_INLINE void point_at(size_t row, size_t column) {
    LW_KEEP_LOOP
    for (size_t k = 0; k < operand_count_; ++k) sources_.data[k] = operands_[k].at(row, column);
  }

  LW_INLINE void set_row_strides(size_t rows) {
    LW_KEEP_LOOP
    for (size_t k = 0; k < operand_count_; ++k) sources_.row_strides[k] = rows == 1 ? 0 : operands_[k].row_stride;
  }

  template <size_t kRows, size_t kRegisters>
  LW_INLINE void prefetch_ahead(size_t column) const {
    constexpr size_t kDistance = 2048;  // In bytes: far enough to hide the memory's latency, and near enough for L1.
    for (uint32_t rest = prefetched_; unlikely(rest != 0); rest &= rest - 1) {
      const int k = __builtin_ctz(rest);
      const Operand ahead = {sources_.data[k] + kDistance, operands_[k].row_stride, operands_[k].column_stride};
      repeat<kRows>([&](auto i) LW_INLINE_LAMBDA {
        prefetch(reinterpret_cast<const float*>(ahead.at(i, column)), Step<kRegisters>{});
      });
    }
  }

  LW_INLINE void run_block(const HandlerTable& table, size_t column) const {
    // Every chain loads the accumulator before it reads it.
    const auto any = []() LW_INLINE_LAMBDA {
      if constexpr (kIsNeon64) return native::leftover<Register>();
      return Register{};
    };
    table.by_opcode[instructions_->opcode](instructions_, &sources_, column, &table, any(), any(), any(), any(), any(),
                                           any(), any(), any());
  }

  // The bytes of `count` elements. An output of just one element has no stride to tell its size by, and is F32.
  LW_INLINE Step<kPairInBytes, size_t> end_of(size_t operand, size_t count) const {
    const auto stride = static_cast<size_t>(operands_[operand].column_stride);
    return {0, count * (stride != 0 ? stride : sizeof(float))};
  }

  const Operand* operands_;
  const Instruction* instructions_;
  size_t output_count_, operand_count_, temporary_count_;
  uint32_t prefetched_;
  size_t strip_blocks_ = 16;
  Sources sources_;
  alignas(kCacheLine) char scratch_[kScratchBlocks * sizeof(Block)];
};

void interpret(const Tile& tile, const Operand* operands, const Params& params) {
  Interpreter interpreter(operands, params.as<Code>());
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
  static constexpr InterpreterKernels kTable = kFused.is_kept ? make_table() : InterpreterKernels{};
  return kTable;
}

}  // namespace lanewise::LW_ISA
