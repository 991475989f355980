// Binary kernels in native F16. F32 has more than twice F16's digits, so one operation rounded to F32 and then to F16
// gives the same bits as one rounded to F16 directly. A multiply-add does not, so alpha stays in F32.
#include "src/kernels/zip.h"
#include "src/math/arithmetic.h"

namespace lanewise::LW_ISA {
namespace {

constexpr BinaryKernels make_table() {
  using native::Float16;
  BinaryKernels table{};
  table.sum[lw_f16] = kEveryForm<Sum, Float16>;
  table.difference[lw_f16] = kEveryForm<Difference, Float16>;
  table.function[lw_binary_multiply][lw_f16] = kEveryForm<Multiply, Float16>;
  table.function[lw_binary_divide][lw_f16] = kEveryForm<Divide, Float16>;
  table.function[lw_binary_minimum][lw_f16] = kEveryForm<Minimum, Float16>;
  table.function[lw_binary_maximum][lw_f16] = kEveryForm<Maximum, Float16>;
  table.function[lw_binary_prelu][lw_f16] = kEveryForm<Prelu, Float16>;
  return table;
}

}  // namespace

template <>
const BinaryKernels& kernels() {
  static constexpr BinaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
