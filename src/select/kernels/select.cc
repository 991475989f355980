// The kernels of select, which know only an element's size.
#include "src/core/loops/stored_type.h"
#include "src/core/simd/access.h"
#include "src/select/table.h"

namespace lanewise::LW_ISA {
namespace {

// One row of a or b: its elements, or with kIsUniform, the first for all.
template <class T, bool kIsUniform>
struct Choice {
  const T* row;
  T value = kIsUniform ? read_unaligned<T>(row) : T{};

  template <size_t N, class Count>
  LW_INLINE Vec<T, N> operator()(Step<N, Count> step) const {
    return kIsUniform ? Vec<T, N>(value) : load(row, step);
  }
  LW_INLINE T operator[](size_t index) const { return kIsUniform ? value : read_unaligned<T>(row + index); }
};

template <class T, class Step>
LW_INLINE auto load_conditions(const uint8_t* row, Step step) {
  if constexpr (sizeof(T) == 1) return load(row, step);
  if constexpr (sizeof(T) == 2) return load_as_words(row, step);
  if constexpr (sizeof(T) == 4) return load_extended(row, step);
}

// For elements of 8 or 16 bytes, as the SIMD layer widens a condition's byte to at most 32 bits. A fixed trip count and
// a local array for the results let compilers vectorise it themselves.
template <class T, class A, class B>
LW_INLINE void select_in_batches(size_t size, const uint8_t* condition, A a, B b, T* y) {
  constexpr size_t kBatch = kLanes<uint8_t>;
  const auto choose = [=](size_t i) LW_INLINE_LAMBDA {
    const T if_true = a[i], if_false = b[i];
    return condition[i] != 0 ? if_true : if_false;
  };
  size_t i = 0;
  if constexpr (kIsVector && std::is_integral_v<T>) {
    for (; i + kBatch <= size; i += kBatch) {
      T batch[kBatch];
      for (size_t j = 0; j < kBatch; ++j) batch[j] = choose(i + j);
      repeat<sizeof(T)>([&](auto part) LW_INLINE_LAMBDA {
        constexpr Step<1> kStep = {part * kLanes<T>, {}};
        store(y + i, load(batch, kStep), kStep);
      });
    }
  }
  LW_KEEP_LOOP
  for (; i < size; ++i) write_unaligned(y + i, choose(i));
}

template <class T, bool kIsAUniform, bool kIsBUniform>
void select_elements(const Tile& tile, const Operand* operands) {
  const Operand y = operands[0], conditions = operands[1], a_rows = operands[2], b_rows = operands[3];
  using A = Choice<T, kIsAUniform>;
  using B = Choice<T, kIsBUniform>;
  if constexpr (sizeof(T) <= 4) {
    const bool may_repeat = y.data != conditions.data && y.data != a_rows.data && y.data != b_rows.data;
    for_each_row_step<T>(tile.rows, tile.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
      return [to = y.row<T>(row), condition = conditions.row<uint8_t>(row), a = A{a_rows.row<T>(row)},
              b = B{b_rows.row<T>(row)}](auto step) LW_INLINE_LAMBDA {
        store(to, select_by_value(load_conditions<T>(condition, step), a(step), b(step)), step);
      };
    });
  } else {
    for (size_t row = 0; row < tile.rows; ++row) {
      select_in_batches(tile.columns, conditions.row<uint8_t>(row), A{a_rows.row<T>(row)}, B{b_rows.row<T>(row)},
                        y.row<T>(row));
    }
  }
}

// With one condition for a whole row, the row is a copy of one input. Conditions are hard to predict, so that input is
// picked by an index and not by a branch. For the same loop to copy a broadcast input, its value is repeated in a small
// buffer, and a mask of 0 keeps the column index at that buffer's start.
template <class T>
void select_rows(const Tile& tile, const Operand* operands) {
  const Operand y = operands[0], conditions = operands[1];
  Operand choices[] = {operands[3], operands[2]};
  const auto chosen = [&](size_t row)
                          LW_INLINE_LAMBDA { return *conditions.row<uint8_t>(row) != 0 ? size_t{1} : size_t{0}; };
  if constexpr (kIsVector && std::is_integral_v<T>) {
    T repeated[2][Vec<T, kUnroll>::kSize];
    const size_t masks[] = {choices[0].column_stride != 0 ? SIZE_MAX : 0, choices[1].column_stride != 0 ? SIZE_MAX : 0};
    // A uniform input that changes from row to row needs its buffer filled for each.
    const bool refills = (masks[0] == 0 && choices[0].row_stride != 0) || (masks[1] == 0 && choices[1].row_stride != 0);
    const size_t rows_at_once = refills ? 1 : tile.rows;
    for (size_t top = 0; top < tile.rows; top += rows_at_once) {
      for (size_t i = 0; i < 2; ++i) {
        if (masks[i] != 0) continue;
        store(repeated[i], Vec<T, kUnroll>(read_unaligned<T>(operands[3 - i].row<T>(top))), Step<kUnroll>{});
        choices[i] = {reinterpret_cast<char*>(repeated[i]), 0, 0};
      }
      for_each_row_step<T>(rows_at_once, tile.columns, /*may_repeat=*/true, [&](size_t row) LW_INLINE_LAMBDA {
        const size_t i = chosen(top + row);
        return [from = choices[i].template row<T>(top + row), mask = masks[i], to = y.row<T>(top + row)](auto step)
                   LW_INLINE_LAMBDA { store(to, load(from, decltype(step){step.index & mask, step.count}), step); };
      });
    }
  } else {
    for (size_t row = 0; row < tile.rows; ++row) {
      const Operand from = choices[chosen(row)];
      for (size_t i = 0; i < tile.columns; ++i) write_unaligned(y.row<T>(row) + i, read_unaligned<T>(from.at(row, i)));
    }
  }
}

template <class T>
void select_kernel(const Tile& tile, const Operand* operands, const Params&) {
  if (operands[1].column_stride == 0) return select_rows<T>(tile, operands);
  const bool is_a_uniform = operands[2].column_stride == 0, is_b_uniform = operands[3].column_stride == 0;
  if (is_a_uniform)
    return (is_b_uniform ? select_elements<T, true, true> : select_elements<T, true, false>)(tile, operands);
  (is_b_uniform ? select_elements<T, false, true> : select_elements<T, false, false>)(tile, operands);
}

constexpr SelectKernels make_table() {
  SelectKernels table{};
  for_sizes<uint8_t, int16_t, int32_t, int64_t, Complex<int64_t>>([&](size_t size_class, auto element) {
    if constexpr (kSelect.is_kept) table.select[size_class] = select_kernel<decltype(element)>;
  });
  return table;
}

}  // namespace

template <>
const SelectKernels& kernels() {
  static constexpr SelectKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
