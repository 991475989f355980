// What each instruction of instructions.h does. A handler gets the accumulator in registers, as arguments, and hands it
// to the next by a tail call, so a chain of operators runs without touching memory between them.
#pragma once

#include "src/core/loops/codec.h"
#include "src/core/loops/stored_type.h"
#include "src/core/math/arithmetic.h"
#include "src/fused/kernels/ternary.h"

namespace lanewise::LW_ISA {

// Eight registers are what every ABI passes as arguments. With four, the jumps between handlers cost too much.
using Block = F32<8>;

// A block lies along one row, or where rows are too short for that, is a pair of registers in each of four rows.
// Handlers are so short that working out addresses is much of their cost, so each direction has handlers of its own.
enum class Direction { kAlong, kDown, kEither };
using Pair = F32<2>;
inline constexpr size_t kPairs = Block::kRegisters / Pair::kRegisters;

struct Sources {
  static constexpr size_t kCount = kMostOperands + kMostTemporaries;

  char* data[kCount];             // At column 0 of the strip that is being run.
  ptrdiff_t row_strides[kCount];  // For going down.
};

struct HandlerTable;
using Register = native::Reg<float>;
using Handler = void (*)(const Instruction*, const Sources*, size_t column, const HandlerTable*, Register, Register,
                         Register, Register, Register, Register, Register, Register);

struct HandlerTable {
  bool goes_down;
  Handler by_opcode[opcodes::kCount];
};

// The sources of one instruction, at one block.
template <Direction kDirection>
class Arguments {
 public:
  LW_INLINE Arguments(const Instruction* instruction, const Sources* sources, size_t column, const HandlerTable* table)
      : instruction_(instruction), sources_(sources), column_(column), table_(table) {}

  template <lw_datatype kType>
  LW_INLINE Block read(size_t which) const {
    return kIsVector ? read_source<kType>(instruction_->sources[which]) : read_shared<kType>(which);
  }
  template <lw_datatype kType>
  LW_INLINE void write(size_t which, Block x) const {
    write_source<kType>(instruction_->sources[which], x);
  }
  template <class T>
  LW_INLINE T parameters() const {
    return read_unaligned<T>(sources_->data[instruction_->sources[0]]);
  }

  template <lw_datatype kType>
  LW_INLINE Block read_source(size_t source) const {
    Block x;
    if constexpr (kType == kUniform) {
      const char* const first = sources_->data[source];
      if (!goes_down()) return read_unaligned<float>(first);
      const ptrdiff_t stride = sources_->row_strides[source];
      repeat<kPairs>([&](auto i) LW_INLINE_LAMBDA {
        set_slice<2 * i>(x, Pair(read_unaligned<float>(first + ptrdiff_t{i} * stride)));
      });
    } else {
      for_each_part<kType>(source, [&](auto first, const auto* data, auto step) LW_INLINE_LAMBDA {
        set_slice<first>(x, Codec<Element<kType>>().read(data, step));
      });
    }
    return x;
  }

  template <lw_datatype kType>
  LW_INLINE void write_source(size_t source, Block x) const {
    for_each_part<kType>(source, [&](auto first, auto* data, auto step) LW_INLINE_LAMBDA {
      Codec<Element<kType>>().write(data, slice<first, decltype(step)::kRegisters>(x), step);
    });
  }

 private:
  // Eight scalar loads in each of some two hundred handlers would be most of their size.
  template <lw_datatype kType>
  [[gnu::noinline]] Block read_shared(size_t which) const {
    return read_source<kType>(instruction_->sources[which]);
  }

  template <lw_datatype kType>
  using Element = std::conditional_t<kModelFloats.has(kType), Stored<kType>, AsFloat<Stored<kType>>>;

  LW_INLINE bool goes_down() const {
    return kDirection == Direction::kEither ? unlikely(table_->goes_down) : kDirection == Direction::kDown;
  }

  // Calls visit(the index of its first register, its address, its Step) for each contiguous part of a block.
  template <lw_datatype kType, class Visit>
  LW_INLINE void for_each_part(size_t source, Visit visit) const {
    auto* const first = reinterpret_cast<Element<kType>*>(sources_->data[source]) + column_;
    if (goes_down()) {
      const Operand rows = {reinterpret_cast<char*>(first), sources_->row_strides[source], 0};
      repeat<kPairs>([&](auto i) LW_INLINE_LAMBDA {
        visit(std::integral_constant<size_t, 2 * i>(), rows.row<Element<kType>>(i), Step<2>{});
      });
    } else {  // Four registers are what narrow to bytes together.
      repeat<2>([&](auto i) LW_INLINE_LAMBDA {
        visit(std::integral_constant<size_t, 4 * i>(), first + i * F32<4>::kSize, Step<4>{});
      });
    }
  }

