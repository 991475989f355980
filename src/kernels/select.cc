// The kernels of select, which know only an element's size.
#include "src/kernels/move.h"
#include "src/kernels/tables.h"

namespace lanewise::LW_ISA {
namespace {

// The SIMD layer widens a condition's bytes to 32-bit lanes only. So for the other sizes, a fixed count and a private
// result let compilers find their own way.
template <class T>
LW_INLINE void select_in_batches(size_t size, const uint8_t* condition, const T* a, const T* b, T* y) {
  constexpr size_t kBatch = kLanes<uint8_t>;
  const auto choose = [=](size_t i) LW_INLINE_LAMBDA {
    const auto if_true = read_unaligned<T>(a + i), if_false = read_unaligned<T>(b + i);
    return condition[i] != 0 ? if_true : if_false;
  };
  size_t i = 0;
  if constexpr (kIsVector && std::is_integral_v<T>) {
    for (; i + kBatch <= size; i += kBatch) {
      T batch[kBatch];
      for (size_t j = 0; j < kBatch; ++j) batch[j] = choose(i + j);
      for_each_step<T>(kBatch, [&](auto step) LW_INLINE_LAMBDA { store(y + i, load(batch, step), step); });
    }
  }
  LW_KEEP_LOOP
  for (; i < size; ++i) write_unaligned(y + i, choose(i));
}

template <class T>
void select_kernel(const Tile& tile, const Operand* operands, const Params&) {
  const Operand y = operands[0], conditions = operands[1], a = operands[2], b = operands[3];
  if constexpr (sizeof(T) == 1 || sizeof(T) == 4) {
    const bool may_repeat = y.data != conditions.data && y.data != a.data && y.data != b.data;
    for_each_row_step<T>(tile.rows, tile.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
      return [to = y.row<T>(row), condition = conditions.row<uint8_t>(row), if_true = a.row<T>(row),
              if_false = b.row<T>(row)](auto step) LW_INLINE_LAMBDA {
        if constexpr (sizeof(T) == 1) {
          store(to, select_by_value(load(condition, step), load(if_true, step), load(if_false, step)), step);
        } else {
          store(to, select_by_value(load_extended(condition, step), load(if_true, step), load(if_false, step)), step);
        }
      };
    });
  } else {
    for (size_t row = 0; row < tile.rows; ++row) {
      select_in_batches(tile.columns, conditions.row<uint8_t>(row), a.row<T>(row), b.row<T>(row), y.row<T>(row));
    }
  }
}

// With one condition for a whole row, the row is a copy, and the other input's is never read.
template <size_t kSize>
void select_rows_kernel(const Tile& tile, const Operand* operands, const Params&) {
  const Operand y = operands[0], conditions = operands[1], choices[] = {operands[3], operands[2]};
  const size_t rows = tile.rows, bytes = tile.columns * kSize;
  for_each_row_step<uint8_t>(rows, bytes, /*may_repeat=*/true, [&](size_t row) LW_INLINE_LAMBDA {
    const Operand& chosen = choices[*conditions.row<uint8_t>(row) != 0 ? 1 : 0];
    return [from = chosen.row<uint8_t>(row), to = y.row<uint8_t>(row)](auto step)
               LW_INLINE_LAMBDA { store(to, load(from, step), step); };
  });
}

template <class T>
constexpr Forms kForms = {select_kernel<T>, kIsVector ? select_rows_kernel<sizeof(T)> : nullptr, nullptr};

}  // namespace

template <>
const SelectKernels& kernels() {
  static constexpr SelectKernels kTable = {
      {kForms<uint8_t>, kForms<int16_t>, kForms<int32_t>, kForms<int64_t>, kForms<Complex<int64_t>>}};
  return kTable;
}

}  // namespace lanewise::LW_ISA
