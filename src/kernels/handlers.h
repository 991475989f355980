// What each instruction of instructions.h does. A handler gets the accumulator in registers, as arguments, and hands it
// to the next by a tail call, so a chain of operators runs without touching memory between them.
#pragma once

#include "src/kernels/codec.h"
#include "src/kernels/instructions.h"
#include "src/kernels/stored_type.h"
#include "src/math/arithmetic.h"
#include "src/math/unary_functions.h"

namespace lanewise::LW_ISA {

// Eight registers are what every ABI passes as arguments. With four, the jumps between handlers cost too much.
using Block = F32<8>;

// A block is four pairs of registers. They follow each other along a long row, or lie in four rows.
using Pair = F32<2>;
inline constexpr size_t kPairs = Block::kRegisters / Pair::kRegisters;

// Where a source has the block that starts at a column: pair i is at data + column * column_stride + i * pair_stride.
struct Source {
  char* data;
  ptrdiff_t column_stride, pair_stride;
};

struct HandlerTable;
using Register = native::Reg<float>;
using Handler = void (*)(const Instruction*, const Source*, ptrdiff_t column, const HandlerTable*, Register, Register,
                         Register, Register, Register, Register, Register, Register);

struct HandlerTable {
  Handler by_opcode[opcodes::kCount];
};

// The sources of one instruction, at one block.
class Arguments {
 public:
  LW_INLINE Arguments(const Instruction* instruction, const Source* sources, ptrdiff_t column)
      : instruction_(instruction), sources_(sources), column_(column) {}

  template <lw_datatype kType>
  LW_INLINE Block read(size_t which) const {
    Block x;
    for_each_pair(which, [&](auto i, const char* data) LW_INLINE_LAMBDA {
      if constexpr (kType == kUniform) {
        set_slice<2 * i>(x, Pair(read_unaligned<float>(data)));
      } else {
        set_slice<2 * i>(x, Codec<Element<kType>>().read(reinterpret_cast<const Element<kType>*>(data), Step<2>{}));
      }
    });
    return x;
  }

  template <lw_datatype kType>
  LW_INLINE void write(size_t which, Block x) const {
    for_each_pair(which, [&](auto i, char* data) LW_INLINE_LAMBDA {
      Codec<Element<kType>>().write(reinterpret_cast<Element<kType>*>(data), slice<2 * i, 2>(x), Step<2>{});
    });
  }

  template <class T>
  LW_INLINE T parameters() const {
    return read_unaligned<T>(sources_[instruction_->sources[0]].data);
  }

  template <class Visit>
  LW_INLINE void for_each_pair(size_t which, Visit visit) const {
    const Source source = sources_[instruction_->sources[which]];
    char* const first = source.data + column_ * source.column_stride;
    repeat<kPairs>([&](auto i) LW_INLINE_LAMBDA { visit(i, first + ptrdiff_t{i} * source.pair_stride); });
  }

 private:
  template <lw_datatype kType>
  using Element = std::conditional_t<kModelFloats.has(kType), Stored<kType>, AsFloat<Stored<kType>>>;

  const Instruction* instruction_;
  const Source* sources_;
  ptrdiff_t column_;
};

template <class Operation>
void handle(const Instruction* instruction, const Source* sources, ptrdiff_t column, const HandlerTable* table,
            Register r0, Register r1, Register r2, Register r3, Register r4, Register r5, Register r6, Register r7) {
  Block x;
  x.regs[0] = r0, x.regs[1] = r1, x.regs[2] = r2, x.regs[3] = r3;
  x.regs[4] = r4, x.regs[5] = r5, x.regs[6] = r6, x.regs[7] = r7;
  x = Operation::apply(x, Arguments(instruction, sources, column));
  ++instruction;
  table->by_opcode[instruction->opcode](instruction, sources, column, table, x.regs[0], x.regs[1], x.regs[2], x.regs[3],
                                        x.regs[4], x.regs[5], x.regs[6], x.regs[7]);
}

// The last handler returns to a plain loop, so the stack is bounded even if the compiler makes no tail calls.
inline void handle_end(const Instruction*, const Source*, ptrdiff_t, const HandlerTable*, Register, Register, Register,
                       Register, Register, Register, Register, Register) {}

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
      y.regs[i] = first_of(function([i](const Block& x) LW_INLINE_LAMBDA { return F32<kUnroll>(x.regs[i]); }));
    }
  }
  return y;
}

namespace operations {

struct Prefetch {
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    constexpr size_t kDistance = 2048;  // In bytes: far enough to hide the memory's latency, and near enough for L1.
    arguments.for_each_pair(0, [](auto i, const char* data) LW_INLINE_LAMBDA {
      if constexpr (i * sizeof(Pair) % kCacheLine == 0) {
        prefetch(reinterpret_cast<const float*>(data + kDistance), Step<2>{});
      }
    });
    return x;
  }
};

template <lw_datatype kType>
struct Load {
  LW_INLINE static Block apply(Block, Arguments arguments) { return arguments.read<kType>(0); }
};

template <lw_datatype kType>
struct Store {
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    arguments.write<kType>(0, x);
    return x;
  }
};

template <lw_datatype kType>
struct Widen {
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    arguments.write<lw_f32>(1, arguments.read<kType>(0));
    return x;
  }
};

template <lw_datatype kType>
struct RoundTo {
  LW_INLINE static Block apply(Block x, [[maybe_unused]] Arguments arguments) {
    const Codec<Stored<kType>> codec(kQuantizeds.has(kType) ? arguments.parameters<Quantization>() : Quantization{});
    return in_groups([&](auto part) LW_INLINE_LAMBDA {
      Stored<kType> narrow[F32<kUnroll>::kSize];
      codec.write(narrow, part(x), Step<kUnroll>{});
      return codec.read(narrow, Step<kUnroll>{});
    });
  }
};

template <class Function>
struct Unary {
  LW_INLINE static Block apply(Block x, [[maybe_unused]] Arguments arguments) {
    if constexpr (std::is_empty_v<Function>) {
      return in_groups([&](auto part) LW_INLINE_LAMBDA { return Function()(part(x)); });
    } else {
      const Function function(arguments.parameters<lw_unary_params>());
      return in_groups([&](auto part) LW_INLINE_LAMBDA { return function(part(x)); });
    }
  }
};

template <class Function, lw_datatype kType>
struct Binary {
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    const Block other = arguments.read<kType>(0);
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
  LW_INLINE static Block apply(Block x, Arguments arguments) {
    const Block first = arguments.read<kFirstType>(0), second = arguments.read<kSecondType>(1);
    const Block a = kPosition == 0 ? x : first, c = kPosition == 2 ? x : second;
    const Block b = kPosition == 1 ? x : (kPosition == 0 ? first : second);
    return in_groups([&](auto part) LW_INLINE_LAMBDA {
      return kKind == Ternary::kFma ? fma(part(a), part(b), part(c)) : select(part(a) != 0, part(b), part(c));
    });
  }
};

}  // namespace operations
}  // namespace lanewise::LW_ISA