  const Instruction* instruction_;
  const Sources* sources_;
  size_t column_;
  const HandlerTable* table_;
};

// One instruction, and the jump to the next. The last returns to a plain loop, so the stack is bounded even if the
// compiler makes no tail calls.
template <Direction kDirection, class Apply>
LW_INLINE void execute(const Instruction* instruction, const Sources* sources, size_t column, const HandlerTable* table,
                       Block x, Apply apply) {
  const Arguments<kDirection> arguments(instruction, sources, column, table);
  if (instruction->load != kNoSource) x = arguments.template read_source<lw_f32>(instruction->load);
  x = apply(x, arguments);
  if (instruction->store != kNoSource) arguments.template write_source<lw_f32>(instruction->store, x);
  if (instruction->is_last) return;
  ++instruction;
  table->by_opcode[instruction->opcode](instruction, sources, column, table, x.regs[0], x.regs[1], x.regs[2], x.regs[3],
                                        x.regs[4], x.regs[5], x.regs[6], x.regs[7]);
}

LW_INLINE Block block_of(Register r0, Register r1, Register r2, Register r3, Register r4, Register r5, Register r6,
                         Register r7) {
  Block x;
  x.regs[0] = r0, x.regs[1] = r1, x.regs[2] = r2, x.regs[3] = r3;
  x.regs[4] = r4, x.regs[5] = r5, x.regs[6] = r6, x.regs[7] = r7;
  return x;
}

// In scalar code that frame is far longer than most operations, so there all handlers share one copy.
template <Direction kDirection>
[[gnu::noinline]] void execute_shared(const Instruction* instruction, const Sources* sources, size_t column,
                                      const HandlerTable* table,
                                      Block (*apply)(const Block&, const Arguments<kDirection>&), Register r0,
                                      Register r1, Register r2, Register r3, Register r4, Register r5, Register r6,
                                      Register r7) {
  execute<kDirection>(instruction, sources, column, table, block_of(r0, r1, r2, r3, r4, r5, r6, r7), apply);
}

template <class Effect, Direction kDirection>
void handle(const Instruction* instruction, const Sources* sources, size_t column, const HandlerTable* table,
            Register r0, Register r1, Register r2, Register r3, Register r4, Register r5, Register r6, Register r7) {
  if constexpr (kIsVector) {
    execute<kDirection>(instruction, sources, column, table, block_of(r0, r1, r2, r3, r4, r5, r6, r7),
                        [](Block x, Arguments<kDirection> arguments)
                            LW_INLINE_LAMBDA { return Effect::apply(x, arguments); });
  } else {
    const auto apply = [](const Block& x, const Arguments<kDirection>& arguments) {
      return Effect::apply(x, arguments);
    };
    execute_shared<kDirection>(instruction, sources, column, table, apply, r0, r1, r2, r3, r4, r5, r6, r7);
  }
}

// The functions are tuned for kUnroll registers at a time, and more would not fit beside their constants.
template <class Function>
LW_INLINE Block in_groups(Function function) {
  Block y;
  if constexpr (kIsVector) {
    repeat<Block::kRegisters / kUnroll>([&](auto group) LW_INLINE_LAMBDA {
      constexpr size_t kFirst = group * kUnroll;
      set_slice<kFirst>(y, function([](Block x) LW_INLINE_LAMBDA { return slice<kFirst, kUnroll>(x); }));
    });
  } else {  // Scalar code for a function is long, so there is only one copy.
#pragma GCC unroll 1
    for (size_t i = 0; i < Block::kSize; ++i) {
      y.regs[i] = first_of(function([i](const auto& x) LW_INLINE_LAMBDA { return F32<kUnroll>(x.regs[i]); }));
    }
  }
  return y;
}

namespace effects {

template <lw_datatype kType>
struct Load {
  template <class Arguments>
  LW_INLINE static Block apply(Block, Arguments arguments) {
    return arguments.template read<kType>(0);
  }
};

template <lw_datatype kType>
struct Store {
  template <class Arguments>
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    arguments.template write<kType>(0, x);
    return x;
  }
};

template <lw_datatype kType>
struct Widen {
  template <class Arguments>
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    arguments.template write<lw_f32>(1, arguments.template read<kType>(0));
    return x;
  }
};

template <lw_datatype kType>
struct RoundTo {
  template <class Arguments>
  LW_INLINE static Block apply(Block x, [[maybe_unused]] Arguments arguments) {
    const Codec<Stored<kType>> codec(kQuantizeds.has(kType) ? arguments.template parameters<Quantization>()
                                                            : Quantization{});
    return in_groups([&](auto part) LW_INLINE_LAMBDA {
      Stored<kType> narrow[F32<kUnroll>::kSize];
      codec.write(narrow, part(x), Step<kUnroll>{});
      return codec.read(narrow, Step<kUnroll>{});
    });
  }
};

template <class Function>
struct Unary {
  template <class Arguments>
  LW_INLINE static Block apply(Block x, [[maybe_unused]] Arguments arguments) {
    if constexpr (std::is_empty_v<Function>) {
      return in_groups([&](auto part) LW_INLINE_LAMBDA { return Function()(part(x)); });
    } else {
      const Function function(arguments.template parameters<lw_unary_params>());
      return in_groups([&](auto part) LW_INLINE_LAMBDA { return function(part(x)); });
    }
  }
};

template <class Function, lw_datatype kType>
struct Binary {
  template <class Arguments>
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    const Block other = arguments.template read<kType>(0);
    return in_groups([&](auto part) LW_INLINE_LAMBDA {
      const auto result = Function()(part(x), part(other), F32<kUnroll>(1));
      if constexpr (std::is_integral_v<typename decltype(result)::Element>) {
        return to_float(result);
      } else {
        return result;
      }
    });
  }
};

template <Ternary kKind, size_t kPosition, lw_datatype kFirstType, lw_datatype kSecondType>
struct OfThree {
  template <class Arguments>
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    const Block first = arguments.template read<kFirstType>(0), second = arguments.template read<kSecondType>(1);
    const Block a = kPosition == 0 ? x : first, c = kPosition == 2 ? x : second;
    const Block b = kPosition == 1 ? x : (kPosition == 0 ? first : second);
    return in_groups([&](auto part) LW_INLINE_LAMBDA { return ternary<kKind>(part(a), part(b), part(c)); });
  }
};

}  // namespace effects
}  // namespace lanewise::LW_ISA
