// Binary kernels in native F16. F32 has more than twice F16's digits, so one operation rounded to F32 and then to F16
// gives the same bits as one rounded to F16 directly. A multiply-add does not, so alpha stays in F32.
#include "src/binary/kernels/zip.h"
#include "src/core/math/arithmetic.h"

namespace lanewise::LW_ISA {
namespace {

template <lw_binary_kind kKind, class Function>
constexpr void fill([[maybe_unused]] Forms (&by_type)[kUpToQu8]) {
  if constexpr (keeps(kKind) && kKeptTypes.has(lw_f16)) by_type[lw_f16] = kEveryForm<Function, native::Float16>;
}

constexpr BinaryKernels make_table() {
  BinaryKernels table{};
  fill<lw_binary_add, Sum>(table.sum);
  fill<lw_binary_subtract, Difference>(table.difference);
  fill<lw_binary_multiply, Multiply>(table.function[lw_binary_multiply]);
  fill<lw_binary_divide, Divide>(table.function[lw_binary_divide]);
  fill<lw_binary_minimum, Minimum>(table.function[lw_binary_minimum]);
  fill<lw_binary_maximum, Maximum>(table.function[lw_binary_maximum]);
  fill<lw_binary_prelu, Prelu>(table.function[lw_binary_prelu]);
  return table;
}

}  // namespace

template <>
const BinaryKernels& kernels() {
  static constexpr BinaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
