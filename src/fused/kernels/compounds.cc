// Loops that each do a few cheap operations at once.
#include "src/core/loops/codec.h"
#include "src/core/loops/stored_type.h"
#include "src/fused/kernels/ternary.h"
#include "src/fused/table.h"

namespace lanewise::LW_ISA {
namespace {

template <Ternary kKind, bool kIsBUniform, bool kIsCUniform>
void ternary_kernel(const Tile& tile, const Operand* operands, const Params&) {
  const Operand target = operands[0], a_rows = operands[1], b_rows = operands[2], c_rows = operands[3];
  const bool may_repeat = target.data != a_rows.data && target.data != b_rows.data && target.data != c_rows.data;
  for_each_row_step<float>(tile.rows, tile.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
    const float *a = a_rows.row<float>(row), *b = b_rows.row<float>(row), *c = c_rows.row<float>(row);
    return [=, y = target.row<float>(row), b_value = kIsBUniform ? *b : 0, c_value = kIsCUniform ? *c : 0](auto step)
               LW_INLINE_LAMBDA {
                 using V = decltype(load(a, step));
                 store_in_order(y,
                                ternary<kKind, V>(load(a, step), kIsBUniform ? b_value : load(b, step),
                                                  kIsCUniform ? c_value : load(c, step)),
                                step);
               };
  });
}

// A row is half of a head, and so only a few registers. Its loop is therefore kept as plain as can be.
template <class T, class Table, bool kIsUneven>
void rotation_kernel(const Tile& tile, const Operand* operands, const Params&) {
  constexpr size_t kOperands = kIsUneven ? 8 : 6;
  enum : size_t { kFirst, kSecond, kA, kB, kCos, kSin, kSecondCos = kOperands - 2, kSecondSin };
  char* rows[kOperands];
  repeat<kOperands>([&](auto k) LW_INLINE_LAMBDA { rows[k] = operands[k].data; });
  const auto rotate = [&](auto step) LW_INLINE_LAMBDA {
    const auto read = [&](auto type, size_t k) LW_INLINE_LAMBDA {
      using Element = decltype(type);
      return kept_in_registers(Codec<Element>().read(reinterpret_cast<Element*>(rows[k]), step));
    };
    const auto a = read(T(), kA), b = read(T(), kB), cos = read(Table(), kCos), sin = read(Table(), kSin);
    const auto second_cos = kIsUneven ? read(Table(), kSecondCos) : cos;
    const auto second_sin = kIsUneven ? read(Table(), kSecondSin) : sin;
    const auto first = a * cos - b * sin, second = b * second_cos + a * second_sin;
    const auto write = [&](size_t k, auto result) LW_INLINE_LAMBDA {
      // A step is too short to leave a cache line and return, so F32 is spared the addressing of store_in_order().
      if constexpr (std::is_same_v<T, float>) return store(reinterpret_cast<T*>(rows[k]), result, step);
      Codec<T>().write(reinterpret_cast<T*>(rows[k]), result, step);
    };
    write(kFirst, first), write(kSecond, second);
  };
  constexpr size_t kUsualHalfHead = 32, kStepSize = F32<2>::kSize;
  const size_t columns = tile.columns, whole = columns - columns % kUsualHalfHead;
  for (size_t left = tile.rows;;) {
    LW_KEEP_LOOP
    for (size_t index = 0; index < whole; index += kUsualHalfHead)
      repeat<kUsualHalfHead / kStepSize>([&](auto i) LW_INLINE_LAMBDA { rotate(Step<2>{index + i * kStepSize, {}}); });
    if (unlikely(whole != columns)) {
      for_each_step<float, 1>(
          columns - whole, [&](auto step) LW_INLINE_LAMBDA { rotate(decltype(step){whole + step.index, step.count}); });
    }
    if (--left == 0) return;
    repeat<kOperands>([&](auto k) LW_INLINE_LAMBDA { rows[k] += operands[k].row_stride; });
  }
}

template <bool kIsBuilt>
constexpr CompoundKernels make_table() {
  CompoundKernels table{};
  if constexpr (kIsBuilt) {
    for_each_ternary([&](auto kind) {
      if constexpr (kind != Ternary::kSelect) {
        auto& forms = table.ternary[static_cast<size_t>(kind())];
        forms[0][0] = ternary_kernel<kind, false, false>, forms[0][1] = ternary_kernel<kind, false, true>;
        forms[1][0] = ternary_kernel<kind, true, false>, forms[1][1] = ternary_kernel<kind, true, true>;
      }
    });
    for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
      table.rotation[type][0] = rotation_kernel<Stored<type>, Stored<type>, false>;
      table.rotation[type][1] = rotation_kernel<Stored<type>, float, false>;
    });
    table.uneven_rotation = rotation_kernel<float, float, true>;
  }
  return table;
}

}  // namespace

template <>
const CompoundKernels& kernels() {
  static constexpr CompoundKernels kTable = make_table<kFused.is_kept && kIsVector>();
  return kTable;
}

}  // namespace lanewise::LW_ISA
