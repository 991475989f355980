// With VBMI, a table of 256 bytes is four registers.

#include "src/unary/kernels/bytes.h"

namespace lanewise::LW_ISA {
namespace {

constexpr UnaryKernels make_table() {
  UnaryKernels table{};
  if (kKeptTypes.meets(kQuantizeds)) table.lookup = lookup_kernel<>;
  return table;
}

}  // namespace

template <>
const UnaryKernels& kernels() {
  static constexpr UnaryKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
